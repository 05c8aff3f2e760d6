"""Reading and checking a simulated table of 100 columns, beside `pandas.read_csv` on the clean file.

The table has a row number, a lot, a timestamp, a category, 95 measurements with 1% blanks, and a target. The *clean*
file is as pandas writes it. The *mill's* file holds the same values under a title, with semicolons, decimal commas,
day-first dates and `n/a` for blanks. Millsight's time covers reading and every check. Each figure is the least of
three runs in a fresh process, after imports; memory is that process's greatest growth in resident size, sampled
every 5 ms. Ten times the rows are compared at 5,000 and 50,000, and at 20,000 and 200,000.
"""

import multiprocessing
import tempfile
import threading
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from benchmarks.harness import timed
from millsight.dataset.dataset import Roles
from millsight.dataset.roles import examine
from millsight.tables.reading import read_table


def simulate(rows):
    rng = np.random.default_rng(0)
    values = rng.normal(50, 10, (rows, 95)).round(2)
    strength = (values[:, :3].sum(axis=1) + rng.normal(0, 10, rows)).round(2)
    values[rng.random(values.shape) < 0.01] = np.nan
    labels = {
        "row": np.arange(rows),
        "lot": np.arange(rows) // 20,
        "made": pd.date_range("2024-01-13", periods=rows, freq="7min"),
        "machine": rng.choice(["ring", "rotor", "air jet"], rows),
    }
    return pd.concat([pd.DataFrame(labels), pd.DataFrame(values).add_prefix("x")], axis=1).assign(strength=strength)


def save(table, path, dialect):
    with path.open("w", encoding="utf-8", newline="") as file:
        if dialect == "clean":
            table.to_csv(file, index=False)
        else:
            file.write("Simulated production report\n\n")
            table.to_csv(file, index=False, sep=";", decimal=",", na_rep="n/a", date_format="%d/%m/%Y %H:%M")
    return path


def check(path):
    examine(read_table(path), Roles("strength"))


def watch(work, path):
    process, done = psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]

    def sample():
        while not done.wait(0.005):
            sizes.append(process.memory_info().rss)

    threading.Thread(target=sample, daemon=True).start()
    seconds = timed(lambda: work(path) is None, repeats=3)[1]
    done.set()
    return seconds, (max(sizes) - sizes[0]) / 1e6


def cost(work, path):
    """Seconds and megabytes, in a process of its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(watch, work, path).result()


def measure(rows=50_000):
    with tempfile.TemporaryDirectory() as folder:
        sizes = (rows // 10, rows, 4 * rows // 10, 4 * rows)
        files = {n: save(simulate(n), Path(folder, f"{n}.csv"), "clean") for n in sizes}
        costs = {n: cost(check, path) for n, path in files.items()}
        peer = cost(pd.read_csv, files[rows])[0]
        mill = cost(check, save(simulate(rows), Path(folder, "mill.csv"), "mill"))[0]
    speed = {
        f"File of {rows:,} rows": ["clean", "the mill's"],
        "Read and check (s)": [costs[rows][0], mill],
        "pandas.read_csv, clean (s)": peer,
        "Target (s), under": 3 * peer + 2,
    }
    growth = [
        {
            "Rows": f"{small:,} to {large:,}",
            "Seconds": f"{costs[small][0]:.2f} to {costs[large][0]:.2f}",
            "Megabytes": f"{costs[small][1]:.0f} to {costs[large][1]:.0f}",
            "Times the time": costs[large][0] / costs[small][0],
            "Times the memory": costs[large][1] / costs[small][1],
            "Target, at most": 12,
        }
        for small, large in (sizes[:2], sizes[2:])
    ]
    return [pd.DataFrame(speed).round(2), pd.DataFrame(growth).round(1)]
