"""Open the one store, and find things in it."""

import atexit
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache
from importlib import import_module
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any
from uuid import uuid4

import sqlalchemy
from mlflow.entities import Experiment, Run
from mlflow.store.artifact.artifact_repo import ArtifactRepository
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from millsight.errors import StoreError
from millsight.findings import Finding, Remedy, ignore
from millsight.tracking.address import Address, database_of, locate
from millsight.tracking.caller import current_caller
from millsight.tracking.connection import Connection, opening
from millsight.tracking.database import (
    DEFAULT_EXPERIMENT_ID,
    file_lock,
    is_ready,
    is_writable,
    make_ready,
    ready_copy,
    sqlite_uri,
)
from millsight.tracking.failures import NoStore, Rejected
from millsight.tracking.owner import is_dead
from millsight.tracking.places import is_on_a_share
from millsight.tracking.serving.view import VIEW_TAG, scores_view
from millsight.tracking.tags import PROCESS_TAG

PAGE_SIZE = 1000
ARTIFACT_FOLDER_CHARACTERS = 12
MAX_KEPT_NAME_CHARACTERS = 400  # Of a deleted experiment's name, to leave room for what is added to it.
DATABASE_SERVERS = ("postgresql", "mysql", "mssql")


@dataclass(frozen=True, kw_only=True)
class Store:
    """An open store: MLflow's runs, files and registry at one address."""

    address: Address
    client: Connection
    database: Path | None  # For SQLite.

    @property
    def uri(self) -> str:
        """Its tracking URI."""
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
        """All that are not deleted."""
        return list(pages(self.client.search_experiments))

    def runs(self, where: str = "", experiments: list[str] | None = None, *, most: int | None = None) -> list[Run]:
        """Newest first, and none that is deleted."""
        return list(islice(self.search(where, experiments, page_size=most or PAGE_SIZE), most))

    def search(self, where: str, experiments: list[str] | None = None, *, page_size: int) -> Iterator[Run]:
        """As `runs`, but fetched only as far as they are looked at."""
        searched = experiments or [experiment.experiment_id for experiment in self.experiments()]
        if searched:
            yield from pages(self.client.search_runs, page_size, experiment_ids=searched, filter_string=where)

    def fetch(self, location: str, path: str = "") -> Path:
        """A local path to an artifact. One that had to be downloaded goes when the process ends."""

        def download() -> str:
            folder = None if is_local(location) else scratch_folder()
            return self._repository(location).download_artifacts(path, folder)

        return Path(self.client.read(download))

    def upload(self, location: str, fill: Callable[[Path], None]) -> None:
        """Store what `fill` writes into an empty folder."""

        def send() -> None:
            with TemporaryDirectory() as folder:
                fill(Path(folder))
                self._repository(location).log_artifacts(folder)

        self.client.write(send)

    def upload_folder(self, location: str, folder: Path, path: str | None = None) -> None:
        """Store the folder's files, under `path` if there is one."""
        self.client.write(lambda: self._repository(location).log_artifacts(str(folder), path))

    def end_run(self, run_id: str, status: str) -> None:
        """A run that broke off after registering its model had nothing left to do, and counts as finished."""
        is_finished = status == "FINISHED" or self.client.search_model_versions(f"run_id = '{run_id}'")
        self.client.set_terminated(run_id, "FINISHED" if is_finished else status)

    def end_dead_runs(self) -> None:
        """Mark as killed the runs whose process has gone."""
        for run in self.runs("attributes.status = 'RUNNING'"):
            if is_dead(run.data.tags.get(PROCESS_TAG, ""), started=run.info.start_time / 1000):
                with suppress(StoreError):  # It may be another user's, or the store read-only.
                    self.end_run(run.info.run_id, "KILLED")

    def _repository(self, location: str) -> ArtifactRepository:
        return get_artifact_repository(location, tracking_uri=self.uri, registry_uri=self.address.registry)

    def _create_experiment(self, name: str) -> str:
        place = None
        if self.database:
            place = (self.database.parent / "artifacts" / uuid4().hex[:ARTIFACT_FOLDER_CHARACTERS]).as_uri()
        tags = {"mlflow.experimentKind": "custom_model_development", VIEW_TAG: scores_view()}
        return self.client.create_experiment(name, place, tags)

    def _free_name(self, deleted: Experiment) -> None:
        """MLflow keeps a deleted experiment's name taken, and renames only those that are not deleted."""
        if deleted.experiment_id == DEFAULT_EXPERIMENT_ID:
            another = Remedy("To choose another", "experiment_name", placeholder="NAME")
            raise Rejected("MLflow's default experiment is deleted, and must be restored to be used.", [another])
        old_name = deleted.name[:MAX_KEPT_NAME_CHARACTERS]
        new_name = f"{old_name} (deleted, {datetime.now(UTC):%Y-%m-%d}, {deleted.experiment_id})"
        try:
            self.client.restore_experiment(deleted.experiment_id)
            self.client.rename_experiment(deleted.experiment_id, new_name)
        finally:
            self.client.delete_experiment(deleted.experiment_id)


def warm_up() -> None:
    """Load what MLflow would load on first opening a database."""
    for kind in ("tracking", "model_registry"):
        import_module(f"mlflow.store.{kind}.sqlalchemy_store")


def open_store(
    address: Address | None = None, *, create: bool = False, notify: Callable[[Finding], None] = ignore
) -> Store:
    """The store at the address, or else this process's. Only `create` makes one, or needs to write."""
    asked = address or locate(Path(), current_caller(), training=create)
    database = database_of(asked.tracking)
    if database and not database.exists() and not create:
        raise NoStore(
            f"There is no store in {database.parent}. Run this where you trained, or set MLFLOW_TRACKING_URI."
        )
    if database and is_on_a_share(database):
        raise StoreError(
            f"A store cannot be kept in {database.parent}, a network folder with no drive letter. "
            "Work in a folder on this computer, or map the network folder to a drive."
        )
    for finding in asked.findings:
        notify(finding)
    with opening():
        tracking = _ready(asked.tracking, notify)
        registry = tracking if asked.registry == asked.tracking else _ready(asked.registry, notify)
    usable = replace(asked, tracking=tracking, registry=registry)
    client = Connection(usable, place=asked.shown, read_only=database is not None and not is_writable(database))
    if create:
        client.check_writable()
    store = Store(address=usable, client=client, database=database)
    store.end_dead_runs()
    return store


def is_local(location: str) -> bool:
    """Whether artifacts at this location are files on this machine."""
    return location.startswith(("file:", "/"))


def pages(search: Callable[..., Any], page_size: int = PAGE_SIZE, **query: object) -> Iterator[Any]:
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


def remove_scratch_folders() -> None:
    """For a process that is about to be ended from outside."""
    if _scratch.cache_info().currsize:
        _scratch().cleanup()


@cache
def _scratch() -> TemporaryDirectory[str]:
    folder = TemporaryDirectory(prefix="millsight-", ignore_cleanup_errors=True)
    atexit.register(folder.cleanup)
    return folder


def _ready(uri: str, notify: Callable[[Finding], None]) -> str:
    """The address to hand to MLflow, once its database is fit for it."""
    if uri.startswith(DATABASE_SERVERS):  # MLflow would go on trying for minutes.
        sqlalchemy.create_engine(uri, poolclass=sqlalchemy.NullPool).connect().close()
    database = database_of(uri)
    if database is None or is_ready(database):
        return uri
    if database.exists() and not is_writable(database):
        return sqlite_uri(ready_copy(database, Path(scratch_folder())))
    make_ready(database, notify)
    return uri
