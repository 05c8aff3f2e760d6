"""Fit the whole recipe in each outer fold, and once more on all rows."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from sklearn.base import clone

from millsight.dataset.dataset import Dataset
from millsight.evaluation.splits import Folds, Split
from millsight.findings import ignore
from millsight.recipe.fitting import Fitter
from millsight.recipe.recipe import Recipe

MIN_TRAINING_ROWS = 5
IN_THIS_PROCESS = Fitter()


@dataclass(frozen=True, kw_only=True)
class Validation:
    """The fits and what they predicted. `rows`, `fold` and `predicted` list the held-out rows, fold after fold."""

    kind: str
    splits: list[Split]
    folds: list[Recipe]
    predicted: np.ndarray  # Quantities, or each class's uncalibrated log-probability.
    final: Recipe
    tuned: Recipe  # The fit whose search gave the final parameters.

    @cached_property
    def rows(self) -> np.ndarray:
        """Each held-out row's position in the dataset."""
        return np.concatenate([test for _, test in self.splits])

    @cached_property
    def fold(self) -> np.ndarray:
        """The fold that held each out, from 0."""
        return np.repeat(np.arange(len(self.splits)), [len(test) for _, test in self.splits])


def outer_splits(data: Dataset, folds: Folds) -> list[Split]:
    """The training and test rows of each fold. Raises if the rows are too few for any."""
    return folds.split(
        data.y,
        is_classification=data.task.is_classification,
        groups=data.groups,
        times=data.times,
        min_rows=MIN_TRAINING_ROWS,
    )


def validate(
    recipe: Recipe, data: Dataset, folds: Folds, *, fitter: Fitter = IN_THIS_PROCESS, splits: list[Split] | None = None
) -> Validation:
    """After a holdout, the final model takes the parameters that were found without the test rows.

    `splits` take the place of those that the `folds` would make of these rows alone.
    """
    splits = splits or outer_splits(data, folds)
    training_rows = [train for train, _ in splits]
    all_rows = np.arange(len(data.y))
    if folds.kind == "holdout":
        tuned = fitter.fit_one(recipe, data, training_rows[0])
        fold_fits = [tuned]
        final = replace(fitter, report=ignore).fit_one(_without_search(tuned), data, all_rows)
    else:
        final, *fold_fits = fitter.fit_all(recipe, data, [all_rows, *training_rows], stage="Fits")
        tuned = final
    predicted = _held_out(fold_fits, data, splits)
    return Validation(kind=folds.kind, splits=splits, folds=fold_fits, predicted=predicted, final=final, tuned=tuned)


def validate_shuffled(tuned: Recipe, data: Dataset, folds: Folds, *, fitter: Fitter) -> Validation:
    """What folds that ignore lots, repeats and time would give, with the parameters already found."""
    ungrouped = replace(data, groups=np.arange(len(data.y)), times=None)
    splits = outer_splits(ungrouped, replace(folds, kind="kfold"))
    training_rows = [train for train, _ in splits]
    fold_fits = fitter.fit_all(_without_search(tuned), ungrouped, training_rows, stage="Shuffled fits")
    predicted = _held_out(fold_fits, ungrouped, splits)
    return Validation(kind="kfold", splits=splits, folds=fold_fits, predicted=predicted, final=tuned, tuned=tuned)


def _without_search(tuned: Recipe) -> Recipe:
    """The same recipe, unfitted, with the parameters that it found."""
    model = clone(tuned.model).set_params(**tuned.params_)
    return clone(tuned).set_params(model=model, search=None)


def _held_out(fits: list[Recipe], data: Dataset, splits: list[Split]) -> np.ndarray:
    predicted = [fit.predictor_(fit.encoder_(data.X.iloc[test])) for fit, (_, test) in zip(fits, splits, strict=True)]
    return np.concatenate(predicted)
