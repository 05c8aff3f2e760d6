"""Hydra's overrides, and the plain arguments that stand for some of them."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from millsight.findings import FLAGS
from millsight.shell import option
from millsight.shell import quote_in_override as quote

KEY_OF_ARGUMENT = {"file": "data.file"} | {flag: key for key, flag in FLAGS.items()}
LIST_ARGUMENTS = ("outcome", "ignore", "input", "category", "spec", "join", "on")

Columns = str | Iterable[str]
Files = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
TargetBounds = str | tuple[float | None, float | None]
Specs = TargetBounds | Iterable[str] | Mapping[str, TargetBounds]


@dataclass(frozen=True, kw_only=True)
class DataArguments:
    """The plain arguments of `check` and `train`. Names are awkward in Hydra's grammar, and these need no quoting."""

    file: str | os.PathLike[str] | None = None
    target: Columns | None = None
    outcome: Columns | None = None
    ignore: Columns | None = None
    input: Columns | None = None
    category: Columns | None = None
    group: str | None = None
    time: str | None = None
    bounds: TargetBounds | None = None
    spec: Specs | None = None
    defect: object = None
    sheet: str | int | None = None
    join: Files | None = None
    on: Columns | None = None
    name: str | None = None

    @property
    def given(self) -> dict[str, list[str]]:
        """The values of each argument that has any, as text."""
        texts = {name: _as_texts(name, value) for name, value in vars(self).items() if value is not None}
        return {name: values for name, values in texts.items() if values}

    @property
    def targets(self) -> list[str]:
        """Each of them once."""
        return list(dict.fromkeys(self.given.get("target", [])))

    def as_words(self) -> list[str]:
        """As they are typed after the command."""
        given = self.given
        words = given.pop("file", [])
        for name, values in given.items():
            words += option(f"--{name}", values)
        return words

    def as_overrides(self, *, has_table: bool = False) -> list[str]:
        """With a file, or a table that is handed over, the simulated data's settings give way to blank ones."""
        overrides = ["data=file"] if has_table or self.file is not None else []
        for name, values in self.given.items():
            listed = ",".join(map(quote, values))
            value = f"[{listed}]" if name in LIST_ARGUMENTS else listed
            overrides.append(f"{KEY_OF_ARGUMENT[name]}={value}")
        return overrides


def key_of(override: str) -> str:
    """The setting that an override changes.

    >>> key_of("+model.regression.C=3")
    'model.regression.C'
    """
    return override.partition("=")[0].lstrip("+~")


def names_several(target: Columns | None) -> bool:
    """Whether the target is given as a list, even of one."""
    return isinstance(target, Iterable) and not isinstance(target, str)


def _as_texts(name: str, value: object) -> list[str]:
    if isinstance(value, str) or not isinstance(value, Iterable):
        return [] if value == "" and name in LIST_ARGUMENTS else [str(value)]
    if name == "spec" and isinstance(value, Mapping):
        return [f"{column}={_as_range(limits)}" for column, limits in value.items()]
    if name == "spec" and not all(isinstance(item, str) for item in value):
        return [_as_range(value)]
    if name in LIST_ARGUMENTS or name == "target":
        return [str(item) for item in value]
    if name == "bounds":
        return [_as_range(value)]
    return [str(value)]


def _as_range(ends: object) -> str:
    if isinstance(ends, str) or not isinstance(ends, Iterable):
        return str(ends)
    return ":".join("" if end is None else str(end) for end in ends)
