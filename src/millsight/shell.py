"""Commands as a user would type them. Every command that Millsight prints is quoted here."""

import re
import shlex
import sys
from collections.abc import Iterable

BARE_ON_POSIX = re.compile(r"[\w@%+=:,./-]+")
LIVE_ON_POSIX = re.compile(r'[$`\\"!\x00-\x1f]')  # What a shell still acts on between double quotes.

BARE_ON_WINDOWS = re.compile(r"(?!-[^-].*[.:])[\w+=:./\\-]+")  # PowerShell would split -a.b in two.
LIVE_IN_POWERSHELL = re.compile(r"[`“”„]|\$(?=[\w({$?^:])")
VARIABLE_IN_CMD = re.compile(r"%(?==?[A-Za-z_][\w()]*(?::[^%]*)?%)")
BACKSLASHES_BEFORE_QUOTE = re.compile(r'(\\+)(?="|\Z)')


def quote(word: object) -> str:
    """One argument, for this computer's shell.

    >>> print(quote("top coat"), quote("强力"))
    "top coat" 强力
    """
    text = str(word)
    return quote_for_windows(text) if sys.platform == "win32" else quote_for_posix(text)


def join(words: Iterable[object]) -> str:
    """A whole command, for this computer's shell.

    >>> print(join(["millsight", "promote", "top coat", 2]))
    millsight promote "top coat" 2
    """
    return " ".join(map(quote, words))


def option(flag: str, values: Iterable[object]) -> list[str]:
    """The words that give an option each of these values, but for None.

    >>> option("--control", ["water", "-x", None])
    ['--control', 'water', '--control=-x']
    """
    words = []
    for text in (str(value) for value in values if value is not None):
        words += [f"{flag}={text}"] if text.startswith("-") else [flag, text]
    return words


def quote_for_posix(text: str) -> str:
    """For sh, bash and zsh. Double quotes where they are enough, so that the command also works on Windows."""
    if BARE_ON_POSIX.fullmatch(text):
        return text
    return shlex.quote(text) if LIVE_ON_POSIX.search(text) else f'"{text}"'


def quote_for_windows(text: str) -> str:
    """For cmd.exe and PowerShell alike.

    No spelling gives both of them `$name`, `%NAME%`, a backtick, a curly quote or a line break. Those are spelt for
    PowerShell, and reach cmd.exe as harmless text with a mark added.

    >>> print(quote_for_windows("R&D cost ($)"), quote_for_windows("$price"))
    "R&D cost ($)" "`$price"
    """
    if BARE_ON_WINDOWS.fullmatch(text):
        return text
    escaped = LIVE_IN_POWERSHELL.sub(r"`\g<0>", text)
    escaped = VARIABLE_IN_CMD.sub("%$()", escaped)  # PowerShell drops the $(), and cmd.exe has no such variable.
    escaped = escaped.replace("\r", "`r").replace("\n", "`n")
    escaped = BACKSLASHES_BEFORE_QUOTE.sub(r"\1\1", escaped)
    escaped = escaped.replace('"', '""')  # After \" cmd.exe would take the rest for commands.
    return f'"{escaped}"'


def quote_in_override(word: object) -> str:
    r"""Any name as one string in the grammar of Hydra's overrides. The whole override still needs `quote`.

    >>> print(quote_in_override("cost (${unit}), Bob's"))
    'cost (\${unit}), Bob\'s'
    """
    escaped = re.sub(r"(\\*)('|\$\{)", r"\1\1\\\2", str(word))
    escaped = re.sub(r"\\+\Z", r"\g<0>\g<0>", escaped)
    return f"'{escaped}'"
