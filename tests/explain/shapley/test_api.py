from itertools import combinations
from math import factorial

import numpy as np
import pandas as pd
import pytest
import shap
from sklearn import ensemble, linear_model, svm
from sklearn.base import clone
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, WhiteKernel
from sklearn.impute import SimpleImputer
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from xgboost import XGBClassifier, XGBRegressor

from millsight import models
from millsight.errors import UserError
from millsight.explain import interaction_values, shap_values
from millsight.explain.shapley.factors import Product
from millsight.explain.shapley.game import Game
from millsight.explain.shapley.kernel import _integrate, kernel_shapley
from millsight.recipe.recipe import Recipe
from tests.networks import network
from tests.samples import mill

X = pd.DataFrame(np.random.default_rng(0).normal(size=(70, 5)).round(1), columns=list("abcde"))
Y = (X.a * X.b + np.sin(2 * X.c) + X.d).to_numpy()


def by_definition(function, row, background):
    """The yarn paper's equations 4 to 6, term by term."""
    d = row.shape[1]
    sets = [frozenset(some) for size in range(d + 1) for some in combinations(range(d), size)]
    mixed = [background.assign(**{row.columns[j]: row.iloc[0, j] for j in some}) for some in sets]
    scores = np.asarray(function(pd.concat(mixed).astype(background.dtypes)), dtype=float)
    v = dict(zip(sets, scores.reshape(len(sets), len(background), -1).mean(axis=1), strict=True))
    values, pairs = np.zeros((d, scores[0].size)), np.zeros((d, d, scores[0].size))
    for S in sets:
        for j in set(range(d)) - S:
            values[j] += factorial(len(S)) * factorial(d - len(S) - 1) / factorial(d) * (v[S | {j}] - v[S])
            for k in set(range(d)) - S - {j}:
                weight = factorial(len(S)) * factorial(d - len(S) - 2) / (2 * factorial(d - 1))
                pairs[j, k] += weight * (v[S | {j, k}] - v[S | {j}] - v[S | {k}] + v[S])
    pairs[range(d), range(d)] = values - pairs.sum(axis=1)
    return values.squeeze(), pairs.squeeze()


def check(model, function, table, method, tolerance=1e-8, background=slice(10, 22)):
    rows, background = table.iloc[[0, 12]], table.iloc[background]
    values, pairs = shap_values(model, rows, background), interaction_values(model, rows, background)
    assert values.method == method
    assert values.feature_names == list(table.columns)
    for i in range(len(rows)):
        expected = by_definition(function, rows.iloc[[i]], background)
        np.testing.assert_allclose(values.values[i], expected[0], atol=tolerance, rtol=0)
        np.testing.assert_allclose(pairs.values[i], expected[1], atol=tolerance, rtol=0)
    np.testing.assert_allclose(values.base_values + values.values.sum(axis=1), function(rows), atol=10 * tolerance)


@pytest.mark.parametrize(
    ("model", "method"),
    [
        (svm.SVR(), "kernel quadrature"),
        (svm.SVR(gamma=5000.0), "kernel quadrature"),  # Nearly every factor underflows.
        (svm.SVR(epsilon=100), "kernel quadrature"),  # No support vector.
        (svm.SVR(kernel="linear"), "linear"),
        (svm.SVR(kernel="poly"), "enumeration"),
        (KernelRidge(kernel="laplacian"), "kernel quadrature"),
        (
            GaussianProcessRegressor(2 * RBF([1, 2, 3, 4, 5]) + WhiteKernel(), optimizer=None, normalize_y=True),
            "kernel quadrature",
        ),
        (TransformedTargetRegressor(svm.SVR(), transformer=StandardScaler()), "kernel quadrature"),
        (make_pipeline(StandardScaler(), SelectKBest(f_regression, k=3), svm.SVR()), "kernel quadrature"),
        (make_pipeline(PCA(3), svm.SVR()), "enumeration"),
        (linear_model.Ridge(), "linear"),
        (ensemble.RandomForestRegressor(8, random_state=0), "tree paths"),
        (ensemble.ExtraTreesRegressor(5, random_state=0), "tree paths"),
        (ensemble.GradientBoostingRegressor(n_estimators=10), "tree paths"),
        (ensemble.HistGradientBoostingRegressor(max_iter=10, min_samples_leaf=3), "tree paths"),
        (PLSRegression(), "linear"),
        (make_pipeline(StandardScaler(), GridSearchCV(svm.SVR(), {"C": [1, 9]})), "kernel quadrature"),
        (
            TransformedTargetRegressor(make_pipeline(StandardScaler(), svm.SVR()), transformer=StandardScaler()),
            "kernel quadrature",
        ),
        (KNeighborsRegressor(), "enumeration"),
        (models.SVRegressor(), "kernel quadrature"),
        network("BPRegressor", "enumeration", widths=(4,), steps=20),
        network("CNNSVRegressor", "enumeration", channels1=4, channels2=4, cbam=True, epochs=2),
    ],
    ids=lambda value: str(value)[:40],
)
def test_regressors_agree_with_the_definition(model, method):
    check(model.fit(X, Y), model.predict, X, method)


def test_a_member_that_sees_some_columns_agrees_with_the_definition(monkeypatch):
    monkeypatch.setattr("millsight.models.blend.members.FOCUSED_COLUMNS", 5)
    table = X.assign(e=np.resize(list("ABCDEFGHIJKLM"), 70))
    model = models.AutoRegressor().fit(table, Y + 3 * table.e.isin(["B", "C"]))
    assert "focused Gaussian process" in model.members_
    check(model, model.predict, table, "kernel quadrature + linear + quadratic + tree paths")


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    ("model", "score", "method", "tolerance"),
    [
        (ensemble.RandomForestClassifier(8, random_state=0), lambda m, T: m.predict_proba(T), "tree paths", 1e-8),
        (ensemble.GradientBoostingClassifier(n_estimators=4), lambda m, T: m.decision_function(T), "tree paths", 1e-8),
        (ensemble.HistGradientBoostingClassifier(max_iter=4), lambda m, T: m.decision_function(T), "tree paths", 1e-8),
        (linear_model.LogisticRegression(), lambda m, T: m.decision_function(T), "linear", 1e-8),
        (XGBClassifier(n_estimators=8, n_jobs=1), lambda m, T: m.predict(T, output_margin=True), "tree paths", 2e-6),
        (models.SVClassifier(), lambda m, T: m.form_(T.to_numpy()).squeeze(), "kernel quadrature", 1e-8),
    ],
    ids=["forest", "boosted", "binned", "logistic", "xgboost", "svc"],
)
def test_classifiers_agree_with_the_definition(model, score, method, tolerance, classes):
    model = clone(model).fit(X, np.searchsorted([-0.8, 0.9][: classes - 1], Y))

    def function(table):
        scores = score(model, table)
        return scores[:, 1] if scores.shape[1:] == (2,) else scores

    check(model, function, X, method, tolerance)


@pytest.mark.parametrize(
    "model", [XGBRegressor(n_estimators=8, n_jobs=1), ensemble.RandomForestRegressor(6, random_state=0)]
)
def test_trees_route_blanks_and_take_a_large_background(model):
    table = pd.concat([X] * 3, ignore_index=True).mask(np.random.default_rng(1).random((210, 5)) < 0.15)
    check(model.fit(table, np.tile(Y, 3)), model.predict, table, "tree paths", 2e-6, slice(0, 200))


@pytest.mark.parametrize(
    ("last", "method"),
    [
        (svm.SVR(), "kernel quadrature"),
        (ensemble.RandomForestRegressor(5), "tree paths"),
        (KNeighborsRegressor(), "enumeration"),
    ],
)
def test_a_category_is_one_player_and_blanks_pass_through(last, method):
    table = mill()
    numbers = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
    columns = ColumnTransformer(
        [("text", OneHotEncoder(), ["line"]), ("numbers", numbers, ["heat", "speed"])], remainder="passthrough"
    )
    model = make_pipeline(columns, last).fit(table.drop(columns="y"), table.y)
    check(model, model.predict, table.drop(columns="y"), method)


@pytest.mark.parametrize("model", [models.AutoRegressor(), Recipe(models.SVRegressor())], ids=["auto", "recipe"])
def test_millsights_own_models_are_exact_on_text_and_blanks(model):
    table = mill(50)
    inputs = table.drop(columns="y")
    model.fit(inputs, table.y + table.speed * table.dust)
    method = shap_values(model, inputs[:1], inputs[:2]).method
    assert set(method.split(" + ")) <= {"linear", "quadratic", "kernel quadrature", "tree paths"}
    check(model, model.predict, inputs, method)


@pytest.mark.parametrize("gamma", [0.02, 0.5, 200.0])
def test_fewer_nodes_give_the_values_of_the_exact_count(gamma):
    rng = np.random.default_rng(1)
    wide = rng.normal(size=(60, 40))
    form = models.SVRegressor(gamma=40 * gamma).fit(wide, wide[:, 0] * wide[:, 1]).form_
    rows = np.vstack([wide[:6], wide[6:9] + 3, rng.normal(size=(4, 40))])
    game = Game(rows=rows, background=wide[20:50], players=np.arange(40), size=40, among=np.arange(3))
    product = Product(form, slopes=np.zeros(40))
    found, (values, pairs) = kernel_shapley(product, game), _integrate(product, game, 20)
    np.testing.assert_allclose(found.values, values, atol=1e-9, rtol=0)
    np.testing.assert_allclose(found.pairs, pairs, atol=1e-8, rtol=0)


def test_sampled_values_add_up_and_lie_within_their_standard_errors():
    wide = np.random.default_rng(1).normal(size=(60, 11))
    model = svm.SVR(kernel="poly", coef0=1).fit(wide, wide[:, 0] * wide[:, 1] * wide[:, 2])
    for explain in (shap_values, interaction_values):
        exact, sampled = explain(model, wide[:3], wide[10:30], coalitions=2048), explain(model, wide[:3], wide[10:30])
        assert (exact.method, sampled.method) == ("enumeration", "sampled permutations")
        assert np.mean(np.abs(sampled.values - exact.values) < 3 * sampled.error_std) > 0.93
        np.testing.assert_allclose(sampled.values.reshape(3, -1).sum(axis=1), exact.values.reshape(3, -1).sum(axis=1))


def test_shaps_own_plots_accept_the_result():
    explanation = shap_values(svm.SVR().fit(X, Y), X[list("edcba")])
    assert explanation.feature_names == list("abcde")
    pytest.importorskip("matplotlib").use("Agg")
    for plot, values in (
        (shap.plots.bar, explanation),
        (shap.plots.beeswarm, explanation),
        (shap.plots.waterfall, explanation[0]),
    ):
        assert plot(values, show=False) is not None


def test_a_missing_column_is_named():
    with pytest.raises(UserError, match="lacks: e"):
        shap_values(svm.SVR().fit(X, Y), X.drop(columns="e"))


@pytest.mark.parametrize(
    ("last", "method"),
    [
        (XGBRegressor(n_estimators=8, n_jobs=1), "tree paths"),
        (svm.SVR(), "kernel quadrature"),
        (svm.SVR(kernel="linear"), "linear"),
    ],
)
def test_a_sparse_encoding_means_what_it_means_to_the_model(last, method):
    table = X.assign(a=np.where(X.d > 0, "high", "low"))
    columns = ColumnTransformer([("text", OneHotEncoder(), ["a"])], remainder="passthrough", sparse_threshold=1)
    model = make_pipeline("passthrough", columns, last).fit(table, Y)
    check(model, model.predict, table, method, 2e-6)


@pytest.mark.parametrize(
    ("model", "y"),
    [
        (XGBRegressor(n_estimators=5, n_jobs=1, multi_strategy="multi_output_tree"), np.c_[Y, Y**2]),
        (XGBRegressor(n_estimators=5, n_jobs=1, objective="count:poisson"), np.exp(Y)),
        (ensemble.HistGradientBoostingRegressor(max_iter=5, loss="gamma"), np.exp(Y)),
    ],
)
def test_a_form_that_is_not_the_model_is_not_used(model, y):
    check(model.fit(X, y), model.predict, X, "enumeration", 2e-6)


def test_an_array_of_the_wrong_width_is_refused_and_a_flat_one_is_a_row():
    model = ensemble.RandomForestRegressor(3).fit(array := X.to_numpy(), Y)
    with pytest.raises(UserError, match="takes 5 columns, and the table has 2"):
        shap_values(model, array[:, :2])
    np.testing.assert_array_equal(
        shap_values(model, array[0], array).values, shap_values(model, array[:1], array).values
    )
