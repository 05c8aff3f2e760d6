"""What the user should know, and what they can do about it, as data that each interface words in its own way."""

import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

# The settings that have a plain argument of their own.
FLAGS = {
    "data.target": "target",
    "data.outcomes": "outcome",
    "data.ignore": "ignore",
    "data.inputs": "input",
    "data.categories": "category",
    "data.group": "group",
    "data.time": "time",
    "data.bounds": "bounds",
    "data.defect": "defect",
    "data.read.sheet": "sheet",
    "data.join": "join",
    "data.join_on": "on",
    "data.name": "name",
}


@dataclass(frozen=True)
class Remedy:
    """One change of a setting, or of a command's option, that deals with a finding or an error.

    Parameters
    ----------
    purpose : str
        When or why to make it, such as "If they are names".
    setting : str
        A setting's key, such as "data.categories", a command's own option, such as "--force", or another command to
        run, such as "millsight promote".
    value : object, optional
        What to set it to, or a tuple of what to add to its list. None where the user must choose.
    placeholder : str, optional
        What stands for a value that the user must choose, such as "COLUMN".

    Examples
    --------
    >>> Remedy("If it is a name", "data.categories", ("press no",)).as_typed()
    '--category "press no"'
    >>> Remedy("To keep them", "data.read.totals", "keep").as_typed()
    'data.read.totals=keep'
    """

    purpose: str
    setting: str
    value: Any = None
    placeholder: str = ""

    def as_typed(self) -> str:
        """The change as it is typed on the command line."""
        values = self.value if isinstance(self.value, tuple) else (self.value,)
        if self.setting.startswith("millsight "):
            words = self.placeholder if self.value is None else shlex.join(map(str, values))
            return f"`{self.setting} {words}".strip() + "`"
        if self.setting in FLAGS or self.setting.startswith("--"):
            flag = f"--{FLAGS[self.setting]}" if self.setting in FLAGS else self.setting
            if self.value is None or self.value is True:
                return f"{flag} {self.placeholder}".strip()
            return " ".join(f"{flag} {_quoted(str(value))}" for value in values)
        if self.value is None:
            return f"{self.setting}={self.placeholder}"
        listed = ",".join(str(value).lower() if isinstance(value, bool) else str(value) for value in values)
        return f"{self.setting}=[{listed}]" if isinstance(self.value, tuple) else f"{self.setting}={listed}"


@dataclass(frozen=True)
class Finding:
    """Something that could mislead, with what was done about it or what the user can do.

    Parameters
    ----------
    kind : str
        A short name that programs can rely on.
    message : str
        What was found.
    advice : str, optional
        What was done, or what to do that no setting does. It names no flag.
    columns : tuple of str, optional
        The columns concerned.
    blocking : bool, default=False
        Whether it stops training.
    remedies : tuple of Remedy, optional
        The settings that deal with it.
    """

    kind: str
    message: str
    advice: str = ""
    columns: tuple[str, ...] = ()
    blocking: bool = False
    remedies: tuple[Remedy, ...] = ()

    @property
    def action(self) -> str:
        """The advice and the remedies, worded for the command line."""
        return f"{self.advice} {worded(self.remedies)}".strip()

    def as_record(self) -> dict[str, Any]:
        """The finding as plain values, for JSON and for tables."""
        return {
            "kind": self.kind,
            "message": self.message,
            "action": self.action,
            "columns": self.columns,
            "blocking": self.blocking,
        }


def worded(remedies: Iterable[Remedy]) -> str:
    """A sentence for each purpose, with what to type.

    >>> another = Remedy("To change that", "data.time", placeholder="COLUMN")
    >>> worded([another, Remedy("To change that", "data.time", "none")])
    'To change that: --time COLUMN or --time none.'
    """
    by_purpose: dict[str, list[str]] = {}
    for remedy in remedies:
        by_purpose.setdefault(remedy.purpose, []).append(remedy.as_typed())
    return " ".join(f"{purpose}: {' or '.join(typed)}." for purpose, typed in by_purpose.items())


def _quoted(text: str) -> str:
    return text if text.replace("_", "").isalnum() else f'"{text}"'
