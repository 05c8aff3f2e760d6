"""A saved model runs where nothing is installed but its own requirements."""

import json
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

import pandas as pd
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import millsight
from millsight.tracking.saved import FORMAT_VERSION, save_model
from tests.system.processes import ROOT, environment

pytestmark = pytest.mark.system
SAVED = ROOT / "tests" / "saved_models" / f"format{FORMAT_VERSION}"
SCORER = """
import json, pathlib, sys
sys.path.append(sys.argv[1])
import mlflow, pandas
for folder in map(pathlib.Path, sys.argv[2:]):
    inputs = pandas.DataFrame(json.loads((folder / "inputs.json").read_text()))
    answers = mlflow.pyfunc.load_model(str(folder)).predict(inputs, {"explain": True})
    answers.to_parquet(folder / "answers.parquet")
assert "millsight-code-" in sys.modules["millsight"].__file__
"""


def install(requirements, site):
    """Link these installed distributions, and what they require, into an otherwise empty folder."""
    site.mkdir()
    waiting = [Requirement(line) for line in requirements]
    done = set()
    while waiting:
        wanted = waiting.pop()
        key = (canonicalize_name(wanted.name), *sorted(wanted.extras))
        if key in done:
            continue
        done.add(key)
        found = distribution(wanted.name)
        assert wanted.specifier.contains(found.version, prereleases=True)
        for top in {file.parts[0] for file in found.files} - {"..", "__pycache__"}:
            if not (site / top).exists():
                (site / top).symlink_to(found.locate_file(top))
        for needed in map(Requirement, found.requires or ()):
            if needed.marker is None or any(needed.marker.evaluate({"extra": one}) for one in {"", *wanted.extras}):
                waiting.append(needed)


@pytest.mark.parametrize(("names", "needs_torch"), [(["svr", "batches_and_rules"], False), (["bp"], True)])
def test_a_model_brings_its_code_and_names_its_libraries(names, needs_torch):
    expected = {}
    for name in names:
        inputs = json.loads((SAVED / name / "answers.json").read_text(encoding="utf-8"))["inputs"]
        model = millsight.load(SAVED / name)
        expected[name] = model.predict(pd.DataFrame(inputs), explain=True)
        save_model(model, Path(name))
        Path(name, "inputs.json").write_text(json.dumps(inputs))
    requirements = Path(names[0], "requirements.txt").read_text().split()
    assert not any("millsight" in line or "+" in line for line in requirements)
    assert any(line.startswith("torch==") for line in requirements) == needs_torch
    install(requirements, Path("site"))
    bare = [sys.executable, "-I", "-S", "-c", SCORER, Path("site").resolve(), *names]
    subprocess.run(bare, check=True, env=environment(XDG_CACHE_HOME=str(Path("cache").resolve())))
    for name in names:
        pd.testing.assert_frame_equal(pd.read_parquet(f"{name}/answers.parquet"), expected[name], check_dtype=False)
