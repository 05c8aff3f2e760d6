"""Numbers, cells and lists as people read them."""

import math
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any


def number(value: float, digits: int = 3) -> str:
    """At least `digits` significant digits, with an exponent only for extremes.

    >>> [number(value) for value in (0.0123456, 12345.6, 2.5, 0.0, 3e-9)]
    ['0.0123', '12,346', '2.50', '0', '3e-09']
    """
    if not 1e-5 <= abs(value) < 1e12:
        return f"{value + 0.0:.{digits}g}"
    return f"{value:,.{max(0, digits - 1 - math.floor(math.log10(abs(value))))}f}"


def percent(share: float) -> str:
    """Never rounded to none or all unless it is.

    >>> [percent(share) for share in (0, 0.002, 0.5, 0.999, 1)]
    ['0%', 'under 1%', '50%', 'over 99%', '100%']
    """
    return "under 1%" if 0 < share < 0.01 else "over 99%" if 0.99 < share < 1 else f"{share:.0%}"


def cell(value: Any) -> str:
    """A value from the user's table."""
    import numpy as np  # Imported here, so that a command's --help need not load them.
    import pandas as pd

    if pd.isna(value):
        return "blank"
    return f"{value:.6g}" if isinstance(value, float | np.floating) else str(value)


def series(items: Iterable[str], most: int = 5) -> str:
    """Phrases joined as in a sentence.

    >>> series("abc"), series("abcd", most=2)
    ('a, b and c', 'a, b and 2 more')
    """
    shown = list(items)
    *others, last = shown if len(shown) <= most else [*shown[:most], f"{len(shown) - most} more"]
    return f"{', '.join(others)} and {last}" if others else last


def listing(items: Iterable[object], most: int = 6) -> str:
    """The first few items, with text in quotes.

    >>> listing(["a", 2, 3], most=2)
    "'a', 2 and 1 more"
    """
    shown = [repr(str(item)) if isinstance(item, str) else str(item) for item in items]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" if len(shown) > most else "")


def did_you_mean(typed: str, known: Iterable[str], otherwise: str = "") -> str:
    """A question that offers the known name nearest to a mistyped one, or `otherwise` if none is near.

    >>> did_you_mean("trian", ["train", "check"])
    "Did you mean 'train'?"
    """
    close = get_close_matches(typed, list(known), n=1)
    return f"Did you mean {close[0]!r}?" if close else otherwise
