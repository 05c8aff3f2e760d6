import json
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest

import millsight
from millsight.tracking.catalogue import catalogue
from tests.samples import QUICK, graded, mill

AWKWARD = {"speed": "速度 (m/min)", "heat": "cost $a$, [${x}] %", "dust": "=1+1", "y": "strength/(cN/tex) 'dry'"}


def test_from_a_file_with_awkward_names_to_a_served_champion(cli, store, recwarn):
    table = mill().rename(columns=AWKWARD)
    table.to_csv("mill (1), a=b.csv", index=False)
    code, out, _ = cli(
        "train", "model=svr", "mill (1), a=b.csv", "selector=rfe_shap", "--target", AWKWARD["y"], "optimizer=iaoa",
        "--ignore", "passes", "optimizer.n_trials=12", "--name", "强度", "compute.workers=1", "--json",
    )  # fmt: skip
    result = json.loads(out)
    assert code == 0 and result["metrics"]["cv_r2"] > 0.85 and "passes" not in result["inputs"]
    assert {AWKWARD["speed"], AWKWARD["heat"]} <= set(result["selected"])
    assert not [warning for warning in recwarn if "Glyph" in str(warning.message)]
    run = store.client.get_run(result["run_id"])
    files = {path.name for path in store.fetch(run.info.artifact_uri).rglob("*")}
    figures = {
        f"{name}.png" for name in ("shap_bar", "shap_beeswarm", "shap_dependence", "tuning_curve", "selection_curve")
    }
    assert (
        figures | {"config.yaml", "versions.json", "trials.csv", "predictions.csv", "shap_values.csv", "report.html"}
        <= files
    )
    assert run.info.status == "FINISHED" and run.data.params["target"] == AWKWARD["y"] and run.data.tags["data_hash"]
    assert cli("predict", "强度", "mill (1), a=b.csv", "-o", "out.csv")[0] == 2  # No champion yet.
    assert cli("promote", "强度")[0] == cli("predict", "强度", "mill (1), a=b.csv", "-o", "out.csv")[0] == 0
    written = pd.read_csv("out.csv")
    assert list(written)[-4:] == ["prediction", "lower", "upper", "out_of_range"] and len(written) == len(table)
    served = mlflow.pyfunc.load_model(store.client.get_model_version("强度", "1").source)
    assert served.metadata.get_input_schema().input_names() == result["selected"]
    pd.testing.assert_frame_equal(served.predict(table.astype({"line": "category"})), written.iloc[:, -4:])
    assert json.loads(cli("models", "--json")[1])[0]["aliases"] == {"champion": 1}
    assert {path.name for path in Path().iterdir()} == {"mill (1), a=b.csv", "out.csv", "mlruns"}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["absent.csv", "--target", "y"], "no file absent.csv"),
        (["mill.csv"], "--target"),
        (["mill.csv", "--target", "sped"], "'speed'"),
        (["mill.csv", "--taget", "y"], "--target"),
        (["mill.csv", "--target", "y", "model=svm"], "'svr'"),
        (["mill.csv", "--target", "y", "modle=svr"], "'model'"),
        (["mill.csv", "--target", "y", "optimizer.n_trial=5"], "'optimizer.n_trials'"),
        (["mill.csv", "--target", "y", "model=svr", "model.C=5"], "'model.regression.C'"),
        (["mill.csv", "--target", "y", "model=svr", "optimizer.n_trials=0"], "whole number"),
        (["mill.csv", "--target", "y", "model=svr,linear"], "-m"),
        (["mill.csv", "--target", "y", "selector=chi2"], "does not do regression"),
        (["mill.csv", "--target", "line", "model=cnn"], "does not do classification"),
        (["mill.csv", "--target", "y", "validation=forward"], "--time"),
        (["mill.csv", "--target", "y", "--name", "a/b"], "cannot name a model"),
        (["mill.csv", "--target", "y", "costs.miss=5"], "go together"),
        (["mill.csv", "--target", "same"], "same"),
        (["few.csv", "--target", "y"], "rows"),
        (["leak.csv", "--target", "y"], "'copy'"),
        (["-m", "mill.csv", "--target", "sped", "model=svr,linear"], "'speed'"),
        (["-m", "mill.csv", "--target", "y", "model=linear,svm"], "'svr'"),
    ],
)
def test_a_mistake_gets_one_message_and_leaves_nothing(cli, words, message):
    table = mill()
    table.assign(same=1).to_csv("mill.csv", index=False)
    table[:4].to_csv("few.csv", index=False)
    table.assign(copy=2 * table.y).to_csv("leak.csv", index=False)
    code, out, err = cli("train", *words)
    assert (code, out) == (2, "") and message in err.splitlines()[-1]
    assert "Traceback" not in err and "Error executing" not in err
    assert {path.suffix for path in Path().iterdir()} == {".csv"}


@pytest.mark.parametrize(("error", "status"), [(RuntimeError, "FAILED"), (KeyboardInterrupt, "KILLED")])
def test_a_broken_run_is_marked_and_registers_nothing(store, monkeypatch, error, status):
    def fail(*arguments, **keywords):
        raise error

    monkeypatch.setattr("millsight.analysis.analysis.explain", fail)
    with pytest.raises(error):
        millsight.train(mill(), "y", QUICK)
    assert [run.info.status for run in store.runs()] == [status] and not catalogue(store)


def test_a_space_in_which_every_trial_fails_is_the_users_mistake(cli, store):
    mill().to_csv("mill.csv", index=False)
    words = "model=svr", "model.regression.epsilon=-1", "optimizer.n_trials=2", "compute.workers=1"
    code, _, err = cli("train", "mill.csv", "--target", "y", *words)
    assert code == 2 and "epsilon" in err.splitlines()[-1] and "Traceback" not in err and not catalogue(store)


def test_pure_noise_is_reported_as_noise_and_refused(cli, store, no_figures):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 121))).rename(columns=str)
    overrides = ["model=svr", "selector=rfe_shap", "optimizer=iaoa", "optimizer.n_trials=15", "compute.workers=1"]
    assert millsight.train(noise, "120", overrides, name="noise").metrics["cv_r2"] < 0.1
    code, _, err = cli("promote", "noise")
    assert code == 1 and "does not beat the baseline" in err
    assert cli("promote", "noise", "--force", "--reason", "a drill")[0] == 0
    [event] = catalogue(store)[0].history
    assert event.forced and event.by and "a drill" in event.why


def test_a_parameter_that_the_user_sets_is_not_searched_and_blank_targets_are_counted(store, no_figures):
    table = mill().assign(y=lambda rows: rows.y.mask(rows.index < 3))
    result = millsight.train(
        table, "y", ["model=svr", "model.regression.C=7", "optimizer.n_trials=2", "compute.workers=1"]
    )
    final = result.analysis.validation.final
    assert final.model_.C == 7 and set(final.params_) == {"epsilon", "gamma"}
    assert result.metrics["rows"] == 77 and any("3 " in finding.message for finding in result.analysis.data.findings)


@pytest.mark.parametrize("labels", [("OK", "NOK"), (-1, 1), (False, True), ("01", "02")])
def test_labels_stay_as_typed_and_the_rarer_is_the_defect(cli, store, no_figures, labels):
    graded(labels=labels).to_csv("mill.csv", index=False)
    code, out, _ = cli(
        "train", "mill.csv", "--target", "y", *QUICK, "rules=none", "costs.miss=4", "costs.false_alarm=1"
    )
    assert code == 0 and cli("predict", "y/1", "mill.csv", "-o", "out.csv")[0] == 0
    written = pd.read_csv("out.csv", dtype=str)
    assert list(written)[-4:] == ["prediction", *(f"probability_{label}" for label in labels), "out_of_range"]
    assert ((written.iloc[:, -2].astype(float) >= 0.2) == (written.prediction == str(labels[1]))).all()
    assert (written.prediction == written.y).mean() > 0.8 and "defect" in out


def test_a_batch_model_predicts_from_component_rows(cli, store, no_figures):
    from millsight.data import carpet

    overrides = ["data=carpet", "data.simulator.rows=90", "model=decision_tree", "selector=chi2", "selector.k=6"]
    result = millsight.train(overrides=[*overrides, "optimizer=none", "compute.workers=1"])
    assert "rules_fidelity" in result.metrics
    new = carpet.simulate(20, seed=4)
    new.to_csv("new.csv", index=False)
    assert cli("predict", "carpet/1", "new.csv", "-o", "out.csv")[0] == 0
    written = pd.read_csv("out.csv")
    assert written.batch.tolist() == new.batch.unique().tolist()
    np.testing.assert_allclose(written["probability_off-colour"], result.model.predict(new)["probability_off-colour"])


def test_a_join_is_made_again_at_prediction(cli, store, no_figures):
    table = mill().assign(batch=[f"B{number}" for number in range(80)])
    table[["batch", "speed", "line", "y"]].to_csv("lab.csv", index=False)
    table[["batch", "heat"]][::-1].to_csv("process.csv", index=False, sep=";")
    table.to_csv("both.csv", index=False)
    assert (
        "heat"
        in json.loads(
            cli("train", "lab.csv", "--target", "y", "--join", "process.csv", "--on", "batch", *QUICK, "--json")[1]
        )["inputs"]
    )
    assert "--join" in cli("predict", "y/1", "lab.csv", "-o", "a.csv")[2]
    assert (
        cli("predict", "y/1", "lab.csv", "--join", "process.csv", "-o", "a.csv")[0]
        == cli("predict", "y/1", "both.csv", "-o", "b.csv")[0]
        == 0
    )
    pd.testing.assert_series_equal(pd.read_csv("a.csv").prediction, pd.read_csv("b.csv").prediction)


def test_prediction_protects_files_and_notices_a_stale_model(cli, store, no_figures):
    millsight.train(mill(), "y", QUICK)
    mill(seed=1).to_csv("same.csv", index=False)
    mill(seed=1).eval("y = y + 2").to_csv("drifted.csv", index=False)
    mill().drop(columns="speed").to_csv("lacking.csv", index=False)
    assert "still holds" in cli("predict", "y/1", "same.csv", "-o", "out.csv", "--explain")[1]
    assert pd.read_csv("out.csv").reasons.str.contains("speed = |heat = ").all()
    assert "gone stale" in cli("predict", "models:/y/1", "drifted.csv", "-o", "out.csv")[1]
    before = {path: path.read_bytes() for path in Path().glob("*.csv")}
    for words, message in (
        (["y/1", "lacking.csv", "-o", "out.csv"], "'speed'"),
        (["y/1", "same.csv", "-o", "./same.csv"], "input file"),
        (["yy", "same.csv", "-o", "out.csv"], "'y'"),
    ):
        code, _, err = cli("predict", *words)
        assert code == 2 and message in err
    assert before == {path: path.read_bytes() for path in Path().glob("*.csv")}


def test_a_run_that_would_take_hours_is_refused_with_an_alternative(cli):
    code, _, err = cli("train", "model=svr", "optimizer.n_trials=100000000")
    assert code == 2 and "hours" in err and "model=auto" in err


def test_check_reports_a_leak_without_stopping(cli):
    table = mill()
    table.assign(copy=2 * table.y).to_csv("leak.csv", index=False)
    code, out, _ = cli("check", "leak.csv", "--target", "y", "--json")
    found = json.loads(out)
    assert code == 0 and found["rows"] == 80 and any(finding["blocking"] for finding in found["findings"])
    assert found["columns"]["heat"] == {"kind": "numeric", "missing": 5, "mean": pytest.approx(table.heat.mean())}
    assert "STOPS TRAINING" in cli("check", "leak.csv", "--target", "y")[1] and not Path("mlruns").exists()


def test_hydra_shows_the_configuration(cli):
    code, out, _ = cli("train", "experiment=nozzle", "--cfg", "job")
    assert code == 0 and "IAOASampler" in out and "n_trials: 1000" in out


@pytest.mark.parametrize("make", [mill, graded])
@pytest.mark.parametrize(
    "overrides", [[], ["model=svr", "selector=rfe_shap", "optimizer.n_trials=2"]], ids=["auto", "svr"]
)
def test_early_folds_with_one_date_or_one_lot_still_train(store, no_figures, make, overrides):
    table = make(42).assign(
        date=pd.to_datetime([f"2026-{1 + row // 7:02}-01" for row in range(42)]), lot=np.arange(42) // 7
    )
    result = millsight.train(table, "y", [*overrides, "compute.workers=1"])
    assert (
        result.analysis.validation.kind == "forward" and np.isfinite(result.analysis.assessment.predictions.loss).all()
    )
