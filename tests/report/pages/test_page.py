import base64
import html
import io
import re
from dataclasses import replace

import numpy as np
import pytest
from fontTools.ttLib import TTFont
from PIL import Image

from millsight.evaluation.comparison import compare
from millsight.report.drivers import drivers
from millsight.report.figures.for_comparison import comparison_figures, comparison_tables
from millsight.report.figures.for_run import run_figures
from millsight.report.figures.style import DPI, TEXT_POINTS
from millsight.report.pages.font import embedded_font
from millsight.report.pages.page import About, comparison_page, run_page
from millsight.report.verdict import verdict
from tests.app.conftest import check_screen  # noqa: F401

HOSTILE = "</title></pre><script>window.hacked=1</script>{{ 7*7 }}"
ABOUT = About(model_name=HOSTILE, source=HOSTILE, simulated=True, command=HOSTILE, settings={HOSTILE: HOSTILE})


def page_of(comparisons, images, *, simulated=False):
    tables = comparison_tables(comparisons)
    return comparison_page(
        title=HOSTILE, simulated=simulated, comparisons=comparisons, tables=tables, images=images, command=HOSTILE
    )


@pytest.fixture
def no_font(monkeypatch):
    monkeypatch.setattr("millsight.report.pages.rendering.embedded_font", lambda text: "")


def test_the_page_says_everything_in_order_and_as_text(analysis, no_font):
    page = run_page(analysis, {}, ABOUT)
    moved = [] if analysis.data.times is None else ["moved"]
    assert re.findall(r'<section id="(\w+)"', page) == ["verdict", "drivers", *moved, "worst", "data", "method"]
    assert not re.search("<(script|img|i>)", page)
    text = html.unescape(page)
    said = [*verdict(analysis)[1:], *drivers(analysis), *analysis.insight.worst.reasons]
    for sentence in [*said, HOSTILE, "associations", "Simulated data"]:
        assert sentence in text
    assert not re.search(r"\b(nan|inf|None)\b", text)


def test_rules_that_hold_stand_apart_and_each_column_is_explained(pass_fail, no_font):
    table = pass_fail.rules["distill"].table
    page = html.unescape(run_page(pass_fail, {}, ABOUT))
    holding, others = re.search("These hold up(.*)These do not hold up(.*)columns mean", page, re.DOTALL).groups()
    assert 0 < table["holds up"].sum() < len(table)
    for rule, holds in zip(table.rule, table["holds up"], strict=True):
        assert (f">{rule}<" in holding, f">{rule}<" in others) == (holds, not holds)
    for heading in set(re.findall("<th class[^>]*>(.*?)</th>", holding + others)):
        assert f"<dt>{heading}</dt>" in page


def test_real_data_is_not_called_simulated(useless):
    assert "Simulated" not in run_page(useless, {}, replace(ABOUT, simulated=False))


def test_heavy_figures_are_named_instead_of_shown(useless):
    noise = io.BytesIO()
    Image.fromarray(np.random.default_rng(0).integers(256, size=(1000, 490), dtype=np.uint8)).save(noise, "png")
    page = run_page(useless, dict.fromkeys(run_figures(useless), noise.getvalue()), ABOUT)
    assert len(page.encode()) < 3e6
    assert page.count("<img") == 3
    assert "only among the artifacts: figures/" in page


def test_a_comparison_states_each_rankings_result(quantity, pass_fail, useless, sweep, no_font):
    comparisons = compare(sweep(quantity, 3) + sweep(pass_fail, 2) + sweep(useless, 1))
    page = page_of(comparisons, images={})
    assert not re.search("<(script|img|u>)", page)
    assert all(comparison.statement in html.unescape(page) for comparison in comparisons)
    assert page.count("It is not shown to work") == 1


def test_a_comparison_names_methods_in_words(quantity, sweep, no_font):
    labels = ("model=linear selector=none", "model=svr selector=lasso")
    comparisons = compare([replace(run, label=label) for run, label in zip(sweep(quantity, 2), labels, strict=True)])
    page = page_of(comparisons, images={})
    assert "Support vector machine, inputs by lasso" in page
    assert "model=" not in page and "selector=" not in page
    assert comparison_tables(comparisons)["comparison/leaderboard.csv"].run.tolist() == list(labels)


def test_a_font_is_embedded_only_for_the_chinese_that_is_used():
    assert embedded_font("Größe ± 5") == ""
    font = TTFont(io.BytesIO(base64.b64decode(embedded_font("strength 强力"))))
    assert set(font.getBestCmap()) == set(map(ord, "强力"))


@pytest.mark.system
@pytest.mark.parametrize("kind", ["quantity", "pass_fail", "comparison"])
def test_in_a_browser(kind, page, tmp_path, quantity, pass_fail, sweep, request):
    if kind == "comparison":
        comparisons = compare(sweep(quantity, 14) + sweep(pass_fail, 4))
        images = {path: draw() for path, draw in comparison_figures(comparisons).items()}
        text = page_of(comparisons, images, simulated=True)
    else:
        analysis = quantity if kind == "quantity" else pass_fail
        images = {path: draw() for path, draw in run_figures(analysis).items()}
        text = run_page(analysis, images, ABOUT)
    (report := tmp_path / "report.html").write_text(text, encoding="utf-8")
    requests, complaints = [], []
    page.on("request", lambda sent: requests.append(sent.url))
    page.on("pageerror", lambda error: complaints.append(error))
    page.on("console", lambda message: complaints.append(message.text))
    page.goto(report.as_uri())

    assert report.stat().st_size < 3e6
    assert [url for url in requests if not url.startswith("data:")] == [report.as_uri()]
    assert complaints == []
    assert page.evaluate("window.hacked") is None
    assert page.inner_text("pre") == HOSTILE
    assert "<script>window.hacked=1</script> $x^$ spindle speed" in page.inner_text("main")
    assert page.locator("figure").count() == len(images)
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert page.evaluate("document.fonts.ready.then(fonts => [...fonts].map(font => font.status))") == ["loaded"]
    assert page.pdf().startswith(b"%PDF")
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 688, "height": 900})  # A4, less its margins.
    assert page.evaluate("document.documentElement.scrollWidth") <= 688

    page.emulate_media(media="screen")
    page.goto("about:blank")
    page.set_content('<iframe sandbox="allow-scripts"></iframe>')  # As the MLflow UI shows it.
    show = (
        "text => { document.querySelector('iframe').src = URL.createObjectURL(new Blob([text], {type: 'text/html'})) }"
    )
    page.evaluate(show, text)
    assert page.frame_locator("iframe").locator("pre").inner_text() == HOSTILE

    page.goto(report.as_uri())
    page.set_viewport_size({"width": 390, "height": 800})
    narrowest = page.evaluate("Math.min(...[...document.images].map(image => image.width / image.naturalWidth))")
    assert narrowest * DPI * TEXT_POINTS / 72 >= 11
    assert page.evaluate("[...document.querySelectorAll('.scroll')].every(box => box.scrollWidth <= box.clientWidth)")
    request.getfixturevalue("check_screen")(page, f"report-{kind}")
