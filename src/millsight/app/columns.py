"""A table's columns, as the page lists them for the user to say what each is."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from millsight.wording import compact

if TYPE_CHECKING:
    import pandas as pd

    from millsight.workflows.check import CheckResult

MAX_LISTED_COLUMNS = 400
MAX_NAMED_VALUES = 3
MAX_VALUE_CHARACTERS = 16


@dataclass(frozen=True, kw_only=True)
class Column:
    """One line of the list."""

    name: str
    summary: str
    is_numeric: bool


def listed_names(names: Sequence[str], *, chosen: Collection[str], find: str = "") -> list[str]:
    """All of them. Of very many, those that have a role, and the first and last that hold the text to find."""
    if len(names) <= MAX_LISTED_COLUMNS:
        return list(names)
    found = [name for name in names if find.casefold() in name.casefold()]
    half = MAX_LISTED_COLUMNS // 2
    kept = {*chosen, *found[:half], *found[-half:]}
    return [name for name in names if name in kept]


def describe(column: pd.Series) -> Column:
    """What was read, in a few words.

    >>> import pandas as pd
    >>> describe(pd.Series([1.5, None, 4], name="heat")).summary
    'Numbers, 1.5 to 4; 1 blank'
    """
    filled = column.dropna()
    if filled.empty:
        summary = "Empty"
    elif column.dtype.kind in "iuf":
        summary = f"Numbers, {compact(filled.min())} to {compact(filled.max())}"
    elif column.dtype.kind == "M":
        summary = f"Dates, {filled.min():%Y-%m-%d} to {filled.max():%Y-%m-%d}"
    else:
        values = filled.unique()
        named = ", ".join(_shortened(str(value)) for value in values[:MAX_NAMED_VALUES])
        n_more = len(values) - MAX_NAMED_VALUES
        summary = f"Text: {named} and {n_more:,} more" if n_more > 0 else f"Text: {named}"
    if 0 < len(filled) < len(column):
        summary += f"; {len(column) - len(filled):,} blank"
    return Column(name=str(column.name), summary=summary, is_numeric=column.dtype.kind in "iuf")


def found_roles(result: CheckResult) -> dict[str, str]:
    """What training would make of each column, in words. It is empty without a target."""
    data = result.data
    if data is None:
        return {}
    found = {name: role or "not used" for name, role in result.columns.role.items()}
    block = data.experiment.block_column if data.experiment else None
    others = {data.group_column: "lot", data.time_column: "date", block: "block"}
    return found | {name: role for name, role in others.items() if name and found.get(name) == "not used"}


def _shortened(text: str) -> str:
    return text if len(text) <= MAX_VALUE_CHARACTERS else f"{text[: MAX_VALUE_CHARACTERS - 1]}…"
