"""The docstrings' examples run in a folder of their own, with the model that those of `millsight.api` assume."""

import os
import shutil
from pathlib import Path

import pytest

import millsight
from millsight.extras import has_networks

collect_ignore = [] if has_networks() else ["millsight/models/networks", "millsight/forms/architectures.py"]
QUICK = ["optimizer=none", "compute.workers=1", "validation.outer_folds=2"]


@pytest.fixture(scope="session")
def example_store(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A store with a model `strength` of the simulated yarn table: a linear champion, and then a tree."""
    from millsight.data import yarn

    workspace = millsight.Workspace(tmp_path_factory.mktemp("examples"))
    table = yarn.simulate(60)[[*yarn.RANGES, "strength"]]
    with pytest.MonkeyPatch.context() as patch:
        _skip_figures(patch)
        for model in ("linear", "decision_tree"):
            millsight.train(table, "strength", [f"model={model}", *QUICK], workspace=workspace)
    millsight.promote("strength", 1, workspace=workspace)
    return workspace.own_folder


@pytest.fixture(autouse=True)
def example_folder(request: pytest.FixtureRequest, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    """An example that calls one of `millsight`'s own functions gets a copy of the store."""
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.endswith(("TRACKING_URI", "REGISTRY_URI", "MLFLOW_EXPERIMENT_ID", "MLFLOW_EXPERIMENT_NAME")):
            monkeypatch.delenv(name)
    if any(example.source == "import millsight\n" for example in request.node.dtest.examples):
        shutil.copytree(request.getfixturevalue("example_store"), "mlruns")
        _skip_figures(monkeypatch)


def _skip_figures(patch: pytest.MonkeyPatch) -> None:
    """No example looks at them, and they take most of a small run's time."""
    patch.setattr("millsight.report.figures.for_run.run_figures", lambda analysis: {})
    patch.setattr("millsight.report.figures.for_comparison.comparison_figures", lambda comparisons: {})
