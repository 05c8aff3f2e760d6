"""What is predicted, a quantity or classes. It is decided once, and what depends on it is asked of this object."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from millsight.preparation.encoder import text_of

Label = str | int | float | bool


@dataclass(frozen=True)
class Regression:
    """The target is a quantity."""

    name: ClassVar[str] = "regression"
    is_classification: ClassVar[bool] = False
    primary_metric: ClassVar[str] = "rmse"  # It ranks runs.
    unitless_metric: ClassVar[str] = "r2"  # It means the same on any table.
    tuning_loss_title: ClassVar[str] = "RMSE"
    labels: ClassVar[tuple[Label, ...]] = ()
    n_classes: ClassVar[int] = 0
    defect: ClassVar[None] = None
    has_defect: ClassVar[bool] = False
    explained_label: ClassVar[None] = None
    explained_output: ClassVar[int] = 0

    def encode(self, cells: pd.Series) -> np.ndarray:
        """The target's cells as numbers, with NaN for any that is not one."""
        return pd.to_numeric(cells, errors="coerce").to_numpy(dtype=float)

    def signal(self, y: np.ndarray) -> np.ndarray:
        """The target as one number a row."""
        return y

    def predicted_signal(self, predicted: np.ndarray) -> np.ndarray:
        """What predictions expect of `signal`."""
        return predicted

    def to_columns(self, y: np.ndarray) -> np.ndarray:
        """The target as a matrix of one column."""
        return y[:, None]

    def from_columns(self, means: np.ndarray) -> np.ndarray:
        """Means of `to_columns` as predictions: one number a row."""
        return means[:, 0]

    def can_test(self, y: np.ndarray) -> bool:
        """Whether rows with these results can show that a model works."""
        return True


@dataclass(frozen=True, kw_only=True)
class Classification:
    """The target is one of `labels`, and `y` holds positions among them. Of two, the second is the defect."""

    labels: tuple[Label, ...]
    defect: int = 1
    has_defect: bool = True  # False where no class stands out as one, and `defect` only picks the class to explain.

    name: ClassVar[str] = "classification"
    is_classification: ClassVar[bool] = True
    primary_metric: ClassVar[str] = "brier"
    unitless_metric: ClassVar[str] = "roc_auc"
    tuning_loss_title: ClassVar[str] = "1 − ROC AUC"

    @property
    def n_classes(self) -> int:
        """How many classes there are."""
        return len(self.labels)

    @property
    def is_binary(self) -> bool:
        """Whether there are just two classes."""
        return self.n_classes == 2

    @property
    def explained_label(self) -> Label:
        """The class whose score is explained."""
        return self.labels[self.defect]

    @property
    def explained_output(self) -> int:
        """That score's position among a model's outputs. A model of two classes has only one."""
        return 0 if self.is_binary else self.defect

    def encode(self, cells: pd.Series) -> np.ndarray:
        """The target's cells as positions among the labels, with NaN for a blank or an unknown class."""
        positions = {text_of(label): position for position, label in enumerate(self.labels)}
        return np.array([positions.get(text_of(cell), np.nan) for cell in cells.tolist()], dtype=float)

    def decode(self, y: np.ndarray) -> np.ndarray:
        """The labels at these positions."""
        return np.array(self.labels)[y]

    def probability_columns(self, proba: np.ndarray) -> dict[str, np.ndarray]:
        """Each class's probabilities, under the name that tables give them."""
        return {f"probability_{label}": column for label, column in zip(self.labels, proba.T, strict=True)}

    def signal(self, y: np.ndarray) -> np.ndarray:
        """The target as one number a row: whether the row is a defect."""
        return (y == self.defect).astype(float)

    def predicted_signal(self, predicted: np.ndarray) -> np.ndarray:
        """What predictions expect of `signal`: the probability of a defect."""
        return predicted[:, self.defect]

    def to_columns(self, y: np.ndarray) -> np.ndarray:
        """The target as a matrix of zeros and ones, with a column for each class."""
        return np.eye(self.n_classes)[y]

    def from_columns(self, means: np.ndarray) -> np.ndarray:
        """Means of `to_columns` as predictions: they are the classes' probabilities already."""
        return means

    def can_test(self, y: np.ndarray) -> bool:
        """Whether rows with these results can show that a model works. On one class, always naming it would win."""
        return len(np.unique(y)) > 1


Task = Regression | Classification
