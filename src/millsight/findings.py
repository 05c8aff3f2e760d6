"""What the user should know, and what they can do about it, as data that each interface words in its own way."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from millsight import shell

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
    "data.spec": "spec",
    "data.defect": "defect",
    "data.read.sheet": "sheet",
    "data.join": "join",
    "data.join_on": "on",
    "data.name": "name",
}
PLAIN_IN_OVERRIDE = re.compile(r"[A-Za-z0-9_.+-]+")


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
    >>> Remedy("To get one", "millsight promote", "top coat").as_typed()
    '`millsight promote "top coat"`'
    """

    purpose: str
    setting: str
    value: object = None
    placeholder: str = ""

    def as_typed(self) -> str:
        """The change as it is typed on the command line."""
        if self.setting in FLAGS:
            return self._as_flag(f"--{FLAGS[self.setting]}")
        if self.setting.startswith("-"):
            return self._as_flag(self.setting)
        if self.setting.startswith("millsight "):
            return self._as_command()
        return self._as_override()

    @property
    def _values(self) -> tuple[object, ...]:
        return self.value if isinstance(self.value, tuple) else (self.value,)

    def _as_flag(self, flag: str) -> str:
        if self.value is None or self.value is True:
            return f"{flag} {self.placeholder}".strip()
        return " ".join(_flag_with(flag, str(value)) for value in self._values)

    def _as_command(self) -> str:
        arguments = self.placeholder if self.value is None else shell.join(self._values)
        command = f"{self.setting} {arguments}".strip()
        return f"`{command}`"

    def _as_override(self) -> str:
        if self.value is None:
            return f"{self.setting}={self.placeholder}"
        listed = ",".join(map(_in_override, self._values))
        override = f"{self.setting}=[{listed}]" if isinstance(self.value, tuple) else f"{self.setting}={listed}"
        return shell.quote(override) if "'" in listed else override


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

    Examples
    --------
    >>> keep = Remedy("To keep it", "data.inputs", ("lot",))
    >>> Finding("identifier", "'lot' names the rows.", "It was left out.", remedies=(keep,)).text
    "'lot' names the rows. It was left out. To keep it: --input lot."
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

    @property
    def text(self) -> str:
        """The message and the action."""
        return f"{self.message} {self.action}".strip()

    def as_record(self) -> dict[str, object]:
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


def remedies_for_all(findings: Iterable[Finding]) -> list[Remedy]:
    """The findings' remedies, as one where several add to the same list for the same purpose.

    >>> leaks = [Finding("leak", "", remedies=(Remedy("If so", "data.outcomes", (name,)),)) for name in "ab"]
    >>> worded(remedies_for_all(leaks))
    'If so: --outcome a --outcome b.'
    """
    merged: dict[tuple[str, str], Remedy] = {}
    for finding in findings:
        for remedy in finding.remedies:
            key = (remedy.purpose, remedy.setting)
            earlier = merged.setdefault(key, remedy)
            if isinstance(earlier.value, tuple) and isinstance(remedy.value, tuple):
                merged[key] = replace(remedy, value=tuple(dict.fromkeys(earlier.value + remedy.value)))
    return list(merged.values())


def ignore(_: object) -> None:
    """Stands in for a listener to findings or progress, where there is none."""


def _flag_with(flag: str, value: str) -> str:
    if value.startswith("-"):  # On its own, it would be taken for another flag.
        return shell.quote(f"{flag}={value}")
    return shell.join([flag, value])


def _in_override(value: object) -> str:
    """A value in the grammar of overrides, where all but plain ASCII words need quotes of their own."""
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return text if PLAIN_IN_OVERRIDE.fullmatch(text) else shell.quote_in_override(text)
