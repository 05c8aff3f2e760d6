"""The `millsight` command. Each subcommand is a module with a `main(argv)`, imported only when it is used."""

import logging
import os
import signal
import sys
from difflib import get_close_matches
from importlib import import_module

from millsight.cli.parsing import COMMANDS
from millsight.errors import Refusal, UserError, disk_trouble
from millsight.startup import loading

BROKEN_PIPE_CODE = 141  # What a shell reports for a program that SIGPIPE ended.
USAGE = "\n".join(
    [
        "usage: millsight COMMAND ...\n",
        "Explainable quality prediction from small manufacturing tables.\n",
        *(f"  {name:<10}{summary}" for name, summary in COMMANDS.items()),
        "\nStart with `millsight train`, which needs no file. `millsight COMMAND --help` says more.",
    ]
)


def main(argv: list[str] | None = None) -> int:
    try:
        code = _run(sys.argv[1:] if argv is None else argv)
        sys.stdout.flush()
        return code
    except BrokenPipeError:  # As after `| head`.
        _discard_output()
        return BROKEN_PIPE_CODE
    except OSError as error:
        message = disk_trouble(error)
        if message is None:
            raise
        print(f"millsight: {message}", file=sys.stderr)
        try:
            sys.stdout.flush()
        except OSError:
            _discard_output()
        return 2


def _discard_output() -> None:
    """Or Python would try again to write it as it exits, and complain."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _run(argv: list[str]) -> int:
    command, *rest = argv or ["--help"]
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
