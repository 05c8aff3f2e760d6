import gc
import logging
import os
import shutil
import signal
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from millsight.extras import MissingExtra, has_networks  # This turns telemetry off before any test imports MLflow.
from millsight.startup import collect_rarely
from tests.networks import REASON

SHARED = Path(__file__).resolve().parents[2] / "shared"
STORE_SETTINGS = ("TRACKING_URI", "REGISTRY_URI", "MLFLOW_EXPERIMENT_ID", "MLFLOW_EXPERIMENT_NAME", "MILLSIGHT_UI_URL")


@pytest.fixture(scope="session")
def shared():
    """The folder of public tables and benchmark tasks."""
    if not (SHARED / "data").is_dir():
        pytest.skip("needs the public tables in ../shared/data")
    return SHARED


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    """Every test starts in an empty folder, with no store of the developer's in reach."""
    monkeypatch.chdir(tmp_path)
    forget_store(monkeypatch)


@pytest.fixture(autouse=True)
def plain_logger():
    """A command that runs in this process takes over Millsight's logger, which the next test may want to listen to."""
    yield
    log = logging.getLogger("millsight")
    log.handlers = []
    log.propagate = True
    log.setLevel(logging.NOTSET)


def forget_store(monkeypatch):
    for name in [name for name in os.environ if name.endswith(STORE_SETTINGS)]:
        monkeypatch.delenv(name)


@pytest.fixture
def page():
    """A Playwright page."""
    with chromium() as browser:
        yield browser.new_page(viewport={"width": 1400, "height": 900})


@contextmanager
def chromium():
    """Headless Chromium: the one on the path, or the one that CHROMIUM names."""
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    browser_path = next(filter(None, map(shutil.which, names)), None)
    if browser_path is None:
        pytest.skip("needs Chromium: put it on the path, or set CHROMIUM")
    playwright = pytest.importorskip("playwright.sync_api", reason="needs Playwright")
    flags = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
    flags += ["--disable-component-update", "--disable-sync"]
    with (
        playwright.sync_playwright() as driver,
        driver.chromium.launch(executable_path=browser_path, args=flags) as browser,
    ):
        yield browser


@pytest.fixture(scope="session")
def blank_database(tmp_path_factory):
    """Creating MLflow's schema takes seconds, so it is done once."""
    from mlflow import MlflowClient

    path = tmp_path_factory.mktemp("blank") / "mlflow.db"
    MlflowClient(f"sqlite:///{path.as_posix()}").search_experiments()
    return path


@pytest.fixture
def store(empty_folder, blank_database):
    """An empty store in the test's folder."""
    from millsight.tracking.store import open_store

    Path("mlruns").mkdir()
    Path("mlruns/mlflow.db").write_bytes(blank_database.read_bytes())
    return open_store()


@pytest.fixture(scope="session")
def three_versions(tmp_path_factory, blank_database):
    """A store's folder with a model `y`: a tree as version 1, then a sweep with a linear model and a tree."""
    from millsight.cli.main import main
    from tests.samples import QUICK, mill

    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("trained"))
        forget_store(patch)
        skip_figures(patch)
        Path("mlruns").mkdir()
        shutil.copy(blank_database, "mlruns/mlflow.db")
        mill().to_csv("mill.csv", index=False)
        table = ["mill.csv", "--target", "y", *QUICK[1:]]
        assert main(["train", *table, "model=decision_tree", "model.regression.max_depth=2"]) == 0
        assert main(["train", "-m", *table, "model=linear,decision_tree"]) == 0
        return Path("mlruns").resolve()


@pytest.fixture
def trained(empty_folder, three_versions, no_figures, monkeypatch):
    """Moves to a fresh copy of `three_versions`, and gives plain MLflow's client for it.

    The copy is always in the same place and the same file, since MLflow compiles its SQL anew for each address.
    """
    from mlflow import MlflowClient

    from millsight.tracking.store import open_store

    folder = three_versions.parent / "copy"
    database = folder / "mlruns" / "mlflow.db"
    for path in sorted(folder.rglob("*"), reverse=True):
        if path.is_dir() and path != database.parent:
            path.rmdir()
        elif path.is_file() and path != database:
            path.unlink()
    shutil.copytree(three_versions / "artifacts", database.parent / "artifacts")
    with closing(sqlite3.connect(three_versions / "mlflow.db")) as source, closing(sqlite3.connect(database)) as copy:
        source.backup(copy)
    monkeypatch.chdir(folder)
    return MlflowClient(open_store().uri)


@pytest.fixture
def cli(capsys):
    """Runs a command in this process, and gives its exit code, output and messages."""
    from millsight.cli.main import main

    def run(*words):
        capsys.readouterr()
        code = main([str(word) for word in words])
        return code, *capsys.readouterr()

    return run


@pytest.fixture
def no_figures(monkeypatch):
    """For tests that train several models and never look at them."""
    skip_figures(monkeypatch)


def skip_figures(monkeypatch):
    monkeypatch.setattr("millsight.report.figures.for_run.run_figures", lambda analysis: {})
    monkeypatch.setattr("millsight.report.figures.for_comparison.comparison_figures", lambda comparisons: {})


def pytest_configure():
    collect_rarely()
    # A shell's background job ignores Ctrl+C, and so would the commands that tests interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_finish():
    """The libraries are loaded by now, and the collector would walk their objects again and again."""
    gc.freeze()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """Without torch, a test that comes to a network skips."""
    try:
        return (yield)
    except MissingExtra as error:
        if has_networks() or "[networks]" not in str(error):
            raise
        pytest.skip(REASON)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs everything, so there a test that lacks something fails instead of skipping."""
    report = yield
    if report.skipped and os.environ.get("MILLSIGHT_REQUIRE_ALL") and "needs " in str(report.longrepr):
        report.outcome, report.longrepr = "failed", str(report.longrepr)
    return report
