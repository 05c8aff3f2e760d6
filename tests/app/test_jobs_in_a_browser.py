"""An engineer's jobs, from an empty folder. Tests that use the first one's model run after it, in one process."""

import json
import shlex
import shutil
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import requests

from tests.app.driving import picture, shown_command, shown_rows, wait_for_result
from tests.samples import mill

pytestmark = [pytest.mark.system, pytest.mark.xdist_group("browser")]


def drop(tab, file):
    tab.locator("input[type=file]").set_input_files(file)
    tab.wait_for_url("**/data?*")


def mark(tab, column, role):
    tab.get_by_role("radiogroup", name=column, exact=True).get_by_label(role).check()


def limit(tab, column, end):
    return tab.get_by_role("group", name=column, exact=True).get_by_label(end)


def choose_method(tab, model):
    tab.locator("#train details").evaluate("details => details.open = true")
    tab.get_by_label("Model", exact=True).select_option(model)
    tab.get_by_label("Optimizer", exact=True).select_option("none")


def press(tab, words):
    tab.get_by_role("button", name=words, exact=True).click()


def scores_in(app, cli, monkeypatch):
    """Each model's versions' scores, as `millsight models` gives them in the app's folder."""
    with monkeypatch.context() as patch:
        patch.chdir(app.folder)
        models = json.loads(cli("models", "--json")[1])
    return {model["name"]: [version["metrics"] for version in model["versions"]] for model in models}


@pytest.fixture
def repeats(app, cli, monkeypatch, store, no_figures):
    """Runs the page's command in another folder, and checks that it gives the scores that the app recorded."""

    def check(tab):
        shutil.copytree(app.folder / "uploads", "uploads")
        code, output, messages = cli(*shlex.split(shown_command(tab))[1:], "compute.workers=1", "--json")
        assert code == 0, messages
        results = json.loads(output)
        recorded = scores_in(app, cli, monkeypatch)
        for result in results if isinstance(results, list) else [results]:
            ours = recorded[result["model_name"]][-1]
            assert ours == pytest.approx({key: result["metrics"][key] for key in ours}, rel=1e-6)
        return results

    return check


def test_the_empty_pages_say_what_to_do(tab, check_screen):
    check_screen(tab, "home")
    for section, words in (("Results", "Nothing has been run yet"), ("Models", "There are no models yet")):
        tab.get_by_role("link", name=section, exact=True).click()
        tab.get_by_text(words).wait_for()
    check_screen(tab, "no-models")


def test_a_production_log(tab, app, check_screen, repeats):
    log = mill(90).assign(day=pd.date_range("2026-01-01", periods=90))
    log["lab value"] = (log.y * 2 + 1).round(3)
    with pd.ExcelWriter("log.xlsx") as book:
        mill(20, seed=1).to_excel(book, sheet_name="Last year", index=False)
        log.to_excel(book, sheet_name="2026", index=False)
    drop(tab, "log.xlsx")
    check_screen(tab, "sheets")
    tab.get_by_role("link", name="2026").click()
    assert float(shown_rows(tab, "The table as it was read")[1]["speed"]) == log.speed[1]

    mark(tab, "y", "Target")
    mark(tab, "day", "Date")
    limit(tab, "y", "At least").fill("low")
    tab.get_by_text("Type a number").wait_for()
    check_screen(tab, "findings")
    limit(tab, "y", "At least").fill("68,5")
    tab.wait_for_url("**68%2C5*")
    press(tab, "Mark “lab value” as another result")
    tab.wait_for_url("**data.outcomes*")
    choose_method(tab, "linear")
    tab.get_by_role("button", name="Train").dblclick()
    tab.wait_for_url("**/jobs/*")
    tab.reload()
    wait_for_result(tab)
    check_screen(tab, "trained")

    assert '--outcome "lab value" --time day --spec y=68.5: --sheet 2026' in shown_command(tab)
    assert len(list(app.folder.glob("mlruns/app/*"))) == 1
    assert tab.frame_locator("iframe").locator("img").count()
    result = repeats(tab)
    press(tab, "Promote y")
    tab.get_by_text("Version 1 is the champion.").wait_for()
    assert float(shown_rows(tab, "Versions")[0]["R²"]) == pytest.approx(result["metrics"]["cv_r2"], rel=1e-3)


def test_the_gate_comparing_and_rolling_back(tab, check_screen):
    tab.get_by_role("link", name="log.xlsx").click()  # With the choices of last time.
    choose_method(tab, "decision_tree")
    press(tab, "Train")
    wait_for_result(tab)
    press(tab, "Promote y")
    assert "scores worse than the champion" in tab.locator(".problem").inner_text()
    assert "--" not in tab.locator(".problem").inner_text()
    check_screen(tab, "refused")
    press(tab, "Go ahead")
    tab.get_by_text("Version 2 is the champion, by force.").wait_for()

    stale = tab.context.new_page()
    stale.goto(tab.url)
    for page, words in ((tab, "Version 1 is the champion."), (stale, "Nothing was rolled back")):
        page.get_by_text("Go back to the previous champion").click()
        press(page, "Roll back")
        page.get_by_text(words).wait_for()
    assert shown_command(tab) == "millsight rollback y"

    press(tab, "Compare the versions")
    wait_for_result(tab)
    assert [row["Version"][:9] for row in shown_rows(tab, "Best first")] == ["Version 1", "Version 2"]
    tab.get_by_role("button", name="R²").click()
    assert [row["Version"][:9] for row in shown_rows(tab, "Best first")] == ["Version 2", "Version 1"]
    with tab.expect_download() as download:
        tab.get_by_role("link", name="Download workbook").click()
    assert len(pd.read_excel(download.value.path(), engine="calamine")) == 2
    check_screen(tab, "compared")


def test_a_recipe_table_with_two_targets_and_hostile_names(tab, check_screen, repeats):
    rng = np.random.default_rng(0)
    parts = ["水泥 (%)", "<img src=x onerror=alert(1)>", "sand, ${fine}"]
    table = pd.DataFrame((100 * rng.dirichlet([6, 4, 8], 50)).round(2), columns=parts)
    table["强度 (MPa)"] = (table[parts[0]] - 0.4 * table[parts[1]] + rng.normal(0, 1, 50)).round(2)
    table["FLOW(cm)"] = (30 + table[parts[1]] + rng.normal(0, 1, 50)).round(2)
    table.to_csv("配方.csv", index=False)
    drop(tab, "配方.csv")
    mark(tab, "强度 (MPa)", "Target")
    mark(tab, "FLOW(cm)", "Target")
    mark(tab, parts[2], "Input")
    limit(tab, "FLOW(cm)", "At least").fill("70")
    limit(tab, "FLOW(cm)", "At most").fill("45")
    choose_method(tab, "linear")
    with tab.expect_navigation(url="**/data"):
        press(tab, "Train")
    tab.get_by_text("The upper limit must be above the lower.").wait_for()
    assert not tab.locator("main img").count()
    limit(tab, "FLOW(cm)", "At least").fill("40")
    limit(tab, "FLOW(cm)", "At most").fill("65")
    press(tab, "Train")
    tab.locator("#no-result").wait_for()  # That part all but decides FLOW, so the checks ask about it.
    with tab.expect_navigation():
        press(tab, f"Use “{parts[1]}” as an input")
    wait_for_result(tab)
    assert "FLOW(cm)=40:65" in shown_command(tab)
    assert [result["inputs"] for result in repeats(tab)] == [parts, parts]


def test_a_designed_experiment_by_keyboard(tab, check_screen, repeats):
    rng = np.random.default_rng(0)
    runs = pd.DataFrame(2 * list(product((150, 170), (2, 4), (10, 20))), columns=["heat", "pressure", "dwell"])
    runs["seal"] = (0.2 * runs.heat + 2 * runs.pressure + rng.normal(0, 0.4, 16)).round(2)
    runs.sample(frac=1, random_state=0).to_csv("trial.csv", index=False)
    drop(tab, "trial.csv")
    tab.get_by_label("Find a column").press_sequentially("sea")
    for key in ("Enter", "ArrowRight"):
        tab.keyboard.press(key)
    tab.get_by_text("This is a designed experiment").first.wait_for()
    for key in ("Tab", "Tab", "Tab", "Enter"):  # Past the two limits, to Train.
        tab.keyboard.press(key)
    wait_for_result(tab)
    tab.locator(".trained").get_by_text("The effects are real").wait_for()
    repeats(tab)
    tab.get_by_role("link", name="Models", exact=True).click()
    tab.get_by_text("Predicts seal").wait_for()
    check_screen(tab, "models")


def test_the_mlflow_ui_shows_the_run_and_needs_its_own_secret(tab, app):
    mill(40).rename(columns={"y": "gloss"}).to_csv("gloss.csv", index=False)
    drop(tab, "gloss.csv")
    mark(tab, "gloss", "Target")
    choose_method(tab, "linear")
    press(tab, "Train")
    wait_for_result(tab)
    tab.get_by_role("link", name="Models", exact=True).click()
    tab.locator(".gallery a").first.click()
    with tab.context.expect_page() as opened:
        tab.get_by_role("link", name="Open in MLflow").click()
    ui = opened.value
    ui.get_by_text("cv_rmse").first.wait_for(timeout=120_000)
    assert app.address.rpartition("/")[2] not in ui.url + ui.evaluate("document.referrer")
    assert requests.get(ui.evaluate("location.origin") + "/").status_code == 403


def test_cancelling_an_example_registers_nothing(tab, app, cli, monkeypatch, check_screen):
    tab.get_by_role("link", name="Simulated spinning mill").click()
    tab.get_by_text("from 30 inputs on 105 rows").wait_for()
    check_screen(tab, "example")
    press(tab, "Train")
    press(tab, "Cancel")
    tab.get_by_text("This was cancelled.").wait_for()
    tab.get_by_role("link", name="Results", exact=True).click()
    tab.get_by_text("Cancelled", exact=True).wait_for()
    check_screen(tab, "results")
    assert "yarn-strength" not in scores_in(app, cli, monkeypatch)


def test_a_bad_file_gets_the_readers_message_and_a_wide_one_is_legible(tab, app):
    Path("broken.xlsx").write_bytes(b"PK\x03\x04 and no more")
    drop(tab, "broken.xlsx")
    assert "broken.xlsx cannot be opened as a workbook" in tab.locator(".problem").inner_text()
    tab.goto(f"{app.address}/")
    cells = np.random.default_rng(0).normal(size=(30, 300)).round(2)
    pd.DataFrame(cells, columns=[f"传感器 {j} (°C)" for j in range(300)]).to_csv("wide.csv", index=False)
    drop(tab, "wide.csv")
    tab.get_by_label("Find a column").fill("器 29")
    assert tab.get_by_role("radiogroup").count() == 11
    assert tab.evaluate("document.documentElement.scrollWidth") <= 1366
    picture(tab, "wide")
