"""A recipe that favours recent rows after a lasting change, if forward validation shows that to be better."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import softmax

from millsight.dataset.bounds import BoundsRule
from millsight.dataset.task import Task
from millsight.errors import UserError
from millsight.evaluation.changes import MIN_PERIOD_ROWS, find_changes
from millsight.evaluation.metrics import row_losses
from millsight.evaluation.significance import ALPHA, paired_p
from millsight.findings import ignore
from millsight.preparation.encoder import as_frame
from millsight.recipe.recipe import Recipe

MIN_ROWS = 30  # To train on.
MIN_CLASS_ROWS = 3
MAX_TEST_SHARE = 0.2  # Of all the rows. The test is also at most half of those since the change.
MIN_GAIN_TO_DROP_ROWS = 0.1  # Of the loss. Older rows also hold settings that the test rows happen to lack.


@dataclass(frozen=True, eq=False, kw_only=True)
class Favour:
    """What is done for the rows since a change. Positions are in time order."""

    first_kept: int = 0  # Older rows are left out.
    offsets: np.ndarray | None = None  # Added to each result, to bring its period to the latest level.
    n_recent: int = 0  # The rows since the change.


class RecentRecipe(Recipe):
    """It looks for a change in its own errors, and decides inside each fit, so that validation scores the choice too.

    The choices are all the rows as they are, the older results moved to the new level, and the latest rows alone.

    Attributes
    ----------
    favour_ : Favour
        What was chosen.
    """

    def fit(
        self,
        X: pd.DataFrame | ArrayLike,
        y: ArrayLike,
        *,
        groups: np.ndarray | None = None,
        times: np.ndarray | None = None,
        task: Task | None = None,
        on_trials: Callable[[int], None] = ignore,
    ) -> Self:
        """Without `times`, or with shuffled folds, it is a plain recipe."""
        results = np.asarray(y)
        self.favour_ = Favour()
        if times is None or self.cv.kind == "kfold" or len(results) < MIN_ROWS + MIN_PERIOD_ROWS:
            return super().fit(X, y, groups=groups, times=times, task=task, on_trials=on_trials)
        lots = np.arange(len(results)) if groups is None else groups
        given = _Table(X=as_frame(X), y=results, groups=lots, times=times, task=task or self._task_of(results))
        ordered = given.take(np.argsort(times, kind="stable"))
        try:
            self.favour_ = self._choose(ordered)
        except UserError:  # A part of the rows was too small for the model.
            self.favour_ = Favour()
        kept = ordered.favouring(self.favour_) if self.favour_.n_recent else given
        super().fit(kept.X, kept.y, groups=kept.groups, times=kept.times, task=kept.task, on_trials=on_trials)
        if self.favour_.n_recent and not given.task.is_classification:
            self.predictor_ = replace(self.predictor_, bounds=(self.bounds_rule or BoundsRule()).learn(results))
        return self

    def _choose(self, table: "_Table") -> Favour:
        errors = self._crossed_errors(table)
        changes = find_changes(errors, table.groups) or find_changes(np.abs(errors), table.groups)
        if not changes:
            return Favour()
        count = len(errors)
        cut = count - min((count - changes[-1]) // 2, int(MAX_TEST_SHARE * count))
        past = table.take(np.arange(cut))
        test = table.take(np.arange(cut, count))
        tried = _choices(past, errors[:cut], changes)
        losses = {}
        for name, favour in tried.items():
            losses[name] = row_losses(test.y, self._predicted(past.favouring(favour), test))
        return _choices(table, errors, changes).get(_best(losses, test.groups), Favour())

    def _crossed_errors(self, table: "_Table") -> np.ndarray:
        """Each row's, by a model of every other lot that knows nothing of time."""
        in_order = pd.factorize(table.groups)[0]
        halves = [np.flatnonzero(in_order % 2 == half) for half in (0, 1)]
        errors = np.zeros(len(table.y))
        if not all(table.take(half).can_train(MIN_PERIOD_ROWS) for half in halves):
            return errors
        for train, test in (halves, halves[::-1]):
            predicted = self._predicted(table.take(train), table.take(test), in_time=False)
            errors[test] = table.task.signal(table.y[test]) - table.task.predicted_signal(predicted)
        return errors

    def _predicted(self, train: "_Table", test: "_Table", *, in_time: bool = True) -> np.ndarray:
        """By the model alone, without the selection and the search."""
        cv = self.cv if in_time else replace(self.cv, kind="kfold")
        plain = Recipe(self.model, preparation=self.preparation, cv=cv, trusted=self.trusted)
        plain.fit(train.X, train.y, groups=train.groups, times=train.times if in_time else None, task=train.task)
        output = plain.predictor_(plain.encoder_(test.X))
        return softmax(output, axis=1) if train.task.is_classification else output


@dataclass(frozen=True, kw_only=True)
class _Table:
    """What a recipe is fitted on."""

    X: pd.DataFrame
    y: np.ndarray
    groups: np.ndarray
    times: np.ndarray
    task: Task

    def take(self, rows: np.ndarray) -> "_Table":
        return replace(self, X=self.X.iloc[rows], y=self.y[rows], groups=self.groups[rows], times=self.times[rows])

    def favouring(self, favour: Favour) -> "_Table":
        moved = self if favour.offsets is None else replace(self, y=self.y + favour.offsets)
        return moved.take(np.arange(favour.first_kept, len(self.y)))

    def can_train(self, min_rows: int) -> bool:
        if len(self.y) < min_rows or not np.ptp(self.y):
            return False
        if not self.task.is_classification:
            return True
        return bool(np.bincount(self.y, minlength=self.task.n_classes).min() >= MIN_CLASS_ROWS)


def _best(losses: dict[str, np.ndarray], groups: np.ndarray) -> str:
    """The change is beyond chance and the test rows are few, so to ignore it must be better beyond chance too."""
    scores = {name: row_loss.mean() for name, row_loss in losses.items()}
    if "latest" in scores:
        scores["latest"] /= 1 - MIN_GAIN_TO_DROP_ROWS
    if "moved" in losses and paired_p(losses["all"] - losses["moved"], groups) >= ALPHA:
        del scores["all"]
    return min(scores, key=scores.__getitem__)


def _choices(table: _Table, errors: np.ndarray, changes: list[int]) -> dict[str, Favour]:
    count = len(errors)
    since = Favour(n_recent=count - changes[-1])
    choices = {"all": Favour()}
    if not table.task.is_classification:
        period = np.searchsorted(changes, np.arange(count), side="right")
        levels = np.bincount(period, errors) / np.bincount(period)
        choices["moved"] = replace(since, offsets=levels[-1] - levels[period])
    first = min(changes[-1], count - MIN_ROWS)
    if first > 0 and table.take(np.arange(first, count)).can_train(MIN_ROWS):
        choices["latest"] = replace(since, first_kept=first)
    return choices
