"""Training rows as a selector or a model gets them."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from sklearn.base import BaseEstimator, clone

from millsight.dataset.task import Classification, Task
from millsight.errors import UserError
from millsight.evaluation.splits import Folds, Split

EVERY_ROW = slice(None)


@dataclass(frozen=True, kw_only=True)
class Rows:
    """Prepared training rows, and how they may be split."""

    X: np.ndarray
    y: np.ndarray
    groups: np.ndarray | None
    times: np.ndarray | None
    task: Task
    cv: Folds

    def splits(self, within: np.ndarray | slice = EVERY_ROW) -> list[Split]:
        """An early fold may hold a single date, or a single lot. Its inner folds then keep what they can."""
        y = self.y[within]
        is_classification = self.task.is_classification
        groups = None if self.groups is None else self.groups[within]
        times = None if self.times is None else self.times[within]
        with suppress(UserError):
            return self.cv.split(y, is_classification=is_classification, groups=groups, times=times)
        with suppress(UserError):
            return self.cv.split(y, is_classification=is_classification, groups=groups)
        return self.cv.split(y, is_classification=is_classification)

    def fresh(self, estimator: BaseEstimator, within: np.ndarray | slice = EVERY_ROW) -> BaseEstimator:
        """A clone that splits these rows as `cv` says."""
        unfitted = clone(estimator)
        names = parameters_named("cv", unfitted)
        return unfitted.set_params(**{name: self.splits(within) for name in names})


@dataclass(frozen=True, kw_only=True)
class ModelTarget:
    """The target as the model learns it: standardised values, or positions among the classes that the rows hold."""

    values: np.ndarray
    task: Task  # With only those classes.
    seen_classes: np.ndarray  # Their positions among all the classes.
    mean: float = 0.0
    unit: float = 1.0

    @classmethod
    def of(cls, y: np.ndarray, task: Task) -> "ModelTarget":
        """From quantities, or from positions among all the task's classes."""
        if task.is_classification:
            seen, positions = np.unique(y, return_inverse=True)
            return cls(values=positions, task=Classification(labels=tuple(seen.tolist())), seen_classes=seen)
        mean = float(y.mean())
        unit = float(y.std()) or 1.0
        return cls(values=(y - mean) / unit, task=task, seen_classes=np.zeros(0, dtype=int), mean=mean, unit=unit)


def parameters_named(name: str, estimator: BaseEstimator) -> list[str]:
    """The full names under which the estimator, or any part of it, takes this parameter."""
    return [full_name for full_name in estimator.get_params() if full_name.rpartition("__")[2] == name]
