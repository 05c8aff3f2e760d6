"""Column names as people type them."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from difflib import get_close_matches

from millsight.errors import UserError
from millsight.findings import Remedy
from millsight.wording import did_you_mean, listing

PASSED_OVER = re.compile(
    r"[\s_()\[\]{}'\"‘’“”,:\u0300-\u036f\u200b\ufeff]"  # Spacing, brackets, quotes and accents.
    r"|(?<=\w)[-–](?=[^\W\d])"  # A hyphen before a word.
    r"|\.(?!\d)"  # A point that is not a decimal mark.
)
MAX_LISTED_COLUMNS = 12
MAX_OFFERED_COLUMNS = 3
SETTINGS_OF_ONE_COLUMN = ("data.group", "data.time")
OTHER_ENCODING = Remedy("If letters look wrong", "data.read.encoding", placeholder="NAME")


def loose(name: str) -> str:
    """A name without its case, accents, spacing and brackets. Signs stay, since `b+` is not `b-`.

    >>> loose("Résistance （cN/tex） ") == loose("resistance_[cn/tex]")
    True
    """
    return PASSED_OVER.sub("", unicodedata.normalize("NFKD", name).casefold())


def words(name: str) -> list[str]:
    """A name's words, in lower case.

    >>> words("apiBatch_No.")
    ['api', 'batch', 'no']
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"[^\W\d_]+|\d+", spaced.lower())


def fitting(name: str, columns: Iterable[str]) -> list[str]:
    """The columns that a name could mean: itself, or else those that differ least in how they are typed."""
    known = list(columns)
    if name in known:
        return [name]
    key = loose(name)
    fits = [column for column in known if loose(column) == key]
    same_but_for_spaces = [column for column in fits if column.split() == name.split()]
    return same_but_for_spaces or fits


def match_column(name: str, columns: Iterable[str]) -> str:
    """The column that the user means.

    >>> match_column("fly_ash", ["Cement", "Fly ash"])
    'Fly ash'
    """
    typed = str(name)
    known = list(columns)
    fits = fitting(typed, known)
    if len(fits) > 1:
        raise UserError(f"{typed!r} could be any of the columns {listing(fits)}. Type the name exactly.")
    if not fits:
        offer = nearest(typed, known)
        raise UserError(f"There is no column {typed!r}. {offer}".strip(), encoding_remedies(typed, offer))
    return fits[0]


def nearest(name: str, columns: Iterable[str]) -> str:
    """A sentence that offers the closest column, or else lists them. It is empty if there are none.

    >>> nearest("STRENGHT", ["count", "strength"]), nearest("x", ["count", "strength"])
    ("Did you mean 'strength'?", "The columns are 'count', 'strength'.")
    """
    by_key = {loose(column): column for column in columns if column.strip()}
    if not by_key:
        return ""
    key = loose(name)
    close = get_close_matches(key, by_key, n=1) or [other for other in by_key if key in other]
    likeliest = by_key[close[0]] if close else name
    all_of_them = f"The columns are {listing(by_key.values(), MAX_LISTED_COLUMNS)}."
    return did_you_mean(likeliest, by_key.values(), otherwise=all_of_them)


def encoding_remedies(name: str, offer: str) -> tuple[Remedy, ...]:
    """Another encoding, if both a name that was not found and those offered in its place have unusual letters."""
    if name.isascii() or offer.isascii():
        return ()
    return (OTHER_ENCODING,)


def column_remedies(purpose: str, setting: str, columns: Collection[str]) -> tuple[Remedy, ...]:
    """A remedy for each of a few columns. Of more, the user is left to name one.

    >>> [remedy.as_typed() for remedy in column_remedies("To use one", "data.inputs", ["lot", "job"])]
    ['--input lot', '--input job']
    """
    if len(columns) > MAX_OFFERED_COLUMNS:
        return (Remedy(purpose, setting, placeholder="COLUMN"),)
    if setting in SETTINGS_OF_ONE_COLUMN:
        return tuple(Remedy(purpose, setting, name) for name in columns)
    return tuple(Remedy(purpose, setting, (name,)) for name in columns)
