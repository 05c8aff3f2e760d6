"""The guard, the uploads and the restart, on an app that each test module starts for itself."""

import sys
import time
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import psutil
import pytest
import requests

from tests.app.driving import running_app
from tests.samples import mill

pytestmark = pytest.mark.system


def test_only_our_own_pages_with_the_secret_are_answered(app):
    origin, _, secret = app.address.rpartition("/")
    answer = requests.get(f"{app.address}/")
    assert answer.ok and not answer.cookies
    assert answer.headers["Referrer-Policy"] == "same-origin"
    assert "unsafe" not in answer.headers["Content-Security-Policy"]
    for path in ("/", "/static/app.js", f"/{secret[:-1]}/", f"/{secret}0/"):
        assert requests.get(origin + path).status_code == 403
    strangers = [{"Host": "mill.example"}, {"Origin": "null"}, {"Origin": "http://127.0.0.1:1"}]
    for headers in [*strangers, {"Sec-Fetch-Site": "same-site"}]:
        refused = requests.post(f"{app.address}/uploads?name=stranger.csv", data=b"a,b", headers=headers)
        assert refused.status_code == 403 and secret not in refused.text
    assert not list(app.folder.rglob("stranger.csv"))


def test_uploads_stay_in_their_folder_and_replace_nothing(app):
    def upload(name, content):
        return requests.post(f"{app.address}/uploads", params={"name": name}, data=content).json()["name"]

    names = [upload("../../a.csv", b"1"), upload("C:\\logs\\a.csv", b"2"), upload("a.csv", b"1")]
    assert names == ["a.csv", "a-2.csv", "a.csv"]
    assert {file.name: file.read_bytes() for file in (app.folder / "uploads").iterdir()} == {
        "a.csv": b"1",
        "a-2.csv": b"2",
    }
    assert "over the limit" in requests.get(f"{app.address}/uploads?name=big.csv&bytes=2000000000").json()["error"]

    mill().to_csv(app.folder / "private.csv")
    assert "no longer here" in requests.get(f"{app.address}/data?file=../private.csv").text


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for a browser is a shell script")
def test_no_process_shows_the_secret_and_a_restart_tells_of_unfinished_work():
    browser = Path("browser").resolve()
    browser.write_text('#!/bin/sh\necho "$1" > opened.tmp && mv opened.tmp opened\n')
    browser.chmod(0o700)
    with running_app(".", "--port", "0", BROWSER=str(browser)) as first:
        started = requests.post(f"{first.address}/data", data={"example": "yarn", "data.target": "strength"})
        deadline = time.monotonic() + 30
        while not Path("opened").exists() and time.monotonic() < deadline:
            time.sleep(0.1)
        page = Path(url2pathname(urlsplit(Path("opened").read_text().strip()).path))
        assert first.address in page.read_text() and page.parent.stat().st_mode & 0o077 == 0
        family = psutil.Process(first.process.pid).children(recursive=True)
        secret = first.address.rpartition("/")[2]
        assert family and secret not in str([process.as_dict(["cmdline"]) for process in family])
        first.process.kill()
    with running_app(".") as second:
        job = requests.get(started.url.replace(first.address, second.address))
        assert "closed before this had finished" in job.text and "Start it again" in job.text
