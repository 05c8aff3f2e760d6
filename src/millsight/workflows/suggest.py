"""Load a model, read a table as training did, and advise on each row."""

import logging
import os
from collections.abc import Sequence
from typing import Any

import pandas as pd

from millsight.advise.controls import Settings
from millsight.advise.corrections.corrections import Corrections, controls_of, correct
from millsight.advise.goals import TRIAL, goal_of
from millsight.bundle.bundle import Bundle
from millsight.tables.reading import Source
from millsight.tables.writing import check_destination, write_table
from millsight.workflows.predict import load, read_inputs

log = logging.getLogger(__name__)

CROWDED = (
    "The model has %d inputs for %d training rows, so it may miss causes and its advice may fail. "
    "Train it again with a selector, such as selector=boruta."
)


def suggest(
    model: str | Bundle,
    table: pd.DataFrame | str | os.PathLike[str],
    controls: Settings,
    min: float | None = None,
    max: float | None = None,
    *,
    level: float | None = None,
    wanted: Any = None,
    output: str | os.PathLike[str] | None = None,
    sheet: str | None = None,
    overrides: Sequence[str] = (),
    join: Sequence[str] = (),
) -> pd.DataFrame:
    """The table with the advised settings in its control columns, then `status` and the predictions after and before.

    `controls` lists `"COLUMN"`, `"COLUMN=LOW:HIGH[:STEP]"` or `"COLUMN=A,B,C"`, or maps each column to None,
    `(low, high)`, `(low, high, step)` or a set of values. `wanted` is the class that passes, if there are over two.
    """
    if output is not None:
        check_destination(output, None if isinstance(table, pd.DataFrame) else table, *join)
    bundle = load(model)
    goal, movable = goal_of(bundle, min, max, level, wanted), controls_of(bundle, controls)
    source = read_inputs(bundle, table, sheet, overrides, join, labels=False)
    advice = correct(goal, movable, source.table[list(bundle.formats)])
    # A control from a joined file has no cells in this one, so it becomes a new column.
    own = {name: new for name, new in advice.settings.items() if name in source.positions}
    joined = advice.settings.drop(columns=list(own))
    added = pd.concat([joined.where(joined.notna(), source.table[joined.columns]), advice.added], axis=1)
    if output is not None:
        write_table(output, added, source, own)
    log.info("%s %s", _summary(advice, "batches" if bundle.key else "rows"), TRIAL)
    if (inputs := len(bundle.encoder_.columns)) > len(bundle.trained_on) / 2:
        log.warning(CROWDED, inputs, len(bundle.trained_on))
    if isinstance(table, pd.DataFrame):
        return _beside(table.reset_index(drop=True), source, own, added).set_axis(table.index)
    typed = source.cells.reset_index(drop=True)
    for name, position in source.positions.items():
        typed.isetitem(position, source.table[name])
    return _beside(typed, source, own, added)


def _summary(advice: Corrections, unit: str) -> str:
    counts = ", ".join(f"{count:,} {status}" for status, count in advice.counts.items())
    return f"Of {sum(advice.counts.values()):,} {unit}: {counts}."


def _beside(table: pd.DataFrame, source: Source, settings: dict[str, pd.Series], added: pd.DataFrame) -> pd.DataFrame:
    for name, new in settings.items():
        old = table.iloc[:, source.positions[name]]
        cells = old.astype(object).mask(new.notna(), new.astype(object))
        if old.dtype.kind in "iu" and (new.dropna() % 1 == 0).all():
            cells = cells.astype(old.dtype if old.dtype.itemsize == 8 or old.hasnans else int)
        table.isetitem(source.positions[name], cells.infer_objects())
    return pd.concat([table.rename(columns={name: f"{name}_input" for name in added}), added], axis=1)
