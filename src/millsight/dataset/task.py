"""What is predicted, a quantity or classes. It is decided once, and what depends on it is asked of this object."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

Label = str | int | float | bool


@dataclass(frozen=True)
class Regression:
    """The target is a quantity."""

    name: ClassVar[str] = "regression"
    is_classification: ClassVar[bool] = False
    primary_metric: ClassVar[str] = "rmse"
    labels: ClassVar[tuple[Label, ...]] = ()
    n_classes: ClassVar[int] = 0
    defect: ClassVar[None] = None
    has_defect: ClassVar[bool] = False

    def signal(self, y: np.ndarray) -> np.ndarray:
        """The target as one number a row."""
        return y


@dataclass(frozen=True, kw_only=True)
class Classification:
    """The target is one of `labels`, and `y` holds positions among them. Of two, the second is the defect."""

    labels: tuple[Label, ...]
    defect: int = 1
    has_defect: bool = True  # False where no class stands out as one, and `defect` only picks the class to explain.

    name: ClassVar[str] = "classification"
    is_classification: ClassVar[bool] = True
    primary_metric: ClassVar[str] = "brier"

    @property
    def n_classes(self) -> int:
        """How many classes there are."""
        return len(self.labels)

    def signal(self, y: np.ndarray) -> np.ndarray:
        """The target as one number a row: whether the row is a defect."""
        return (y == self.defect).astype(float)


Task = Regression | Classification
