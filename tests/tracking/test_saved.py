"""Models saved by released versions. `python -m tests.tracking.test_saved` adds those of a new format or family."""

import json
import shutil
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

import mlflow
import pandas as pd
import pytest
import yaml

import millsight
from millsight.data import carpet, yarn
from millsight.errors import UserError
from millsight.tracking.saved import FORMAT_VERSION, read_bundle, save_model
from tests import plants
from tests.samples import graded, mill

SAVED = Path(__file__).resolve().parents[1] / "saved_models"
FAMILIES = sorted(path.name.removesuffix(".yaml") for path in files("millsight.conf").joinpath("model").iterdir())
NARROW = ["model.regression.channels1=4", "model.regression.channels2=4"]


@pytest.mark.parametrize("folder", sorted(SAVED.glob("*/*")), ids=lambda folder: f"{folder.parent.name}/{folder.name}")
def test_a_saved_model_still_gives_its_answers(folder):
    case = json.loads((folder / "answers.json").read_text(encoding="utf-8"))
    answers = mlflow.pyfunc.load_model(str(folder)).predict(pd.DataFrame(case["inputs"]))
    pd.testing.assert_frame_equal(answers, pd.DataFrame(case["answers"]), check_dtype=False, rtol=1e-6)
    assert millsight.load(folder).predict(pd.DataFrame(case["inputs"]), explain=True).reasons.str.len().min() > 0


def test_every_family_is_kept_in_the_current_format():
    assert set(FAMILIES) <= {folder.name for folder in (SAVED / f"format{FORMAT_VERSION}").iterdir()}


def test_every_form_of_the_default_model_is_kept():
    saved = "".join(file.read_text(encoding="utf-8") for file in SAVED.glob("*/auto*/data/bundle/bundle.json"))
    assert all(f'"{tag}"' in saved for tag in ("tilted", "rotated", "nearly_additive", "compiled_kernel"))


def test_a_later_format_is_refused():
    shutil.copytree(SAVED / "format1" / "linear" / "data" / "bundle", "later")
    document = json.loads(Path("later/bundle.json").read_text(encoding="utf-8"))
    Path("later/bundle.json").write_text(json.dumps(document | {"format_version": 99}), encoding="utf-8")
    with pytest.raises(UserError, match="Upgrade Millsight"):
        read_bundle(Path("later"))


def keep(name, table, overrides, new):
    if (folder := SAVED / f"format{FORMAT_VERSION}" / name).exists():
        return
    bundle = millsight.train(table, "y" if table is not None else None, [*overrides, "optimizer=none"], name=name).model
    save_model(bundle, folder)
    for extra in ("conda.yaml", "python_env.yaml", "code/millsight.zip"):
        (folder / extra).unlink()
    assert (
        "millsight" in yaml.safe_load((folder / "MLmodel").read_text())["flavors"]["python_function"]["loader_module"]
    )
    case = {"inputs": new[list(bundle.formats)].to_dict("list"), "answers": bundle.predict(new).to_dict("list")}
    (folder / "answers.json").write_text(json.dumps(case), encoding="utf-8")


if __name__ == "__main__":
    from contextlib import chdir

    new = mill(4, seed=9).assign(line=["A", "B", "unseen", None])
    with TemporaryDirectory() as scratch, chdir(scratch):
        for family in FAMILIES:
            few = ["model.regression.n_estimators=5"] * (family in ("random_forest", "xgboost"))
            keep(family, mill(30), [f"model={family}", *NARROW * family.startswith("cnn"), *few], new)
        wide = yarn.simulate(34).iloc[:, :18].assign(y=yarn.simulate(34).strength)
        keep("auto_wide", wide[:30], ["model=auto"], wide[30:])
        keep("three_classes", graded(40, labels="abc", cuts=(0.4, 0.7)), ["model=svr"], new)
        plan = millsight.design_sample({"time": (50, 70), "heat": (140, 160)}, kind="surface")
        peak = 80 - (plan.time - 62) ** 2 / 20 - (plan.heat - 149) ** 2 / 30 + mill(len(plan)).dust / 3
        keep("experiment", plan.assign(y=peak), ["data.spec=['y=75:']"], plan[:4])
        recipes = plants.mixture(40, 0)[0]
        keep("mixture", recipes[:36], ["model=linear"], recipes[36:])
        batches = ["data=carpet", "data.simulator.rows=80", "model=decision_tree", "selector=chi2", "selector.k=4"]
        keep("batches_and_rules", None, batches, carpet.simulate(10, seed=9))
