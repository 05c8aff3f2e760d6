"""Whatever is done in the MLflow UI or with plain MLflow is ordinary."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from threading import Barrier, Thread

import mlflow.cli
import pandas as pd
import pytest
from click.testing import CliRunner
from mlflow import MlflowClient

import millsight
from millsight.errors import Refusal, UserError
from millsight.tracking.owner import this_process
from millsight.tracking.store import open_store
from millsight.tracking.tags import LOCK_PREFIX, PARENT_TAG
from tests.samples import QUICK, mill
from tests.stores import model_folder

pytestmark = pytest.mark.system  # Each runs several whole commands on a store.


def run_of(client, version):
    return client.get_model_version("y", version).run_id


def champion(client):
    return int(client.get_model_version_by_alias("y", "champion").version)


def changes():
    return [(event.action, event.replaced, event.version) for event in millsight.list_models()[0].history]


def collect_garbage(client, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", client.tracking_uri)
    done = CliRunner().invoke(mlflow.cli.gc, ["--backend-store-uri", client.tracking_uri])
    assert "permanently deleted" in done.output


def test_an_alias_set_outside_is_in_the_history_and_rollback_returns_to_it(trained, cli):
    millsight.promote("y", 1, force=True)
    trained.set_registered_model_alias("y", "champion", "3")
    assert millsight.promote("y", 2).replaced == 3
    assert millsight.rollback("y").version == champion(trained) == 3
    assert changes() == [("promote", None, 1), ("outside", 1, 3), ("promote", 3, 2), ("rollback", 2, 3)]
    assert "changed to version 3, in place of version 1" in cli("models")[1]
    for version in "12":
        trained.set_registered_model_alias("y", "champion", version)
        output = cli("models")[1]
    assert "The last 5 of 6 changes" in output


def test_an_event_from_the_first_release_replaced_the_champion_that_its_reasons_name(trained):
    reasons = {1: "It beats the baseline.", 2: "It scores no worse than the champion, version 3, on the 80 rows."}
    for version, why in reasons.items():
        event = {"action": "promote", "version": version, "by": "ann", "at": "2026-05-01T08:00:00+00:00", "why": why}
        trained.set_registered_model_tag("y", f"millsight.history.{version:05}", json.dumps(event))
    trained.set_registered_model_alias("y", "champion", "2")
    assert changes() == [("promote", None, 1), ("promote", 3, 2)]
    assert [millsight.rollback("y").version for _ in range(2)] == [3, 1]


def test_a_champion_that_was_only_used_is_remembered(trained):
    trained.set_registered_model_alias("y", "champion", "3")
    millsight.load("y")
    trained.set_registered_model_alias("y", "champion", "1")
    assert millsight.rollback("y").version == 3


def test_deleting_the_champions_version_leaves_a_way_back(trained, cli):
    for version in (1, 2):
        millsight.promote("y", version, force=True)
    trained.delete_model_version("y", "2")
    with pytest.raises(UserError, match="millsight rollback y"):
        millsight.load("y")
    assert cli("rollback", "y")[:2] == (0, "y/1 is the champion again. There was no champion.\n")
    assert changes()[-2:] == [("outside", 2, None), ("rollback", None, 1)]


def test_a_deleted_run_is_not_promoted_until_it_is_restored(trained):
    trained.delete_run(run_of(trained, 2))
    with pytest.raises(Refusal, match="run was deleted"):
        millsight.promote("y", 2)
    assert millsight.promote("y", force=True).version == 3
    trained.restore_run(run_of(trained, 2))
    trained.delete_logged_model(trained.get_run(run_of(trained, 2)).outputs.model_outputs[0].model_id)
    assert model_folder(f"runs:/{run_of(trained, 2)}/model") == model_folder("y/2")
    assert millsight.promote("y").version == 2


def test_a_sweep_is_compared_and_promoted_without_its_own_run(trained, monkeypatch):
    parent = trained.get_run(run_of(trained, 2)).data.tags[PARENT_TAG]
    trained.delete_run(parent)
    assert len(millsight.compare().comparisons[0].entries) == 2
    collect_garbage(trained, monkeypatch)
    compared = millsight.compare()
    assert compared.run_id != parent and Path(compared.report).is_file()
    assert millsight.promote("y").version == 2


def test_a_champion_whose_run_is_gone_still_predicts_and_yields_to_force(trained, monkeypatch, cli):
    millsight.promote("y", 3, force=True)
    trained.delete_run(run_of(trained, 3))
    collect_garbage(trained, monkeypatch)
    assert len(millsight.load("y").predict(mill())) == 80
    assert "(run deleted)" in cli("models")[1]
    with pytest.raises(Refusal, match="version 3, whose run is gone"):
        millsight.promote("y", 2)
    assert millsight.promote("y", 2, force=True).version == 2
    assert millsight.promote("y", 3, force=True).version == 3


def test_added_edited_and_deleted_tags_break_nothing(trained, cli):
    before = millsight.compare("y").comparisons[0].leaderboard
    for version in (1, 3):
        millsight.promote("y", version, force=True)
    for key, value in {"baseline_note": "checked by Ann", "cv_rmse": "low", "cv_extra": "inf"}.items():
        trained.set_model_version_tag("y", "1", key, value)
    trained.set_registered_model_tag("y", "millsight.history.00001", "{oops")
    trained.delete_registered_model_tag("y", "millsight.target")
    for key in trained.get_run(run_of(trained, 2)).data.tags.keys() - {"mlflow.runName"}:
        trained.delete_tag(run_of(trained, 2), key)
    [model] = json.loads(cli("models", "--json")[1])
    assert model["target"] == "y" and model["versions"][0]["tags"]["baseline_note"] == "checked by Ann"
    assert model["versions"][0]["metrics"]["cv_rmse"] == trained.get_run(run_of(trained, 1)).data.metrics["cv_rmse"]
    assert millsight.compare("y").comparisons[0].leaderboard.equals(before)
    assert millsight.rollback("y").version == 1
    assert "no worse than the champion" in millsight.promote("y", 2).why
    assert millsight.train(mill(), "y", QUICK).model_version == 4


def test_renamed_models_experiments_and_runs_are_followed(trained, cli):
    for version in (1, 2):
        millsight.promote("y", version, force=True)
    trained.update_run(run_of(trained, 2), name="Ann's favourite")
    trained.rename_experiment("1", "spring study")
    trained.rename_registered_model("y", "strength")
    assert (
        millsight.compare("strength").comparisons[0].statement.startswith("strength/2 (model=linear Ann's favourite)")
    )
    assert "Ann's favourite" in cli("models")[1]
    assert millsight.rollback("strength").version == 1


def test_a_model_renamed_to_hold_an_at_sign_is_found(trained, cli):
    trained.rename_registered_model("y", "y@line2")
    assert [cli("promote", f"y@line2/{version}", "--force")[0] for version in (1, 2)] == [0, 0]
    assert model_folder("y@line2") == model_folder("y@line2@champion") == model_folder("models:/y@line2/2")
    with pytest.raises(UserError, match=r"no model named 'y/line2'\. Did you mean 'y@line2'"):
        millsight.load("y/line2/1")


def test_training_again_does_not_bring_a_deleted_experiments_runs_back(trained):
    trained.delete_experiment("1")
    with pytest.raises(UserError, match="No version of 'y' has a run"):
        millsight.promote("y")
    result = millsight.train(mill(), "y", QUICK)
    assert [run.info.run_id for run in open_store().runs()] == [result.run_id]
    assert trained.get_run(result.run_id).info.experiment_id == trained.get_experiment_by_name("y").experiment_id
    assert len(millsight.load("y/1").predict(mill())) == 80


def test_versions_registered_outside_are_listed_and_tried(trained, cli):
    source = trained.get_model_version("y", "2")
    trained.create_registered_model("copy")
    assert "It has no versions" in cli("models")[1]
    trained.create_model_version("copy", source.source, source.run_id)
    assert millsight.promote("copy").version == 1
    Path("other").mkdir()
    trained.create_model_version("y", Path("other").resolve().as_uri())
    with pytest.raises(UserError, match="does not hold a Millsight model"):
        millsight.promote("y", 4, force=True)
    speed = millsight.train(mill(), "speed", QUICK)
    trained.create_model_version("y", trained.get_model_version("speed", "1").source, speed.run_id)
    with pytest.raises(UserError, match="It predicts 'speed', and 'y' is for 'y'"):
        millsight.promote("y", 5, force=True)
    assert cli("models")[0] == 0


def test_a_foreign_champion_is_named_as_one_and_so_is_the_way_past_it(trained, cli):
    millsight.promote("y", 1, force=True)
    Path("other").mkdir()
    trained.create_model_version("y", Path("other").resolve().as_uri(), trained.create_run("0").info.run_id)
    trained.set_registered_model_alias("y", "champion", "4")
    with pytest.raises(Refusal, match="version 4, which Millsight did not train"):
        millsight.promote("y", 2)
    millsight.promote("y", 2, force=True)
    code, _, message = cli("rollback", "y")
    assert code == 2 and "`millsight promote y/1 --force`" in message


def halve(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def swap_arrays(path):
    shutil.copy(model_folder("y/2") / "data/bundle/arrays.npz", path)


DAMAGES = [
    ("data/bundle/arrays.npz", halve),
    ("data/bundle/arrays.npz", swap_arrays),
    ("data/bundle/bundle.json", halve),
    ("MLmodel", Path.unlink),
    ("code/millsight.zip", halve),
]


def test_a_damaged_version_never_replaces_a_working_one(trained, cli):
    for version in (1, 2):
        millsight.promote("y", version, force=True)
    folder = model_folder("y/1")
    for file, damage in DAMAGES:
        content = (folder / file).read_bytes()
        damage(folder / file)
        for words in (["rollback", "y"], ["promote", "y/1", "--force"]):
            code, _, message = cli(*words)
            assert code == 2 and "are damaged" in message and message.count("\n") == 1, file
        (folder / file).write_bytes(content)
    assert champion(trained) == 2 and len(changes()) == 2


def test_predicting_from_damaged_files_gets_one_message(trained, cli):
    halve(model_folder("y/1") / "data/bundle/arrays.npz")
    mill().to_csv("new.csv", index=False)
    code, _, message = cli("predict", "y/1", "new.csv", "-o", "out.csv")
    assert code == 2 and "are damaged" in message


def test_a_champion_that_changes_during_the_gate_is_the_one_to_beat(trained, monkeypatch):
    from millsight.workflows import promote

    judge = promote.judge

    def overtaken(*arguments):
        trained.set_registered_model_alias("y", "champion", "2")
        return judge(*arguments)

    monkeypatch.setattr(promote, "judge", overtaken)
    with pytest.raises(Refusal, match="worse than the champion, version 2"):
        millsight.promote("y", 3)


def test_threads_that_promote_at_once_lose_nothing(trained):
    start = Barrier(3)
    threads = [Thread(target=lambda v=v: (start.wait(), millsight.promote("y", v, force=True))) for v in (1, 2, 3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    _, replaced, crowned = zip(*changes(), strict=True)
    assert sorted(crowned) == [1, 2, 3] and replaced == (None, *crowned[:2]) and crowned[-1] == champion(trained)


def test_the_lock_of_a_dead_or_silent_writer_is_broken(trained, monkeypatch):
    host, pid, _ = this_process().split()
    trained.set_registered_model_tag("y", f"{LOCK_PREFIX}dead", f"{host} {pid} -100 claim")
    trained.set_registered_model_tag("y", f"{LOCK_PREFIX}silent", "another-machine 1 1 claim")
    monkeypatch.setattr("millsight.tracking.locks.LEASE_SECONDS", 0.01)
    assert millsight.promote("y").version == 2
    assert not [key for key in trained.get_registered_model("y").tags if key.startswith(LOCK_PREFIX)]


def test_a_run_interrupted_after_registering_is_finished(store, no_figures, monkeypatch):
    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    monkeypatch.setattr(MlflowClient, "update_run", interrupt)
    with pytest.raises(KeyboardInterrupt):
        millsight.train(mill(), "y", QUICK)
    with closing(sqlite3.connect("mlruns/mlflow.db")) as database:
        assert database.execute("SELECT status FROM runs").fetchall() == [("FINISHED",)]
    assert millsight.promote("y").version == 1


def keep_four_rows(path):
    path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:5]))


def flip_a_byte(path):
    content = bytearray(path.read_bytes())
    content[100] ^= 1
    path.write_bytes(content)


RUN_DAMAGES = [
    ("tables/predictions.csv", halve),
    ("tables/predictions.csv", keep_four_rows),
    ("data.parquet", halve),
    ("data.parquet", flip_a_byte),
    ("data.parquet", lambda path: pd.read_parquet(path)[:4].to_parquet(path)),
    ("data.parquet", lambda path: pd.read_parquet(path).drop(columns="y").to_parquet(path)),
]


def test_a_damaged_table_does_not_switch_the_gate_off(trained, cli):
    millsight.promote("y", 2)
    folder = open_store().fetch(trained.get_run(run_of(trained, 2)).info.artifact_uri)
    for file, damage in RUN_DAMAGES:
        content = (folder / file).read_bytes()
        damage(folder / file)
        with pytest.raises(Refusal, match=f"{file} of run .* is missing or damaged.*--force"):
            millsight.promote("y", 3)
        (folder / file).write_bytes(content)
    keep_four_rows(folder / "tables/predictions.csv")
    code, _, message = cli("compare")
    assert code == 2 and "cut short" in message
    assert "damaged" in millsight.promote("y", 3, force=True).why
