"""The server's side of one worker process."""

import multiprocessing
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path

import psutil

from millsight.app.jobs import worker
from millsight.app.jobs.record import Problem
from millsight.app.jobs.worker import Ending, Order
from millsight.tracking.caller import Caller

POLL_SECONDS = 0.1
SECONDS_TO_OBEY = 3  # A worker that is told to cancel or to stop is killed after this long.
MAX_GROWTH_BYTES = 400_000_000  # A worker that has grown by more since its first job is replaced.
DIED = "The work stopped unexpectedly. The computer may have run out of memory: close other programs, and try again."


class Lane:
    """Keeps a worker ready, and replaces it when it has died, has grown, or will not cancel."""

    def __init__(self, folder: Path, caller: Caller) -> None:
        self._arguments = (folder, caller, os.getpid())
        self._lock = threading.RLock()
        self._worker: tuple[BaseProcess, Connection] | None = None
        self._usual_bytes: int | None = None
        self._is_closed = False

    def warm_up(self) -> None:
        """Have the worker and its pool load their libraries, if they have not."""
        with self._lock, suppress(OSError):
            if self._worker is None or not self._worker[0].is_alive():
                self._ready()
            else:
                self._send(worker.WARM_UP)

    def run(self, order: Order, *, listener: Callable[[object], None], cancelled: threading.Event) -> Ending:
        """Wait for one job, and pass on its events."""
        deadline = None
        try:
            process, connection = self._ready()
            self._send(order)
            while deadline is None or time.monotonic() < deadline:
                if deadline is None and cancelled.is_set():
                    self._send(worker.CANCEL)
                    deadline = time.monotonic() + SECONDS_TO_OBEY
                if connection.poll(POLL_SECONDS):
                    message = connection.recv()
                    if isinstance(message, Ending):
                        self._replace_if_grown(process)
                        return message
                    listener(message)
                elif not process.is_alive():  # Its pool may hold the pipe open.
                    break
        except (EOFError, OSError):
            pass
        self._end(patience_seconds=0)
        self.warm_up()
        return Ending("cancelled") if cancelled.is_set() else Ending("failed", Problem(message=DIED))

    def close(self) -> None:
        """End the worker for good."""
        self._is_closed = True
        self._end(patience_seconds=SECONDS_TO_OBEY)

    def _ready(self) -> tuple[BaseProcess, Connection]:
        with self._lock:
            if self._is_closed:
                raise BrokenPipeError("The app is closing.")
            if self._worker is None or not self._worker[0].is_alive():
                context = multiprocessing.get_context("spawn")
                ours, theirs = context.Pipe()
                process = context.Process(target=worker.serve, args=(theirs, *self._arguments))
                process.start()
                theirs.close()
                self._worker = (process, ours)
                self._usual_bytes = None
            return self._worker

    def _send(self, message: object) -> None:
        with self._lock:
            if self._worker is not None:
                self._worker[1].send(message)

    def _replace_if_grown(self, process: BaseProcess) -> None:
        with suppress(psutil.Error):
            size = psutil.Process(process.pid).memory_info().rss
            self._usual_bytes = self._usual_bytes or size
            if size > self._usual_bytes + MAX_GROWTH_BYTES:
                self._end(patience_seconds=SECONDS_TO_OBEY)
                self.warm_up()

    def _end(self, *, patience_seconds: float) -> None:
        with self._lock:
            if self._worker is None:
                return
            process = self._worker[0]
            with suppress(OSError):
                self._send(worker.STOP)
            process.join(patience_seconds)
            process.kill()
            process.join()
            self._worker = None
