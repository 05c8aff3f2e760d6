"""Column names as people type them."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches

from millsight.errors import UserError
from millsight.wording import listing


def loose(name: str) -> str:
    """A name without its case, accents, spacing and brackets. Signs stay, since `b+` is not `b-`.

    >>> loose("Résistance （cN/tex） ") == loose("resistance_[cn/tex]")
    True
    """
    plain = unicodedata.normalize("NFKD", name).casefold()
    return re.sub(r"[\s_()\[\]{}'\"‘’“”,:\u0300-\u036f\u200b\ufeff]|(?<=\w)[-–](?=[^\W\d])|\.(?!\d)", "", plain)


def words(name: str) -> list[str]:
    """A name's words, in lower case.

    >>> words("apiBatch_No.")
    ['api', 'batch', 'no']
    """
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def fitting(name: str, columns: Iterable[str]) -> list[str]:
    """The columns that a name could mean: itself, or else those that differ least in how they are typed."""
    columns = list(columns)
    if name in columns:
        return [name]
    key = loose(name)
    fits = [column for column in columns if loose(column) == key]
    return [column for column in fits if column.split() == name.split()] or fits


def match_column(name: str, columns: Iterable[str]) -> str:
    """The column that the user means.

    >>> match_column("fly_ash", ["Cement", "Fly ash"])
    'Fly ash'
    """
    columns = list(columns)
    fits = fitting(str(name), columns)
    if len(fits) > 1:
        raise UserError(f"{name!r} could be any of the columns {listing(fits)}. Type the name exactly.")
    if not fits:
        raise UserError(f"There is no column {name!r}. {nearest(str(name), columns)}")
    return fits[0]


def nearest(name: str, columns: Iterable[str]) -> str:
    """A sentence that offers the closest column, or lists them."""
    keys = {loose(column): column for column in columns}
    close = get_close_matches(loose(name), keys, n=1) or [key for key in keys if loose(name) in key]
    offer = f"Did you mean {keys[close[0]]!r}?" if close else f"The columns are {listing(keys.values(), 12)}."
    return offer if name.isascii() or offer.isascii() else f"{offer} If letters look wrong, set data.read.encoding."
