"""Gradient-boosted trees, by XGBoost."""

import re
from functools import cache
from typing import ClassVar, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted
from xgboost import XGBClassifier, XGBModel, XGBRegressor

from millsight.forms import Trees
from millsight.forms.from_sklearn import booster_form
from millsight.models.base import Classifier, Model, Regressor
from millsight.models.parameters import (
    NOT_NEGATIVE,
    ONE_OR_MORE,
    POSITIVE,
    POSITIVE_SHARE,
    SHARE,
    TWO_OR_MORE,
    ZERO_OR_MORE,
    Constraints,
    one_of,
    refused_parameters,
)
from millsight.wording import did_you_mean

# XGBoost takes these for two of its objectives, though its estimators do not list them.
OBJECTIVE_PARAMETERS = ("huber_slope", "quantile_alpha")
LOG_PREFIX = re.compile(r"^\[[\d:]+\] \S+:\d+: ")  # The time and the place in XGBoost's source.


class _Boosted(Model):
    is_tree_ensemble = True
    _booster_class: ClassVar[type[XGBModel]]
    _parameter_constraints: ClassVar[Constraints] = {
        "n_estimators": [ONE_OR_MORE, None],
        "max_depth": [ZERO_OR_MORE, None],
        "learning_rate": [NOT_NEGATIVE, None],
        "subsample": [POSITIVE_SHARE, None],
        "colsample_bytree": [POSITIVE_SHARE, None],
        "min_child_weight": [NOT_NEGATIVE, None],
        "max_bin": [TWO_OR_MORE, None],
        "random_state": ["random_state"],
        # With other values of these, the fitted model would not be a plain sum of trees that split on numbers.
        "booster": [one_of("gbtree"), None],
        "multi_strategy": [one_of("one_output_per_tree"), None],
        "missing": ["nan"],
        "feature_types": [None],
        "quantile_alpha": [SHARE],
        "huber_slope": [POSITIVE],
        "early_stopping_rounds": [None],  # `fit` takes no rows to stop on.
        "importance_type": [one_of("gain", "weight", "cover", "total_gain", "total_cover"), None],
    }

    def __init__(
        self,
        n_estimators: int = 150,
        max_depth: int = 4,
        *,
        learning_rate: float = 0.08,
        subsample: float = 0.8,
        colsample_bytree: float = 0.8,
        min_child_weight: float = 1.0,
        max_bin: int = 64,
        random_state: int | None = 0,
        **xgboost_params: object,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.learning_rate = learning_rate
        self.subsample = subsample
        self.colsample_bytree = colsample_bytree
        self.min_child_weight = min_child_weight
        self.max_bin = max_bin
        self.random_state = random_state
        self._xgboost_params = xgboost_params

    def get_params(self, deep: bool = True) -> dict[str, object]:
        """The named parameters, and those of XGBoost's own that were given."""
        return super().get_params(deep) | self._xgboost_params

    def set_params(self, **params: object) -> Self:
        """Set named parameters, and keep any others for XGBoost. `fit` checks them all."""
        named = self._get_param_names()
        others = {name: value for name, value in params.items() if name not in named}
        self._xgboost_params = self._xgboost_params | others
        return super().set_params(**{name: value for name, value in params.items() if name in named})

    @property
    def feature_importances_(self) -> np.ndarray:
        """XGBoost's importance of each column, by `importance_type`."""
        check_is_fitted(self)
        return self._booster.feature_importances_

    def _learn(self, X: np.ndarray, y: np.ndarray) -> Trees:
        self._refuse_unknown_names()
        params = {"n_jobs": 1} | self.get_params()
        monotone = params.get("monotone_constraints")
        if isinstance(monotone, list):  # As YAML gives it. XGBoost takes only a tuple.
            params["monotone_constraints"] = tuple(monotone)
        booster = self._booster_class(**params)
        try:
            booster.fit(X, y)
        except (ValueError, TypeError, AttributeError) as error:  # XGBoost meets a wrong value in any of these ways.
            if not self._xgboost_params:
                raise
            given = ", ".join(f"{name}={value!r}" for name, value in self._xgboost_params.items())
            reason = LOG_PREFIX.sub("", str(error).partition("\n")[0])
            raise refused_parameters(f"XGBoost cannot fit with {given}: {reason}") from error
        self._booster = booster
        return booster_form(booster, X)

    def _refuse_unknown_names(self) -> None:
        """XGBoost itself only warns of a name that it does not know."""
        for name in self._xgboost_params:
            if name not in _known_names():
                hint = did_you_mean(name, _known_names())
                raise refused_parameters(f"{type(self).__name__} has no parameter {name!r}. {hint}".strip())


@cache
def _known_names() -> tuple[str, ...]:
    return (*XGBRegressor().get_params(), *OBJECTIVE_PARAMETERS)


class XGBoostRegressor(Regressor, _Boosted):
    """Gradient-boosted regression trees, grown by XGBoost on one thread, with defaults for small tables.

    Parameters
    ----------
    n_estimators : int, default=150
        The rounds of boosting.
    max_depth : int, default=4
        The most cuts between a tree's root and a leaf. Zero is no limit.
    learning_rate : float, default=0.08
        The share of each tree's correction that is applied.
    subsample : float, default=0.8
        The share of the rows that each tree sees.
    colsample_bytree : float, default=0.8
        The share of the columns that each tree sees.
    min_child_weight : float, default=1.0
        The least sum of the loss's second derivatives in a leaf.
    max_bin : int, default=64
        The most bins that a column's values are put in.
    random_state : int or None, default=0
        Seeds the choice of rows and columns.
    **xgboost_params : dict
        Other parameters of `xgboost.XGBRegressor`, such as `reg_lambda` or `monotone_constraints`. Those under which
        the prediction is not a plain sum of trees are refused: other boosters, and objectives with a link function.

    Attributes
    ----------
    feature_importances_ : ndarray of shape (n_features_in_,)
        XGBoost's importance of each column: its mean gain, or as `importance_type` says, scaled to a sum of one.
    form_ : Form
        The fitted function, as plain arrays.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if `X` was a DataFrame with text for names.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(80, 5))
    >>> y = X[:, 0] - X[:, 3]
    >>> model = XGBoostRegressor(n_estimators=30, reg_lambda=5.0).fit(X, y)
    >>> np.flatnonzero(model.feature_importances_ > 0.2).tolist()
    [0, 3]
    """

    _booster_class = XGBRegressor
    _parameter_constraints: ClassVar[Constraints] = _Boosted._parameter_constraints | {
        "objective": [
            one_of(
                "reg:squarederror",
                "reg:squaredlogerror",
                "reg:pseudohubererror",
                "reg:absoluteerror",
                "reg:quantileerror",
            ),
            callable,
        ],
    }


class XGBoostClassifier(Classifier, _Boosted):
    """Gradient-boosted classification trees, grown by XGBoost on one thread, with defaults for small tables.

    Parameters
    ----------
    n_estimators : int, default=150
        The rounds of boosting.
    max_depth : int, default=4
        The most cuts between a tree's root and a leaf. Zero is no limit.
    learning_rate : float, default=0.08
        The share of each tree's correction that is applied.
    subsample : float, default=0.8
        The share of the rows that each tree sees.
    colsample_bytree : float, default=0.8
        The share of the columns that each tree sees.
    min_child_weight : float, default=1.0
        The least sum of the loss's second derivatives in a leaf.
    max_bin : int, default=64
        The most bins that a column's values are put in.
    random_state : int or None, default=0
        Seeds the choice of rows and columns.
    **xgboost_params : dict
        Other parameters of `xgboost.XGBClassifier`, such as `reg_lambda` or `scale_pos_weight`. Those under which the
        log-odds are not a plain sum of trees are refused: other boosters, and other objectives than log loss.

    Attributes
    ----------
    feature_importances_ : ndarray of shape (n_features_in_,)
        XGBoost's importance of each column: its mean gain, or as `importance_type` says, scaled to a sum of one.
    classes_ : ndarray of shape (n_classes,)
        The classes, in sorted order.
    form_ : Form
        The fitted function, as plain arrays.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if `X` was a DataFrame with text for names.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.linspace(0, 1, 30)[:, None]
    >>> model = XGBoostClassifier(n_estimators=20, scale_pos_weight=2.0).fit(X, X[:, 0] > 0.7)
    >>> model.predict([[0.1], [0.9]]).tolist()
    [False, True]
    """

    _booster_class = XGBClassifier
    _parameter_constraints: ClassVar[Constraints] = _Boosted._parameter_constraints | {
        "objective": [one_of("binary:logistic", "multi:softprob"), callable],
    }
