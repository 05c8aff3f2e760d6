from pathlib import Path

import numpy as np
import optuna
import pandas as pd
import pytest

from millsight.analysis.assessment import assess
from millsight.dataset.dataset import Roles
from millsight.dataset.roles import examine
from millsight.evaluation.splits import Folds
from millsight.models import ForestClassifier, LinearClassifier, SVRegressor
from millsight.optimizers.grid import BudgetGridSampler
from millsight.recipe.cache import Cache
from millsight.recipe.recipe import Recipe
from millsight.recipe.tuning import Tuner, distribution
from millsight.recipe.validation import validate
from millsight.selectors import Pearson
from tests.samples import graded, mill

SPACE = {"C": distribution({"low": 0.1, "high": 100.0, "log": True})}


def test_identical_rows_share_a_fold():
    data = examine(pd.concat([mill(40)] * 2, ignore_index=True), Roles("y"))
    validation = validate(Recipe(SVRegressor()), data, Folds())
    fold = validation.fold[np.argsort(validation.rows)]
    np.testing.assert_array_equal(fold[:40], fold[40:])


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

    def fit(selector, rows):
        Recipe(SVRegressor(), selector, cache=Cache(Path("cache"))).fit(rows.iloc[:, :-1], rows.y)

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
