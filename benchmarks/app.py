"""`millsight app` in an empty folder, on simulated tables of 12 inputs. The first page and the file are timed in
Chromium, from starting the command and from choosing the file, once the app has loaded its libraries. Training starts
when its page first reports fits. The batch is the median of 20 answers over HTTP. Memory is that of all the app's
processes (PSS) after each of twenty runs of a linear model on 60 rows, each with its report.
"""

import os
import time
from statistics import median

import psutil
import requests

from benchmarks.harness import figures, simulated, timed
from tests.app.driving import running_app
from tests.conftest import chromium

RUNS = int(os.environ.get("MILLSIGHT_APP_RUNS", "20"))  # Fewer, to try the benchmark itself.
SETTLED_RUNS = 3  # Caches fill during the first few.


def family(app):
    process = psutil.Process(app.process.pid)
    return [process, *process.children(recursive=True)]


def wait_until_idle(app):
    before, used = -1, 0
    while used - before > 0.1:
        time.sleep(1)
        before, used = used, sum(sum(process.cpu_times()[:2]) for process in family(app))


def megabytes(app):
    sizes = (process.memory_full_info() for process in family(app))
    return sum(getattr(size, "pss", size.uss) for size in sizes) / 1e6


def show_file(page, app, file):
    page.goto(f"{app.address}/")
    start = time.perf_counter()
    page.locator("input[type=file]").set_input_files(file)
    page.wait_for_url("**/data?*")
    assert "1,000 rows" in page.locator("h1").inner_text()
    return time.perf_counter() - start


def train(app, **choices):
    """The seconds until it was fitting. It returns when the run has ended."""
    start = time.perf_counter()
    job = requests.post(f"{app.address}/data", data={"file": "small.csv", "data.target": "y", **choices}).url
    began = None
    while text := requests.get(f"{job}/progress").text:
        if began is None and ("Fitting" in text or "Explaining" in text):
            began = time.perf_counter() - start
        time.sleep(0.05 if began is None else 0.2)
    assert 'id="result"' in requests.get(job).text
    return began


def answer_batches(page, app):
    requests.post(f"{app.address}/models/promote", data={"name": "y", "version": 1, "--force": "true"})
    page.goto(f"{app.address}/use/batch?model=y")
    form = page.locator("form[hx-post]")
    for field in form.locator("input[type=text]").all():
        field.fill("0.1")
    with page.expect_request(lambda request: request.method == "POST") as sent:
        field.press("Enter")
    request = sent.value
    headers = {"HX-Request": "true"}
    answers = [timed(lambda: requests.post(request.url, data=request.post_data, headers=headers)) for _ in range(20)]
    assert all(answer.ok for answer, _ in answers)
    return median(seconds for _, seconds in answers)


def measure():
    simulated(1000, 12).to_excel("long.xlsx", index=False)
    with chromium() as browser:
        page = browser.new_page()
        start = time.perf_counter()
        with running_app(".") as app:
            page.goto(f"{app.address}/")
            first_page = time.perf_counter() - start
            wait_until_idle(app)
            shown = show_file(page, app, "long.xlsx")
            requests.post(f"{app.address}/uploads?name=small.csv", data=simulated(60, 12).to_csv(index=False))
            starts = [train(app)]
            batch = answer_batches(page, app)
            sizes = []
            for run in range(RUNS):
                requests.post(f"{app.address}/uploads?name={run}.csv", data=simulated(60, 12, run).to_csv(index=False))
                starts.append(train(app, file=f"{run}.csv", model="linear", optimizer="none"))
                sizes.append(megabytes(app))
    settled = min(SETTLED_RUNS, RUNS)
    return [
        figures(
            ("First page", f"{first_page:.2f} s", "2 s"),
            ("A 1,000-row workbook, read and shown", f"{shown:.2f} s", "1 s"),
            ("One batch, default model", f"{batch:.3f} s", "0.2 s"),
            ("From Train to the first fit, creating the store", f"{starts[0]:.2f} s", "no imports"),
            ("The same, later (median)", f"{median(filter(None, starts[1:])):.2f} s", "no imports"),
            (f"Memory after runs {settled} and {RUNS}", f"{sizes[settled - 1]:,.0f} and {sizes[-1]:,.0f} MB", "flat"),
        )
    ]
