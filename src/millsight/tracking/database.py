"""A SQLite store's file: creating it whole, migrating it, and following it when its folder moves.

MLflow has no interface for these, so this is the only module that reads its tables.
"""

import os
import re
import shutil
import sqlite3
import stat
import time
from collections.abc import Callable
from contextlib import closing
from functools import cache
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from urllib.parse import urlsplit
from urllib.request import url2pathname

from filelock import FileLock
from sqlalchemy.engine import URL

from millsight.errors import UserError
from millsight.findings import Finding, ignore
from millsight.tracking.places import resolved
from millsight.tracking.tags import KIND_TAG

BUSY_SECONDS = 20  # As MLflow waits for another writer.
DEFAULT_EXPERIMENT_ID = "0"
DRAFT_PREFIX = ".draft-"
FIRST_SCHEMA = Path(__file__).with_name("schema.sql")  # That of the oldest MLflow that Millsight accepts.
ROOT_TABLES = {"experiments", "registered_models"}  # All else that a store holds belongs to one of these.
OWN_FOLDER = re.compile(r"/(artifacts/[0-9a-f]{12})$")  # Of an experiment that Millsight made.
MLFLOWS_FOLDER = re.compile(r"[/\\]mlruns[/\\](\d+)$")  # Of one that plain MLflow made.
ADDRESS_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "storage_location"),
    ("model_versions", "source"),
)

_ONE_MIGRATION_AT_A_TIME = Lock()  # Alembic keeps the one in hand in its modules.


def sqlite_uri(database: Path) -> str:
    """With %, ? and the like escaped, since MLflow would take them for part of the address."""
    return URL.create("sqlite", database=resolved(database).as_posix()).render_as_string()


def file_lock(database: Path) -> FileLock:
    """Keeps out this machine's other threads and processes. One thread may take it again."""
    return FileLock(database.with_suffix(".lock"), is_singleton=True)


def is_writable(database: Path) -> bool:
    """SQLite writes its journal beside the file, so the folder counts too."""
    return all(os.access(path, os.W_OK) for path in (database, database.parent) if path.exists())


def holds_millsight_runs(database: Path) -> bool:
    """Whether Millsight has trained in it."""
    return _finds(database, "SELECT 1 FROM tags WHERE key = ? LIMIT 1", KIND_TAG)


def holds_experiment(database: Path, experiment_id: str | None) -> bool:
    """Whether it has an experiment with this identifier."""
    if experiment_id is None:
        return False
    return _finds(database, "SELECT 1 FROM experiments WHERE experiment_id = ?", experiment_id)


def is_ready(database: Path) -> bool:
    """Whether MLflow can use it as it is."""
    if not holds_experiment(database, DEFAULT_EXPERIMENT_ID):
        return False
    return _revision(database) == _revisions()[0] and not _moves(database, database.parent)


def make_ready(database: Path, notify: Callable[[Finding], None] = ignore) -> None:
    """Create, migrate or re-address it. Each step is done on a draft or in one transaction, so it is all or nothing."""
    database.parent.mkdir(parents=True, exist_ok=True)
    with file_lock(database):
        if not database.exists() or _revision(database) != _revisions()[0]:
            _upgrade(database, notify)
        _add_default_experiment(database, database.parent)
        _follow_move(database, database.parent)


def ready_copy(database: Path, folder: Path) -> Path:
    """For a store that cannot be written: a copy in `folder` that is ready, and finds the artifacts where they are."""
    copy = folder / database.name
    _draft_of(database, copy)
    _add_default_experiment(copy, database.parent)
    _follow_move(copy, database.parent)
    copy.chmod(stat.S_IREAD)
    return copy


def _upgrade(database: Path, notify: Callable[[Finding], None]) -> None:
    for abandoned in database.parent.glob(f"{DRAFT_PREFIX}*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    with TemporaryDirectory(prefix=DRAFT_PREFIX, dir=database.parent, ignore_cleanup_errors=True) as scratch:
        draft = Path(scratch, "draft.db")
        whole = Path(scratch, "whole.db")  # No connection of MLflow's has it open, which would stop Windows moving it.
        _draft_of(database, draft)
        if not database.exists():
            _copy(draft, whole)
            whole.replace(database)
            return
        if not _is_unfinished(database):
            backup = database.with_name(f"{database.name}.{_revision(database) or 'unversioned'}.backup")
            _copy(database, whole)
            shutil.copymode(database, whole)
            whole.replace(backup)
            message = f"The store is from an older MLflow, and is migrated. Its backup is {backup}."
            notify(Finding("store_migrated", message))
        _copy(draft, database)  # Into the same file, which other programs may have open.


def _draft_of(database: Path, draft: Path) -> None:
    """What the database holds, if anything, under the installed MLflow's schema."""
    if database.exists() and not _is_unfinished(database):
        revision = _revision(database)
        if revision is not None and revision not in _revisions():
            raise UserError(f"The store in {database.parent} is from a newer MLflow. Run: pip install --upgrade mlflow")
        _copy(database, draft)
    else:
        _write_first_schema(draft)
    if _revision(draft) != _revisions()[0]:
        migrate(draft)


def _write_first_schema(draft: Path) -> None:
    """MLflow takes seconds to reach the same tables through all its migrations."""
    with closing(sqlite3.connect(draft)) as connection:
        connection.executescript(FIRST_SCHEMA.read_text(encoding="utf-8"))


def migrate(database: Path) -> None:
    """Bring it to the installed MLflow's schema, in place."""
    from mlflow.db import upgrade

    with _ONE_MIGRATION_AT_A_TIME:
        upgrade.callback(sqlite_uri(database))


def _add_default_experiment(database: Path, home: Path) -> None:
    """MLflow would do it in SQL that holds the folder's name unescaped, which fails for some names with quotes."""
    artifacts = home if home.name == "mlruns" else home / "mlruns"
    with closing(sqlite3.connect(database, timeout=BUSY_SECONDS)) as connection, connection:
        connection.execute(
            "INSERT OR IGNORE INTO experiments "
            "(experiment_id, name, artifact_location, lifecycle_stage, creation_time, last_update_time) "
            "VALUES (:id, 'Default', :location, 'active', :now, :now)",
            {
                "id": DEFAULT_EXPERIMENT_ID,
                "location": (artifacts.absolute() / DEFAULT_EXPERIMENT_ID).as_uri(),
                "now": round(1000 * time.time()),
            },
        )


def _is_unfinished(database: Path) -> bool:
    """Whether its creation was interrupted, so that it has no tables, or some of MLflow's and nothing in them."""
    tables = _tables(database)
    if "experiments" not in tables:
        return not tables
    return not any(_query(database, f"SELECT 1 FROM {table} LIMIT 1") for table in tables & ROOT_TABLES)


def _moves(database: Path, home: Path) -> dict[str, str]:
    """Old and new addresses of the experiments whose artifacts are in `home`, but are recorded as elsewhere."""
    moves = {}
    for (old,) in _query(database, "SELECT artifact_location FROM experiments WHERE artifact_location IS NOT NULL"):
        if not old.startswith(("file:", "/")):
            continue
        recorded = Path(url2pathname(urlsplit(old).path))
        if own := OWN_FOLDER.search(old):
            folder = home / own[1]
        elif (mlflows := MLFLOWS_FOLDER.search(old)) and home.name == "mlruns":
            folder = home / mlflows[1]
            if recorded.exists() and not folder.exists():  # It was never in this folder.
                continue
        else:
            continue
        if recorded != folder:
            moves[old] = folder.as_uri()
    return moves


def _follow_move(database: Path, home: Path) -> None:
    """MLflow stores absolute addresses. Point those of a moved or copied store at where it is now."""
    moves = _moves(database, home)
    with closing(sqlite3.connect(database, timeout=BUSY_SECONDS)) as connection, connection:
        for old, new in moves.items():
            for table, column in ADDRESS_COLUMNS:
                connection.execute(
                    f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                    f"WHERE substr({column} || '/', 1, length(:old) + 1) = :old || '/'",
                    {"old": old, "new": new},
                )


@cache
def _revisions() -> list[str]:
    """Those of the installed MLflow's schema, newest first."""
    from alembic.script import ScriptDirectory

    scripts = ScriptDirectory(str(files("mlflow.store") / "db_migrations"))
    return [script.revision for script in scripts.walk_revisions()]


def _revision(database: Path) -> str | None:
    if "alembic_version" not in _tables(database):
        return None
    rows = _query(database, "SELECT version_num FROM alembic_version")
    return rows[0][0] if rows else None


def _tables(database: Path) -> set[str]:
    return {name for (name,) in _query(database, "SELECT name FROM sqlite_master WHERE type = 'table'")}


def _finds(database: Path, statement: str, *values: str) -> bool:
    """Whether a query gives a row, from a file that may be absent or no store."""
    try:
        return database.is_file() and bool(_query(database, statement, *values))
    except sqlite3.DatabaseError:
        return False


def _query(database: Path, statement: str, *values: str) -> list[tuple[str]]:
    with closing(sqlite3.connect(database, timeout=BUSY_SECONDS)) as connection:
        return connection.execute(statement, values).fetchall()


def _copy(source: Path, destination: Path) -> None:
    """SQLite's own copy, which is consistent at the source and one transaction at the destination."""
    with (
        closing(sqlite3.connect(source, timeout=BUSY_SECONDS)) as reading,
        closing(sqlite3.connect(destination, timeout=BUSY_SECONDS)) as writing,
    ):
        reading.backup(writing)
