"""The `millsight` command. Each subcommand is a module with a `main(argv)`, imported only when it is used."""

import errno
import logging
import os
import signal
import sys
from importlib import import_module
from typing import TextIO

from millsight.cli.parsing import COMMANDS
from millsight.errors import Refusal, UserError, disk_trouble
from millsight.startup import collect_rarely, own_process
from millsight.wording import did_you_mean

REFUSAL_CODE = 1
MISTAKE_CODE = 2
INTERRUPTED_CODE = 130  # What a shell reports for a program that SIGINT ended.
BROKEN_PIPE_CODE = 141  # And for one that SIGPIPE ended.
SINGLE_BYTE_CODE_PAGES = ("cp125", "cp874")
USAGE = "\n".join(
    [
        "usage: millsight COMMAND ...\n",
        "Explainable quality prediction from small manufacturing tables.\n",
        *(f"  {name:<10}{summary}" for name, summary in COMMANDS.items()),
        "\nStart with `millsight train`, which needs no file. `millsight COMMAND --help` says more.",
    ]
)


def main(argv: list[str] | None = None) -> int:
    """Run a command, and give its exit code. Without `argv`, the process is the command's own."""
    if argv is None:
        own_process()
    try:
        code = _run(sys.argv[1:] if argv is None else argv)
        sys.stdout.flush()
        return code
    except OSError as error:
        if _is_broken_pipe(error):  # As after `| head`.
            _discard_output()
            return BROKEN_PIPE_CODE
        message = disk_trouble(error)
        if message is None:
            raise
        _complain(message)
        try:
            sys.stdout.flush()
        except OSError:
            _discard_output()
        return MISTAKE_CODE


def _run(argv: list[str]) -> int:
    command, *rest = argv or ["--help"]
    if command in ("-h", "--help"):
        print(USAGE)
        return 0
    if command == "--version":
        print(import_module("importlib.metadata").version("millsight"))
        return 0
    collect_rarely()
    _prepare_terminal()
    try:
        if command not in COMMANDS:
            offer = did_you_mean(command, COMMANDS, otherwise=f"The commands are {', '.join(COMMANDS)}.")
            raise UserError(f"There is no command {command!r}. {offer}")
        return import_module(f"millsight.cli.{command}").main(rest) or 0
    except UserError as error:
        _complain(str(error))
        return MISTAKE_CODE
    except Refusal as error:
        _complain(str(error))
        return REFUSAL_CODE
    except KeyboardInterrupt:
        _complain("Interrupted. The same command takes up its finished work.")
        return INTERRUPTED_CODE


def _prepare_terminal() -> None:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            encoding = "utf-8" if _would_lose_names(stream) else None
            stream.reconfigure(encoding=encoding, errors="backslashreplace")  # Not every terminal can show every name.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    log = logging.getLogger("millsight")
    log.handlers = [logging.StreamHandler(sys.stderr)]
    log.propagate = False
    log.setLevel(logging.INFO)


def _would_lose_names(stream: TextIO) -> bool:
    """Windows gives a pipe or a file its code page. Those of East Asia hold their own names, and stay."""
    is_chosen = "PYTHONIOENCODING" in os.environ
    return sys.platform == "win32" and not is_chosen and stream.encoding.startswith(SINGLE_BYTE_CODE_PAGES)


def _is_broken_pipe(error: OSError) -> bool:
    """Windows calls a write to a closed pipe an invalid argument."""
    is_windows_own = sys.platform == "win32" and error.errno == errno.EINVAL and error.filename is None
    return isinstance(error, BrokenPipeError) or (is_windows_own and not sys.stdout.isatty())


def _complain(message: str) -> None:
    print(f"millsight: {message}", file=sys.stderr)


def _discard_output() -> None:
    """Or Python would try again to write it as it exits, and complain."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
