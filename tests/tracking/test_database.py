"""Run as a module, this writes the first schema from the installed MLflow, which must be the oldest accepted."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from millsight.tracking import database

HEADING = (
    "-- An empty store, as the migrations of MLflow 3.19 (Apache License 2.0) leave it.\n"
    "-- `python -m tests.tracking.test_database` writes this file.\n"
)


def statements(path):
    with closing(sqlite3.connect(path)) as connection:
        return list(connection.iterdump())


def contents(path):
    """A migration lists a table's constraints in no fixed order."""
    kept = [statement for statement in statements(path) if not statement.startswith('INSERT INTO "experiments"')]
    return sorted(sorted(re.split(r",?\s*\n\s*", statement)) for statement in kept)


def test_a_new_store_is_what_mlflow_would_make(blank_database):
    database.make_ready(Path("new.db"))
    assert contents("new.db") == contents(blank_database)


def test_it_takes_no_migration_unless_mlflow_is_newer(monkeypatch):
    migrated = []
    monkeypatch.setattr(database, "migrate", migrated.append)
    known = re.search(r"alembic_version\" VALUES\('(\w+)'", database.FIRST_SCHEMA.read_text(encoding="utf-8"))[1]
    monkeypatch.setattr(database, "_revisions", lambda: [known])
    database.make_ready(Path("same.db"))
    assert not migrated
    monkeypatch.setattr(database, "_revisions", lambda: ["later", known])
    database.make_ready(Path("newer.db"))
    assert len(migrated) == 1


if __name__ == "__main__":
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        database.migrate(Path(folder, "empty.db"))
        script = "\n".join(statements(Path(folder, "empty.db")))
    database.FIRST_SCHEMA.write_text(f"{HEADING}{script}\n", encoding="utf-8")
