"""Yes and no, which one program writes as TRUE and FALSE and the next as 1 and 0."""

from collections.abc import Collection

import numpy as np

from millsight.tables.cells import Cells, spelling

TRUE_AND_FALSE = ("true false", "wahr falsch", "vrai faux", "verdadero falso", "verdadeiro falso", "vero falso")
OTHER_PAIRS = ("yes no", "y n", "t f", "on off", "ja nein", "oui non", "sí no", "是 否")
DIGITS = {"1": True, "1.0": True, "1,0": True, "0": False, "0.0": False, "0,0": False}


def _meanings(pairs: Collection[str]) -> dict[str, bool]:
    return {word: meaning for pair in pairs for word, meaning in zip(pair.split(), (True, False), strict=True)}


BOOLEANS = DIGITS | _meanings(TRUE_AND_FALSE)
MEANINGS = BOOLEANS | _meanings(OTHER_PAIRS)


def meaning_of(text: str) -> bool | None:
    """Whether a cell says yes or no.

    >>> [meaning_of(text) for text in ("TRUE", "0", "Yes", "ring")]
    [True, False, True, None]
    """
    return MEANINGS.get(spelling(text))


def is_flag(levels: Collection[str]) -> bool:
    """Whether a category's levels are a yes and a no."""
    return len(levels) == 2 and {meaning_of(level) for level in levels} == {True, False}


def mixes_booleans(texts: Collection[str]) -> bool:
    """Whether the texts are only TRUE, FALSE, 1 and 0, and not only digits, as where two exports were pasted."""
    if len(texts) > len(BOOLEANS):
        return False
    spelt = {spelling(text) for text in texts} - {""}
    return spelt <= BOOLEANS.keys() and not spelt <= DIGITS.keys()


def as_answers(texts: list[str], levels: Collection[str]) -> list[str]:
    """The texts, with each yes or no as the last of the levels that means the same."""
    by_meaning = {meaning_of(level): level for level in levels if meaning_of(level) is not None}
    return [by_meaning.get(meaning_of(text), text) for text in texts]


def as_ones_and_zeros(cells: Cells) -> np.ndarray | None:
    """The cells' numbers, or None unless each is a yes, a no or a blank."""
    meanings = [meaning_of(text) if text else np.nan for text in cells.values]
    if None in meanings:
        return None
    return cells.spread(np.array(meanings, dtype=float))
