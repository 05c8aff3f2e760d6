"""MLflow's client, with failures that come promptly, in plain words and without passwords."""

import logging
import sqlite3
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from contextvars import copy_context
from functools import partial
from http import HTTPStatus
from threading import Event, Thread
from typing import Any, ParamSpec, TypeVar

import requests
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from sqlalchemy.exc import SQLAlchemyError

from millsight.borrowing import environment_defaults, logger_level, shared_by_threads
from millsight.errors import StoreError
from millsight.findings import Finding
from millsight.tracking.address import Address, is_server, without_secrets
from millsight.tracking.failures import NotFound, Rejected, Unreachable

P = ParamSpec("P")
T = TypeVar("T")
FAILURES = (MlflowException, OSError, sqlite3.Error, SQLAlchemyError, ImportError)  # ImportError: a database's driver.
READING_PREFIXES = ("get_", "search_", "list_")
PROBE_EVERY_SECONDS = 5
PROBE_TIMEOUT_SECONDS = 10
MAX_REASON_CHARACTERS = 300
CLIENT_SETTINGS = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "3",  # About eight seconds with the next one. MLflow's own take four minutes.
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
}


class Connection:
    """Has the methods of `MlflowClient`, and raises `StoreError` in place of their errors."""

    def __init__(self, address: Address, *, place: str, read_only: bool = False) -> None:
        self._place = place
        self.read_only = read_only
        self._servers = [uri for uri in dict.fromkeys([address.tracking, address.registry]) if is_server(uri)]
        self._lost: str | None = None
        self._check_servers()
        with opening():
            self._client = MlflowClient(address.tracking, address.registry)

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith("_"):
            raise AttributeError(name)
        method = getattr(self._client, name)
        return partial(self.read if name.startswith(READING_PREFIXES) else self.write, method)

    def read(self, function: Callable[P, T], /, *arguments: P.args, **options: P.kwargs) -> T:
        """Call anything that talks to the store."""
        if self._lost:  # One wait is enough for a command.
            raise Unreachable(self._lost)
        call = partial(function, *arguments, **options)
        try:
            with _client_settings():
                return self._while_answering(call) if self._servers else call()
        except FAILURES as error:
            failure = self._explained(error)
        raise failure  # Outside the handler, since MLflow's own error may hold a password.

    def write(self, function: Callable[P, T], /, *arguments: P.args, **options: P.kwargs) -> T:
        """Call anything that changes the store."""
        self.check_writable()
        return self.read(function, *arguments, **options)

    def check_writable(self) -> None:
        """Refuse a read-only store, as a command that writes should before it does any work."""
        if self.read_only:
            raise StoreError(f"The store in {self._place} is read-only, and this command has to write to it.")

    @contextmanager
    def watched(self, notify: Callable[[Finding], None]) -> Iterator[None]:
        """During long work that does not touch the store, say so at once if its server stops answering."""
        done = Event()

        def watch() -> None:
            while not done.wait(PROBE_EVERY_SECONDS):
                if silent := self._silent_server():
                    message = f"No MLflow server answers at {silent}."
                    notify(Finding("server_silent", message, "Fitting goes on, and its results are kept."))
                    return

        if self._servers:
            Thread(target=watch, daemon=True).start()
        try:
            yield
        finally:
            done.set()

    def _while_answering(self, call: Callable[[], T]) -> T:
        """A call may be slow while the server answers others, but a frozen server would hold it for minutes."""
        result: Future[T] = Future()

        def work() -> None:
            try:
                result.set_result(call())
            except BaseException as error:
                result.set_exception(error)

        Thread(target=copy_context().run, args=[work], daemon=True).start()
        while not wait([result], PROBE_EVERY_SECONDS).done:
            self._check_servers()
        return result.result()

    def _check_servers(self) -> None:
        if silent := self._silent_server():
            self._lost = (
                f"No MLflow server answers at {silent}. Start it and run this again: finished fits are kept. "
                "To work without it, unset MLFLOW_TRACKING_URI."
            )
            raise Unreachable(self._lost) from None

    def _silent_server(self) -> str | None:
        return next((without_secrets(uri).rstrip("/") for uri in self._servers if not _answers(uri)), None)

    def _explained(self, error: Exception) -> StoreError:
        status = _status(error)
        if status == HTTPStatus.UNAUTHORIZED:
            return StoreError(
                f"The server at {self._place} does not accept your user name and password. "
                "Set MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD, or MLFLOW_TRACKING_TOKEN."
            )
        if status == HTTPStatus.FORBIDDEN:
            return StoreError(f"The server at {self._place} does not allow you this: {_reason(error)}")
        if status == HTTPStatus.NOT_FOUND:
            return NotFound(f"The store in {self._place} lacks something: {_reason(error)}")
        if status == HTTPStatus.BAD_REQUEST:
            return Rejected(f"The store in {self._place} refused a request: {_reason(error)}")
        self._check_servers()
        return StoreError(f"The store in {self._place} failed: {_reason(error)}")


@contextmanager
def opening() -> Iterator[None]:
    """For the work on a store that comes before there is a connection."""
    try:
        with _client_settings():
            yield
    except FAILURES as error:
        raise StoreError(f"The store cannot be opened: {_reason(error)}") from None


@shared_by_threads
@contextmanager
def _client_settings() -> Iterator[None]:
    """MLflow logs a traceback for each database error that it raises."""
    with logger_level("mlflow", logging.CRITICAL), environment_defaults(CLIENT_SETTINGS):
        yield


def _answers(server: str) -> bool:
    try:
        status = requests.get(f"{server.rstrip('/')}/health", timeout=PROBE_TIMEOUT_SECONDS).status_code
    except requests.exceptions.SSLError:  # It is there; MLflow has settings for private certificates.
        return True
    except requests.RequestException:
        return False
    return status < HTTPStatus.INTERNAL_SERVER_ERROR and status != HTTPStatus.NOT_FOUND


def _status(error: Exception) -> int | None:
    if isinstance(error, MlflowException):
        return error.get_http_status_code()
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return error.response.status_code
    return None


def _reason(error: BaseException) -> str:
    """One line, from the disk's or the database's own error where there is one."""
    cause: BaseException | None = error
    while cause is not None:
        if isinstance(cause, sqlite3.Error):
            return str(cause)
        if isinstance(cause, OSError) and cause.strerror and not isinstance(error, requests.RequestException):
            return f"{cause.strerror} ({cause.filename})." if cause.filename else f"{cause.strerror}."
        cause = cause.__cause__ or cause.__context__
    return " ".join(without_secrets(str(error)).split())[:MAX_REASON_CHARACTERS]
