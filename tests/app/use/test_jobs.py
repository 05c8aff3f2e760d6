"""An engineer's jobs in a browser. Each result's command is then run, and must give the same numbers."""

import json
import shlex
import shutil
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

import millsight
from millsight.wording import percent
from tests.app.driving import JOB_MILLISECONDS, shown_command, shown_rows, wait_for_result
from tests.app.use.tables import DUST, HEAT, gloss, production_log, recipes
from tests.conftest import forget_store, skip_figures
from tests.samples import QUICK

pytestmark = pytest.mark.system
read_workbook = partial(pd.read_excel, engine="calamine")
PASTE = """text => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", text);
    document.activeElement.dispatchEvent(new ClipboardEvent("paste", {clipboardData, bubbles: true}));
}"""


@pytest.fixture(scope="module")
def app_folder(tmp_path_factory, blank_database):
    """With a model of a production log, which is the champion, and two of a recipe table."""
    folder = tmp_path_factory.mktemp("use")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        forget_store(patch)
        skip_figures(patch)
        Path("mlruns").mkdir()
        shutil.copy(blank_database, "mlruns/mlflow.db")
        millsight.train(production_log(100), "yield", [*QUICK, "data.spec=['yield=79:']"])
        millsight.promote("yield")
        for target, other in (("strength", "flow"), ("flow", "strength")):
            millsight.train(recipes(), target, [*QUICK, f"data.outcomes=[{other}]"])
    return folder


@pytest.fixture(autouse=True)
def still_progress_bar(tab):
    """With no graphics card, its animation only takes processor time from the job."""
    tab.add_init_script(
        "const still = new CSSStyleSheet(); still.insertRule('progress { display: none !important }');"
        "document.adoptedStyleSheets = [still]"
    )


@pytest.fixture
def repeat(app, cli, monkeypatch):
    """Runs the command that the page shows. Its own output must equal the page's download, which it gives."""
    monkeypatch.chdir(app.folder)

    def run(tab, *more, code=0):
        _, *words = shlex.split(shown_command(tab))
        if "-o" not in words:
            ended, out, messages = cli(*words, *more)
            assert ended == code, messages
            return json.loads(out)
        downloaded = read_workbook(download(tab, "downloaded.xlsx"))
        ended, _, messages = cli(*words)
        assert ended == code, messages
        pd.testing.assert_frame_equal(downloaded, read_workbook(words[words.index("-o") + 1]))
        return downloaded

    return run


def visit(tab, app, title):
    tab.goto(f"{app.address}/use")
    tab.get_by_role("link", name=title, exact=True).click()
    tab.wait_for_load_state()


def choose_model(tab, reference):
    tab.get_by_label("Model", exact=True).select_option(reference)
    tab.locator(f"input[name=model][value='{reference}']").wait_for(state="attached")


def drop(tab, table, file):
    table.to_excel(file, index=False)
    tab.locator("input[type=file]").set_input_files(file)


def type_in(tab, *texts):
    """With Tab between them."""
    for position, text in enumerate(texts):
        if position:
            tab.keyboard.press("Tab")
        tab.keyboard.type(text)


def press(tab, label):
    with tab.expect_navigation():
        tab.get_by_role("button", name=label, exact=True).click()


def finish(tab, label):
    press(tab, label)
    assert "/jobs/" in tab.url, tab.locator(".error, .problem").all_inner_texts()
    wait_for_result(tab)


def download(tab, file):
    with tab.expect_download() as started:
        tab.get_by_role("link", name="Download workbook").click()
    started.value.save_as(file)
    return file


def error_of(field):
    expect(field).to_have_attribute("aria-invalid", "true", timeout=JOB_MILLISECONDS)
    return field.page.locator(f"[id='{field.get_attribute('aria-describedby').split()[0]}']").inner_text()


def mailed_page(tab, check_screen, name):
    """The page to mail, opened from a file."""
    address = tab.url
    with tab.expect_download() as started:
        tab.get_by_role("link", name="to mail it").click()
    started.value.save_as("mailed.html")
    tab.goto("about:blank")
    tab.set_content(Path("mailed.html").read_text(encoding="utf-8"))
    check_screen(tab, f"mailed-{name}")
    tab.goto(address)


def test_one_batch_is_typed_with_the_keyboard_alone(tab, app, repeat, cli, check_screen):
    tab.goto(f"{app.address}/use")
    check_screen(tab, "use")
    visit(tab, app, "One batch")
    tab.get_by_label("line").focus()
    type_in(tab, "B", "fast", "50,5", "0\n")
    assert error_of(tab.get_by_label("speed")).startswith("Type a number")
    expect(tab.get_by_label("speed")).to_be_focused()
    tab.keyboard.press("Control+a")
    tab.keyboard.type("9.3\n")
    expect(tab.get_by_role("region", name="The answer")).to_be_focused()
    assert tab.evaluate("document.fonts.ready.then(fonts => [...fonts].map(font => font.status))") == ["loaded"]
    check_screen(tab, "batch")

    download(tab, "batch.xlsx")
    assert cli(*shlex.split(shown_command(tab))[1:])[0] == 0
    row = read_workbook("answer.xlsx").iloc[0]
    assert (row.line, row.speed, row[HEAT], row[DUST]) == ("B", 9.3, 50.5, 0)
    assert row.prediction == pytest.approx(110 + 2 * 9.3 - 50.5 + 1, abs=0.3)
    expected = [f"{row.prediction:.2f}", f"{row.lower:.2f} to {row.upper:.2f}", percent(row.probability_in_spec)]
    assert tab.locator(".tiles b").all_inner_texts() == expected


def test_a_week_of_a_log_is_predicted_and_corrected(tab, app, repeat, check_screen):
    visit(tab, app, "Predict a file")
    press(tab, "Predict")
    assert "Choose a file" in error_of(tab.get_by_label("The batches", exact=True))
    drop(tab, production_log(12, start=100).drop(columns="yield"), "planned week.xlsx")
    tab.get_by_label("reasons").check()
    check_screen(tab, "predict")
    finish(tab, "Predict")
    predicted = repeat(tab)
    tab.get_by_role("button", name="Prediction", exact=True).click()
    shown = shown_rows(tab, "Predictions")
    assert [float(row["Prediction"]) for row in shown] == sorted(predicted.prediction)
    assert {row["batch"] for row in shown} == set(predicted.batch)
    assert DUST in shown[0]
    check_screen(tab, "predictions")

    visit(tab, app, "Corrections")
    tab.get_by_label("The batches", exact=True).select_option("planned week.xlsx")
    press(tab, "Find corrections")
    assert error_of(tab.get_by_role("checkbox").first) == "Tick at least one."
    tab.get_by_role("checkbox", name="speed").check()
    tab.get_by_role("group", name="Settings of speed").get_by_label("In steps of").fill("0,5")
    tab.get_by_role("group", name="Settings of speed").get_by_label("Lowest").fill("8")
    check_screen(tab, "suggest")
    finish(tab, "Find corrections")
    changed = repeat(tab).query("status == 'changed'")
    assert len(changed) and (changed.speed % 0.5 == 0).all() and (changed.lower >= 79).all()
    assert sum(row["Status"] == "can be corrected" for row in shown_rows(tab, "Corrections")) == len(changed)


def test_a_window_for_the_control_plan(tab, app, repeat, check_screen):
    visit(tab, app, "Operating window")
    for name in ("speed", HEAT):
        tab.get_by_role("checkbox", name=name).check()
    check_screen(tab, "window")
    finish(tab, "Find the window")
    window = repeat(tab)
    shown = shown_rows(tab, "Settings")
    assert [[row["Control"], float(row["Low"]), float(row["High"])] for row in shown] == (
        window[["control", "low", "high"]].to_numpy().tolist()
    )
    mailed_page(tab, check_screen, "window")


def test_the_cheapest_recipe_that_meets_two_limits(tab, app, repeat, check_screen):
    visit(tab, app, "Best settings")
    choose_model(tab, "strength/1")
    tab.get_by_label("Cheapest").check()
    press(tab, "Find settings")
    assert "price of at least one" in error_of(tab.get_by_label("Price of cement"))
    for name, price in (("cement", "0.12"), ("sand", "0.01")):
        tab.get_by_label(f"Price of {name}").fill(price)
    tab.get_by_label("Lowest that passes").first.fill("40")
    tab.get_by_role("checkbox", name="flow").check()
    tab.get_by_label("Lowest that passes").last.fill("55")
    tab.get_by_text("Rules that the settings").click()
    rule = tab.get_by_role("group", name="Rule 1")
    rule.get_by_label("Rule 1").select_option(label="water")
    rule.get_by_label("Second column").select_option(label="cement")
    rule.get_by_label("Number").fill("0.5")
    check_screen(tab, "best")
    finish(tab, "Find settings")
    best = repeat(tab).iloc[0]
    assert best.cement + best.water + best.sand == pytest.approx(100)
    assert best.water / best.cement <= 0.5
    assert 40 < 20 + 1.6 * best.cement - 1.5 * best.water < 43
    assert 5 + 3 * best.water + 0.6 * best.cement > 55


def test_an_experiment_from_its_plan_to_its_next_runs(tab, app, repeat, check_screen):
    visit(tab, app, "Plan an experiment")
    for number, (name, low, high) in enumerate([("time", "50", "70"), ("heat", "140", "160")], start=1):
        tab.get_by_label(f"Factor {number}", exact=True).focus()
        type_in(tab, name, low, high)
    press(tab, "Add a factor")
    expect(tab.get_by_label("Factor 4", exact=True)).to_be_focused()
    tab.get_by_label("Result 1").fill("gloss")
    tab.get_by_label("Where the best").check()
    check_screen(tab, "plan")
    finish(tab, "Make the plan")
    plan = repeat(tab)
    results = [gloss(time, heat, run) for run, (time, heat) in enumerate(zip(plan.time, plan.heat, strict=True))]

    press(tab, "Enter the results")
    tab.get_by_label("gloss of run 1", exact=True).focus()
    tab.keyboard.type(f"8o.1\n{results[1]}\n")
    tab.evaluate(PASTE, "".join(f"{result}\r\n" for result in results[2:]))
    press(tab, "Save the results")
    assert error_of(tab.get_by_label("gloss of run 1", exact=True)).startswith("Type a number")
    tab.get_by_label("gloss of run 1", exact=True).fill(str(results[0]))
    tab.get_by_role("radio", name="Highest").check()
    check_screen(tab, "runs")
    finish(tab, "Get the next runs")
    sheet = repeat(tab)
    assert sheet.gloss.dropna().tolist() == results
    proposed = shown_rows(tab, "The next runs")
    assert [float(row["time"]) for row in proposed] == sheet.time.tail(4).tolist()
    assert (float(proposed[0]["time"]), float(proposed[0]["heat"])) == pytest.approx((63, 152), abs=3)
    check_screen(tab, "next-runs")

    sheet["gloss"] = [
        gloss(time, heat, run) for run, (time, heat) in enumerate(zip(sheet.time, sheet.heat, strict=True))
    ]
    visit(tab, app, "Enter results")
    with tab.expect_navigation():
        drop(tab, sheet, "filled.xlsx")
    expect(tab.get_by_label("gloss of run 17")).to_have_value(str(sheet.gloss.iloc[-1]))
    press(tab, "Analyse the results")
    tab.get_by_role("button", name="Train", exact=True).click()
    wait_for_result(tab)
    [model] = [model for model in millsight.list_models() if model.name == "gloss"]
    assert millsight.load("gloss/1").is_of_an_experiment
    assert model.versions[0].tags["data"].endswith("filled.xlsx")


def test_a_shift_is_caught_explained_and_trained_on(tab, app, repeat, check_screen):
    visit(tab, app, "Monitor")
    drop(tab, production_log(40, start=100, shift=-3), "spring.xlsx")
    finish(tab, "Check these rows")
    checked = repeat(tab, "--json", code=3)
    assert checked["verdict"] in tab.locator(".answer").inner_text()
    assert float(shown_rows(tab, "Each input's part")[0]["Its part"]) == pytest.approx(
        checked["movements"][0]["change"], rel=1e-5
    )
    assert "--" not in tab.locator("#result").inner_text()
    check_screen(tab, "monitored")
    mailed_page(tab, check_screen, "monitor")
    monitored = tab.url

    with tab.expect_navigation():  # The list does nothing until the page's scripts have loaded.
        tab.get_by_role("link", name="See why it moved").click()
    tab.get_by_label("What to compare").select_option("line")
    expect(tab.get_by_label("Second set")).to_have_value("B")
    check_screen(tab, "why")
    finish(tab, "Explain")
    assert tab.locator(".answer p").all_inner_texts() == repeat(tab, "--json")["sentences"]
    parts = {row["Input"]: float(row["Its part"]) for row in shown_rows(tab, "Each input's part")}
    assert parts["line"] == pytest.approx(1, abs=0.25)

    tab.goto(monitored)
    tab.get_by_role("link", name="Retrain with these rows").click()
    finish(tab, "Retrain")
    assert "Version 2 of yield is ready. Rows added: 40." in tab.locator(".answer").inner_text()
    assert shown_command(tab) == "millsight retrain yield/1 uploads/spring.xlsx"
    [model] = [model for model in millsight.list_models() if model.name == "yield"]
    assert (len(model.versions), model.aliases) == (2, {"champion": 1})
