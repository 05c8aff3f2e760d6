"""What the user says about a table's columns, and the table once its roles are settled."""

from dataclasses import KW_ONLY, dataclass
from typing import Literal

import numpy as np
import pandas as pd

from millsight.dataset.bounds import Bounds, BoundsRule
from millsight.dataset.task import Regression, Task
from millsight.findings import Finding

ROW_ORDER = "rows"  # Given as the time, it means the order of the rows.


@dataclass(frozen=True)
class Roles:
    """Column names as the user typed them. For `group`, `time` and `baseline`, None decides and "none" turns off.

    A `time` of "rows" is the order of the rows.
    """

    target: str
    outcomes: tuple[str, ...] = ()  # Other results, which are unknown when predicting.
    _: KW_ONLY
    ignore: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()  # True inputs, whatever the checks suspect.
    categories: tuple[str, ...] = ()  # Numbers that are names.
    group: str | None = None
    time: str | None = None
    baseline: str | None = None
    product: str | None = None
    task: Literal["regression", "classification"] | None = None
    defect: str | None = None
    keep_classes: tuple[str, ...] = ()
    bounds: Bounds = Bounds()  # noqa: RUF009 (frozen)
    may_be_designed: bool = False  # Whether the caller will take a few rows less, should they follow a plan.


@dataclass(frozen=True, kw_only=True)
class Experiment:
    """The plan that the rows followed."""

    factors: tuple[str, ...]
    runs: np.ndarray  # A code for each row, from 0 in the table's order. Measurements of one run share it.
    parts: tuple[str, ...] = ()  # The factors that make up a mixture.
    blocks: np.ndarray | None = None  # A label for each row.
    block_column: str | None = None
    is_evident: bool = True  # Whether the settings themselves show the plan, and not only the columns beside them.
    has_whole_plots: bool = False


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """The rows that have a target, ready to split."""

    X: pd.DataFrame  # Float columns and text columns, with NaN for blanks.
    y: np.ndarray  # Floats, or positions among the task's labels.
    target: str
    groups: np.ndarray  # Rows with one code share a fold: repeats and lots.
    rows: np.ndarray  # Each row's position in the table that was examined.
    task: Task = Regression()  # noqa: RUF009 (frozen)
    times: np.ndarray | None = None  # Floats that order the rows.
    group_column: str | None = None
    time_column: str | None = None  # None where `times` come from the order of the rows.
    baseline: pd.Series | None = None  # A category whose mean is the baseline to beat.
    products: pd.Series | None = None
    identifiers: pd.Series | None = None  # What the user calls each row.
    findings: tuple[Finding, ...] = ()
    labels: pd.DataFrame | None = None  # The identifiers, lots and dates, which tell apart rows with equal cells.
    bounds_rule: BoundsRule = BoundsRule()  # noqa: RUF009 (frozen)
    experiment: Experiment | None = None  # Where the rows are to be analysed as a designed experiment.
