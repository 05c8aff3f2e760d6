"""Settle which rows must stay together, and in what order the rows were made."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from millsight.dataset.grouping import FOLDS, group_rows, order_rows, row_hashes
from millsight.dataset.order.row_order import order_finding, times_by_position, weigh_order
from millsight.findings import Finding

ROW_ORDER = "rows"  # Given as the time, it means the order of the rows.


@dataclass(frozen=True, kw_only=True)
class Clues:
    """The columns that are no inputs, by what they may say of the rows, and what the user has said."""

    identifiers: pd.DataFrame
    lots: pd.DataFrame
    dates: pd.DataFrame
    others: pd.DataFrame  # Other results and ignored columns.
    group: pd.Series | None
    time: pd.Series | None
    is_row_order: bool | None  # Whether the order of the rows is time. None leaves it to the evidence.


@dataclass(frozen=True, kw_only=True)
class Arrangement:
    groups: np.ndarray
    group_column: str | None
    times: np.ndarray | None
    time_column: str | None
    findings: list[Finding]


def arrange(X: pd.DataFrame, y: np.ndarray, clues: Clues) -> Arrangement:
    """Groups from repeats and lots, and times from a date or else from the order of the rows."""
    settings = pd.factorize(row_hashes(X))[0]
    runs = group_rows(settings, clues.lots, clues.group, np.arange(len(X)))[0]
    times, time_column, time_findings = order_rows(clues.dates, clues.time, runs)
    if clues.is_row_order:
        times = times_by_position(X.iloc[:, :0], clues.identifiers)
        time_findings = [Finding("row_order", "The order of the rows is taken as time, as you said.")]
    elif times is None:
        evidence = weigh_order(X, y, runs, clues.others)
        if clues.is_row_order is None and evidence is not None and evidence.is_time and runs.max() >= FOLDS:
            times = times_by_position(X, pd.concat([clues.identifiers, clues.lots], axis=1))
            time_findings = []
        time_findings += order_finding(evidence, is_used=times is not None)
    groups, group_column, group_findings = group_rows(settings, clues.lots, clues.group, times)
    return Arrangement(
        groups=groups,
        group_column=group_column,
        times=times,
        time_column=time_column,
        findings=[*group_findings, *time_findings],
    )
