import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.model_selection import TimeSeriesSplit

from millsight.errors import UserError
from millsight.explain import shap_values
from millsight.models import auto
from millsight.models.auto import AutoClassifier, AutoRegressor
from millsight.portable import pack, unpack


def mill(rows, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"speed": rng.normal(900, 50, rows), "line": rng.choice(["A", "B", None], rows)})
    table["humidity"] = np.where(rng.random(rows) < 0.2, np.nan, rng.normal(size=rows))
    return table, np.tanh((table["speed"].to_numpy() - 900) / 50) + 2 * (table["line"] == "A").to_numpy()


@pytest.fixture(scope="module")
def fitted():
    table, truth = mill(80, 0)
    return AutoRegressor().fit(table, truth + np.random.default_rng(2).normal(0, 0.2, 80))


def test_learns_from_text_and_blanks(fitted):
    table, truth = mill(200, 1)
    assert np.std(fitted.predict(table) - truth) < 0.15
    assert sum(fitted.members_.values()) == pytest.approx(1)


def test_columns_are_found_by_name_or_else_by_position(fitted):
    table = mill(10, 1)[0]
    np.testing.assert_array_equal(fitted.predict(table.iloc[:, ::-1]), fitted.predict(table))
    with pytest.warns(UserWarning, match="feature names"):
        np.testing.assert_array_equal(fitted.predict(table.to_numpy()), fitted.predict(table))
    with pytest.raises(UserError, match="lacks speed"):
        fitted.predict(table.drop(columns="speed"))


def test_the_packed_form_is_the_whole_model(fitted):
    table, arrays = mill(10, 1)[0], {}
    form = unpack(pack(fitted.form_, arrays), arrays)
    np.testing.assert_array_equal(form(fitted.encoder_(table))[:, 0], fitted.predict(table))


def test_a_clean_matrix_needs_no_encoder_and_a_seed_fixes_the_result():
    X = np.random.default_rng(0).normal(size=(20, 3))
    first, second = (AutoRegressor().fit(X, X[:, 0] ** 2) for _ in range(2))
    assert first.encoder_ is None
    np.testing.assert_array_equal(first.form_(X + 1)[:, 0], second.predict(X + 1))


def test_members_train_on_the_given_folds_and_then_on_every_row(monkeypatch):
    seen = []

    def spy(sample):
        seen.append(sample.X[:, 0].tolist())
        return auto.learn_forest(sample)

    monkeypatch.setattr(auto, "MEMBERS", {"spy": spy})
    X = np.arange(12.0)[:, None]
    AutoRegressor(cv=list(TimeSeriesSplit(2).split(X))).fit(X, X[:, 0])
    assert seen == [list(range(rows)) for rows in (4, 8, 12)]


def test_probabilities_are_near_the_true_ones():
    (table, truth), (new, new_truth) = mill(200, 0), mill(500, 1)
    labels = np.where(np.random.default_rng(2).random(200) < expit(2 * truth - 2), "scrap", "good")
    predicted = AutoClassifier().fit(table, labels).predict_proba(new)[:, 1]
    assert np.abs(predicted - expit(2 * new_truth - 2)).mean() < 0.07


def test_a_few_causes_are_found_among_many_idle_inputs():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (600, 80))
    truth = np.sin(3 * X[:, 70]) + X[:, 5] + X[:, 5] * X[:, 41] + X[:, 41]
    model = AutoRegressor().fit(X[:100], truth[:100] + rng.normal(0, 0.1, 100))
    assert max(model.members_, key=model.members_.get) == "focused Gaussian process"
    assert model.score(X[100:], truth[100:]) > 0.95


def test_a_constant_target_and_a_class_of_one_row_are_survived():
    X = np.random.default_rng(0).normal(size=(12, 2))
    np.testing.assert_allclose(AutoRegressor().fit(X, np.full(12, 0.1)).predict(X), 0.1)
    assert AutoClassifier().fit(X, [0] * 11 + [1]).predict_proba(X + 1)[:, 1].max() < 0.5


def test_a_blank_that_training_never_had_is_its_columns_median():
    X = np.random.default_rng(0).lognormal(size=(20, 2))
    model = AutoRegressor(cv=2).fit(X, X.sum(axis=1))
    blank, filled = [[np.nan, 1.0]], [[np.median(X[:, 0]), 1.0]]
    np.testing.assert_array_equal(model.predict(blank), model.predict(filled))
    np.testing.assert_array_equal(shap_values(model, blank, X).values, shap_values(model, filled, X).values)
