"""One suite for every built-in model and selector. A new one needs one line here."""

import numpy as np
import pytest
from sklearn.base import clone, is_classifier
from sklearn.linear_model import LinearRegression
from sklearn.utils.estimator_checks import check_estimator

from millsight import models, selectors
from millsight.portable import pack, unpack
from tests.networks import needs_networks, network

MODELS = [
    models.AutoRegressor(cv=2),
    models.AutoClassifier(cv=2),
    models.GPRegressor(),
    models.GPClassifier(cv=2),
    models.SVRegressor(),
    models.SVClassifier(),
    models.LinearRegressor(),
    models.LinearClassifier(),
    models.TreeRegressor(),
    models.TreeClassifier(),
    models.ForestRegressor(n_estimators=5),
    models.ForestClassifier(n_estimators=5),
    models.XGBoostRegressor(n_estimators=15, learning_rate=0.3, colsample_bytree=1.0),
    models.XGBoostClassifier(n_estimators=5, learning_rate=0.3, colsample_bytree=1.0),
    network("BPRegressor", widths=(2, 6), steps=30, learning_rate=0.05),
    network("BPClassifier", widths=(2, 6), steps=30, learning_rate=0.05),
    network("CNNRegressor", channels1=8, channels2=8, epochs=12),
    network("CNNSVRegressor", channels1=8, channels2=8, epochs=12, cbam=True),
]
SELECTORS = [
    selectors.RFESHAP(cv=3),
    selectors.RFESHAP(cv=3, rerank=True),
    selectors.SVRRFE(cv=3),
    selectors.Lasso(cv=3),
    selectors.MutualInfo(cv=3),
    selectors.Chi2(k=3),
    selectors.Pearson(),
    selectors.Boruta(max_iter=12),
]
NEED_ONE_SCALE = (models.LinearRegressor, models.LinearClassifier, models.SVRegressor, models.SVClassifier)


def easy_table():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 8)).round(2)
    return X, 2 * X[:, 1] - 2 * X[:, 4] + 0.3 * rng.normal(size=150)


def hard_table(kind):
    """Ninety rows, of which half are for training. The first two columns are the causes."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(90, 3))
    y = X[:, 0] - X[:, 1] + 0.2 * rng.normal(size=90)
    tables = {
        "constant": np.column_stack([X, np.full(90, 0.1), np.zeros(90)]),
        "collinear": np.column_stack([X, X[:, 0], X[:, 0] + X[:, 1]]),
        "badly scaled": X * [1e6, 1e-6, 1] + [1e9, 0, 0],
        "wide": np.column_stack([X, X[:, :2] @ rng.normal(size=(2, 57)) + rng.normal(size=(90, 57))]),
    }
    return tables[kind], y


X, Y = easy_table()


@needs_networks
def test_every_public_estimator_is_listed():
    estimators = [getattr(one, "values", [one])[0] for one in MODELS + SELECTORS]
    assert {type(one).__name__ for one in estimators} == {*models.__all__, *selectors.__all__}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", MODELS + SELECTORS, ids=str)
def test_scikit_learns_checks(estimator):
    failed = [one for one in check_estimator(estimator, on_fail=None) if one["status"] == "failed"]
    assert not [(one["check_name"], one["exception"]) for one in failed]


@pytest.mark.parametrize("model", MODELS, ids=str)
def test_a_model_learns_and_its_form_is_plain_arrays(model):
    few, y = X[:, [1, 2, 4]], Y > 0 if is_classifier(model) else Y  # Pooling blurs many unrelated columns.
    model = clone(model).fit(few[:110], y[:110])
    assert model.score(few[110:], y[110:]) > 0.6
    arrays = {}
    again = unpack(pack(model.form_, arrays), arrays)
    assert all(array.dtype != object for array in arrays.values())
    np.testing.assert_array_equal(again(few), model.form_(few))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["constant", "collinear", "badly scaled", "wide"])
@pytest.mark.parametrize("model", MODELS, ids=str)
def test_a_model_copes_with_a_hard_table(model, kind):
    table, quantity = hard_table(kind)
    y = quantity > 0 if is_classifier(model) else quantity
    fitted = clone(model).fit(table[:45], y[:45])
    assert np.isfinite(fitted.form_(table)).all()
    # A convolutional network this small learns little in so few steps.
    if type(model).__name__.startswith("CNN") or (kind == "badly scaled" and isinstance(model, NEED_ONE_SCALE)):
        least = 0.4 if is_classifier(model) else -0.2  # Not much worse than a constant.
    else:
        least = 0.7 if is_classifier(model) else 0.5
    assert fitted.score(table[45:], y[45:]) > least


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["constant", "collinear", "badly scaled"])
@pytest.mark.parametrize("selector", SELECTORS, ids=str)
def test_a_selector_copes_with_a_hard_table(selector, kind):
    table, quantity = hard_table(kind)
    fitted = clone(selector).fit(table, quantity > 0)
    kept = fitted.transform(table)
    assert not fitted.fell_back_ and np.ptp(kept, axis=0).all()
    standard = (kept - kept.mean(axis=0)) / kept.std(axis=0)
    assert LinearRegression().fit(standard, quantity).score(standard, quantity) > 0.9


@pytest.mark.parametrize("estimator", MODELS + SELECTORS, ids=str)
def test_a_wrong_value_of_any_parameter_is_named(estimator):
    for name in estimator.get_params():
        for wrong in ("abc", -1.5):
            message = f"The '{name}' parameter of {type(estimator).__name__} must be .* Got {wrong!r} instead"
            with pytest.raises(ValueError, match=message) as raised:
                clone(estimator).set_params(**{name: wrong}).fit(X, Y > 0)
            assert raised.typename == "InvalidParameterError"  # The workflows turn this into a message.


@pytest.mark.parametrize("selector", SELECTORS, ids=str)
def test_a_selector_finds_the_causes_in_any_column_order(selector):
    rng = np.random.default_rng(1)
    table = np.column_stack([X, X[:, 4] + 0.05 * rng.normal(size=150)])
    for y in [Y > 0, Y] if selector.task is None else [Y > 0]:
        support = clone(selector).fit(table, y).get_support()
        assert support[1] and (support[4] or support[8]) and not support.all()
        order = rng.permutation(9)
        np.testing.assert_array_equal(clone(selector).fit(table[:, order], y).get_support(), support[order])


@pytest.mark.parametrize("selector", SELECTORS, ids=str)
def test_a_categorys_columns_stay_together(selector):
    level = np.random.default_rng(1).integers(0, 4, 150)
    table, players = np.column_stack([X[:, :3], np.eye(4)[level], X[:, 3:5]]), np.array([0, 1, 2, 3, 3, 3, 3, 4, 5])
    fitted = clone(selector).fit(table, level == 2, input_of_column=players)
    assert fitted.get_support()[3:7].all() and not fitted.get_support().all()
    assert all(len(values) == 6 for values in fitted.details_.values())


@pytest.mark.parametrize("selector", [selectors.Pearson(relevance=0.9), selectors.Boruta(max_iter=3)], ids=str)
def test_choosing_nothing_keeps_everything(selector):
    fitted = selector.fit(X, np.random.default_rng(1).normal(size=150))
    assert fitted.fell_back_ and fitted.get_support().all()
