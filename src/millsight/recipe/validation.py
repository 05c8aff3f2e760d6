"""Fit the whole recipe in each outer fold, and once more on all rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from joblib import Parallel, delayed
from sklearn.base import clone

from millsight.dataset.dataset import Dataset
from millsight.evaluation.splits import Folds, Split
from millsight.recipe.cache import Cache
from millsight.recipe.kept_fits import keep_fit, kept_fit
from millsight.recipe.progress import progress_bar
from millsight.recipe.recipe import Recipe

LEAST_TRAINING_ROWS = 5


@dataclass(frozen=True)
class Validation:
    """`rows`, `fold` and `predicted` list the held-out rows, fold after fold."""

    kind: str
    splits: list[Split]
    folds: list[Recipe]
    predicted: np.ndarray  # Quantities, or the evidence for each class.
    final: Recipe
    tuned: Recipe  # The fit whose search gave the final parameters.

    @cached_property
    def rows(self) -> np.ndarray:
        return np.concatenate([test for _, test in self.splits])

    @cached_property
    def fold(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.splits)), [len(test) for _, test in self.splits])


def outer_splits(data: Dataset, folds: Folds) -> list[Split]:
    return folds.split(data.y, bool(data.task.labels), data.groups, data.times, LEAST_TRAINING_ROWS)


def validate(
    recipe: Recipe,
    data: Dataset,
    folds: Folds,
    workers: int = 1,
    finished: Cache | None = None,
    spare: Callable[[], int] = int,
) -> Validation:
    """The pool works on folds or, with a single fold, on its trials. `finished` keeps whole fits for a rerun."""
    splits, everything = outer_splits(data, folds), np.arange(len(data.y))
    if folds.kind == "holdout":
        with progress_bar("Trials", recipe.search.n_trials if recipe.search else 1) as bar:
            tuned = _fit_one(clone(recipe).set_params(n_jobs=workers), data, splits[0][0], finished, bar.update)
        fitted, final = [tuned], _fit_one(settled(tuned), data, everything, finished)
    else:
        with progress_bar("Fits", len(splits) + 1) as bar:
            fits = _fit_all(
                recipe, data, [everything, *(train for train, _ in splits)], workers, finished or Cache(), spare
            )
            final, *fitted = (fit for fit in fits if bar.update(1) or True)
        tuned = final
    return Validation(folds.kind, splits, fitted, _held_out(fitted, data, splits), final, tuned)


def shuffled_predictions(
    tuned: Recipe, data: Dataset, folds: Folds, workers: int, finished: Cache | None
) -> Validation:
    """What folds that ignore lots, repeats and time would give, with the parameters already found."""
    loose = replace(data, groups=np.arange(len(data.y)), times=None)
    splits = outer_splits(loose, replace(folds, kind="kfold"))
    fitted = list(_fit_all(settled(tuned), loose, [train for train, _ in splits], workers, finished or Cache()))
    return Validation("kfold", splits, fitted, _held_out(fitted, loose, splits), tuned, tuned)


def settled(fitted: Recipe) -> Recipe:
    """The same recipe, with its tuned parameters and no search."""
    return clone(fitted).set_params(model=clone(fitted.model).set_params(**fitted.params_), search=None)


def fit_rows(recipe: Recipe, data: Dataset, rows: np.ndarray, progress: object = None) -> Recipe:
    times = None if data.times is None else data.times[rows]
    return recipe.fit(data.X.iloc[rows], data.y[rows], data.groups[rows], times, len(data.task.labels), progress)  # type: ignore[arg-type]


def _fit_one(
    recipe: Recipe, data: Dataset, rows: np.ndarray, finished: Cache | None, progress: object = None
) -> Recipe:
    finished = finished or Cache()
    key = finished.key(recipe, data.X, data.y, data.groups, data.times, rows)
    return kept_fit(finished, key, recipe) or keep_fit(finished, key, fit_rows(recipe, data, rows, progress))


def _fit_all(
    recipe: Recipe,
    data: Dataset,
    parts: list[np.ndarray],
    workers: int,
    finished: Cache,
    spare: Callable[[], int] = int,
) -> Iterator[Recipe]:
    if finished.workers_are_remote:
        recipe = clone(recipe).set_params(cache=Cache())
    keys = [finished.key(recipe, data.X, data.y, data.groups, data.times, rows) for rows in parts]
    found = [kept_fit(finished, key, recipe) for key in keys]
    waiting = [rows for rows, fit in zip(parts, found, strict=True) if fit is None]

    def fits() -> Iterator[Recipe]:
        more = 0
        while workers == 1 and waiting and not (more := spare() if len(waiting) > 1 else 0):
            yield fit_rows(clone(recipe), data, waiting.pop(0))
        pool = Parallel(workers + more, return_as="generator", batch_size=1, pre_dispatch="all")
        yield from pool(delayed(fit_rows)(clone(recipe), data, rows) for rows in waiting)

    fresh = fits()
    for key, fit in zip(keys, found, strict=True):
        yield keep_fit(finished, key, next(fresh)) if fit is None else fit
    next(fresh, None)  # Lets the pool close its books.


def _held_out(fitted: list[Recipe], data: Dataset, splits: list[Split]) -> np.ndarray:
    return np.concatenate(
        [fit.predictor_(fit.encoder_(data.X.iloc[test])) for fit, (_, test) in zip(fitted, splits, strict=True)]
    )
