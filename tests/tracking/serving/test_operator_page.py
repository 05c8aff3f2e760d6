"""The operator's page, in a browser."""

import socket
import threading
from contextlib import contextmanager
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest
import uvicorn

import millsight
from millsight.report.batch.form import BatchForm, sent_form
from millsight.tracking.serving.scoring import MAX_FORM_BYTES, scoring_app
from tests.app.conftest import check_screen  # noqa: F401
from tests.report.test_batch_form import usual_texts

KEPT = Path(__file__).resolve().parents[2] / "saved_models"

pytestmark = pytest.mark.system


@contextmanager
def serving(bundle):
    server = uvicorn.Server(uvicorn.Config(scoring_app(bundle, host="127.0.0.1"), log_level="warning"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
        finally:
            server.should_exit = True
            thread.join()


def test_a_batch_of_three_components(page, check_screen):  # noqa: F811
    bundle = millsight.load(KEPT / "format1" / "batches_and_rules")
    typed = usual_texts(BatchForm(bundle=bundle, n_components=3))
    asked = set()
    page.on("request", lambda request: asked.add(request.url))
    with serving(bundle) as address:
        page.goto(address)
        page.get_by_role("button", name="Add a component").click()
        page.get_by_role("group", name="Component 3").wait_for()
        page.evaluate("typed => { for (const key in typed) document.getElementById(key).value = typed[key] }", typed)
        weight = page.get_by_role("group", name="Component 3").get_by_label("kg")
        right = weight.input_value()
        weight.fill("<b>heavy</b>")
        weight.press("Enter")
        assert page.locator(".error").inner_text().startswith("Type a number")
        assert weight.input_value() == "<b>heavy</b>"
        check_screen(page, "operator-error")
        weight.fill(right)
        weight.press("Enter")
        page.get_by_role("region", name="The answer").wait_for()
        check_screen(page, "operator")
    expected = sent_form(bundle, typed | {"components": "3"}).answer
    assert page.locator(".tiles b").all_inner_texts() == [tile.value for tile in expected.tiles]
    assert asked == {address}


def test_other_sites_and_huge_forms_are_refused():
    with serving(millsight.load(KEPT / "format1" / "linear")) as address:
        for body, headers, status in (
            (b"a=1", {"Origin": "http://example.com"}, 403),
            (None, {"Host": "example.com"}, 403),
            (b"a" * (MAX_FORM_BYTES + 1), {}, 413),
        ):
            with pytest.raises(HTTPError) as refused:
                urlopen(Request(address, body, headers))
            assert refused.value.code == status
