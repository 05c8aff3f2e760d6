"""Names that fit the room in a figure, and can still be told apart."""

from collections.abc import Iterable
from os.path import commonprefix
from unicodedata import east_asian_width

import numpy as np

LINE_SLACK_LETTERS = 3  # How far a line may run over, so that it can end between words.


def is_wide(letter: str) -> bool:
    """Whether a character takes the room of two Latin letters, as a Chinese one does."""
    return east_asian_width(letter) in ("W", "F")


def width(text: str) -> int:
    """The longest line's width in Latin letters."""
    return max(sum(2 if is_wide(letter) else 1 for letter in line) for line in text.split("\n"))


def shorten(text: str, most: int) -> str:
    """One line. The end stays, since that is where units and numbering are.

    >>> shorten("spindle speed at the third frame (rpm)", 21)
    'spindle sp…rame (rpm)'
    """
    line = " ".join(text.split())
    if width(line) <= most:
        return line
    n_kept = most // 2  # At each end.
    while n_kept > 1 and width(line[:n_kept] + line[-n_kept:]) >= most:
        n_kept -= 1
    return f"{line[:n_kept]}…{line[-n_kept:]}"


def labels(names: Iterable[object], most: int = 34, lines: int = 2) -> list[str]:
    """Names that fit in `lines` lines of about `most` letters, and still differ from one another.

    >>> labels([f"yarn tension in zone {k} of the long dyeing line" for k in (1, 2)], most=24, lines=1)
    ['yarn t…zone 1 o…ing line', 'yarn t…zone 2 o…ing line']
    """
    full = [str(name) for name in names]
    room = most * lines
    short = [shorten(name, room) for name in full]
    for positions in _repeats(short):
        distinct = _shorten_around_difference([full[k] for k in positions], room)
        for k, label in zip(positions, distinct, strict=True):
            short[k] = label
    for positions in _repeats(short):
        for count, k in enumerate(sorted(positions, key=lambda k: full[k]), start=1):
            short[k] += f" [{count}]"
    if lines == 1:
        return short
    return [_wrap(label, most) if width(label) > most else label for label in short]


def wrapped(text: str, most: int) -> list[str]:
    """Lines of at most this many letters, parted between words. A longer word is shortened.

    >>> wrapped("the effect on strength, by each input", 20)
    ['the effect on', 'strength, by each', 'input']
    """
    lines: list[str] = []
    for word in text.split():
        if lines and width(f"{lines[-1]} {word}") <= most:
            lines[-1] += f" {word}"
        else:
            lines.append(shorten(word, most))
    return lines


def _repeats(texts: list[str]) -> list[list[int]]:
    """The positions of each text that comes more than once."""
    positions: dict[str, list[int]] = {}
    for k, text in enumerate(texts):
        positions.setdefault(text, []).append(k)
    return [same for same in positions.values() if len(same) > 1]


def _shorten_around_difference(names: list[str], room: int) -> list[str]:
    """Keep a little of the shared start, then skip to shortly before the names first differ."""
    shared = commonprefix(names)  # noqa: RUF071 (names, not paths)
    resume = max(0, len(shared) - room // 5 - 1)
    head = shared[: min(resume, room // 4)]
    if head:
        n_letters = len(head) ** 2 // width(head)  # Fewer, if they are wide.
        head = f"{head[:n_letters]}…"
    return [head + shorten(name[resume:], room - width(head)) for name in names]


def _wrap(text: str, most: int) -> str:
    """Two lines of about equal length, parted between words where that is possible."""
    widths = np.cumsum([width(letter) for letter in text])
    middle = int(np.searchsorted(widths, widths[-1] / 2)) + 1
    fits = np.maximum(widths, widths[-1] - widths) <= most + LINE_SLACK_LETTERS
    spaces = [k for k, letter in enumerate(text) if letter == " " and fits[k]]
    cut = min(spaces, key=lambda k: abs(k - middle), default=middle)
    return f"{text[:cut]}\n{text[cut:].lstrip()}"
