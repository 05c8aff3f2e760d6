"""Adding one table's columns to another's rows, by a key."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import pandas as pd

from millsight.errors import UserError
from millsight.findings import Finding
from millsight.preparation.encoder import as_category
from millsight.tables.cells import distinct_texts, spelling
from millsight.wording import listing, series


@dataclass(frozen=True)
class JoinedTable:
    """The main table with its new columns, and where the two tables did not fit."""

    table: pd.DataFrame
    findings: tuple[Finding, ...]


def join_tables(left: pd.DataFrame, right: pd.DataFrame, key: str, *, results: Collection[str] = ()) -> JoinedTable:
    """The rows of `left`, in order, each with the columns of its one partner in `right`.

    A column in both is kept once where the two agree, and otherwise also as "name (joined)". `results` get no
    such twin, which would be an input.
    """
    for which, table in [("main", left), ("joined", right)]:
        if key not in table:
            raise UserError(f"The {which} table has no column {key!r} to join on. It has {listing(table.columns)}.")
    partners, is_alone = _partners(left, right, key)
    findings = []
    if is_alone.any():
        message = f"{is_alone.sum():,} rows have no partner and get blanks: {key} {_shown(left[key][is_alone])}."
        findings.append(Finding("no_partner", message, columns=(key,)))
    columns = dict(left.items())
    for name, theirs in partners.items():
        if name not in left:
            columns[name] = theirs
            continue
        agreed = _agreed(left[name], theirs)
        if agreed is not None:
            columns[name] = agreed
        elif name in results:
            findings.append(_disagreement(name, "The joined table's is left out."))
        else:
            twin = _twin_name(name, taken={*columns, *partners})
            columns[twin] = theirs
            findings.append(_disagreement(name, f"The joined table's is kept as {twin!r}."))
    return JoinedTable(pd.DataFrame(columns), tuple(findings))


@contextmanager
def joined_file(name: str) -> Iterator[None]:
    """Say which file a refusal is about."""
    try:
        yield
    except UserError as error:
        raise UserError(f"In the joined file {name}: {error.message}", error.remedies) from error


def _disagreement(name: str, advice: str) -> Finding:
    return Finding("tables_disagree", f"The two tables disagree on {name!r}.", advice, columns=(name,))


def _partners(left: pd.DataFrame, right: pd.DataFrame, key: str) -> tuple[pd.DataFrame, pd.Series]:
    """For each row of `left`, the other columns of its row in `right` or blanks, and whether it has no such row."""
    ours, theirs = _comparable_keys(left[key], right[key])
    is_wanted = theirs.notna() & theirs.isin(ours)
    if not is_wanted.any():
        raise UserError(
            f"No row finds a partner by {key!r}: the main table has {_shown(left[key])}, and the joined table has "
            f"{_shown(right[key])}. Write the key the same way in both."
        )
    wanted = right[is_wanted]
    theirs = theirs[is_wanted]
    is_repeat = theirs.duplicated()
    if is_repeat.any():
        raise UserError(
            f"Joining on {key!r} would multiply rows: the joined table repeats {_shown(wanted[key][is_repeat])}. "
            "Remove the repeats, or make the table of components the main one."
        )
    partners = wanted.drop(columns=key).set_axis(theirs).reindex(ours).set_axis(left.index)
    return partners, ~ours.isin(theirs)


def _comparable_keys(left: pd.Series, right: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Keys without their case, spacing and leading zeros, unless that would merge two keys of one table."""
    ours = _as_key(left)
    theirs = _as_key(right)
    our_loose = _loosened(ours)
    their_loose = _loosened(theirs)
    if our_loose.nunique() == ours.nunique() and their_loose.nunique() == theirs.nunique():
        return our_loose, their_loose
    return ours, theirs


def _as_key(column: pd.Series) -> pd.Series:
    """Text, so that the number 7 equals "7". Dates without times lose their midnight, to equal "2024-01-31"."""
    return column.astype("str") if column.dtype.kind == "M" else as_category(column)


def _loosened(keys: pd.Series) -> pd.Series:
    spelt = keys.map(spelling, na_action="ignore").astype("str")
    return spelt.str.replace(r"^0+(\d+)$", r"\1", regex=True)


def _agreed(ours: pd.Series, theirs: pd.Series) -> pd.Series | None:
    """One column for the two, or None if they differ in a row where both are known."""
    both = ours.notna() & theirs.notna()
    if ours.dtype == theirs.dtype and ours[both].equals(theirs[both]):
        return ours.fillna(theirs)
    if both.any() and _as_key(ours[both]).equals(_as_key(theirs[both])):
        return ours
    return None


def _twin_name(name: str, *, taken: set[str]) -> str:
    twin = name
    while twin in taken:
        twin = f"{twin} (joined)"
    return twin


def _shown(keys: pd.Series) -> str:
    return series(distinct_texts(_as_key(keys))) if len(keys) else "no rows"
