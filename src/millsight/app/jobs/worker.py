"""The process that does jobs, one after another, with its libraries loaded beforehand."""

import gc
import os
import pickle
import queue
import signal
import threading
import traceback
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING

import psutil

from millsight.app.jobs.record import RESULT_FILE, Problem, State, write_whole
from millsight.app.libraries import FOR_JOBS
from millsight.errors import Cancelled, ReadableError, StoreError, disk_trouble
from millsight.findings import Finding
from millsight.startup import collect_rarely, end_with, prepare_worker
from millsight.tracking.caller import Caller

if TYPE_CHECKING:
    from millsight.workflows.workspace import Workspace

# What the server may send, besides an `Order`.
CANCEL = "cancel"
WARM_UP = "warm up"
STOP = "stop"
QUIET_TIDYING = "ignore:resource_tracker"  # The pool's helper tidies up after a killed worker, and would say so.
ERROR_FILE = "error.txt"
UNEXPECTED = "Millsight met a fault of its own. Nothing was lost. To report it, send this file: {}"


@dataclass(frozen=True, kw_only=True)
class Order:
    """One job to do."""

    work: bytes  # Pickled, so that it is unpacked only once the libraries are loaded.
    folder: Path


@dataclass(frozen=True)
class Ending:
    """The last that the worker says of a job."""

    state: State
    problem: Problem | None = None


def serve(connection: Connection, folder: Path, caller: Caller, parent: int) -> None:
    """Do what the server sends, until it says to stop or is gone."""
    signal.signal(
        signal.SIGINT, signal.SIG_IGN
    )  # Ctrl-C reaches every process of a terminal. The server ends this one.
    os.environ.setdefault("PYTHONWARNINGS", QUIET_TIDYING)
    end_with(parent)
    collect_rarely()
    from millsight.workflows.pool import head_start
    from millsight.workflows.settings.compose import compose

    compute = compose([]).settings.compute
    with head_start(compute):
        prepare_worker(parent, *FOR_JOBS)
    inbox = _Inbox(connection, folder, caller)
    while (message := inbox.messages.get()) != STOP:
        if message == WARM_UP:
            with head_start(compute):  # The pool's processes end when they have been idle for some minutes.
                continue
        inbox.send(_do(*message))
        gc.collect()
    for process in psutil.Process().children(recursive=True):  # Python would wait minutes for the idle pool.
        with suppress(psutil.Error):
            process.terminate()


class _Inbox:
    """Listens while the main thread works, so that Cancel is heard."""

    def __init__(self, connection: Connection, folder: Path, caller: Caller) -> None:
        self.messages: queue.SimpleQueue = queue.SimpleQueue()
        self._connection = connection
        self._sending = threading.Lock()
        threading.Thread(target=self._listen, args=(folder, caller), daemon=True).start()

    def send(self, message: object) -> None:
        with self._sending, suppress(OSError):
            self._connection.send(message)

    def _listen(self, folder: Path, caller: Caller) -> None:
        from millsight.workflows.workspace import Workspace

        workspace = Workspace(folder)
        with suppress(EOFError, OSError):
            while (message := self._connection.recv()) != STOP:
                if message == CANCEL:
                    workspace.cancel()
                elif isinstance(message, Order):
                    workspace = Workspace(folder, caller=caller, on_event=self.send)
                    self.messages.put((message, workspace))
                else:
                    self.messages.put(message)
        workspace.cancel()
        self.messages.put(STOP)


def tell(workspace: "Workspace", note: str) -> None:
    """Show a few words above a job's progress."""
    workspace.on_event(Finding("progress_note", note))


def _do(order: Order, workspace: "Workspace") -> Ending:
    try:
        workspace.checkpoint()
        result = pickle.loads(order.work)(workspace, order.folder)
        write_whole(order.folder / RESULT_FILE, result)
    except Cancelled:
        return Ending("cancelled")
    except ReadableError as error:
        is_in_the_choices = not isinstance(error, StoreError)
        problem = Problem(message=error.message, remedies=list(error.remedies), is_in_the_choices=is_in_the_choices)
        return Ending("failed", problem)
    except Exception as error:
        details = order.folder / ERROR_FILE
        with suppress(OSError):
            details.write_text(traceback.format_exc(), encoding="utf-8")
        return Ending("failed", Problem(message=disk_trouble(error) or UNEXPECTED.format(details)))
    return Ending("done")
