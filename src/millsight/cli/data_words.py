"""The arguments that `check` and `train` share: a file, its columns' roles, and Hydra's overrides, in any order."""

from __future__ import annotations

import argparse
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from millsight import shell
from millsight.cli.parsing import Parser
from millsight.errors import UserError

if TYPE_CHECKING:
    from millsight.workflows.settings.compose import Job
    from millsight.workflows.settings.overrides import DataArguments
    from millsight.workflows.targets import Targets

OVERRIDE = re.compile(r"~\w|[+\w./@-]+=")
MAX_FILE_NAME_CHARACTERS = 200  # The system refuses even to look for a much longer name.


class _Flag(NamedTuple):
    metavar: str
    help: str
    repeats: bool = False


FLAGS = {
    "target": _Flag("COLUMN", "the column to predict; repeat it to get a model for each", repeats=True),
    "outcome": _Flag("COLUMN", "another result column, never an input", repeats=True),
    "ignore": _Flag("COLUMN", "a column to leave out", repeats=True),
    "input": _Flag("COLUMN", "a true input, whatever the checks suspect", repeats=True),
    "category": _Flag("COLUMN", "a column whose numbers are names", repeats=True),
    "group": _Flag("COLUMN", "rows that share this stay in one fold; `none` for no lots"),
    "time": _Flag("COLUMN", "validate forward along this; `rows` for the rows' order, `none` for shuffled folds"),
    "bounds": _Flag("LOW:HIGH", "what the target can be, such as 0:100; `none` for no bounds"),
    "spec": _Flag("COLUMN=LOW:HIGH", "the limits within which a result passes; either may be left out", repeats=True),
    "defect": _Flag("LABEL", "the class to catch (default: the rarer)"),
    "sheet": _Flag("NAME", "the workbook's sheet"),
    "join": _Flag("FILE", "another table to take columns from", repeats=True),
    "on": _Flag("COLUMN", "the key for --join", repeats=True),
    "name": _Flag("NAME", "the registered model's name (default: from the target)"),
}


def add_data_arguments(parser: Parser) -> None:
    """Add what `DataWords.of` reads, and `--json`."""
    parser.add_argument("words", nargs="*", metavar="FILE | name=value", help="the table, and Hydra overrides")
    for name, flag in FLAGS.items():
        action: str | type[argparse.Action] = "append" if flag.repeats else _Once
        parser.add_argument(f"--{name}", metavar=flag.metavar, action=action, help=flag.help)
    parser.add_argument("--config-dir", "-cd", metavar="FOLDER", help="your own models, selectors, samplers or studies")
    parser.add_json()


@dataclass(frozen=True, kw_only=True)
class DataWords:
    """What the user typed about the data and the settings."""

    arguments: DataArguments
    overrides: tuple[str, ...]
    config_dir: Path | None

    @classmethod
    def of(cls, parsed: argparse.Namespace) -> DataWords:
        """A word that looks like an override is one, unless a file has that name."""
        from millsight.workflows.settings.overrides import DataArguments

        overrides = [word for word in parsed.words if _is_override(word)]
        files = [word for word in parsed.words if word not in overrides]
        if len(files) > 1:
            raise UserError(
                f"Give one file, not {' and '.join(map(repr, files))}. Put quotes around names with spaces."
            )
        flags = {name: getattr(parsed, name) for name in FLAGS}
        flags["target"] = list(dict.fromkeys(parsed.target or ()))
        return cls(
            arguments=DataArguments(file=files[0] if files else None, **flags),
            overrides=tuple(overrides),
            config_dir=None if parsed.config_dir is None else Path(parsed.config_dir),
        )

    @property
    def all_overrides(self) -> list[str]:
        """Those that the plain arguments stand for, and then those that were typed."""
        return [*self.arguments.as_overrides(), *self.overrides]

    @property
    def has_several_targets(self) -> bool:
        """Whether `--target` was repeated."""
        return len(self.arguments.targets) > 1

    def as_targets(self) -> Targets:
        """What gives a job for each of several targets. It loads the readers."""
        from millsight.workflows.targets import Targets

        return Targets(arguments=self.arguments, overrides=self.overrides, config_dir=self.config_dir)

    def for_first_target(self) -> DataWords:
        """The same words, with no other target."""
        return replace(self, arguments=replace(self.arguments, target=self.arguments.targets[:1]))

    def compose(self) -> Job:
        """The one job that the words describe."""
        from millsight.workflows.settings.compose import compose

        return compose(self.all_overrides, self.config_dir)

    def command(self, overrides: Sequence[str], *, is_sweep: bool = False) -> str:
        """The command that trains with these plain arguments and overrides."""
        words = ["millsight", "train", "-m"] if is_sweep else ["millsight", "train"]
        words += self.arguments.as_words()
        words += shell.option("--config-dir", [self.config_dir])
        return shell.join([*words, *overrides])


class _Once(argparse.Action):
    """A second value would silently replace the first."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: object,
        option_string: str | None = None,
    ) -> None:
        if getattr(namespace, self.dest) not in (None, values):
            parser.error(f"{option_string} takes one value, but is given twice")
        setattr(namespace, self.dest, values)


def _is_override(word: str) -> bool:
    return bool(OVERRIDE.match(word)) and not Path(word[:MAX_FILE_NAME_CHARACTERS]).is_file()
