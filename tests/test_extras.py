"""Without torch, whatever needs a network gets the command that installs it, and nothing is done."""

import json
import sys
from importlib import metadata
from pathlib import Path

import pytest

import millsight
from millsight import extras, shell
from millsight.extras import MissingExtra
from millsight.recipe import cache
from tests.samples import mill

SAVED = Path(__file__).resolve().parent / "saved_models"


@pytest.fixture
def no_torch(monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)


@pytest.mark.parametrize(
    "words",
    [
        ["model=bp"],
        ["experiment=nozzle"],
        ["-m", "model=linear,cnn"],
        ["-m", "model=glob(*)"],
        ["-m", "experiment=nozzle"],  # Its first job is an SVR.
    ],
    ids=" ".join,
)
def test_a_new_network_gets_the_command_before_any_work(no_torch, cli, words):
    code, _, message = cli("train", *words)
    assert code == 2 and message.count("\n") == 1 and "[networks]" in message and "-m pip install" in message
    assert not list(Path().iterdir())


def test_a_studys_sweep_is_judged_by_the_models_that_are_asked_for():
    from millsight.workflows.settings.compose import model_classes_of_sweep

    assert model_classes_of_sweep(["experiment=nozzle", "variant=nozzle/svr", "seed=0,1"], None) == {
        "millsight.models.SVRegressor",
        "millsight.models.SVClassifier",
    }


@pytest.mark.parametrize("name", ["format1/bp", "format1/cnn_svr", "format2/bp", "format2/cnn_cbam_svr"])
def test_a_saved_network_gets_the_command_as_it_is_opened(no_torch, name):
    with pytest.raises(MissingExtra, match=r"\[networks\].*-m pip install"):
        millsight.load(SAVED / name)


def test_other_saved_models_need_no_torch(no_torch):
    assert len(millsight.load(SAVED / "format1" / "linear").predict(mill(3))) == 3


def test_versions_are_those_of_what_is_installed(monkeypatch):
    def version(name):
        if name in ("torch", "xgboost"):
            raise metadata.PackageNotFoundError(name)
        return "1"

    monkeypatch.setattr(cache, "version", version)
    found = cache.versions.__wrapped__()
    assert found["xgboost"] == "1" and "torch" not in found


@pytest.mark.parametrize("source", ["folder", "editable", "wheel"])
def test_the_command_fits_how_millsight_was_installed(monkeypatch, tmp_path, source):
    folder = tmp_path / "my tools"
    folder.mkdir()
    (folder / "constraints.txt").touch()
    details = {"archive_info": {}} if source == "wheel" else {"dir_info": {"editable": source == "editable"}}
    Path("direct_url.json").write_text(json.dumps({"url": folder.as_uri(), **details}))
    python = Path(".venv", "bin", "python")
    monkeypatch.setattr(metadata, "distribution", lambda name: metadata.PathDistribution(tmp_path))
    monkeypatch.setattr(extras, "__file__", str(tmp_path / "site-packages" / "millsight" / "extras.py"))
    monkeypatch.setattr(sys, "executable", str(folder / python))
    expected = {
        "folder": f'In {folder}, run: {python} -m pip install -c constraints.txt ".[networks]"',
        "editable": f'In {folder}, run: {python} -m pip install -c constraints.txt -e ".[networks]"',
        "wheel": f"Run: {shell.quote(folder / python)} -m pip install torch",
    }
    assert extras.how_to_install("networks") == expected[source]
