"""One app and one browser for a whole module. Its tests share the app's folder, and each has its own tab."""

import os
from pathlib import Path

import pytest

from tests.app.driving import WIDTHS, picture, running_app
from tests.conftest import chromium, forget_store

# Frames are left out, since a report runs no script. A test opens one by itself to check it.
RUN_AXE = """async () => (await axe.run({iframes: false, resultTypes: ["violations"]})).violations
    .filter(found => ["serious", "critical"].includes(found.impact))
    .map(found => `${found.id}: ${found.nodes[0].html} ${found.nodes[0].failureSummary}`)"""


@pytest.fixture(scope="module")
def app_folder(tmp_path_factory):
    """Empty. A module may override this, to begin with a store."""
    return tmp_path_factory.mktemp("app")


@pytest.fixture(scope="module")
def app(app_folder):
    with pytest.MonkeyPatch.context() as patch:
        forget_store(patch)
        with running_app(app_folder) as started:
            yield started


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def tab(browser, app):
    """At the first page. A script's error, a breach of the content policy or a request elsewhere fails the test."""
    faults = []
    with browser.new_context(viewport={"width": WIDTHS[0], "height": 768}) as context:
        context.set_default_timeout(60_000)
        context.on("weberror", lambda error: faults.append(str(error.error)))
        context.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        context.on("request", lambda sent: sent.url.startswith("http://127.0.0.1:") or faults.append(sent.url))
        page = context.new_page()
        page.goto(f"{app.address}/")
        yield page
    assert not faults


@pytest.fixture(scope="session")
def check_screen():
    """Checks a page at both widths: axe-core finds nothing serious, and it does not scroll sideways.

    With MILLSIGHT_SCREENS naming a folder, its pictures are saved there.
    """
    if not Path(os.environ.get("MILLSIGHT_AXE", "")).is_file():
        pytest.skip("needs axe-core: npm install --prefix DIR axe-core, and set MILLSIGHT_AXE to its axe.min.js")
    axe = Path(os.environ["MILLSIGHT_AXE"]).read_text(encoding="utf-8")

    def check(page, name):
        page.evaluate(axe)
        for width in reversed(WIDTHS):
            page.set_viewport_size({"width": width, "height": 768})
            picture(page, name)
            assert page.evaluate(RUN_AXE) == [], f"{name} at {width} px"
            assert page.evaluate("document.documentElement.scrollWidth") <= width, f"{name} at {width} px"

    return check
