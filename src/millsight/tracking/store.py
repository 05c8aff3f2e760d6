"""Open the one store: `MLFLOW_TRACKING_URI` if it is set, else ./mlruns."""

import atexit
import logging
import os
import sqlite3
from contextlib import closing, nullcontext
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from urllib.parse import urlsplit
from uuid import uuid4

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Run
from mlflow.exceptions import MlflowException
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from millsight.errors import UserError
from millsight.tracking.owner import PROCESS_TAG, is_dead

SQLITE = "sqlite:///"
FOLDER_TAG = "millsight.folder"  # An experiment's artifacts, relative to the database.
ADDRESSES = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "storage_location"),
    ("model_versions", "source"),
)


class NoStore(UserError):
    """Nothing has been trained here."""


@dataclass(frozen=True)
class Store:
    uri: str
    client: MlflowClient
    database: Path | None  # For SQLite.

    def locked(self) -> FileLock | nullcontext[None]:
        """Keeps this machine's other processes out while something is created or promoted."""
        return _lock(self.database)

    def experiment(self, name: str) -> str:
        """Its identifier; it is created, or brought back from deletion, if need be."""
        with self.locked():
            if (found := self.client.get_experiment_by_name(name)) is None:
                folder = f"artifacts/{uuid4().hex[:12]}"
                place = (self.database.parent / folder).as_uri() if self.database else None
                tags = {"mlflow.experimentKind": "custom_model_development"} | ({FOLDER_TAG: folder} if place else {})
                try:
                    return self.client.create_experiment(name, place, tags)
                except MlflowException:  # Another machine may have been quicker.
                    if (found := self.client.get_experiment_by_name(name)) is None:
                        raise
            if found.lifecycle_stage == "deleted":
                self.client.restore_experiment(found.experiment_id)
            return found.experiment_id

    def runs(self, where: str = "", experiments: list[str] | None = None, most: int = 50_000) -> list[Run]:
        """Newest first."""
        experiments = experiments or [one.experiment_id for one in self.client.search_experiments(max_results=50_000)]
        return list(self.client.search_runs(experiments, where, max_results=most)) if experiments else []

    def fetch(self, location: str, path: str = "") -> Path:
        """A local path to an artifact, downloaded if it is not on this machine. A server's go when the process ends."""
        folder = mkdtemp(dir=_downloads().name) if self.uri.startswith("http") else None
        return Path(get_artifact_repository(location, tracking_uri=self.uri).download_artifacts(path, folder))

    def end_dead_runs(self) -> None:
        for run in self.runs("attributes.status = 'RUNNING'"):
            if (owner := run.data.tags.get(PROCESS_TAG)) and is_dead(owner, run.info.start_time / 1000):
                self.client.set_terminated(run.info.run_id, "KILLED")


def store_uri() -> str:
    uri = os.environ.get("MLFLOW_TRACKING_URI") or f"{SQLITE}mlruns/mlflow.db"
    return SQLITE + Path(uri.removeprefix(SQLITE)).resolve().as_posix() if uri.startswith(SQLITE) else uri


def open_store(create: bool = False) -> Store:
    logging.getLogger("mlflow").setLevel(logging.ERROR)
    os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
    os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
    uri = store_uri()
    database = Path(uri.removeprefix(SQLITE)) if uri.startswith(SQLITE) else None
    if database is None:
        _check_reachable(uri)
    elif not database.exists() and not create:
        raise NoStore(
            f"There is no store in {database.parent}. Run this where you trained, or set MLFLOW_TRACKING_URI."
        )
    try:
        if database:
            database.parent.mkdir(parents=True, exist_ok=True)
        with _lock(database):
            if database and database.exists():
                with closing(sqlite3.connect(database, timeout=20)) as connection:
                    connection.execute("SELECT count(*) FROM sqlite_master")  # A damaged file fails here, plainly.
            store = Store(uri, MlflowClient(uri, uri), database)
            if database:
                _follow_move(database)
    except (OSError, sqlite3.DatabaseError, MlflowException) as error:
        raise UserError(f"The store cannot be opened: {str(error).splitlines()[0]}") from error
    store.end_dead_runs()
    return store


@cache
def _downloads() -> TemporaryDirectory[str]:
    folder = TemporaryDirectory(prefix="millsight-")
    atexit.register(folder.cleanup)
    return folder


def _lock(database: Path | None) -> FileLock | nullcontext[None]:
    return FileLock(database.with_suffix(".lock"), is_singleton=True) if database else nullcontext()


def _check_reachable(uri: str) -> None:
    """MLflow's own client would retry for minutes."""
    address = urlsplit(uri)
    if address.scheme in ("", "file") or len(address.scheme) == 1:
        raise UserError(f"MLFLOW_TRACKING_URI names a folder ({uri}). Name a server, or sqlite:///FOLDER/mlflow.db.")
    if address.scheme in ("http", "https"):
        import requests

        try:
            status = requests.get(f"{uri.rstrip('/')}/health", timeout=4).status_code
        except requests.exceptions.SSLError:  # It is there; MLflow has settings for private certificates.
            return
        except requests.RequestException:
            status = 503
        if status >= 500 or status == 404:
            raise UserError(
                f"No MLflow server answers at {address.scheme}://{address.netloc.rpartition('@')[2]}. "
                "Start it, or unset MLFLOW_TRACKING_URI to use ./mlruns."
            )


def _follow_move(database: Path) -> None:
    """MLflow stores absolute addresses. Point those of a moved or copied store at where it is now."""
    with closing(sqlite3.connect(database, timeout=20)) as connection, connection:
        query = (
            "SELECT artifact_location, value FROM experiments JOIN experiment_tags USING (experiment_id) WHERE key = ?"
        )
        for old, folder in connection.execute(query, [FOLDER_TAG]).fetchall():
            if old != (new := (database.parent / folder).as_uri()):
                for table, column in ADDRESSES:
                    connection.execute(
                        f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                        f"WHERE substr({column}, 1, length(:old)) = :old",
                        {"old": old, "new": new},
                    )
