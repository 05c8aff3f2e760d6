"""What the benchmarks share: clocks, and the public tables and tasks."""

import importlib.util
import sys
import time
from pathlib import Path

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


def accuracy_tasks():
    """The ten fixed tasks, by name."""
    spec = importlib.util.spec_from_file_location("tasks", SHARED / "bench" / "tasks.py")
    module = sys.modules["tasks"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.load_all()
