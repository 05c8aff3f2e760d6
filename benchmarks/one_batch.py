"""The default model is trained on a simulated table of 100 rows. Its form is opened, and two seconds later, as if they
had been typed, 20 other batches are sent one after another. A time is from the request to the last byte of the answer,
with its interval, chance and reasons. The server's processor time is the mean over the 20.
"""

import re
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from urllib.parse import urlencode
from urllib.request import urlopen

import numpy as np
import pandas as pd
import psutil

import millsight
from benchmarks.harness import simulated, timed
from millsight.report.batch.form import BatchForm

PORT = "5392"
N_BATCHES = 20
TYPING_SECONDS = 2


@contextmanager
def running(*words, path):
    """The server's process, and the address of its form."""
    with psutil.Popen([sys.executable, "-m", "millsight", *words, "--port", PORT], stdout=subprocess.PIPE) as process:
        try:
            address = re.search(r"http://\S+/", process.stdout.readline().decode())[0] + path
            for _ in range(300):
                with suppress(OSError):
                    urlopen(address).close()
                    break
                time.sleep(0.2)
            yield process, address
        finally:
            process.terminate()


def answered(address, fields):
    with urlopen(address, urlencode(fields).encode()) as response:
        assert b"Chance of passing" in response.read()


def measure():
    rows = []
    for n_inputs in (10, 300):
        name = f"of-{n_inputs}"
        model = millsight.train(simulated(100, n_inputs), "y", ["data.spec=['y=45:']"], name=name).model
        keys = {field.name: key for key, field in BatchForm(bundle=model).shared}
        batches = simulated(N_BATCHES, n_inputs, seed=1)[list(keys)].rename(columns=keys).assign(model=f"{name}/1")
        for page, words, path in (
            ("The app", ["app", "--no-browser"], f"use/batch?model={name}"),
            ("The operator's page", ["serve", f"{name}/1"], ""),
        ):
            with running(*words, path=path) as (process, address):
                time.sleep(TYPING_SECONDS)
                before = sum(process.cpu_times()[:2])
                seconds = [timed(lambda one=one: answered(address, one))[1] for one in batches.to_dict("records")]
                busy = (sum(process.cpu_times()[:2]) - before) / N_BATCHES
            times = {"First (s)": seconds[0], "Median (s)": np.median(seconds), "Processor (s)": busy}
            rows.append({"Page": page, "Inputs": n_inputs, **times, "Target (s)": "under 0.2"})
    return [pd.DataFrame(rows).round(3)]
