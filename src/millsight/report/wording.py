"""Numbers, names and lists as people read them."""

import math
from collections.abc import Iterable
from os.path import commonprefix
from typing import Any
from unicodedata import east_asian_width

import numpy as np
import pandas as pd

METRICS = {
    "rmse": "RMSE",
    "mae": "MAE",
    "mape": "MAPE (%)",
    "r2": "R²",
    "tic": "TIC",
    "wia": "WIA",
    "bias": "Bias",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "false_positive_rate": "False-alarm rate",
    "accuracy": "Accuracy",
    "roc_auc": "ROC AUC",
    "average_precision": "Average precision",
    "brier": "Brier score",
}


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
    return "blank" if pd.isna(value) else f"{value:.6g}" if isinstance(value, float | np.floating) else str(value)


def series(items: Iterable[str], most: int = 5) -> str:
    """
    >>> series("abc"), series("abcd", most=2)
    ('a, b and c', 'a, b and 2 more')
    """
    shown = list(items)
    *others, last = shown if len(shown) <= most else [*shown[:most], f"{len(shown) - most} more"]
    return f"{', '.join(others)} and {last}" if others else last


def width(text: str) -> int:
    """The longest line's width in Latin letters. A Chinese character takes two."""
    return max(sum(1 + (east_asian_width(letter) in "WF") for letter in line) for line in text.split("\n"))


def shorten(text: str, most: int) -> str:
    """One line. The end stays, since that is where units and numbering are.

    >>> shorten("spindle speed at the third frame (rpm)", 21)
    'spindle sp…rame (rpm)'
    """
    text = " ".join(text.split())
    if width(text) <= most:
        return text
    keep = most // 2
    while keep > 1 and width(text[:keep] + text[-keep:]) >= most:
        keep -= 1
    return f"{text[:keep]}…{text[-keep:]}"


def labels(names: Iterable[object], most: int = 34, lines: int = 2) -> list[str]:
    """Names that fit in `lines` lines of about `most` letters, and still differ from one another.

    >>> labels([f"yarn tension in zone {k} of the long dyeing line" for k in (1, 2)], most=24, lines=1)
    ['yarn t…zone 1 o…ing line', 'yarn t…zone 2 o…ing line']
    """
    full, room = [str(name) for name in names], most * lines
    short = [shorten(name, room) for name in full]
    for twins in _repeated(short):
        shared = commonprefix([full[k] for k in twins])  # noqa: RUF071 (names, not paths)
        start = max(0, len(shared) - room // 5 - 1)
        head = full[twins[0]][: min(start, room // 4)]
        head = head[: len(head) ** 2 // width(head)] + "…" if head else ""
        for k in twins:
            short[k] = head + shorten(full[k][start:], room - width(head))
    for twins in _repeated(short):
        for count, k in enumerate(sorted(twins, key=full.__getitem__), 1):
            short[k] += f" [{count}]"
    return [_wrap(label, most) if lines > 1 and width(label) > most else label for label in short]


def _repeated(texts: list[str]) -> list[list[int]]:
    places: dict[str, list[int]] = {}
    for k, text in enumerate(texts):
        places.setdefault(text, []).append(k)
    return [found for found in places.values() if len(found) > 1]


def _wrap(text: str, most: int) -> str:
    """Two lines of about equal length, parted between words where that is possible."""
    reach = np.cumsum([width(letter) for letter in text])
    middle = int(np.searchsorted(reach, reach[-1] / 2)) + 1
    spaces = [k for k, letter in enumerate(text) if letter == " " and max(reach[k], reach[-1] - reach[k]) <= most + 3]
    cut = min(spaces, key=lambda k: abs(k - middle), default=middle)
    return f"{text[:cut]}\n{text[cut:].lstrip()}"
