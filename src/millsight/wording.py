"""Numbers, cells and lists as people read them."""

import math
from collections.abc import Iterable
from difflib import get_close_matches

# Numbers between these two are written without an exponent.
SMALLEST_PLAIN = 1e-5
LARGEST_PLAIN = 1e12
LARGEST_EXACT = 1e15  # A float holds every whole number up to here.
ONE_PERCENT = 0.01
MAX_TELLING_DIGITS = 8


def number(value: float, digits: int = 3) -> str:
    """At least `digits` significant digits, with an exponent only for extremes.

    >>> [number(value) for value in (0.0123456, 12345.6, 2.5, 0.0, 3e-9)]
    ['0.0123', '12,346', '2.50', '0', '3e-09']
    """
    if not SMALLEST_PLAIN <= abs(value) < LARGEST_PLAIN:
        return f"{value:z.{digits}g}"
    exponent = math.floor(math.log10(abs(value)))
    decimals = max(0, digits - 1 - exponent)
    return f"{value:,.{decimals}f}"


def compact(value: float, digits: int = 6) -> str:
    """Up to `digits` significant digits, as a user would type the number. A large one keeps its whole digits.

    >>> [compact(value) for value in (2.5, 1 / 3, 10_000_042.7)]
    ['2.5', '0.333333', '10000043']
    """
    if 10 ** (digits - 1) <= abs(value) < LARGEST_EXACT:
        return f"{value:.0f}"
    return f"{value:z.{digits}g}"


def told_apart(first: float, second: float) -> tuple[str, str]:
    """Two numbers, with enough digits to show how they differ.

    >>> told_apart(193.04, 154.2), told_apart(100.21, 100.68)
    (('193', '154'), ('100.2', '100.7'))
    """
    gap = abs(first - second)
    size = max(abs(first), abs(second))
    digits = min(max(math.floor(math.log10(size / gap)) + 2, 3), MAX_TELLING_DIGITS) if gap > 0 else 3
    return compact(first, digits), compact(second, digits)


def percent(share: float) -> str:
    """Never rounded to none or all unless it is.

    >>> [percent(share) for share in (0, 0.002, 0.5, 0.999, 1)]
    ['0%', 'under 1%', '50%', 'over 99%', '100%']
    """
    if 0 < share < ONE_PERCENT:
        return "under 1%"
    if 1 - ONE_PERCENT < share < 1:
        return "over 99%"
    return f"{share:.0%}"


def cell(value: object) -> str:
    """A value from the user's table."""
    import numpy as np  # Imported here, so that a command's --help need not load them.
    import pandas as pd

    if pd.isna(value):
        return "blank"
    return compact(float(value)) if isinstance(value, float | np.floating) else str(value)


def series(items: Iterable[str], most: int = 5) -> str:
    """Phrases joined as in a sentence.

    >>> series("abc"), series("abcd", most=2)
    ('a, b and c', 'a, b and 2 more')
    """
    shown = list(items)
    if len(shown) > most:
        shown = [*shown[:most], f"{len(shown) - most} more"]
    *others, last = shown
    return f"{', '.join(others)} and {last}" if others else last


def listing(items: Iterable[object], most: int = 6) -> str:
    """The first few items, with text in quotes.

    >>> listing(["a", 2, 3], most=2)
    "'a', 2 and 1 more"
    """
    texts = [repr(str(item)) if isinstance(item, str) else str(item) for item in items]
    shown = ", ".join(texts[:most])
    if len(texts) <= most:
        return shown
    return f"{shown} and {len(texts) - most:,} more"


def did_you_mean(typed: str, known: Iterable[str], otherwise: str = "") -> str:
    """A question that offers the known name nearest to a mistyped one, or `otherwise` if none is near.

    >>> did_you_mean("trian", ["train", "check"])
    "Did you mean 'train'?"
    """
    close = get_close_matches(typed, list(known), n=1)
    return f"Did you mean {close[0]!r}?" if close else otherwise
