"""What scoring the outer folds gives for each task, and the steps that both tasks share."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
import pandas as pd

from millsight.bundle.ignorance import Ignorance
from millsight.dataset.task import Classification
from millsight.evaluation.splits import group_codes
from millsight.recipe.validation import Validation
from millsight.uncertainty.calibration import Calibration
from millsight.uncertainty.intervals import Intervals

HOLDOUT_PARTS = 5


@dataclass(frozen=True, kw_only=True)
class _Scores:
    """The held-out rows are in the order of `Validation.rows`."""

    metrics: dict[str, float]
    predictions: pd.DataFrame  # For people.
    predicted: np.ndarray  # Quantities, or calibrated probabilities.
    baseline: np.ndarray  # The same, with no model.


@dataclass(frozen=True, kw_only=True)
class QuantityAssessment(_Scores):
    """The scores of a quantity and, if a level was asked for, the final model's intervals."""

    intervals: Intervals | None = None
    ignorance: Ignorance | None = None

    calibration: ClassVar[None] = None

    def calibrated(self, fold: int, output: np.ndarray) -> np.ndarray:
        """One fold model's output on the scale of `predicted`, which for a quantity it is already."""
        return output


@dataclass(frozen=True, kw_only=True)
class ClassAssessment(_Scores):
    """The scores of classes, and the final model's calibration."""

    task: Classification
    decided: np.ndarray  # The class that each row was called.
    calibration: Calibration
    fold_calibrations: tuple[Calibration, ...]  # Each learned from the other folds.

    intervals: ClassVar[None] = None
    ignorance: ClassVar[None] = None

    def calibrated(self, fold: int, output: np.ndarray) -> np.ndarray:
        """One fold model's output on the scale of `predicted`."""
        return self.fold_calibrations[fold].probabilities(output)


Assessment = QuantityAssessment | ClassAssessment


class CalibrationSplit(NamedTuple):
    """Two masks of the held-out rows."""

    scored: np.ndarray
    learned_from: np.ndarray


def calibration_parts(validation: Validation, groups: np.ndarray) -> np.ndarray:
    """Each held-out row's part, given its group. The parts are the folds, and a single test set is cut into some."""
    if len(validation.splits) > 1:
        return validation.fold
    return group_codes(groups) % HOLDOUT_PARTS


def calibration_splits(validation: Validation, parts: np.ndarray) -> list[CalibrationSplit]:
    """Each part is calibrated on the others or, in time, on the earlier ones."""
    splits = []
    for part in np.unique(parts):
        learned_from = parts < part if validation.kind == "forward" else parts != part
        splits.append(CalibrationSplit(scored=parts == part, learned_from=learned_from))
    return splits


def named_metrics(*, model: dict[str, float], errors: dict[str, float], baseline: dict[str, float]) -> dict[str, float]:
    """The model's scores, their standard errors and the baseline's scores, under the names that a run records."""
    return (
        {f"cv_{name}": value for name, value in model.items()}
        | {f"cv_{name}_se": value for name, value in errors.items() if name in model}
        | {f"baseline_{name}": value for name, value in baseline.items()}
    )
