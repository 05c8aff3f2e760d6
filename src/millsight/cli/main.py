"""The `millsight` command. Each subcommand is a module with a `main(argv)`, imported only when it is used."""

import logging
import signal
import sys
from difflib import get_close_matches
from importlib import import_module

from millsight.cli.parsing import COMMANDS
from millsight.errors import Refusal, UserError
from millsight.startup import loading

USAGE = "\n".join(
    [
        "usage: millsight COMMAND ...\n",
        "Explainable quality prediction from small manufacturing tables.\n",
        *(f"  {name:<10}{summary}" for name, summary in COMMANDS.items()),
        "\nStart with `millsight train`, which needs no file. `millsight COMMAND --help` says more.",
    ]
)


def main(argv: list[str] | None = None) -> int:
    command, *rest = (sys.argv[1:] if argv is None else argv) or ["--help"]
    if command in ("-h", "--help"):
        print(USAGE)
        return 0
    if command == "--version":
        print(import_module("importlib.metadata").version("millsight"))
        return 0
    loading()
    _prepare_terminal()
    try:
        if command not in COMMANDS:
            nearest = get_close_matches(command, COMMANDS, 1) or COMMANDS
            raise UserError(f"There is no command {command!r}. Did you mean {' or '.join(nearest)}?")
        return import_module(f"millsight.cli.{command}").main(rest) or 0
    except (UserError, Refusal) as error:
        print(f"millsight: {error}", file=sys.stderr)
        return 2 if isinstance(error, UserError) else 1
    except KeyboardInterrupt:
        print("millsight: Interrupted. The same command takes up its finished work.", file=sys.stderr)
        return 130


def _prepare_terminal() -> None:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")  # Not every terminal can show every column's name.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    log = logging.getLogger("millsight")
    log.handlers, log.propagate = [logging.StreamHandler(sys.stderr)], False
    log.setLevel(logging.INFO)
