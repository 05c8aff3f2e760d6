"""Specifications and several targets, through the commands and their Python twins."""

import json
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest

import millsight
from millsight.analysis.analysis import analyse_table
from millsight.dataset.spec import Spec
from millsight.errors import UserError
from millsight.models import LinearClassifier, LinearRegressor
from millsight.tracking.run_search import newest_sweep
from millsight.tracking.saved import save_model
from millsight.workflows.settings.overrides import DataArguments
from tests.samples import QUICK, graded, mill

FORMAT_1 = Path(__file__).resolve().parents[1] / "saved_models" / "format1" / "linear"


def outcomes(rows=80):
    """`b+` shares y's noise and has blanks."""
    table = mill(rows).fillna({"heat": 50})
    noise = table.y - 2 * table.speed + table.heat - (table.line == "B")
    table["b+"] = (table.passes + 3 * noise).round(2).mask(table.index % 9 == 0)
    table["result"] = np.where(table.dust + np.random.default_rng(1).normal(0, 0.5, rows) > 0, "crack", "whole")
    return table


@pytest.mark.system
def test_several_targets_with_specifications_from_training_to_prediction(store, no_figures, cli):
    outcomes().to_csv("mix.csv", index=False)
    words = ["--target", "Y", "--target", "b+", "--target", "result", "--defect", "whole", "--name", "mix"]
    code, out, _ = cli("train", "mix.csv", *words, "--spec", "y=68:72", "--json", *QUICK, "rules=none")
    documents = json.loads(out)
    assert code == 0 and [one["model_name"] for one in documents] == ["mix-y", "mix-b", "mix-result"]
    assert all(one["inputs"] == ["speed", "heat", "passes", "dust", "line"] for one in documents)
    assert [millsight.load(f"{one['model_name']}/1").spec for one in documents] == [Spec(68, 72), None, None]
    assert millsight.load("mix-result/1").classes[1] == "whole"

    folds = [pd.read_csv(Path(one["report"]).parent / "tables/predictions.csv", index_col="row") for one in documents]
    assert all(other.fold.equals(folds[0].fold[other.index]) for other in folds) and len(folds[1]) < len(folds[0])
    [parent] = {store.client.get_run(one["run_id"]).data.tags["mlflow.parentRunId"] for one in documents}
    page = store.fetch(store.client.get_run(parent).info.artifact_uri, "report.html").read_text(encoding="utf-8")
    assert "mix-result/1" in page and "Ppk" in page and "move together (correlation 0.9" in page
    assert newest_sweep(store) is None

    mill(30, seed=1).to_csv("new.csv", index=False)
    code, out, _ = cli("predict", "mix-y/1", "new.csv", "--max", "71", "--json", "-o", "out.xlsx")
    stated = json.loads(out)["spec"]
    assert (stated["low"], stated["high"]) == (68, 71)
    assert stated["expected_in"] == pytest.approx(mill(30, seed=1).y.between(68, 71).sum(), abs=3)
    sheets = pd.read_excel("out.xlsx", engine="openpyxl", sheet_name=None)
    assert "probability_in_spec" in sheets["Sheet1"] and "from 68 to 71" in sheets["Summary"].to_numpy()
    code, _, message = cli("predict", "mix-y/1", "new.csv", "--min", "80", "-o", "crossed.csv")
    assert code == 2 and "crossed" in message and "from 68 to 72" in message and not Path("crossed.csv").exists()


@pytest.mark.system
def test_the_python_twin_numbers_names_that_clash(store, no_figures):
    table = outcomes(40).drop(columns="result").rename(columns={"y": "b-"})
    results = millsight.train(table, ["b+", "b-"], QUICK, spec={"b-": (None, 70)}, time="rows")
    assert [(one.model_name, one.model.spec) for one in results] == [("b", None), ("b-2", Spec(high=70))]
    assert Path(results.report).is_file() and results.correlations.loc["b+", "b-"] > 0.3
    assert all(finding.kind != "unused_spec" for one in results for finding in one.findings)


def test_an_order_that_one_target_shows_is_time_for_all():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(200, 2)), columns=["speed", "heat"])
    table["drifting"] = table.speed + rng.normal(0, 0.4, 200).cumsum()
    table["steady"] = table.heat + rng.normal(0, 0.3, 200)
    assert millsight.check(table, "steady", outcome="drifting").data.times is None
    assert all(one.data.times is not None for one in millsight.check(table, ["steady", "drifting"]))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--spec", "y=72:68"], "limits of 'y' are crossed: the minimum, 72, must be below the maximum, 68"),
        (["--spec", "reslt=1:"], "no column 'reslt'. Did you mean 'result'?"),
        (["--spec", "speed=1:"], "'speed' is not a target"),
        (["--spec", "y=68"], "Write one of 'y=LOW:HIGH'"),
        (["--spec", "y=nan:"], "must be a number"),
        (["--spec", "y=1:", "--spec", "Y=:2"], "two specifications"),
        (["--target", "result", "--spec", "result=0:1"], "read as classes"),
        (["--target", "b+", "--spec", "1:2"], "names none"),
        (["--target", "reslt"], "no column 'reslt'"),
        (["--target", "Y"], "named twice"),
        (["--target", "b+", "-m"], "one target"),
    ],
)
def test_a_conflict_gets_one_message_and_no_store(cli, words, message):
    outcomes(30).to_csv("mix.csv", index=False)
    code, _, said = cli("train", "mix.csv", "--target", "y", *words, *QUICK)
    assert code == 2 and message in said and said.count("\n") == 1
    assert not Path("mlruns/mlflow.db").exists()


@pytest.mark.parametrize(
    ("spec", "texts"),
    [("a=1:", ["a=1:"]), ((None, 2), [":2"]), (["a=1:", "b=:2"], ["a=1:", "b=:2"]), ({"a": (1, 2)}, ["a=1:2"])],
)
def test_pythons_forms_of_a_specification(spec, texts):
    assert DataArguments(spec=spec).given == {"spec": texts}


def test_a_model_of_format_1_takes_limits_and_without_them_is_as_it_was():
    model = millsight.load(FORMAT_1)
    new = mill(20, seed=1)
    assert list(model.predict(new)) == ["prediction", "lower", "upper", "out_of_range"]
    limited = model.predict(new, min=70)
    assert ((limited.probability_in_spec > 0.5) == (limited.prediction > 70)).all()


def test_mlflow_takes_limits_as_params():
    bundle = analyse_table(mill(30), "y", LinearRegressor()).bundle
    save_model(bundle, Path("model"))
    served = mlflow.pyfunc.load_model("model")
    new = mill(5, seed=1).drop(columns="y")
    assert "probability_in_spec" not in served.predict(new)
    pd.testing.assert_frame_equal(served.predict(new, params={"min": 0, "max": 70}), bundle.predict(new, min=0, max=70))


def test_reasons_have_units_and_large_values_keep_their_digits():
    table = mill(30).assign(speed=lambda rows: 1e7 + (100 * rows.speed).round()).rename(columns={"y": "y (MPa)"})
    model = analyse_table(table, "y (MPa)", LinearRegressor()).bundle
    [reason] = model.predict(table.nlargest(1, "speed"), explain=True).reasons
    assert f"speed = {table.speed.max():.0f} (+" in reason and reason.count(" MPa)") == 3
    classifier = analyse_table(graded(60), "y", LinearClassifier()).bundle
    assert classifier.predict(graded(60)[:1], explain=True).reasons[0].endswith(" in log-odds of fail)")
    with pytest.raises(UserError, match="has classes"):
        classifier.predict(graded(60), max=1)
