"""A tag is registered by an import, so only a fresh process shows whether a saved model can be loaded."""

import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.system
SAVED = Path(__file__).resolve().parents[1] / "saved_models"

EVERY_FORM_IS_REGISTERED = """
import importlib, pkgutil, sys
import millsight.forms
from millsight.portable import Portable

heavy = {"torch", "numba", "sklearn"} & set(sys.modules)
assert not heavy, heavy
registered = set(Portable.tagged)
for module in pkgutil.iter_modules(millsight.forms.__path__):
    importlib.import_module(f"millsight.forms.{module.name}")
late = {tag for tag, cls in Portable.tagged.items() if cls.__module__.startswith("millsight.forms")} - registered
assert not late, late
"""

SAVED_MODELS_ANSWER = """
import json, pathlib, sys
import pandas as pd
import millsight

folders = sorted(pathlib.Path(sys.argv[1]).iterdir())
models = [millsight.load(folder) for folder in folders]  # All of them, before predicting imports anything more.
assert models and "torch" not in sys.modules
for folder, model in zip(folders, models):
    case = json.loads((folder / "answers.json").read_text(encoding="utf-8"))
    predicted = model.predict(pd.DataFrame(case["inputs"]))["prediction"]
    expected = pd.Series(case["answers"]["prediction"], name="prediction")
    pd.testing.assert_series_equal(predicted, expected, check_dtype=False, rtol=1e-6)
"""


def run_fresh(code, *arguments):
    done = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_importing_the_package_registers_every_form_and_loads_nothing_heavy():
    run_fresh(EVERY_FORM_IS_REGISTERED)


@pytest.mark.parametrize("folder", sorted(SAVED.glob("format*")), ids=lambda folder: folder.name)
def test_saved_models_load_in_a_fresh_process(folder):
    run_fresh(SAVED_MODELS_ANSWER, str(folder))
