"""Open the one store, and find things in it."""

import atexit
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any
from uuid import uuid4

import sqlalchemy
from mlflow.entities import Experiment, Run
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from millsight.errors import StoreError
from millsight.tracking.address import Address, current_address, database_of
from millsight.tracking.connection import Connection, Rejected, opening
from millsight.tracking.database import file_lock, is_ready, is_writable, make_ready, ready_copy, sqlite_uri
from millsight.tracking.owner import is_dead
from millsight.tracking.serving.view import VIEW_TAG, scores_view
from millsight.tracking.tags import PROCESS_TAG

PAGE_SIZE = 1000
DATABASE_SERVERS = ("postgresql", "mysql", "mssql")


class NoStore(StoreError):
    """Nothing has been trained here."""


@dataclass(frozen=True)
class Store:
    address: Address
    client: Connection
    database: Path | None  # For SQLite.

    @property
    def uri(self) -> str:
        return self.address.tracking

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps this machine's other processes out of a SQLite store while something is created."""
        self.client.check_writable()
        lock: AbstractContextManager[object] = nullcontext()
        if self.database:
            lock = self.client.write(file_lock(self.database).acquire)
        with lock:
            yield

    def experiment(self, name: str) -> str:
        """Its identifier. It is created if need be."""
        with self.locked():
            found = self.client.get_experiment_by_name(name)
            if found is not None and found.lifecycle_stage == "active":
                return found.experiment_id
            try:
                if found is not None:
                    self._free_name(found)
                return self._create_experiment(name)
            except StoreError:
                found = self.client.get_experiment_by_name(name)  # Another machine may have been quicker.
                if found is None or found.lifecycle_stage != "active":
                    raise
                return found.experiment_id

    def experiments(self) -> list[Experiment]:
        return list(pages(self.client.search_experiments))

    def runs(self, where: str = "", experiments: list[str] | None = None, most: int | None = None) -> list[Run]:
        """Newest first, and none that is deleted."""
        return list(islice(self.search(where, experiments, page_size=most or PAGE_SIZE), most))

    def search(self, where: str, experiments: list[str] | None = None, *, page_size: int) -> Iterator[Run]:
        """As `runs`, but fetched only as far as they are looked at."""
        experiments = experiments or [one.experiment_id for one in self.experiments()]
        if experiments:
            yield from pages(self.client.search_runs, page_size, experiment_ids=experiments, filter_string=where)

    def fetch(self, location: str, path: str = "") -> Path:
        """A local path to an artifact. One that had to be downloaded goes when the process ends."""

        def download() -> str:
            folder = None if location.startswith(("file:", "/")) else scratch_folder()
            return self._repository(location).download_artifacts(path, folder)

        return Path(self.client.read(download))

    def upload(self, location: str, fill: Callable[[Path], None]) -> None:
        """Store what `fill` writes into an empty folder."""

        def send() -> None:
            with TemporaryDirectory() as folder:
                fill(Path(folder))
                self._repository(location).log_artifacts(folder)

        self.client.write(send)

    def end_run(self, run_id: str, status: str) -> None:
        """A run that broke off after registering its model had nothing left to do, and counts as finished."""
        if status != "FINISHED" and self.client.search_model_versions(f"run_id = '{run_id}'"):
            status = "FINISHED"
        self.client.set_terminated(run_id, status)

    def end_dead_runs(self) -> None:
        for run in self.runs("attributes.status = 'RUNNING'"):
            if is_dead(run.data.tags.get(PROCESS_TAG, ""), started=run.info.start_time / 1000):
                with suppress(StoreError):  # It may be another user's, or the store read-only.
                    self.end_run(run.info.run_id, "KILLED")

    def _repository(self, location: str) -> Any:
        return get_artifact_repository(location, tracking_uri=self.uri, registry_uri=self.address.registry)

    def _create_experiment(self, name: str) -> str:
        place = (self.database.parent / "artifacts" / uuid4().hex[:12]).as_uri() if self.database else None
        tags = {"mlflow.experimentKind": "custom_model_development", VIEW_TAG: scores_view()}
        return self.client.create_experiment(name, place, tags)

    def _free_name(self, deleted: Experiment) -> None:
        """MLflow keeps a deleted experiment's name taken, and renames only those that are not deleted."""
        if deleted.experiment_id == "0":
            raise Rejected("MLflow's default experiment is deleted. Restore it, or choose another experiment_name.")
        new_name = f"{deleted.name[:400]} (deleted, {datetime.now(UTC):%Y-%m-%d}, {deleted.experiment_id})"
        try:
            self.client.restore_experiment(deleted.experiment_id)
            self.client.rename_experiment(deleted.experiment_id, new_name)
        finally:
            self.client.delete_experiment(deleted.experiment_id)


def open_store(create: bool = False, address: Address | None = None) -> Store:
    """The store at the address, by default the current one. Only `create` makes one, or needs to write."""
    address = address or current_address(training=create)
    database = database_of(address.tracking)
    if database and not database.exists() and not create:
        raise NoStore(
            f"There is no store in {database.parent}. Run this where you trained, or set MLFLOW_TRACKING_URI."
        )
    with opening():
        tracking = _ready(address.tracking)
        registry = tracking if address.registry == address.tracking else _ready(address.registry)
    usable = replace(address, tracking=tracking, registry=registry)
    client = Connection(usable, place=address.shown, read_only=database is not None and not is_writable(database))
    if create:
        client.check_writable()
    store = Store(address=usable, client=client, database=database)
    store.end_dead_runs()
    return store


def pages(search: Callable[..., Any], page_size: int = PAGE_SIZE, **query: Any) -> Iterator[Any]:
    """All that one of MLflow's searches finds."""
    token = None
    while True:
        page = search(max_results=page_size, page_token=token, **query)
        yield from page
        token = page.token
        if not token:
            return


def scratch_folder() -> str:
    """A new folder, which goes when the process ends."""
    return mkdtemp(dir=_scratch().name)


@cache
def _scratch() -> TemporaryDirectory[str]:
    folder = TemporaryDirectory(prefix="millsight-", ignore_cleanup_errors=True)
    atexit.register(folder.cleanup)
    return folder


def _ready(uri: str) -> str:
    """The address to hand to MLflow, once its database is fit for it."""
    if uri.startswith(DATABASE_SERVERS):  # MLflow would go on trying for minutes.
        sqlalchemy.create_engine(uri, poolclass=sqlalchemy.NullPool).connect().close()
    database = database_of(uri)
    if database is None or is_ready(database):
        return uri
    if database.exists() and not is_writable(database):
        return sqlite_uri(ready_copy(database, Path(scratch_folder())))
    make_ready(database)
    return uri
