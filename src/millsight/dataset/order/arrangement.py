"""Settle which rows must stay together, and in what order the rows were made."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from millsight.dataset.grouping import FOLDS, Grouping, group_rows, row_hashes
from millsight.dataset.order.row_order import LOOKS_LIKE_TIME, stretch_findings, times_by_position, weigh_order
from millsight.dataset.order.timing import Timing, found_timing, stated_timing
from millsight.findings import Finding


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
    """The rows' groups and times."""

    grouping: Grouping
    timing: Timing


def arrange(X: pd.DataFrame, y: np.ndarray, clues: Clues) -> Arrangement:
    """Groups from repeats and lots, and times from a date or else from the order of the rows.

    Each depends on the other, so the rows are first grouped as if their order were time.
    """
    settings = pd.factorize(row_hashes(X))[0]
    provisional = group_rows(settings, lots=clues.lots, chosen=clues.group, times=np.arange(len(X)))
    timing = _timing(X, y, clues, groups=provisional.groups)
    grouping = group_rows(settings, lots=clues.lots, chosen=clues.group, times=timing.times)
    return Arrangement(grouping=grouping, timing=timing)


def _timing(X: pd.DataFrame, y: np.ndarray, clues: Clues, *, groups: np.ndarray) -> Timing:
    if clues.time is not None:
        return stated_timing(clues.time)
    if clues.is_row_order:
        no_inputs = X.iloc[:, :0]  # The user's word stands, even if the rows look sorted.
        finding = Finding("row_order", "The order of the rows is taken as time, as you said.")
        return Timing(times=times_by_position(no_inputs, clues.identifiers), findings=[finding])
    by_dates = found_timing(clues.dates, groups)
    if by_dates.times is not None:
        return by_dates
    evidence = weigh_order(X, y, groups=groups, others=clues.others)
    if evidence is None:
        return by_dates
    if clues.is_row_order is None and evidence.is_time and groups.max() >= FOLDS:
        counters = pd.concat([clues.identifiers, clues.lots], axis=1)
        return Timing(times=times_by_position(X, counters), findings=[LOOKS_LIKE_TIME])
    return Timing(findings=[*by_dates.findings, *stretch_findings(evidence)])
