import json

import pandas as pd
import pytest

import millsight
from millsight.tracking.runs import read_table

pytestmark = [pytest.mark.system, pytest.mark.usefixtures("store", "no_figures")]
FOREST = ["model=random_forest", "optimizer=none", "compute.workers=1", "validation.compare_shuffled=false"]


def test_secom_is_validated_forward_and_its_threshold_catches_failures(shared):
    file = shared / "data" / "secom.csv"
    assert millsight.train(file, "label", [*FOREST, "rules=none"]).analysis.validation.kind == "forward"
    result = millsight.train(file, "label", [*FOREST, "rules=none"], ignore="timestamp")
    held_out = result.analysis.assessment.predictions
    assert result.metrics["cv_recall"] > 0.15 and (held_out.probability_1[held_out.actual == 1] > 0.5).mean() < 0.03


def test_garments_go_forward_and_tablets_keep_their_lots(shared, store):
    garments = millsight.train(shared / "data" / "garments_worker_productivity.csv", "actual_productivity", FOREST)
    assert garments.analysis.validation.kind == "forward"
    table = millsight.read_table(shared / "data" / "tablets_laboratory.csv")
    tablets = millsight.train(table, "dissolution_av", ["model=linear", *FOREST[1:]], outcome=list(table)[-5:])
    held_out = read_table(store, store.client.get_run(tablets.run_id), "predictions")
    assert held_out.groupby(table.api_batch[held_out.row - 1].to_numpy()).fold.nunique().max() == 1


def test_bands_and_plates_train_and_predict(shared, cli):
    plates = pd.read_csv(shared / "data" / "SteelPlatesFaults_Clean.csv")
    plates.iloc[:, :27].assign(fault=plates.iloc[:, 27:].idxmax(axis=1)).to_csv("plates.csv", index=False)
    for file, target, least in ((shared / "data" / "bands.data", "column_40", 0.55), ("plates.csv", "fault", 0.9)):
        code, out, err = cli("train", file, "--target", target, "--name", target, *FOREST, "--json")
        assert code == 0 and json.loads(out)["metrics"]["cv_roc_auc"] > least, err
        assert cli("predict", f"{target}/1", file, "-o", "out.csv")[0] == 0
        assert (pd.read_csv("out.csv").filter(like="probability_").sum(axis=1) - 1).abs().max() < 1e-9
