"""Start `millsight app` as a user does, and drive it."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

JOB_MILLISECONDS = 240_000
WIDTHS = (1366, 390)


@dataclass
class App:
    address: str  # With the secret, and without a last slash.
    folder: Path
    process: subprocess.Popen


@contextmanager
def running_app(folder, *words, **environment):
    """The app in this folder, on a free port."""
    command = [sys.executable, "-m", "millsight", "app", "--port", "0", *(words or ["--no-browser"])]
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True, env=os.environ | environment)
    try:
        yield App(re.search(r"http://\S+", process.stdout.readline())[0].rstrip("/"), Path(folder), process)
    finally:
        family = []
        with suppress(psutil.Error):
            family = psutil.Process(process.pid).children(recursive=True)
        process.terminate()
        process.wait(30)
        process.stdout.close()
        for survivor in psutil.wait_procs(family, timeout=3)[1]:
            with suppress(psutil.Error):
                survivor.kill()


def wait_for_result(page):
    """Until a job's page shows its result. A job that ends without one fails the test, with its message."""
    page.locator("#result, #no-result").wait_for(timeout=JOB_MILLISECONDS)
    page.wait_for_load_state()
    assert page.locator("#result").count(), page.locator("#no-result").inner_text()


def picture(page, name):
    """Save the page at its present width, if MILLSIGHT_SCREENS names a folder."""
    if folder := os.environ.get("MILLSIGHT_SCREENS"):
        page.screenshot(path=Path(folder, f"{name}-{page.viewport_size['width']}.png"), full_page=True)


def shown_command(page):
    return page.locator(".command code").first.text_content()


def shown_rows(page, title):
    """The table under this title, as a dictionary of texts for each row."""
    table = page.get_by_role("region", name=title).locator("table")
    headings, *rows = table.evaluate("t => [...t.rows].map(row => [...row.cells].map(c => c.textContent.trim()))")
    return [dict(zip(headings, row, strict=True)) for row in rows]
