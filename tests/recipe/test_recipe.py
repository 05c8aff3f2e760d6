from functools import partial
from pathlib import Path
from typing import ClassVar

import numpy as np
import optuna
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.feature_selection import SelectorMixin

from millsight.analysis.assessment import assess
from millsight.dataset.dataset import Roles
from millsight.dataset.roles import examine
from millsight.evaluation.splits import Folds
from millsight.models import ForestClassifier, LinearClassifier, SVRegressor
from millsight.optimizers import IAOASampler
from millsight.optimizers.grid import BudgetGridSampler
from millsight.recipe.cache import Cache
from millsight.recipe.recipe import Recipe
from millsight.recipe.tuning import Tuner, distribution
from millsight.recipe.validation import validate
from millsight.selectors import RFESHAP, SVRRFE, Boruta, Chi2, Lasso, MutualInfo, Pearson
from tests.samples import graded, mill

SPACE = {"C": distribution({"low": 0.1, "high": 100.0, "log": True})}


class Spy(SelectorMixin, RegressorMixin, BaseEstimator):
    """A selector or a model that notes the rows and folds that it is given."""

    seen: ClassVar[list] = []

    def __init__(self, C=1.0, cv=None):
        self.C = C
        self.cv = cv

    def fit(self, X, y):
        self.n_features_in_, self.lots_ = X.shape[1], X[:, 0]
        Spy.seen.append([set(X[train, 0]) & set(X[test, 0]) for train, test in self.cv])
        return self

    def predict(self, X):
        Spy.seen.append([set(X[:, 0]) & set(self.lots_)])
        return np.zeros(len(X))

    def _get_support_mask(self):
        return np.ones(self.n_features_in_, dtype=bool)


def test_groups_reach_every_split():
    table = mill(90).assign(lot=np.arange(90) // 3)
    table.insert(0, "marker", np.sqrt(table.lot + 2))
    Spy.seen.clear()
    validate(Recipe(Spy(), Spy(), Tuner(SPACE, IAOASampler, 2)), examine(table, Roles("y", group="lot")), Folds())
    assert len(Spy.seen) > 100 and not any(overlap for splits in Spy.seen for overlap in splits)


def test_identical_rows_share_a_fold():
    data = examine(pd.concat([mill(40)] * 2, ignore_index=True), Roles("y"))
    validation = validate(Recipe(SVRegressor()), data, Folds())
    fold = validation.fold[np.argsort(validation.rows)]
    np.testing.assert_array_equal(fold[:40], fold[40:])


@pytest.mark.parametrize(
    "selector", [RFESHAP(), SVRRFE(), MutualInfo(), Lasso(), Chi2(k=5), Pearson(), Boruta(max_iter=12)], ids=str
)
def test_shuffled_labels_score_as_chance_under_every_selector(selector):
    rng = np.random.default_rng(3)
    table = pd.DataFrame(rng.normal(size=(160, 14 if hasattr(selector, "_rank") else 100))).rename(columns=str)
    data = examine(table.assign(y=rng.permutation(np.arange(160) % 2)), Roles("y"))
    metrics = assess(
        data, validate(Recipe(LinearClassifier(), selector, cv=Folds(count=2)), data, Folds(count=3))
    ).metrics
    assert abs(metrics["cv_roc_auc"] - 0.5) < 0.12 and not metrics["beats_baseline"]


def test_a_class_that_early_folds_lack_is_still_scored():
    table = graded(120, labels="abc", cuts=(0.4, 0.8)).assign(day=np.arange(120.0))
    table.loc[:59, "y"] = table.y[:60].replace("b", "a")
    data = examine(table, Roles("y", time="day"))
    result = assess(data, validate(Recipe(ForestClassifier(10)), data, Folds("forward")))
    np.testing.assert_allclose(result.predicted.sum(axis=1), 1)
    assert result.metrics["cv_roc_auc"] > 0.65


def test_a_bad_early_spell_does_not_silence_later_alarms():
    rng, day = np.random.default_rng(0), np.arange(1200.0)
    heat = rng.normal(size=1200)
    y = rng.random(1200) < 1 / (1 + np.exp(np.where(day < 400, 0.5, 3.2) - 0.5 * heat))
    data = examine(pd.DataFrame({"day": day, "heat": heat, "y": y}), Roles("y", time="day"))
    validation = validate(Recipe(LinearClassifier()), data, Folds("forward"))
    calibration, final = assess(data, validation).calibration, validation.final
    alarms = calibration.decide(calibration.probabilities(final.predictor_(final.encoder_(data.X))))
    assert alarms[heat > 1.8].all() and not alarms[heat < -1].any()


def test_a_search_is_replayed_from_its_cache_and_a_failed_trial_fails_alone():
    calls = []

    def objective(params):
        calls.append(params["C"])
        if len(calls) == 14:
            raise KeyboardInterrupt
        if params["C"] > 30:
            raise FloatingPointError("diverged")
        return abs(np.log(params["C"] / 3))

    search, cache = Tuner(SPACE, optuna.samplers.TPESampler, 30), Cache(Path("cache"))
    with pytest.raises(KeyboardInterrupt):
        search.run(objective, cache=cache, key="key")
    best, trials = search.run(objective, cache=cache, key="key")
    assert len(calls) == 31 and trials.cached.sum() == 13
    assert best["C"] == pytest.approx(3, rel=0.2) and trials.error.str.contains("diverged").any()
    pd.testing.assert_series_equal(search.run(objective, cache=Cache(), key="")[1].loss, trials.loss)


def test_a_selection_is_reused_only_for_the_same_rows_settings_and_code(monkeypatch):
    table, fits = mill(), []
    monkeypatch.setattr(
        Pearson, "_select", lambda self, X, y, inputs: fits.append(1) or np.ones(inputs[-1] + 1, dtype=bool)
    )
    fit = partial(
        lambda selector, rows: Recipe(SVRegressor(), selector, cache=Cache(Path("cache"))).fit(
            rows.iloc[:, :-1], rows.y
        )
    )
    for selector, rows, total in (
        (Pearson(), table, 1),
        (Pearson(), table.copy(), 1),
        (Pearson(0.3), table, 2),
        (Pearson(), table[1:], 3),
    ):
        fit(selector, rows)
        assert len(fits) == total
    monkeypatch.setattr("millsight.recipe.cache.code_version", lambda: "another")
    fit(Pearson(), table)
    assert len(fits) == 4


def test_the_grid_fits_its_budget_and_repeats_nothing():
    space = SPACE | {"depth": distribution({"low": 1, "high": 3}), "kind": distribution({"choices": ["a", "b"]})}
    _, trials = Tuner(space, BudgetGridSampler, 40).run(lambda params: params["C"], cache=Cache(), key="")
    assert len(trials.drop_duplicates(list(space))) == len(trials) == 6 * 3 * 2
