"""What the benchmarks share: clocks, simulated tables, and the public tables and tasks."""

import importlib.util
import shutil
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np
import pandas as pd
import psutil

SHARED = Path(__file__).resolve().parents[2] / "shared"
DATA = SHARED / "data"


def timed(work, clock=time.perf_counter, repeats=1):
    """The result of `work()` and its least time over the repeats. Pass `time.process_time` for processor time."""
    seconds = []
    for _ in range(repeats):
        start = clock()
        result = work()
        seconds.append(clock() - start)
    return result, min(seconds)


def shared_module(name):
    """One of the fixed benchmarks' own files."""
    spec = importlib.util.spec_from_file_location(name, SHARED / "bench" / f"{name}.py")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def accuracy_tasks():
    """The ten fixed tasks, by name."""
    return shared_module("tasks").load_all()


def simulated(rows, inputs, seed=0):
    """A table with three straight effects, an interaction, a bend and noise; other inputs are useless."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, inputs)).round(3)
    y = X[:, :3] @ [1.0, -0.8, 0.6] + 0.6 * X[:, 0] * X[:, 3] + np.maximum(X[:, 4], 0) + 0.4 * rng.normal(size=rows)
    return pd.DataFrame(X, columns=[f"x{j + 1}" for j in range(inputs)]).assign(y=(50 + 5 * y).round(2))


@dataclass
class Cost:
    seconds: float
    busy: float  # The share of the machine's processor time that was used.
    megabytes: float  # The peak of all the command's processes together (PSS).
    largest: float  # The peak of its largest process (RSS).
    output: str
    processor_seconds: float

    def __str__(self):
        return f"{self.seconds:.1f} s, {self.megabytes:,.0f} MB"


def command(*words, program=("-m", "millsight"), fresh=True, folder=".", environment=None, codes=(0,)):
    """Run a whole command, by default on an empty store, and watch its memory."""
    if fresh:
        shutil.rmtree(Path(folder, "mlruns"), ignore_errors=True)
    total = largest = 0
    with TemporaryFile("w+") as output, TemporaryFile("w+") as messages:
        psutil.cpu_percent()
        start = time.perf_counter()
        used = _childrens_seconds()
        arguments = [sys.executable, *program, *map(str, words)]
        process = psutil.Popen(arguments, stdout=output, stderr=messages, cwd=folder, env=environment)
        while True:
            with suppress(psutil.TimeoutExpired):
                code = process.wait(0.5)
                break
            with suppress(psutil.Error):
                sizes = [one.memory_full_info() for one in (process, *process.children(recursive=True))]
                total = max(total, sum(getattr(size, "pss", size.rss) for size in sizes))
                largest = max(largest, *(size.rss for size in sizes))
        seconds, busy = time.perf_counter() - start, psutil.cpu_percent() / 100
        output.seek(0), messages.seek(0)
        if code not in codes:
            raise RuntimeError(messages.read()[-3000:])
        return Cost(seconds, busy, total / 1e6, largest / 1e6, output.read(), _childrens_seconds() - used)


def _childrens_seconds():
    times = psutil.Process().cpu_times()
    return times.children_user + times.children_system


def figures(*rows):
    return pd.DataFrame(rows, columns=["Measure", "Result", "Target"])


def race(work, peer, ours, theirs, target):
    """A row of a side-by-side table, from the two times in seconds."""
    times = {"Millsight (s)": f"{ours:.3g}", "Peer (s)": f"{theirs:.4g}", "Times faster": round(theirs / ours, 1)}
    return {"Work": work, "Peer": peer, **times, "Target": target}
