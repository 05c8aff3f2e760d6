"""What one small fit tells before a run: roughly how long it will take, and whether its model can be saved."""

import time

import numpy as np
from sklearn.base import clone

from millsight.dataset.dataset import Dataset
from millsight.evaluation.splits import Folds
from millsight.portable import pack
from millsight.recipe.fitting import fit_rows
from millsight.recipe.recipe import Recipe
from millsight.sampling import sample_rows

TIMING_ROWS = 1000
SAVING_ROWS = 100
MAX_ROWS_OF_A_QUICK_RUN = 3000
MAX_CELLS_OF_A_QUICK_RUN = 300_000
MAX_SECONDS_FOR_A_SECOND_PILOT = 2
USUAL_TRAINING_SHARE = 0.75  # Of the rows, over outer and inner folds.


def estimate_seconds(recipe: Recipe, data: Dataset, folds: Folds, *, workers: int, growth: float) -> float:
    """A fit's time is taken to grow as rows to the power `growth`. Small untuned runs are not worth a pilot."""
    is_small = len(data.y) <= MAX_ROWS_OF_A_QUICK_RUN and data.X.size <= MAX_CELLS_OF_A_QUICK_RUN
    if is_small and recipe.search is None:
        return 0.0
    rows = sample_rows(len(data.y), TIMING_ROWS)
    if len(np.unique(data.y[rows])) < 2:
        return 0.0
    seconds_per_fit = _seconds_to_fit(recipe, data, rows) * (USUAL_TRAINING_SHARE * len(data.y) / len(rows)) ** growth
    n_trials = recipe.search.n_trials if recipe.search else 0
    if folds.kind == "holdout":
        return (1 + n_trials) * seconds_per_fit / workers
    n_recipes = folds.count + 1
    n_fits = n_recipes * (1 + n_trials * recipe.cv.count)
    return n_fits * seconds_per_fit / min(workers, n_recipes)


def check_can_be_saved(recipe: Recipe, data: Dataset) -> None:
    """Refuse a user's own estimator that holds types which its `trusted` list lacks.

    Some types appear only with other parameters or more rows, and are found when the model is saved.
    """
    if type(recipe.model).__module__.startswith("millsight."):
        return
    try:
        fit = fit_rows(_model_alone(recipe), data, sample_rows(len(data.y), SAVING_ROWS))
    except Exception:  # It may need more rows, its selector or its search. The run itself reports any other fault.
        return
    pack(fit.predictor_, {})


def _seconds_to_fit(recipe: Recipe, data: Dataset, rows: np.ndarray) -> float:
    pilot = _model_alone(recipe)
    start = time.perf_counter()
    fit_rows(pilot, data, rows)
    if time.perf_counter() - start < MAX_SECONDS_FOR_A_SECOND_PILOT:  # The first fit may have loaded code.
        fit_rows(pilot, data, rows[::-1])  # In another order, so that nothing is reused.
    return pilot.seconds_["fit"]


def _model_alone(recipe: Recipe) -> Recipe:
    return clone(recipe).set_params(selector=None, search=None)
