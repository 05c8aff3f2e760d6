import io
import json
import pickle
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsRegressor
from skops.io import dumps, get_untrusted_types

import millsight
from millsight.errors import StoreError
from millsight.forms.foreign import Foreign
from millsight.recipe.cache import Cache
from millsight.recipe.recipe import Recipe
from millsight.recipe.tuning import Tuner, distribution
from tests.samples import graded, mill

SMALL = ["validation.outer_folds=2", "compute.workers=1"]


class Trap:
    """Unpickling it makes a file."""

    def __reduce__(self):
        return Path.touch, (Path("sprung").resolve(),)


def test_no_code_runs_from_a_cache(store, no_figures):
    overrides = ["model=svr", "selector=pearson", "optimizer.n_trials=2", *SMALL]
    first = millsight.train(mill(), "y", overrides)
    entries = [path for path in Path("mlruns/cache").rglob("*") if path.is_file()]
    array = io.BytesIO()
    np.save(array, np.array([Trap()]), allow_pickle=True)
    in_an_array = json.dumps({"value": {"array": "a0"}, "arrays": ["a0"]}).encode() + b"\n" + array.getvalue()
    for number, path in enumerate(entries):
        path.write_bytes(pickle.dumps(Trap()) if number % 2 else in_an_array)
    again = millsight.train(mill(), "y", overrides)
    assert len(entries) == 9 and not Path("sprung").exists()
    assert again.metrics["cv_rmse"] == first.metrics["cv_rmse"]


def test_an_entry_cannot_declare_its_own_types_trusted():
    estimator = KNeighborsRegressor(1, algorithm="kd_tree").fit([[0], [1]], [0, 1])
    trusted = tuple(get_untrusted_types(data=dumps(estimator)))
    cache = Cache(Path("cache"))
    cache.put("key", Foreign(estimator, trusted))
    assert trusted and cache.get("key") is None
    assert cache.get("key", trusted).estimator.predict([[0.9]]) == 1


def test_tables_and_arrays_come_back_as_they_were():
    table = pd.DataFrame({"input": ["007", None], "on": [True, False], "rank": [2, 1], "any": [None, "a"]})
    table["weight"] = np.array([0.1, np.nan], dtype="float32")
    cache = Cache(Path("cache"))
    cache.put("key", {"table": table, "empty": pd.DataFrame(), "array": np.eye(2, order="F")})
    found = cache.get("key")
    pd.testing.assert_frame_equal(found["table"], table)
    assert found["empty"].empty and found["array"].flags.f_contiguous


def test_a_cache_that_cannot_be_written_costs_only_time():
    Path("cache").touch()
    assert Cache(Path("cache")).remember("key", lambda: 7) == 7


@pytest.mark.parametrize("message", ["CUDA out of memory. Tried to allocate 2 GiB", "std::bad_alloc", "CUDA error"])
def test_a_trial_that_failed_for_want_of_memory_is_tried_again(message):
    def crowded(params):
        if params["x"] > 0.5:
            raise RuntimeError(message)
        return params["x"]

    search = Tuner({"x": distribution({"low": 0.0, "high": 1.0})}, optuna.samplers.RandomSampler, 10)
    cache = Cache(Path("cache"))
    failed = search.run(crowded, cache=cache, key="key")[1].loss.isna()
    repeated = search.run(lambda params: params["x"], cache=cache, key="key")[1]
    assert failed.any() and repeated.loss.notna().all() and repeated.cached.equals(~failed)


@pytest.mark.parametrize(
    ("table", "overrides"),
    [
        (mill(40), []),
        (mill(), ["model=svr", "selector=pearson", "validation=holdout", "optimizer.n_trials=2"]),
        (graded(60), ["model=decision_tree", "optimizer=none", "rules=none"]),
    ],
    ids=["auto", "holdout", "classes"],
)
def test_a_run_whose_store_failed_is_repeated_without_fitting(store, no_figures, monkeypatch, table, overrides):
    from millsight.report.drivers import drivers

    lost = []

    def fail(recorder, analysis):
        lost.append(analysis)
        raise StoreError("The server has gone.")

    with monkeypatch.context() as patch, pytest.raises(StoreError):
        patch.setattr("millsight.workflows.record.Recorder.record_results", fail)
        millsight.train(table, "y", [*overrides, *SMALL])
    kept = set(Path("mlruns/cache").iterdir())
    monkeypatch.setattr("millsight.workflows.train.estimate_seconds", lambda *arguments, **keywords: 0)
    monkeypatch.setattr(Recipe, "fit", None)
    again = millsight.train(table, "y", [*overrides, *SMALL])
    pd.testing.assert_frame_equal(again.model.predict(table), lost[0].bundle.predict(table), check_exact=True)
    for name, expected in lost[0].tables.items():
        pd.testing.assert_frame_equal(again.analysis.tables[name], expected)
    assert drivers(again.analysis) == drivers(lost[0])
    assert set(Path("mlruns/cache").iterdir()) < kept
