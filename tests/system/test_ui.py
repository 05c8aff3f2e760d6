import json
import re
import shutil
from pathlib import Path

import pytest
import requests
from mlflow import MlflowClient

from millsight.tracking.store import open_store
from tests.system.processes import free_port, listening, millsight, running

pytestmark = pytest.mark.system


def set_champion(page, ui, version):
    page.goto(f"{ui}/#/models/yarn-strength/versions/{version}")
    page.get_by_role("link", name=re.compile(f"^v{version} ")).wait_for()  # Its run, which is the last to load.
    page.get_by_title("Add aliases").click()  # The tags have an "Add" too, which may be there first.
    dialog = page.get_by_role("dialog")
    dialog.get_by_role("combobox").fill("champion")
    dialog.get_by_role("combobox").press("Enter")
    dialog.get_by_text("Add/Edit alias").click()  # Closes the list, which covers the button.
    with page.expect_response(lambda response: response.url.endswith("/alias")):
        dialog.get_by_role("button", name="Save aliases").click()
    dialog.wait_for(state="hidden")


def test_the_printed_address_shows_scored_runs_and_the_commands_follow_edits_there(page, monkeypatch, cli):
    sweep = millsight("train", "-m", "model=linear,svr", "selector=none,lasso", "optimizer=none", "--json")
    results = json.loads(sweep.stdout)
    best, second, third, worst = sorted(results, key=lambda result: result["metrics"]["cv_rmse"])
    assert cli("promote", "yarn-strength")[1].startswith(f"yarn-strength/{best['model_version']} ")
    shutil.move("mlruns", "moved%20 what?/mlruns")
    monkeypatch.chdir("moved%20 what?")
    port = free_port()
    ui = f"http://127.0.0.1:{port}"
    page.route(lambda url: not url.startswith((ui, "blob:", "data:")), lambda route: route.abort())
    page.set_default_timeout(45_000)
    with running("millsight", "ui", "--port", port, ready=f"{ui}/health") as server:
        assert listening(server) == {"127.0.0.1"}
        assert requests.get(ui, headers={"Host": "other.example"}, timeout=60).status_code == 403
        printed = re.search(r"http://\S+", next(Path().glob("millsight-*.log")).read_text())[0]
        page.goto(printed)
        for result in results:
            name = page.get_by_role("link", name=re.compile(rf"^v{result['model_version']} model=\w+ selector=\w+$"))
            score = page.get_by_role("gridcell").filter(has_text=str(result["metrics"]["cv_rmse"])[:6])
            assert name.bounding_box()["x"] < score.bounding_box()["x"] < 1000
            assert name.evaluate("name => name.scrollWidth <= name.clientWidth")

        page.get_by_role("link", name=re.compile(f"^v{best['model_version']} ")).click()
        page.get_by_text("About this run").wait_for()
        page.get_by_role("link", name="Model registry").wait_for()
        page.get_by_role("button", name="Open header dropdown menu").click()
        page.get_by_role("menuitem", name="Delete").click()
        page.get_by_role("dialog").get_by_role("button", name="Delete").click()
        page.wait_for_url(lambda url: best["run_id"] not in url)
        page.get_by_text("matching runs").wait_for()
        client = MlflowClient(open_store().uri)
        assert client.get_run(best["run_id"]).info.lifecycle_stage == "deleted"
        for result in (third, worst):
            set_champion(page, ui, result["model_version"])

        ids = json.dumps([second["run_id"], third["run_id"]])
        page.goto(f"{ui}/#/compare-runs?runs={ids}&experiments=[%221%22]")
        page.get_by_text("cv_rmse", exact=True).first.wait_for(state="attached")
        artifacts = f"{ui}/#/experiments/1/runs/{second['run_id']}/artifacts"
        page.goto(f"{artifacts}/figures/shap_beeswarm.png")
        page.wait_for_function(
            "[...document.images].some(image => image.src.startsWith('blob:') && image.naturalWidth > 300)"
        )
        page.goto(f"{artifacts}/report.html")
        page.reload()
        verdict = client.get_run(second["run_id"]).data.tags["verdict"]
        page.frame_locator(".mlflow-artifact-html-view iframe").get_by_text(verdict).first.wait_for()

    order = [result["model_version"] for result in (best, third, worst, second, worst, third)]
    assert cli("promote", "yarn-strength")[1].startswith(f"yarn-strength/{second['model_version']} ")
    assert [cli("rollback", "yarn-strength")[0] for _ in range(2)] == [0, 0]
    [model] = json.loads(cli("models", "--json")[1])
    assert [event["version"] for event in model["history"]] == order
