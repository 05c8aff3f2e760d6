"""A column of names, with one spelling for each."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from millsight.tables.cells import Cells, spelling
from millsight.tables.flags import as_answers, is_flag, mixes_booleans
from millsight.tables.formats import Format
from millsight.tables.numerals import MAX_EXACT_DIGITS

MAX_SAVED_LEVELS = 2000
DITTOS = ('"', "''", "〃", "”", '-"-', "ditto", "同上")


@dataclass(frozen=True, kw_only=True)
class Category:
    """A column that was read as names, and what was changed on the way."""

    values: ExtensionArray
    column_format: Format
    had_dittos: bool
    had_other_spellings: bool


def read_category(cells: Cells, trained: Format | None = None) -> Category:
    """Each name under the spelling that training knew, or else its commonest."""
    codes = cells.codes
    distinct = cells.distinct
    is_ditto = distinct.isin(DITTOS).to_numpy()
    had_dittos = bool(is_ditto[codes[1:]].any() and not is_ditto[codes[0]])
    if had_dittos:
        codes = pd.Series(codes).mask(is_ditto[codes]).ffill().to_numpy(dtype=int)
        distinct = distinct.mask(is_ditto, "")

    known = trained.get("levels", ()) if trained else ()
    texts = distinct.tolist()
    if trained and trained.get("flag"):
        texts = as_answers(texts, known)
    elif not trained and mixes_booleans(texts):
        texts = as_answers(texts, sorted(texts, key=len))  # The longest is a word.

    speller = _Speller(known)
    blanks = cells.blanks - {"-"}  # A minus that is still there is the low level of a designed experiment.
    names: list[str | None] = [None] * len(texts)
    commonest_first = np.argsort(-np.bincount(codes, minlength=len(texts)), kind="stable")
    for k in commonest_first.tolist():
        if texts[k] and texts[k].lower() not in blanks:
            names[k] = speller.level(texts[k])

    levels = list(speller.by_spelling.values())
    return Category(
        values=pd.array(names, dtype="str").take(codes),
        column_format=_format(levels),
        had_dittos=had_dittos,
        had_other_spellings=not trained and len(levels) < len(set(texts) - {""}),
    )


class _Speller:
    """Gives each text the known level that it means, or else the first spelling of it that was asked for."""

    def __init__(self, known: Collection[str]) -> None:
        self.by_spelling = {spelling(level): level for level in known}
        # A spreadsheet that opens the file turns the name 007 into 7, and a program may write 7.0.
        self.by_number = {_as_number(level): level for level in known}

    def level(self, text: str) -> str:
        level = self.by_number.get(_as_number(text), text) if self.by_number else text
        return self.by_spelling.setdefault(spelling(text), level)


def _as_number(text: str) -> str | float:
    if len(text) > MAX_EXACT_DIGITS:
        return text
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return text


def _format(levels: list[str]) -> Format:
    column_format = Format(kind="text", levels=levels if len(levels) <= MAX_SAVED_LEVELS else [])
    if is_flag(levels):
        column_format["flag"] = True
    return column_format
