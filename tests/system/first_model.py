"""An engineer's first model, in an app that another install has started."""

import re
from pathlib import Path

from tests.app.driving import wait_for_result
from tests.samples import mill
from tests.system.processes import wait_until

MILLISECONDS = 120_000


def train_in_the_app(page):
    """The app's address is taken from the log that `running` keeps."""
    printed = wait_until(lambda: re.search(r"http://\S+", next(Path().glob("*.log")).read_text(errors="replace")))
    mill().to_excel("强力 log.xlsx", index=False)
    page.set_default_timeout(MILLISECONDS)
    page.goto(printed[0])
    page.locator("input[type=file]").set_input_files("强力 log.xlsx")
    page.get_by_role("radiogroup", name="y", exact=True).get_by_label("Target").check()
    page.wait_for_url("**target*")
    page.get_by_role("button", name="Train").click()
    wait_for_result(page)
    page.get_by_role("button", name="Promote y", exact=True).click()
    page.get_by_text("Version 1 is the champion.").wait_for()
