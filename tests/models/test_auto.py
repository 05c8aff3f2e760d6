from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.model_selection import TimeSeriesSplit

from millsight.errors import UserError
from millsight.explain import shap_values
from millsight.explain.shapley.dispatch import cost
from millsight.forms import Kernel
from millsight.models import auto
from millsight.models.auto import AutoClassifier, AutoRegressor
from millsight.models.blend.sample import Sample
from millsight.models.gp import inference, rich_tuning, triangles
from millsight.models.gp.warping import MARGIN_SHARE_OF_RANGE
from millsight.models.trees.random_trees import learn_forest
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
        return learn_forest(sample)

    monkeypatch.setattr(auto, "members_for", lambda sample: {"spy": spy})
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


def test_far_outside_the_training_range_predictions_level_off_short_of_a_steep_law():
    X = np.random.default_rng(0).lognormal(0, 0.6, (60, 3))
    y = X[:, 0] * X[:, 1] / X[:, 2]
    model = AutoRegressor(cv=3).fit(X, y)
    one_freak = model.predict(np.vstack([1 + 1e6 * np.eye(3), 1 - 1e6 * np.eye(3)]))
    assert y.min() - np.ptp(y) < one_freak.min() < one_freak.max() < y.max() + np.ptp(y)
    corners = np.array(list(product([-100, 100], repeat=3)))
    np.testing.assert_allclose(model.predict(1e6 * corners), model.predict(corners))
    edges = X.max(axis=0) + MARGIN_SHARE_OF_RANGE * np.ptp(X, axis=0)
    law_at_the_farthest_corner = edges[0] * edges[1] / X[:, 2].min()
    assert np.abs(model.predict(corners)).max() < law_at_the_farthest_corner


@pytest.mark.parametrize(
    ("is_fold", "most_rows"), [(False, rich_tuning.LATER_ROWS), (True, rich_tuning.FOLD_LATER_ROWS)]
)
def test_the_work_that_is_cubic_in_rows_stops_growing(monkeypatch, is_fold, most_rows):
    sizes = []
    monkeypatch.setattr(triangles, "marginal_fit", lambda total, Y: sizes.append(len(total)))
    X = np.random.default_rng(0).normal(size=(rich_tuning.MAX_EXACT_ROWS + 1, 2))
    process = rich_tuning.tune_rich(replace(Sample.of_quantity(X, X[:, 0], seed=0), is_fold=is_fold), rotates=False)
    assert sizes == [rich_tuning.FIRST_ROWS, most_rows]
    assert len(process.centres) == inference.MAX_CENTRES


def test_shapley_values_are_exact_in_the_targets_units_and_cost_no_more_than_two_plain_kernels():
    rng = np.random.default_rng(0)
    X = rng.lognormal(0, 0.5, (50, 5))
    model = AutoRegressor(cv=3).fit(X, 1000 * X[:, 0] * X[:, 1] / X[:, 2])
    explanation = shap_values(model, X[:20], X[20:])
    np.testing.assert_allclose(explanation.base_values + explanation.values.sum(axis=1), model.predict(X[:20]))
    assert explanation.error_std is None
    kernels = [part for name, part in zip(model.members_, model.form_.parts, strict=True) if "process" in name]
    plain = Kernel(centres=X, weights=np.ones((50, 1)), intercept=np.zeros(1), rates=np.ones(5))
    assert 0 < sum(cost(part, 5, 0) for part in kernels) < 2 * cost(plain, 5, 0)
