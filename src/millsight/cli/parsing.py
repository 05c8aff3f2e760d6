"""What the commands' argument parsers share."""

import argparse
import re
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NoReturn

from millsight.errors import UserError

COMMANDS = {
    "train": "validate, explain and register a model; with -m, a sweep",
    "check": "show how a table is read and what could mislead; trains nothing",
    "compare": "rank the runs of the newest sweep, or of an experiment",
    "ui": "open the MLflow UI on the store",
    "models": "list names, versions, aliases and scores",
    "promote": "make a version the champion, if it passes the gate",
    "rollback": "bring back the previous champion",
    "predict": "add predictions to a table",
    "serve": "answer predictions over HTTP",
    "suggest": "find the smallest changes that bring rows within limits",
    "design": "make a sampling plan, or find the best settings",
}
MODEL_HELP = "NAME (its champion), NAME@alias, NAME/3 or an MLflow URI"
DATA_FLAGS = {  # Flag: what it takes, whether it repeats, and its help.
    "target": ("COLUMN", False, "the column to predict"),
    "outcome": ("COLUMN", True, "another result column, never an input"),
    "ignore": ("COLUMN", True, "a column to leave out"),
    "input": ("COLUMN", True, "a true input, whatever the checks suspect"),
    "category": ("COLUMN", True, "a column whose numbers are names"),
    "group": ("COLUMN", False, "rows that share this stay in one fold; `none` for no lots"),
    "time": ("COLUMN", False, "validate forward along this; `rows` for the rows' order, `none` for shuffled folds"),
    "bounds": ("LOW:HIGH", False, "what the target can be, such as 0:100; `none` for no bounds"),
    "defect": ("LABEL", False, "the class to catch (default: the rarer)"),
    "sheet": ("NAME", False, "the workbook's sheet"),
    "join": ("FILE", True, "another table to take columns from"),
    "on": ("COLUMN", True, "the key for --join"),
    "name": ("NAME", False, "the registered model's name (default: from the target)"),
}


class Parser(argparse.ArgumentParser):
    def __init__(self, *names: Any, **options: Any) -> None:
        super().__init__(*names, **options)
        self._negative_number_matcher = re.compile(r"-\.?\d")  # By default, -1e3 is taken for an option.

    def error(self, message: str) -> NoReturn:
        if unknown := re.match(r"unrecognized arguments: (--[\w-]+)", message):
            nearest = get_close_matches(unknown[1], self._option_string_actions, 1)
            message = f"there is no option {unknown[1]}" + (f" (did you mean {nearest[0]}?)" if nearest else "")
        raise UserError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


class Once(argparse.Action):
    """A second value would silently replace the first."""

    def __call__(self, parser: Any, namespace: Any, value: Any, option: str | None = None) -> None:
        if getattr(namespace, self.dest) not in (None, value):
            parser.error(f"{option} takes one value, but is given twice")
        setattr(namespace, self.dest, value)


def parser(command: str, **options: Any) -> Parser:
    summary = COMMANDS[command]
    return Parser(
        f"millsight {command}", description=f"{summary[0].upper()}{summary[1:]}.", allow_abbrev=False, **options
    )


def add_data_arguments(parser: Parser) -> None:
    parser.add_argument("words", nargs="*", metavar="FILE | name=value", help="the table, and Hydra overrides")
    for flag, (metavar, repeats, text) in DATA_FLAGS.items():
        parser.add_argument(f"--{flag}", metavar=metavar, action="append" if repeats else Once, help=text)
    parser.add_argument("--config-dir", "-cd", metavar="FOLDER", help="your own models, selectors, samplers or studies")
    parser.add_argument("--json", action="store_true", help="print one JSON document")


def split_words(arguments: argparse.Namespace) -> tuple[dict[str, Any], list[str]]:
    """The file and flags by name, and the overrides."""
    overrides = [
        word for word in arguments.words if re.match(r"~\w|[+\w./@-]+=", word) and not Path(word[:200]).is_file()
    ]
    files = [word for word in arguments.words if word not in overrides]
    if len(files) > 1:
        raise UserError(f"Give one file, not {' and '.join(map(repr, files))}. Put quotes around names with spaces.")
    return {"file": next(iter(files), None)} | {flag: getattr(arguments, flag) for flag in DATA_FLAGS}, overrides
