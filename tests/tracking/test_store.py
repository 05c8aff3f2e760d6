import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import mlflow
import pandas as pd
import pytest
from alembic import command
from mlflow import MlflowClient
from mlflow.store.db.utils import _get_alembic_config
from sqlalchemy import create_engine, event
from sqlalchemy.engine import Engine

import millsight
from millsight.errors import StoreError
from millsight.tracking.address import without_secrets
from millsight.tracking.database import make_ready
from millsight.tracking.store import open_store
from tests.samples import QUICK, mill
from tests.stores import current_address

DATABASE = Path("mlruns/mlflow.db")


def sql(database, statement):
    with closing(sqlite3.connect(database)) as connection, connection:
        return connection.execute(statement).fetchall()


def revision(database):
    return sql(database, "SELECT version_num FROM alembic_version")[0][0]


@pytest.mark.system  # For its time: it opens five stores.
def test_a_folder_with_any_name_has_its_own_store(three_versions, no_figures, monkeypatch, tmp_path):
    names = ["My Plant", "My%20Plant", "50%bamboo", "what?", "a#b&c=d;e@f"]
    for name in names:
        shutil.copytree(three_versions, tmp_path / name / "mlruns")
    for version, name in enumerate(names):
        monkeypatch.chdir(tmp_path / name)
        millsight.promote("y", 1 + version % 3, force=True)
    for version, name in enumerate(names):
        assert sql(tmp_path / name / DATABASE, "SELECT version FROM registered_model_aliases") == [(1 + version % 3,)]
    monkeypatch.chdir(tmp_path / "My%20Plant")
    result = millsight.train(mill(), "y", QUICK)
    assert Path(result.report).is_relative_to(tmp_path / "My%20Plant")
    assert MlflowClient(result.tracking_uri).get_run(result.run_id).info.status == "FINISHED"
    monkeypatch.chdir(tmp_path)
    for name in names[2:]:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path.as_posix()}/{name}/mlruns/mlflow.db")
        assert open_store().database == tmp_path / name / DATABASE
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted(names)


def test_a_new_store_opens_in_a_folder_named_with_both_quotes(blank_database, monkeypatch):
    folder = Path("""Anna's 12" loom""")
    (folder / "mlruns").mkdir(parents=True)
    monkeypatch.chdir(folder)
    shutil.copy(blank_database, DATABASE)
    sql(DATABASE, "DELETE FROM experiments")  # As it is once its tables are made.
    assert [experiment.name for experiment in open_store().experiments()] == ["Default"]


def age(database):
    """Undo MLflow's newest migration."""
    uri = f"sqlite:///{database.resolve().as_posix()}"
    config = _get_alembic_config(uri)
    with create_engine(uri).begin() as connection:
        config.attributes["connection"] = connection
        command.downgrade(config, "-1")


def test_an_older_store_is_backed_up_and_migrated_whole_or_not_at_all(three_versions, cli):
    shutil.copytree(three_versions, "mlruns")
    newest = revision(DATABASE)
    age(DATABASE)
    older = revision(DATABASE)
    content = DATABASE.read_bytes()

    def interrupt(connection, cursor, statement, *_):
        if statement.startswith("UPDATE alembic_version"):
            raise KeyboardInterrupt

    event.listen(Engine, "before_cursor_execute", interrupt)
    try:
        assert cli("models")[0] == 130
    finally:
        event.remove(Engine, "before_cursor_execute", interrupt)
    assert DATABASE.read_bytes() == content
    code, output, message = cli("models")
    [backup] = Path("mlruns").glob("*.backup")
    assert code == 0 and "v2 model=linear" in output and backup.name in message
    assert revision(backup) == older != revision(DATABASE) == newest
    assert len(sql(backup, "SELECT * FROM model_versions")) == 3
    assert len(millsight.load("y/2").predict(mill())) == 80


def test_a_newer_store_is_left_as_it_is(blank_database):
    Path("mlruns").mkdir()
    shutil.copy(blank_database, DATABASE)
    sql(DATABASE, "UPDATE alembic_version SET version_num = 'future'")
    with pytest.raises(millsight.errors.UserError, match="newer MLflow"):
        open_store()
    assert revision(DATABASE) == "future"


@pytest.mark.system  # For its time: it creates MLflow's schema.
def test_a_store_that_was_left_half_made_is_made_again(blank_database):
    Path("mlruns").mkdir()
    shutil.copy(blank_database, DATABASE)
    sql(DATABASE, "DELETE FROM experiments")
    sql(DATABASE, "DROP TABLE alembic_version")
    assert [experiment.name for experiment in open_store(create=True).experiments()] == ["Default"]


def test_an_older_registry_without_experiments_is_not_taken_for_half_made(blank_database):
    registry = Path(shutil.copy(blank_database, "registry.db"))
    sql(registry, "DELETE FROM experiments")
    sql(registry, "INSERT INTO registered_models (name) VALUES ('kept')")
    age(registry)
    make_ready(registry)
    assert sql(registry, "SELECT name FROM registered_models") == [("kept",)]


def test_the_ui_makes_no_store_in_a_wrong_folder(cli):
    code, _, message = cli("ui")
    assert code == 2 and "There is no store" in message and not list(Path().iterdir())


def test_a_full_database_gets_one_message(trained, cli):
    limited = set()

    def fill(connection, *_):
        """SQLite's own error for a full disk, as soon as it needs another page."""
        connection.execute("PRAGMA max_page_count = 1")
        limited.add(connection)

    sql(DATABASE, "VACUUM")
    event.listen(Engine, "checkout", fill)
    try:
        code, _, message = cli("promote", "y", "--reason", "强" * 2000)
    finally:
        event.remove(Engine, "checkout", fill)
        for connection in limited:  # The pool keeps them for later tests.
            connection.execute("PRAGMA max_page_count = 1000000")
    assert code == 2 and message.endswith("database or disk is full\n") and message.count("\n") == 1
    assert not trained.get_registered_model("y").aliases


def test_a_registry_elsewhere_is_followed(store, no_figures, blank_database, monkeypatch):
    shutil.copy(blank_database, "registry.db")
    monkeypatch.setenv("MLFLOW_REGISTRY_URI", "sqlite:///registry.db")
    result = millsight.train(mill(), "y", QUICK)
    millsight.promote("y")
    assert sql("registry.db", "SELECT alias FROM registered_model_aliases") == [("champion",)]
    assert not sql(DATABASE, "SELECT * FROM registered_models")
    pd.testing.assert_frame_equal(millsight.load("y").predict(mill()), result.model.predict(mill()))


def test_searches_follow_a_servers_pages(trained, monkeypatch):
    for name in ("search_experiments", "search_runs", "search_model_versions"):
        search = getattr(MlflowClient, name)
        monkeypatch.setattr(
            MlflowClient, name, lambda *given, search=search, **query: search(*given, **query | {"max_results": 1})
        )
    trained.create_experiment("newer")
    assert sorted(version.number for version in millsight.compare("y").comparisons[0].versions) == [1, 2, 3]
    assert len(open_store().runs()) == 5


@pytest.mark.parametrize("uri", ["databricks", "databricks://profile"])
def test_databricks_is_an_address(uri, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    address = current_address()
    assert (address.tracking, address.registry) == (uri, mlflow.get_registry_uri())


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("at https://ann:p%40ss@mill/mlflow failed", "at https://mill/mlflow failed"),
        ("http://ann:p@s#s@mill:5000", "http://mill:5000"),
        ("postgresql://mill/db?user=ann&password=secret&x=1", "postgresql://mill/db?user=ann&password=&x=1"),
        ("models:/y@champion in file:///home/a@b", "models:/y@champion in file:///home/a@b"),
    ],
)
def test_addresses_are_shown_without_secrets(text, shown):
    assert without_secrets(text) == shown


def test_a_database_without_its_driver_gets_one_message(monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "mysql+absent://ann:secret@127.0.0.1:1/mlflow")
    with pytest.raises(StoreError, match="cannot be opened") as raised:
        open_store()
    assert "secret" not in str(raised.value)
