"""Whole commands, from start to exit, beside release 0.1.0, which is taken from the repository's history.

The tables are rows drawn at random from three public ones: 20 of slump, 200 of concrete and 1,000 of red wine. Each
release first runs every command once on another table, so that its bytecode and its compiled kernels are cached, as
they are for a user from the second day on. `train` runs on an empty store and then again on the same one, and `predict`
is the quicker of two runs on the training table. Memory is the peak of all of a command's processes together.

The other commands are set against 0.1.0's `train` on the existing store. Each records its run and writes its page,
but for `design sample`, which has none. `suggest` and `monitor` get up to 100 rows that were not trained on.
"""

import os
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from scipy.stats import gmean

from benchmarks.harness import DATA, command, figures, simulated
from benchmarks.history import ROOT, release_environment

NEW_ROWS = 100
PREDICTIONS = 2
ALARM_CODE = 3


@dataclass(frozen=True)
class Table:
    folder: Path  # It holds train.csv, new.csv, and a folder for each release to work in.
    rows: pd.DataFrame

    @classmethod
    def write(cls, name, whole, n_rows):
        """The last column is the target."""
        shuffled = whole.rename(columns={whole.columns[-1]: "y"}).sample(frac=1, random_state=0)
        folder = Path(name).resolve()
        for release in ("old", "new"):
            (folder / release).mkdir(parents=True)
        shuffled[:n_rows].to_csv(folder / "train.csv", index=False)
        shuffled[n_rows : n_rows + NEW_ROWS].to_csv(folder / "new.csv", index=False)
        return cls(folder, shuffled[:n_rows])

    def other_commands(self):
        inputs = self.rows.columns[:3]
        controls = [word for name in inputs for word in ("--control", name)]
        ranges = [f"{name}={self.rows[name].min()}:{self.rows[name].max()}" for name in inputs]
        least = ["--min", self.rows.y.quantile(0.25)]
        page = ["--page", "page.html"]
        aim = ["--target", "y", "--maximize", "--rows", 4]
        half = len(self.rows) // 2
        halves = ["--between", f"rows=1:{half}", f"rows={half + 1}:{len(self.rows)}"]
        return {
            "suggest": ["suggest", "y/1", "../new.csv", *controls, *least, "-o", "advice.csv", *page],
            "design best": ["design", "best", "y/1", "--maximize", "-o", "best.csv", *page],
            "design window": ["design", "window", "y/1", *controls, *least, "-o", "window.csv", *page],
            "design sample": ["design", "sample", *ranges, "--rows", 30, "-o", "plan.csv"],
            "design next": ["design", "next", "../train.csv", *aim, "-o", "next.csv", *page],
            "monitor": ["monitor", "y/1", "../new.csv", *page],
            "why": ["why", "y/1", *halves, *page],
        }


def public_tables():
    slump = pd.read_csv(DATA / "slump_test.data").drop(columns=["%No", "SLUMP(cm)", "FLOW(cm)"])
    concrete = pd.read_excel(DATA / "Concrete_Data.xls").rename(columns=lambda name: name.split("(")[0].strip())
    wine = pd.read_csv(DATA / "winequality-red.csv", sep=";")
    return [Table.write("slump", slump, 20), Table.write("concrete", concrete, 200), Table.write("wine", wine, 1000)]


def costs_on(table, environments, *, once=False):
    """Each command's cost, by release and name. The releases take turns, so that a busy spell falls on both."""

    def run(release, words):
        place = {"folder": table.folder / release, "environment": environments[release]}
        return command(*words, fresh=False, codes=(0, ALARM_CODE), **place)

    train = ["train", "../train.csv", "--target", "y"]
    predict = ["predict", "y/1", "../train.csv", "-o", "out.csv"]
    costs = {release: {} for release in environments}
    for name in ("empty",) if once else ("empty", "existing"):
        for release in environments:
            costs[release][name] = run(release, train)
    for release in environments:
        repeats = [run(release, predict) for _ in range(1 if once else PREDICTIONS)]
        costs[release]["predict"] = min(repeats, key=lambda cost: cost.seconds)
    for name, words in table.other_commands().items():
        costs["new"][name] = run("new", words)
    return costs


def side_by_side(costs):
    titles = {"empty": "`train`, empty store", "existing": "`train`, existing store", "predict": "`predict`"}
    rows = []
    for name, title in titles.items():
        for n_rows, of in costs.items():
            old, new = of["old"][name], of["new"][name]
            row = {"Command": title, "Rows": f"{n_rows:,}", "0.1.0": str(old), "Now": str(new)}
            rows.append(row | {"Times faster": f"{old.seconds / new.seconds:.2f}"})
    return pd.DataFrame(rows)


def shares_of_train(costs, names):
    def cell(of, name):
        return f"{of['new'][name].seconds / of['old']['existing'].seconds:.2f} ({of['new'][name]})"

    rows = [{"Command": f"`{name}`"} | {f"{n:,} rows": cell(of, name) for n, of in costs.items()} for name in names]
    return pd.DataFrame(rows)


def summary(costs, others):
    def ratios(names, measure):
        pairs = [(of["old"][name], of["new"][name]) for of in costs.values() for name in names]
        return [getattr(old, measure) / getattr(new, measure) for old, new in pairs]

    trains = ("empty", "existing")
    shares = [of["new"][name].seconds / of["old"]["existing"].seconds for of in costs.values() for name in others]
    return figures(
        ("`train`: times faster, geometric mean", f"{gmean(ratios(trains, 'seconds')):.2f}", "≥ 2"),
        ("The same by processor time", f"{gmean(ratios(trains, 'processor_seconds')):.2f}", ""),
        ("`train`: memory over 0.1.0's, worst", f"{1 / min(ratios(trains, 'megabytes')):.2f}", "≤ 1"),
        ("`predict`: times faster, geometric mean", f"{gmean(ratios(['predict'], 'seconds')):.2f}", "≥ 1.5"),
        ("Other commands: share of 0.1.0's `train`, worst", f"{max(shares):.2f}", "< 0.5"),
    )


def measure():
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    tables = public_tables()
    with release_environment() as old:
        environments = {"old": old, "new": os.environ | {"PYTHONPATH": str(ROOT / "src")}}
        costs_on(Table.write("warming", simulated(160, 7), 120), environments, once=True)
        costs = {len(table.rows): costs_on(table, environments) for table in tables}
    others = list(tables[0].other_commands())
    return [summary(costs, others), side_by_side(costs), shares_of_train(costs, others)]
