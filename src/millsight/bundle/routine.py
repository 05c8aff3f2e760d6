"""How the process ran while the training rows were made, which is what new rows are held against."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import ndtri

from millsight.evaluation.dependence import Dependence
from millsight.portable import Portable
from millsight.tables.formats import Format


@dataclass(frozen=True, eq=False, kw_only=True)
class UsualRate(Portable, tag="usual_rate"):
    """How often something happened, such as a defect."""

    share: float
    rows: int
    dependence: Dependence = field(default_factory=Dependence)


@dataclass(frozen=True, eq=False, kw_only=True)
class UsualValues(Portable, tag="usual_values"):
    """How a number was distributed."""

    values: np.ndarray  # Distinct and rising.
    shares: np.ndarray  # Of the rows below each value, with half of those at it.
    mean: float
    dependence: Dependence = field(default_factory=Dependence)

    def scores(self, cells: np.ndarray) -> np.ndarray:
        """The cells on the standard normal scale. Blanks stay blank."""
        return np.interp(cells, self.values, ndtri(self.shares))


@dataclass(frozen=True, eq=False, kw_only=True)
class Routine(Portable, tag="routine"):
    """The columns that name and order rows, and what is usual for the errors, the defects and the main inputs."""

    rows: int  # That were held out.
    errors: Dependence = field(default_factory=Dependence)
    defects: UsualRate | None = None
    numbers: dict[str, UsualValues] = field(default_factory=dict)
    levels: dict[str, dict[str, UsualRate]] = field(default_factory=dict)  # For each category, its commonest values.
    is_ordered: bool = False
    name_column: str | None = None
    time_column: str | None = None
    lot_column: str | None = None
    formats: dict[str, Format] = field(default_factory=dict)  # How those three were read.
