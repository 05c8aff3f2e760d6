"""Copies of this process, which start with every library that it has loaded, and so cost no second start-up.

Only the command line makes them, while it has one thread and holds no lock. A copy uses no connection that it inherits.
"""

import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any

import cloudpickle

from millsight.errors import ReadableError
from millsight.startup import end_with, is_own_process


class ForkEnded(RuntimeError):
    """The copy ended before it answered."""


def can_fork() -> bool:
    """Windows cannot, and the system libraries of macOS do not survive it."""
    return sys.platform == "linux" and is_own_process() and threading.active_count() == 1


class Fork:
    """A copy that calls `prepare`, and then makes one call at a time until it is ended."""

    def __init__(self, prepare: Callable[[], object] | None = None) -> None:
        self._pipe, other_end = multiprocessing.Pipe()
        self._unanswered = 0
        context = multiprocessing.get_context("fork")
        self._process = context.Process(target=_answer_calls, args=(other_end, os.getpid(), prepare))
        self._process.start()
        other_end.close()

    def call(self, function: Callable[[], Any]) -> Any:  # noqa: ANN401 (whatever the function gives)
        """What the function returns or raises in the copy."""
        message = cloudpickle.dumps(function)
        try:
            self._send(message)
            while self._unanswered:  # A call that was interrupted is answered all the same.
                answer = self._pipe.recv_bytes()
                self._unanswered -= 1
        except (EOFError, OSError) as error:
            raise ForkEnded("One of Millsight's processes ended unexpectedly, perhaps for lack of memory.") from error
        has_failed, outcome = cloudpickle.loads(answer)
        if has_failed:
            raise outcome
        return outcome

    def end(self) -> None:
        """End it at once, whatever it is doing."""
        self._process.kill()

    def _send(self, message: bytes) -> None:
        try:
            self._pipe.send_bytes(message)
        except BaseException:  # After half a message, it could understand no other.
            self.end()
            raise
        self._unanswered += 1


def _answer_calls(pipe: Connection, parent: int, prepare: Callable[[], object] | None) -> None:
    """A terminal sends Ctrl-C to every process. The parent alone acts on it, and may need this one to tidy up."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    end_with(parent)
    if prepare is not None:
        prepare()
    while True:
        message = pipe.recv_bytes()
        try:
            answer = cloudpickle.dumps((False, cloudpickle.loads(message)()))
        except Exception as error:
            answer = _failure(error)
        pipe.send_bytes(answer)


def _failure(error: Exception) -> bytes:
    """Pickling drops the traceback, and not every library's errors survive it."""
    trace = "".join(traceback.format_exception(error))
    if not isinstance(error, ReadableError):
        error.add_note(f"In another process:\n{trace}")
    try:
        answer = cloudpickle.dumps((True, error))
        cloudpickle.loads(answer)
    except Exception:
        return cloudpickle.dumps((True, RuntimeError(trace)))
    return answer
