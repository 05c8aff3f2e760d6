"""Numbers, names and lists as people read them."""

from collections.abc import Iterable
from os.path import commonprefix
from unicodedata import east_asian_width

import numpy as np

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
