"""Which rows must share a fold: those of one lot, and those with identical inputs."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from millsight.errors import UserError
from millsight.findings import Finding, Remedy
from millsight.names import column_remedies
from millsight.tables.vocabulary import names_a_batch
from millsight.wording import listing

FOLDS = 5
MAX_GROUP_SHARE = 0.6  # Of the rows.
RECURRING_SHARE = 0.2
CHANGE_GROUP = (
    Remedy("To change that", "data.group", placeholder="COLUMN"),
    Remedy("To change that", "data.group", "none"),
)


@dataclass(frozen=True, kw_only=True)
class Grouping:
    """A code for each row's group, and the column of lots behind them."""

    groups: np.ndarray
    column: str | None
    findings: list[Finding]


def group_rows(
    settings: np.ndarray, *, lots: pd.DataFrame, chosen: pd.Series | None, times: np.ndarray | None
) -> Grouping:
    """Group repeats, and the lots of the `chosen` column, or else of the finest of the `lots` that fills the folds.

    `settings` numbers the distinct rows of inputs. Given `times`, a setting that production keeps coming back to is a
    new row each time that it does.
    """
    groups, findings = _group_repeats(settings, times)
    if chosen is not None:
        name = str(chosen.name)
        merged = merge_groups(groups, _lot_codes(chosen))
        if merged.max() < 1:
            raise UserError(
                f"Grouping by {name!r} leaves one group, once rows with identical inputs are kept together too, so no "
                "rows can be held out.",
                CHANGE_GROUP,
            )
        finding = Finding("group", f"Rows with one {name!r} share a fold.", columns=(name,))
        return Grouping(groups=merged, column=name, findings=[*findings, finding])
    for name in sorted(lots, key=lambda name: (not names_a_batch(name), -lots[name].nunique())):
        merged = merge_groups(groups, _lot_codes(lots[name]))
        if _fills_folds(merged):
            message = f"Rows with one {name!r} share a fold: {merged.max() + 1:,} groups."
            finding = Finding("group", message, columns=(name,), remedies=CHANGE_GROUP)
            return Grouping(groups=merged, column=name, findings=[*findings, finding])
    names = tuple(lots)
    if names:
        message = (
            f"Too few separate lots in {listing(names)} for {FOLDS} folds, so the scores may not hold for new lots."
        )
        remedies = column_remedies("To keep them whole anyway", "data.group", names)
        findings.append(Finding("group", message, columns=names, remedies=remedies))
    return Grouping(groups=groups, column=None, findings=findings)


def merge_groups(groups: np.ndarray, lots: np.ndarray) -> np.ndarray:
    """Codes, in order of first appearance, for the rows that a chain of groups and lots links. Lot −1 links none.

    >>> merge_groups(np.array([0, 1, 1, 2, 3]), np.array([0, 0, 1, 1, -1])).tolist()
    [0, 0, 0, 0, 1]
    """
    has_lot = lots >= 0
    if has_lot.all() and np.bincount(groups).max() == 1:  # The usual case, which is not worth SciPy's slow import.
        return pd.factorize(lots)[0]

    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    n_groups = groups.max() + 1
    n_nodes = n_groups + lots.max() + 1
    ends = (groups[has_lot], n_groups + lots[has_lot])
    graph = coo_array((np.ones(has_lot.sum()), ends), shape=(n_nodes, n_nodes))
    _, component = connected_components(graph, directed=False)
    return pd.factorize(component[groups])[0]


def row_hashes(X: pd.DataFrame) -> np.ndarray:
    """The sum of the `column_hashes`, so that one column's share can be taken out again."""
    total = np.zeros(len(X), dtype=np.uint64)
    for position, (_, column) in enumerate(X.items()):
        total += column_hashes(column, position)
    return total


def column_hashes(column: pd.Series, position: int) -> np.ndarray:
    """A hash of each cell and of its column's position."""
    cells = column + 0.0 if column.dtype == float else column  # Adding zero turns −0 into 0.
    hashes = pd.util.hash_pandas_object(cells, index=False).to_numpy()
    return pd.util.hash_array(hashes + np.uint64(position))


def _group_repeats(settings: np.ndarray, times: np.ndarray | None) -> tuple[np.ndarray, list[Finding]]:
    repeats = len(settings) - settings.max() - 1
    if not repeats:
        return settings, []
    groups = settings
    advice = "Rows with identical inputs share a fold."
    if times is not None and _recur(settings, times):
        groups = _unbroken_runs(settings, times)
        advice = "Those that follow one another share a fold."
    if not _fills_folds(groups):
        groups = np.arange(len(settings))
        advice = "There are too few distinct settings to hold any out, so the scores apply to these settings only."
    return groups, [Finding("repeats", f"{repeats:,} rows repeat the inputs of another row.", advice)]


def _lot_codes(column: pd.Series) -> np.ndarray:
    """A code for each row's lot, or −1. Where no lot is typed twice, a blank is the lot above, as in a logbook."""
    lots = column.ffill() if column.dropna().is_unique else column
    return pd.factorize(lots)[0]


def _fills_folds(groups: np.ndarray) -> bool:
    sizes = np.bincount(groups)
    return len(sizes) >= FOLDS and sizes.max() <= MAX_GROUP_SHARE * len(groups)


def _recur(settings: np.ndarray, times: np.ndarray) -> bool:
    """Whether many rows repeat a row from an earlier span of time, which would leave them out of the later spans."""
    place = pd.Series(times).rank(pct=True)
    since_first = place - place.groupby(settings).transform("min")
    return bool(np.mean(since_first > 1 / (FOLDS + 1)) > RECURRING_SHARE)


def _unbroken_runs(settings: np.ndarray, times: np.ndarray) -> np.ndarray:
    order = np.argsort(times, kind="stable")
    runs = np.empty_like(settings)
    runs[order] = np.r_[0, np.cumsum(np.diff(settings[order]) != 0)]
    return runs
