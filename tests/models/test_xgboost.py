import numpy as np
import pytest
from hydra.utils import instantiate
from sklearn.base import clone
from xgboost import XGBClassifier, XGBRegressor

from millsight.models import XGBoostClassifier, XGBoostRegressor

X = np.random.default_rng(0).normal(size=(80, 3))
Y = np.sin(2 * X[:, 0]) + X[:, 1]


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"reg_lambda": 30.0, "gamma": 0.1, "importance_type": "cover", "n_jobs": 1},
        {"monotone_constraints": (1, 0, 0)},
        {"monotone_constraints": [1, 0, 0]},  # As YAML gives it.
        {"objective": "reg:quantileerror", "quantile_alpha": 0.9},
        {"num_parallel_tree": 2},
    ],
    ids=str,
)
def test_xgboosts_own_parameters_give_its_own_predictions_and_importances(params):
    ours = XGBoostRegressor(8, **params).fit(X, Y)
    given = {name: tuple(value) if isinstance(value, list) else value for name, value in ours.get_params().items()}
    theirs = XGBRegressor(**{"n_jobs": 1} | given).fit(X, Y)
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X), atol=1e-5)
    np.testing.assert_array_equal(ours.feature_importances_, theirs.feature_importances_)


def test_a_classifier_passes_them_on_too():
    ours = XGBoostClassifier(8, scale_pos_weight=5.0).fit(X, Y > 1)
    theirs = XGBClassifier(**ours.get_params(), n_jobs=1).fit(X, Y > 1)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-5)


def test_they_survive_yaml_setting_and_cloning():
    model = instantiate({"_target_": "millsight.models.XGBoostRegressor", "reg_lambda": 2.0})
    copy = clone(model.set_params(gamma=0.5, max_depth=2)).set_params(reg_lambda=9.0)
    assert copy.get_params() == XGBoostRegressor(max_depth=2, gamma=0.5, reg_lambda=9.0).get_params()
    assert model.get_params()["reg_lambda"] == 2.0
    assert repr(copy) == "XGBoostRegressor(gamma=0.5, max_depth=2, reg_lambda=9.0)"


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"reg_lamda": 1}, "no parameter 'reg_lamda'. Did you mean 'reg_lambda'"),
        ({"reg_lambda": "abc"}, "reg_lambda='abc'"),
        ({"tree_method": "abc"}, "tree_method='abc'"),
        ({"monotone_constraints": "abc"}, "monotone_constraints='abc'"),
        ({"monotone_constraints": {"heat": 1}}, "monotone_constraints="),
        ({"objective": "count:poisson"}, "'objective' parameter"),
        ({"booster": "dart"}, "'booster' parameter"),
        ({"missing": 0.0}, "'missing' parameter"),
        ({"early_stopping_rounds": 5}, "'early_stopping_rounds' parameter"),
    ],
    ids=str,
)
def test_a_mistake_or_a_model_that_is_no_sum_of_trees_is_refused_in_one_line(params, message):
    with pytest.raises(ValueError, match=message) as raised:
        XGBoostRegressor(2, **params).fit(X, Y)
    assert raised.typename == "InvalidParameterError" and "\n" not in str(raised.value)
