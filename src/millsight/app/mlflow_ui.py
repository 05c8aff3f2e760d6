"""The MLflow UI, in a process of its own that starts when it is first asked for. It has a guard and a secret too."""

import multiprocessing
import os
import signal
import socket
import threading
import warnings
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path

from millsight.app.guard import Guard, new_secret
from millsight.errors import UserError
from millsight.startup import collect_as_usual, collect_rarely, end_with
from millsight.tracking.caller import Caller
from millsight.tracking.serving.listening import LOOPBACK

# MLflow's pages need inline scripts, but nothing from elsewhere.
MLFLOW_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'self'"
DID_NOT_START = "The MLflow UI did not start. The details are in the window that Millsight was started from."


class MlflowUi:
    """At most one for an app."""

    def __init__(self, folder: Path, caller: Caller) -> None:
        self._arguments = (folder, caller, os.getpid())
        self._lock = threading.Lock()
        self._started: tuple[BaseProcess, Connection] | None = None
        self._address: str | None = None

    def address(self) -> str | None:
        """Start it if need be. None until it answers."""
        with self._lock:
            if self._started is not None and not self._started[0].is_alive():
                had_answered = self._address is not None
                self._started = self._address = None
                if not had_answered:
                    raise UserError(DID_NOT_START)
            if self._started is None:
                context = multiprocessing.get_context("spawn")
                ours, theirs = context.Pipe(duplex=False)
                process = context.Process(target=_serve, args=(theirs, *self._arguments), daemon=True)
                process.start()
                self._started = (process, ours)
            with suppress(EOFError, OSError):
                if self._address is None and self._started[1].poll():
                    self._address = self._started[1].recv()
            return self._address

    def close(self) -> None:
        """End its process."""
        with self._lock:
            if self._started is not None:
                self._started[0].kill()
                self._started[0].join()


def _serve(connection: Connection, folder: Path, caller: Caller, parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The app ends this process.
    end_with(parent)
    collect_rarely()
    import uvicorn

    from millsight.tracking.serving.ui import ui_application
    from millsight.workflows.workspace import Workspace

    warnings.simplefilter("ignore")
    application = ui_application(Workspace(folder, caller=caller).open_store())
    listener = socket.create_server((LOOPBACK, 0))
    port = listener.getsockname()[1]
    secret = new_secret()
    guarded = Guard(application, secret=secret, port=port, policy=MLFLOW_POLICY)
    collect_as_usual()
    connection.send(f"http://{LOOPBACK}:{port}/{secret}/")
    with suppress(KeyboardInterrupt):
        uvicorn.Server(uvicorn.Config(guarded, log_level="warning", ws="none", proxy_headers=False)).run([listener])
