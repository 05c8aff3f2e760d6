import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GroupKFold, KFold, cross_val_score

from millsight.explain import shap_values
from millsight.models import SVRegressor
from millsight.selectors import RFESHAP, Boruta, Pearson


def mill():
    rng = np.random.default_rng(1)
    X = rng.normal(size=(200, 16))
    return X, X[:, 0] + 0.8 * X[:, 1] * X[:, 2] + 0.7 * X[:, 3] + 0.3 * rng.normal(size=200)


X, Y = mill()


def test_rfe_shap_is_algorithm_1():
    table, y, cv = X[:90, :7], Y[:90], KFold(5)
    fitted = RFESHAP(cv=cv).fit(table * [1, 10, 100, 1, 1, 0.01, 1], y)
    table, judge = (table - table.mean(0)) / table.std(0), SVRegressor(C=10, gamma=0.2)
    order = np.argsort(-np.abs(shap_values(judge.fit(table, y), table, table).values).mean(axis=0))
    errors = [
        -cross_val_score(judge, table[:, order[:k]], y, cv=cv, scoring="neg_root_mean_squared_error").mean()
        for k in range(1, 8)
    ]
    np.testing.assert_allclose(fitted.curve_["error"], errors, rtol=1e-3)
    assert set(fitted.get_support(indices=True)) == set(order[: np.argmin(errors) + 1]) >= {0, 1, 2, 3}


def test_boruta_agrees_with_the_package_and_with_itself_on_two_workers():
    y = X[:, 0] + X[:, 3] > 0.7
    ours = Boruta().fit(X[:, :6], y)
    assert ours.get_support(indices=True).tolist() == [0, 3]
    assert (ours.details_["verdict"] == "confirmed").tolist() == ours.get_support().tolist()
    np.testing.assert_array_equal(
        Boruta(engine="boruta_py", max_iter=12).fit(X[:, :6], y).get_support(), ours.get_support()
    )
    np.testing.assert_array_equal(
        Boruta(n_jobs=2).fit(X[:, :6], y).details_["over_shadow"], ours.details_["over_shadow"]
    )


def test_pearson_applies_both_thresholds():
    table = np.column_stack([X[:, 0], X[:, 0] + 0.3 * X[:, 9], X[:, 3], X[:, 8]])
    fitted = Pearson(relevance=0.2).fit(table, Y)
    np.testing.assert_allclose(fitted.details_["correlation"], np.abs(np.corrcoef(table.T, Y)[-1, :-1]))
    assert fitted.get_support()[:2].sum() == 1 and fitted.get_support()[2:].tolist() == [True, False]


def test_groups_reach_the_selectors_splits():
    """The second column only names the lot, so it helps in shuffled folds alone."""
    lot = np.arange(200) // 25
    table, y = np.column_stack([X[:, 0], lot]), X[:, 0] + 0.7 * (-1) ** (lot // 2)
    assert RFESHAP().fit(table, y).get_support().tolist() == [True, True]
    assert RFESHAP(cv=2).fit(table, y, groups=lot // 4).get_support().tolist() == [True, False]
    given = RFESHAP(cv=list(GroupKFold(4).split(table, y, lot))).fit(table, y)
    np.testing.assert_array_equal(RFESHAP(cv=GroupKFold(4)).fit(table, y, lot).curve_["error"], given.curve_["error"])


def test_blanks_are_judged_as_medians_and_passed_on():
    table = np.where(np.arange(1200).reshape(200, 6) % 23 == 0, np.nan, X[:, :6])
    fitted, filled = Pearson().fit(table, Y), Pearson().fit(SimpleImputer(strategy="median").fit_transform(table), Y)
    np.testing.assert_allclose(fitted.details_["correlation"], filled.details_["correlation"])
    np.testing.assert_array_equal(fitted.transform(table), table[:, filled.get_support()])
