"""What every built-in selector inherits. A method supplies `_select`, which returns a mask."""

from numbers import Integral
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.model_selection import check_cv
from sklearn.utils import Tags
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from millsight.evaluation.splits import Folds, Split
from millsight.models.base import indicators
from millsight.models.parameters import CV, Constraints, one_of, validates_parameters


class Selector(SelectorMixin, BaseEstimator):
    """Chooses among *inputs*: single columns, or the one-hot columns of a category together.

    The method sees the columns in an order set by their content, so the choice cannot depend on the order given.
    It may fill `details_` with arrays that have one entry an input, and `curve_` with arrays that trace its path.
    """

    task: str | None = None
    _parameter_constraints: ClassVar[Constraints] = {"task": [one_of("regression", "classification"), None]}

    def _select(self, X: np.ndarray, y: np.ndarray, input_of_column: np.ndarray) -> np.ndarray:
        """A mask over inputs. `input_of_column` never falls, and classes are 0, 1, 2 and so on."""
        raise NotImplementedError

    @validates_parameters
    def fit(
        self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None, *, input_of_column: np.ndarray | None = None
    ) -> Self:
        """Choose the inputs. If the method chooses none, all are kept.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Numbers. A blank is judged as its column's median.
        y : array-like of shape (n_samples,)
            A quantity, or classes.
        groups : array-like of shape (n_samples,), optional
            Each row's lot or batch. The rows of a group stay together in any split.
        input_of_column : ndarray of shape (n_features,), optional
            Columns with the same number are one input, and are kept or dropped together.

        Returns
        -------
        self
            The fitted selector.
        """
        given, target = validate_data(self, X, y, dtype=float, ensure_min_samples=2, ensure_all_finite="allow-nan")
        check_consistent_length(target, groups)
        matrix = _filled_with_medians(given)
        self._groups = None if groups is None else pd.factorize(np.asarray(groups), use_na_sentinel=False)[0]
        self.classification_ = self.task == "classification" if self.task else _looks_like_classes(target)
        encoded = _positions(target) if self.classification_ else target.astype(float)
        inputs = np.arange(matrix.shape[1]) if input_of_column is None else _positions(input_of_column)

        order, place_of_input = _order_by_content(matrix, inputs)
        self.details_: dict[str, np.ndarray] = {}
        self.curve_: dict[str, np.ndarray] = {}
        by_place = self._select(np.ascontiguousarray(matrix[:, order]), encoded, place_of_input[inputs[order]])
        is_chosen = by_place[place_of_input]
        self.details_ = {name: values[place_of_input] for name, values in self.details_.items()}
        self.fell_back_ = not is_chosen.any()
        self.support_ = is_chosen[inputs] | self.fell_back_
        return self

    def _target_columns(self, y: np.ndarray) -> np.ndarray:
        """The target as a matrix: the quantity, or class indicators."""
        return indicators(y) if self.classification_ else y[:, None]

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = True
        return tags


class CrossValidatedSelector(Selector):
    """A selector that scores its candidates on folds of its own."""

    _parameter_constraints: ClassVar[Constraints] = Selector._parameter_constraints | {
        "cv": ["cv_object"],
        "random_state": ["random_state"],
    }

    def __init__(self, cv: CV = 5, task: str | None = None, random_state: int | None = 0) -> None:
        self.cv = cv
        self.task = task
        self.random_state = random_state

    def _splits(self, X: np.ndarray, y: np.ndarray) -> list[Split]:
        """A count means shuffled folds, in which groups, or else identical rows, stay together."""
        if not isinstance(self.cv, Integral):
            return list(check_cv(self.cv).split(X, y, self._groups))
        groups = _positions(X) if self._groups is None else self._groups
        folds = Folds(kind="kfold", count=int(self.cv), seed=self.random_state)
        return folds.split(y, is_classification=self.classification_, groups=groups)


def per_input(values: np.ndarray, input_of_column: np.ndarray, combine: np.ufunc = np.add) -> np.ndarray:
    """Combine the values of each input's columns, which are side by side.

    >>> per_input(np.array([1, 2, 3]), np.array([0, 1, 1])).tolist()
    [1, 5]
    """
    first_columns = np.flatnonzero(np.diff(input_of_column, prepend=-1))
    return combine.reduceat(values, first_columns)


def standardise(X: np.ndarray) -> np.ndarray:
    """Columns of zeros and ones are only centred, so that a rare category gets no large values."""
    is_indicator = ((X == 0) | (X == 1)).all(axis=0)
    is_constant = np.ptp(X, axis=0) == 0
    return (X - X.mean(axis=0)) / np.where(is_indicator | is_constant, 1.0, X.std(axis=0))


def _filled_with_medians(X: np.ndarray) -> np.ndarray:
    if not np.isnan(X).any():
        return X
    from sklearn.impute import SimpleImputer  # A run's matrix has no blanks, so a run never loads this.

    imputer = SimpleImputer(strategy="median", keep_empty_features=True).set_output(transform="default")
    return imputer.fit_transform(X)


def _positions(values: np.ndarray) -> np.ndarray:
    """Each value's position among the distinct values, or each row's among the distinct rows."""
    _, positions = np.unique(values, axis=0 if np.ndim(values) == 2 else None, return_inverse=True)
    return positions


def _order_by_content(X: np.ndarray, input_of_column: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An order of the columns that follows their cells and keeps an input's together, and each input's place in it."""
    by_content = np.lexsort(X[::-1])
    inputs = input_of_column[by_content]
    _, first_seen = np.unique(inputs, return_index=True)
    place_of_input = _positions(first_seen)
    return by_content[np.argsort(place_of_input[inputs], kind="stable")], place_of_input


def _looks_like_classes(y: np.ndarray) -> bool:
    if y.dtype == object:
        return isinstance(y[0], str) or len(set(y)) <= 2
    return y.dtype.kind in "USb" or len(np.unique(y)) <= 2
