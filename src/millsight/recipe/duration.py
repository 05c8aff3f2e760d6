"""Roughly how long a run will take, from one small fit."""

import time

import numpy as np
from sklearn.base import clone

from millsight.dataset.dataset import Dataset
from millsight.evaluation.splits import Folds
from millsight.recipe.recipe import Recipe
from millsight.recipe.validation import fit_rows

PILOT_ROWS = 1000
SMALL_CELLS = 300_000


def estimate_seconds(recipe: Recipe, data: Dataset, folds: Folds, workers: int, growth: float) -> float:
    """A fit's time is taken to grow as rows to the power `growth`. Small untuned runs are not worth a pilot."""
    if recipe.search is None and len(data.y) <= 3 * PILOT_ROWS and data.X.size <= SMALL_CELLS:
        return 0.0
    rows = np.sort(np.random.default_rng(0).permutation(len(data.y))[:PILOT_ROWS])
    if len(np.unique(data.y[rows])) < 2:
        return 0.0
    pilot, start = clone(recipe).set_params(selector=None, search=None), time.perf_counter()
    seconds = fit_rows(pilot, data, rows).seconds_["fit"]
    if time.perf_counter() - start < 2:  # The first fit may have loaded code. Other rows, so that nothing is reused.
        seconds = fit_rows(pilot, data, rows[::-1]).seconds_["fit"]
    single = folds.kind == "holdout"
    trials = recipe.search.n_trials * (1 if single else recipe.cv.count) if recipe.search else 0
    fits = (1 if single else folds.count + 1) * (1 + trials)
    return (
        fits
        * seconds
        * (0.75 * len(data.y) / len(rows)) ** growth
        / (workers if single else min(workers, folds.count + 1))
    )
