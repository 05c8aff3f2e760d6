"""What the commands' argument parsers share."""

import argparse
import re
from typing import Any, NoReturn

from millsight.errors import UserError
from millsight.wording import did_you_mean

COMMANDS = {
    "app": "do it all in a browser: drop in a table, train, and use the model",
    "train": "validate, explain and register a model; with -m, a sweep",
    "check": "show how a table is read and what could mislead; trains nothing",
    "compare": "rank the runs of the newest sweep, or of an experiment",
    "ui": "open the MLflow UI on the store",
    "models": "list names, versions, aliases and scores",
    "promote": "make a version the champion, if it passes the gate",
    "rollback": "bring back the previous champion",
    "predict": "add predictions to a table",
    "monitor": "add new rows to a model's history, and raise an alarm if something changed",
    "why": "say why quality moved, or differs between two periods, products or machines",
    "retrain": "repeat the champion's settings on its table and new rows",
    "serve": "answer predictions over HTTP",
    "suggest": "find the smallest changes that bring rows within limits",
    "design": "make a sampling plan, or find the best settings or an operating window",
}
CONTROL = "COLUMN[=LOW:HIGH[:STEP]]"
MODEL_HELP = "NAME (its champion), NAME@alias, NAME/3 or an MLflow URI"
OUTPUT_HELP = "a .csv, .tsv, .xlsx or .parquet file to write"
LEVEL_HELP = "the intervals' level (default: training's, 0.9)"


class Parser(argparse.ArgumentParser):
    """Raises `UserError`, and takes no abbreviation, which a new option could make ambiguous."""

    def __init__(self, prog: str, **options: Any) -> None:  # noqa: ANN401 (argparse's own, for subcommands)
        super().__init__(prog, allow_abbrev=False, **options)
        self._negative_number_matcher = re.compile(r"-\.?\d")  # By default, -1e3 is taken for an option.

    def error(self, message: str) -> NoReturn:
        """Raise, in place of printing the usage and exiting."""
        sentence = f"{_capitalised(message)}."
        if unknown := re.match(r"unrecognized arguments: (--[\w-]+)", message):
            sentence = f"There is no option {unknown[1]}. {did_you_mean(unknown[1], self._option_string_actions)}"
        elif message.startswith("unrecognized arguments"):
            sentence += " An option takes one value: repeat it for more, and put quotes round a value with spaces."
        raise UserError(f"{sentence.strip()} See `{self.prog} --help`.")

    def refuse(self, words: list[str]) -> None:
        """Raise if there are any, as for words that no argument takes."""
        if words:
            self.error(f"unrecognized arguments: {' '.join(words)}")

    def add_list(self, flag: str, *, metavar: str, help: str, dest: str | None = None) -> None:
        """An option that may be repeated."""
        self.add_argument(flag, action="append", default=[], metavar=metavar, help=help, dest=dest)

    def add_aim(self) -> argparse._MutuallyExclusiveGroup:
        """`--minimize`, `--maximize` and `--value`, as `aim`. More aims can be added to the group that it gives."""
        aims = self.add_mutually_exclusive_group(required=True)
        aims.add_argument("--minimize", "--minimise", dest="aim", action="store_const", const="min")
        aims.add_argument("--maximize", "--maximise", dest="aim", action="store_const", const="max")
        aims.add_argument("--value", dest="aim", type=float, metavar="V", help="hit this value")
        return aims

    def add_json(self) -> None:
        """`--json`."""
        self.add_argument("--json", action="store_true", help="print one JSON document")

    def add_reason(self) -> None:
        """`--reason`."""
        self.add_argument("--reason", default="", help="your own words, for the record")

    def add_wanted_class(self) -> None:
        """`--class`, as `wanted`."""
        text = "the class that passes, if there are more than two"
        self.add_argument("--class", dest="wanted", metavar="LABEL", help=text)

    def add_constraints(self) -> None:
        """`--constraint`, as `constraints`."""
        self.add_list("--constraint", dest="constraints", metavar="EXPR", help='such as "water / cement <= 0.5"')

    def add_costs(self) -> None:
        """`--cost`, as `costs`."""
        self.add_list("--cost", dest="costs", metavar="COLUMN=PRICE", help="the price of one unit of an input")

    def add_limits(self) -> None:
        """`--min` and `--max` for the main model, and `--limit`, as `limits`, for others."""
        self.add_argument("--min", metavar="V", help="the lowest acceptable value (default: the saved specification's)")
        self.add_argument("--max", metavar="V", help="the highest acceptable value, or probability of a defect")
        text = "limits on another outcome, such as strength=200: (MODEL alone takes its saved specification)"
        self.add_list("--limit", dest="limits", metavar="MODEL=LOW:HIGH", help=text)

    def add_page(self) -> None:
        """`--page`."""
        self.add_argument("--page", metavar="FILE.html", help="also write the page here, to mail it")

    def add_model_and_rows(self) -> None:
        """A model, a file with the options for reading it, and the file to write."""
        self.add_argument("model", help=MODEL_HELP)
        self.add_argument("file")
        self.add_argument("-o", "--output", required=True, help=OUTPUT_HELP)
        self.add_reading()

    def add_reading(self) -> None:
        """The options for reading the file that was just added."""
        self.add_argument("overrides", nargs="*", metavar="data.read.name=value", help="how to read the file")
        self.add_argument("--sheet", help="the workbook's sheet")
        self.add_list("--join", metavar="FILE", help="as in training, in the same order")


def parser_for(command: str, *, epilog: str | None = None) -> Parser:
    """A parser with the command's name and summary."""
    return Parser(
        f"millsight {command}",
        description=f"{_capitalised(COMMANDS[command])}.",
        epilog=epilog,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )


def _capitalised(text: str) -> str:
    return text[0].upper() + text[1:]
