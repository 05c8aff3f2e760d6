"""Copies of this process, which start with every library that it has loaded, and so cost no second start-up.

Only the command line makes them, while it has one thread. A copy uses no connection or lock that it inherits.
"""

import atexit
import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection
from typing import Any, TypeVar

import cloudpickle

from millsight.errors import ReadableError
from millsight.startup import end_with, is_own_process

T = TypeVar("T")


class ForkEnded(RuntimeError):
    """The copy ended before it answered."""


def can_fork() -> bool:
    """Windows cannot, and the system libraries of macOS do not survive it."""
    return sys.platform == "linux" and is_own_process() and threading.active_count() == 1


class Fork:
    """A copy that calls `prepare`, and then makes one call at a time until it is ended."""

    def __init__(self, prepare: Callable[[], object] | None = None) -> None:
        self._pipe, other_end = multiprocessing.Pipe()
        self._is_busy = False
        context = multiprocessing.get_context("fork")
        self._process = context.Process(target=_answer_calls, args=(other_end, os.getpid(), prepare))
        self._process.start()
        other_end.close()
        atexit.register(self.end)

    def call(self, function: Callable[[], Any]) -> Any:  # noqa: ANN401 (whatever the function gives)
        """What the function returns or raises in the copy."""
        self.begin(function)
        return self.outcome()

    def begin(self, function: Callable[[], object]) -> None:
        """Have the copy call the function, and do not wait for it."""
        message = cloudpickle.dumps(function)
        if self._is_busy:  # With a call that was interrupted here.
            self._receive()
        with self._talking():
            self._pipe.send_bytes(message)
            self._is_busy = True

    def outcome(self) -> Any:  # noqa: ANN401 (whatever the function gives)
        """Wait for the call that was begun."""
        has_failed, outcome = cloudpickle.loads(self._receive())
        if has_failed:
            raise outcome
        return outcome

    def end(self) -> None:
        """End it at once, whatever it is doing."""
        self._process.kill()

    def _receive(self) -> bytes:
        if not self._pipe.closed:
            self._pipe.poll(None)  # An interruption here does no harm.
        with self._talking():
            self._is_busy = False
            return self._pipe.recv_bytes()

    @contextmanager
    def _talking(self) -> Iterator[None]:
        try:
            yield
        except (EOFError, OSError) as error:
            raise ForkEnded("One of Millsight's processes ended unexpectedly, perhaps for lack of memory.") from error
        except BaseException:  # After half a message, no other could be understood.
            self._pipe.close()
            self.end()
            raise


def meanwhile(function: Callable[[], T]) -> Callable[[], T]:
    """Begin the call in a copy where there can be one. Calling what this returns gives its outcome."""
    if not can_fork():
        return function
    fork = Fork()
    fork.begin(function)

    def outcome() -> T:
        try:
            return fork.outcome()
        finally:
            fork.end()

    return outcome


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
