"""The rows in which to look for why quality moved: a run's, or a model's training rows and those that came after."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from millsight.analysis.routine import shuffled_lots, time_order
from millsight.bundle.bundle import Bundle
from millsight.monitoring.movement import Timeline
from millsight.monitoring.rows import describe_rows, file_order, inputs_of, lots_of, routine_of, row_names

if TYPE_CHECKING:  # It loads scikit-learn, which monitoring does not need.
    from millsight.analysis.analysis import Analysis


def run_timeline(analysis: "Analysis") -> Timeline | None:
    """None unless the rows are ordered in time."""
    data = analysis.data
    if data.times is None:
        return None
    order = time_order(data)
    numbers = pd.Index(data.rows[order] + 1)
    times = None if data.labels is None else data.labels.get(data.time_column)
    names = row_names(name=data.identifiers, time=times, otherwise="row " + pd.Series(data.rows + 1).astype(str))
    known = analysis.insight.values
    return Timeline(
        bundle=analysis.bundle,
        inputs=data.X[list(analysis.bundle.inputs)].iloc[order],
        signal=data.task.signal(data.y[order]),
        names=names[order],
        lots=data.groups[order] if data.group_column else None,
        n_trained=len(order),
        known_values=known.set_axis(numbers.get_indexer(known.index)),
    )


def training_rows(bundle: Bundle, table: pd.DataFrame, *, keep: tuple[str, ...] = ()) -> pd.DataFrame:
    """As `describe_rows`, oldest first. Rows whose order means nothing are shuffled, so that they show no change."""
    numbered = table.reset_index(drop=True)
    rows = describe_rows(bundle, numbered, origin="the training table", keep=keep)
    if routine_of(bundle).is_ordered:
        return rows.iloc[file_order(bundle, numbered)]
    return rows.iloc[shuffled_order(rows)].assign(name="training rows")


def shuffled_order(rows: pd.DataFrame) -> np.ndarray:
    """Positions in a seeded random order, with each lot together."""
    lots = np.where(rows.lot.notna(), rows.lot, -1.0 - np.arange(len(rows)))
    return shuffled_lots(pd.factorize(lots)[0])


def joined_timeline(bundle: Bundle, training: pd.DataFrame, later: pd.DataFrame) -> Timeline:
    """Of rows that all have a result."""
    rows = pd.concat([training, later], ignore_index=True) if len(training) else later
    return Timeline(
        bundle=bundle,
        inputs=inputs_of(rows),
        signal=bundle.task.signal(rows.result.to_numpy()),
        names=np.asarray(rows["name"], dtype=object),
        lots=lots_of(rows),
        n_trained=len(training),
    )
