"""Adding one table's columns to another's rows, by a key."""

import logging
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager

import pandas as pd

from millsight.errors import UserError
from millsight.tables.cells import spelling

log = logging.getLogger(__name__)


def join_tables(left: pd.DataFrame, right: pd.DataFrame, key: str, results: Collection[str] = ()) -> pd.DataFrame:
    """The rows of `left`, in order, each with the columns of its one partner in `right`.

    A column in both is kept once where the two agree, and otherwise also as "name (joined)". `results` get no
    such twin, which would be an input.
    """
    for which, table in [("main", left), ("joined", right)]:
        if key not in table:
            raise UserError(f"The {which} table has no column {key!r} to join on. It has {some(table.columns)}.")
    ours, theirs = _keys(as_labels(left[key]), as_labels(right[key]))
    matched = theirs.notna() & theirs.isin(ours)
    if not matched.any():
        raise UserError(
            f"No row finds a partner by {key!r}: the main table has {some(left[key])}, and the joined table has "
            f"{some(right[key])}. Write the key the same way in both."
        )
    right, theirs = right[matched], theirs[matched]
    if (repeated := theirs.duplicated()).any():
        raise UserError(
            f"Joining on {key!r} would multiply rows: the joined table repeats {some(right[key][repeated])}. Remove "
            "the repeats, or make the table of components the main one."
        )
    if (alone := ~ours.isin(theirs)).any():
        log.warning("%d rows have no partner and get blanks: %s %s.", alone.sum(), key, some(left[key][alone]))
    partners = right.drop(columns=key).set_axis(theirs).reindex(ours).set_axis(left.index)
    columns = dict(left.items())
    for name, values in partners.items():
        if name in left:
            both = left[name].notna() & values.notna()
            if left[name].dtype == values.dtype and left[name][both].equals(values[both]):
                values = left[name].fillna(values)
            elif as_labels(left[name][both]).equals(as_labels(values[both])) and both.any():
                continue
            elif name in results:
                log.warning("The two tables disagree on %r. The joined table's is left out.", name)
                continue
            else:
                original = name
                while name in columns or name in partners:
                    name = f"{name} (joined)"
                log.warning("The two tables disagree on %r, so the joined table's is kept as %r.", original, name)
        columns[name] = values
    return pd.DataFrame(columns)


@contextmanager
def joined_file(name: str) -> Iterator[None]:
    """Say which file a refusal is about."""
    try:
        yield
    except UserError as error:
        raise UserError(f"In the joined file {name}: {error}") from error


def _keys(*sides: pd.Series) -> tuple[pd.Series, ...]:
    """Keys without their case, spacing and leading zeros, unless that would merge two keys of one table."""
    plain = tuple(
        side.map(spelling, na_action="ignore").astype("str").str.replace(r"^0+(\d+)$", r"\1", regex=True)
        for side in sides
    )
    return plain if all(new.nunique() == old.nunique() for new, old in zip(plain, sides, strict=True)) else sides


def as_labels(values: pd.Series) -> pd.Series:
    """Values as text, so that the number 7 and the text "7" are one label. Blanks stay blank."""
    if pd.api.types.is_float_dtype(values):
        return values.astype("str").str.removesuffix(".0")
    return values.astype("str")


def some(values: Iterable[object]) -> str:
    """The first few distinct values, for a message."""
    labels = as_labels(pd.Series(list(values))).fillna("blank").unique()
    return ", ".join(labels[:5]) + (f" and {len(labels) - 5} more" if len(labels) > 5 else "")
