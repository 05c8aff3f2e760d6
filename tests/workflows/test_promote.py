import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import millsight
from millsight.errors import Refusal, UserError
from millsight.tracking.runs import read_table
from millsight.tracking.tags import PARENT_TAG
from tests.samples import QUICK, mill

pytestmark = [pytest.mark.system, pytest.mark.usefixtures("store", "no_figures")]  # Several whole commands each.
WEAK = ["model=decision_tree", *QUICK[1:]]


def test_a_challenger_must_match_the_champion_and_rollback_walks_back():
    for overrides in (WEAK, QUICK, WEAK):
        millsight.train(mill(), "y", overrides)
    assert [millsight.promote("y", version).version for version in (1, 2)] == [1, 2]
    with pytest.raises(Refusal, match="worse than the champion, version 2, on the 80 held-out rows"):
        millsight.promote("y")
    assert millsight.promote("y", force=True).version == 3
    assert [millsight.rollback("y").version for _ in range(2)] == [2, 1]
    with pytest.raises(UserError, match="no earlier champion"):
        millsight.rollback("y")
    with pytest.raises(UserError, match="predicts 'y', not 'speed'"):
        millsight.train(mill(), "speed", QUICK, name="y")


def test_a_sweep_is_compared_and_its_leader_promoted_despite_a_failed_job(cli, store):
    mill().to_csv("mill.csv", index=False)
    code, out, err = cli(
        "train",
        "-m",
        "mill.csv",
        "--target",
        "y",
        "model=linear,decision_tree",
        "selector=pearson,chi2",
        *QUICK[1:],
        "--json",
    )
    assert code == 1 and "2 of 4 jobs failed" in err and "model=linear selector=chi2" in err
    runs = [store.client.get_run(one["run_id"]) for one in json.loads(out)]
    assert [run.info.run_name for run in runs] == [
        "v1 model=linear selector=pearson",
        "v2 model=decision_tree selector=pearson",
    ]
    [parent] = {run.data.tags[PARENT_TAG] for run in runs}
    pd.testing.assert_series_equal(*(read_table(store, run, "predictions").fold for run in runs))
    compared = json.loads(cli("compare", "--json")[1])
    assert compared["run_id"] == parent and Path(compared["report"]).is_file()
    assert compared["comparisons"][0]["ties_for_first"] == ["model=linear selector=pearson"]
    assert millsight.promote("y").version == 1
    assert "'y'" in cli("compare", "yy")[2]
    assert {path.name for path in Path().iterdir()} == {"mill.csv", "mlruns"}


def test_a_copied_store_works_without_touching_the_old_one(cli, monkeypatch, tmp_path):
    expected = millsight.train(mill(), "y", QUICK).model.predict(mill())
    millsight.promote("y")
    shutil.copytree("mlruns", "new place 新/mlruns")
    shutil.rmtree("mlruns/artifacts")
    monkeypatch.chdir("new place 新")
    pd.testing.assert_frame_equal(millsight.load("y").predict(mill()), expected)
    assert "new place 新" in millsight.train(mill(), "y", WEAK).report
    assert len(millsight.compare("y").comparisons[0].entries) == 2
    assert not (tmp_path / "mlruns" / "artifacts").exists()


def test_a_model_is_found_by_its_run_and_promoted_as_it_is_printed(cli):
    result = millsight.train(mill(), "y", QUICK)
    millsight.train(mill(), "y", WEAK)
    loaded = millsight.load(f"runs:/{result.run_id}/model")
    pd.testing.assert_frame_equal(loaded.predict(mill()), result.model.predict(mill()))
    assert cli("promote", "y/1")[1].startswith("y/1 is the champion")
    assert cli("rollback", "y/1")[0] == 2


def test_a_damaged_store_gets_one_message(cli, store, monkeypatch):
    millsight.train(mill(), "y", QUICK)
    shutil.rmtree("mlruns/artifacts")
    assert [cli(*words)[0] for words in (["compare"], ["promote", "y"])] == [2, 2]
    assert not store.client.get_registered_model("y").aliases
    Path("junk.db").write_text("not a database" * 100)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///junk.db")
    assert cli("models") == (2, "", "millsight: The store cannot be opened: file is not a database\n")
