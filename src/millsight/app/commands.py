"""The command that repeats a result."""

from collections.abc import Iterable

from millsight import shell


def command(*words: object) -> str:
    """As it is typed in the app's folder.

    >>> command("rollback", "strength")
    'millsight rollback strength'
    """
    return shell.join(["millsight", *words])


def option(flag: str, values: Iterable[object]) -> list[str]:
    """The words that give an option each of these values. None and blanks are left out.

    >>> option("--control", ["water", "-x", None])
    ['--control', 'water', '--control=-x']
    """
    return shell.option(flag, [value for value in values if value != ""])
