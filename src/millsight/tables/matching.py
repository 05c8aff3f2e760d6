"""Find a model's columns among a table's."""

from collections import Counter
from collections.abc import Collection, Iterable

from millsight.errors import UserError
from millsight.findings import Remedy
from millsight.names import MAX_LISTED_COLUMNS, encoding_remedies, fitting, nearest
from millsight.tables.formats import Formats
from millsight.wording import listing


class MissingColumns(UserError):
    """A table lacks columns that a model needs.

    Parameters
    ----------
    message : str
        What is wrong.
    remedies : iterable of Remedy, optional
        The settings that would deal with it.
    columns : iterable of str, optional
        The columns that were not found.

    Attributes
    ----------
    columns : tuple of str
        The columns that were not found.

    Examples
    --------
    >>> MissingColumns("The table lacks 'twist'.", columns=["twist"]).columns
    ('twist',)
    """

    def __init__(self, message: str, remedies: Iterable[Remedy] = (), *, columns: Iterable[str] = ()) -> None:
        super().__init__(message, remedies)
        self.columns = tuple(columns)


def optional_columns(formats: Formats) -> set[str]:
    """Those that a table may lack, or have damage in."""
    return {name for name, column_format in formats.items() if column_format.get("optional")}


def locate(names: list[str], formats: Formats) -> dict[str, int]:
    """The position of each of training's columns. A column with the exact name of one cannot stand in for another."""
    positions = {name: j for j, name in enumerate(names)}
    spare = [name for name in positions if name not in formats]
    candidates = {name: [name] if name in positions else fitting(name, spare) for name in formats}
    claims = Counter(fit for fits in candidates.values() for fit in fits)
    found = {name: fits[0] for name, fits in candidates.items() if len(fits) == 1 and claims[fits[0]] == 1}
    missing = [name for name in formats if name not in found and not formats[name].get("optional")]
    if missing:
        offer = nearest(missing[0], spare)
        message = f"The table lacks columns that the model needs: {listing(missing, MAX_LISTED_COLUMNS)}. {offer}"
        raise MissingColumns(message.strip(), encoding_remedies(missing[0], offer), columns=missing)
    if len(positions) < len(names):
        check_distinct(names, needed={fit for name, fit in found.items() if not formats[name].get("optional")})
    return {name: positions[fit] for name, fit in found.items()}


def check_distinct(names: list[str], *, needed: Collection[str]) -> None:
    """Refuse a table in which a needed name stands above two columns."""
    for name, count in Counter(names).items():
        if count > 1 and name in needed:
            places = [j + 1 for j, other in enumerate(names) if other == name]
            raise UserError(
                f"Columns {listing(places)} have the same name, {name!r}. Give each its own.",
                [Remedy("To leave them out", "data.ignore", (name,))],
            )
