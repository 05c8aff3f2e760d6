"""The command that repeats a result."""

import shlex
from collections.abc import Iterable


def command(*words: object) -> str:
    """As it is typed in the app's folder.

    >>> command("rollback", "strength")
    'millsight rollback strength'
    """
    return shlex.join(["millsight", *map(str, words)])


def option(flag: str, values: Iterable[object]) -> list[str]:
    """The words that give an option each of these values. None and blanks are left out.

    >>> option("--control", ["water", "-x", None])
    ['--control', 'water', '--control=-x']
    """
    words = []
    for text in (str(value) for value in values if value not in (None, "")):
        words += [f"{flag}={text}"] if text.startswith("-") else [flag, text]
    return words
