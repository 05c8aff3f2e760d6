import json
from pathlib import Path
from types import SimpleNamespace

import pytest

import millsight
from millsight.tracking.tags import LABEL_TAG, PARENT_TAG
from millsight.workflows.run_keys import config_key
from millsight.workflows.run_names import run_names
from millsight.workflows.settings.compose import compose
from tests.samples import QUICK, mill


@pytest.mark.system  # It runs two whole sweeps.
def test_across_sweeps_the_winner_is_named_whole_and_is_what_promote_takes(trained, cli):
    mill().to_csv("mill.csv", index=False)
    assert cli("train", "-m", "mill.csv", "--target", "y", "model=svr", "selector=none,pearson", *QUICK[1:])[0] == 0
    verdict = trained.get_model_version("y", "2").tags["verdict"]
    _, output, _ = cli("compare", "y")
    assert "y/2 (model=linear selector=none) " in output and f"Its verdict: {verdict}." in output
    assert output.endswith("Next: millsight promote y/2\n")
    compared = json.loads(cli("compare", "y", "--json")[1])
    [ranking] = compared["comparisons"]
    assert {row["version"]: row["run"] for row in ranking["leaderboard"]} == {
        "y/1": "model=decision_tree selector=none model.regression.max_depth=2",
        "y/2": "model=linear selector=none",
        "y/3": "model=decision_tree selector=none",
        "y/4": "model=svr selector=none",
        "y/5": "model=svr selector=pearson",
    }
    assert (ranking["leader"]["model_version"], ranking["leader"]["verdict"]) == (2, verdict)
    assert f"Its verdict: {verdict}" in Path(compared["report"]).read_text(encoding="utf-8")
    assert millsight.promote("y").version == 2
    newer = millsight.train(mill(seed=1), "y", QUICK)
    assert millsight.promote("y", force=True).version == newer.model_version


def test_a_leader_whose_version_is_deleted_is_not_offered(trained, cli):
    trained.delete_model_version("y", "2")
    assert "the best that is still registered is y/3" in cli("compare")[1]
    assert millsight.promote("y", force=True).version == 3


@pytest.mark.parametrize(("subject", "deleted"), [(None, "2"), ("y", "2"), ("y", "23")])
def test_runs_that_were_restored_after_a_comparison_are_ranked_again(trained, subject, deleted):
    runs = [trained.get_model_version("y", version).run_id for version in deleted]
    for run in runs:
        trained.delete_run(run)
    assert millsight.compare(subject).comparisons[0].versions[0].number != 2
    for run in runs:
        trained.restore_run(run)
    assert millsight.promote("y").version == 2


@pytest.mark.parametrize(
    ("share_of_baseline", "beats", "verdict"),
    [(0.5, 1, "Beats the baseline."), (0.95, 1, "rough guide only."), (0.95, 0, "Does not beat the baseline.")],
)
def test_a_run_that_kept_no_verdict_gets_a_plain_one(trained, share_of_baseline, beats, verdict):
    run = trained.get_run(trained.get_model_version("y", "2").run_id)
    trained.delete_tag(run.info.run_id, "verdict")
    trained.log_metric(run.info.run_id, "baseline_rmse", run.data.metrics["cv_rmse"] / share_of_baseline)
    trained.log_metric(run.info.run_id, "beats_baseline", beats)
    assert verdict in millsight.compare().comparisons[0].statement


def test_a_command_of_the_first_release_is_the_same_contender_now():
    """If this fails for a new setting, add that to `LATER_DEFAULTS`."""
    command = ["data=file", "data.target=y", *QUICK]
    assert config_key(compose(command).config) == "7f2a93817244015a144d8969"
    assert config_key(compose([*command, "data.bounds=none"]).config) != config_key(compose(command).config)


def fake_run(name, tags, **params):
    data = SimpleNamespace(tags=tags, params={"model": "mine", "selector": "none", "optimizer": "none"} | params)
    return SimpleNamespace(data=data, info=SimpleNamespace(run_name=name))


def test_runs_that_differ_only_in_a_configuration_file_are_named_by_it():
    def config(run):
        depth = int(run.info.run_name[1])
        return {"seed": depth, "model": {"depth": depth, "trees": 9}, "compute": {"workers": depth}}

    runs = {key: fake_run(f"v{key} model=mine", {LABEL_TAG: "model=mine"}) for key in "25"}
    assert run_names(runs, config) == {"2": "model=mine model.depth=2", "5": "model=mine model.depth=5"}


def test_a_sweep_over_seeds_is_named_for_its_model():
    run = fake_run("v7 seed=1", {LABEL_TAG: "model=mine", PARENT_TAG: "sweep"}, seed="1")
    assert run_names({"a": run}, dict) == {"a": "model=mine"}
