"""Seconds for each command with its defaults on simulated tables, start-up included. `suggest` moves three controls
for up to 100 rows. The Python column is `model.predict` on the whole table, with its intervals and flags.
"""

from pathlib import Path

import pandas as pd

import millsight
from benchmarks.harness import command, simulated, timed

SHAPES = {"small": (50, 6), "usual": (400, 25), "tall": (4000, 25), "wide": (400, 250), "very tall": (50_000, 25)}


def measure():
    rows = []
    for name, shape in SHAPES.items():
        table = simulated(*shape, seed=7)
        table.to_csv("t.csv", index=False)
        table[:100].to_csv("few.csv", index=False)
        controls = [word for column in ("x1", "x2", "x3") for word in ("--control", column)]
        steps = {
            "check": ["check", "t.csv", "--target", "y"],
            "promote": ["promote", "y", "--force"],
            "predict": ["predict", "y", "t.csv", "-o", "out.csv"],
            "explain 100": ["predict", "y", "few.csv", "-o", "out.csv", "--explain"],
            "suggest": ["suggest", "y", "few.csv", *controls, "--min", "52", "-o", "out.csv"],
            "design best": ["design", "best", "y", "--maximise"],
        }
        train = command("train", "t.csv", "--target", "y")
        row = {
            "Table": f"{name}, {shape[0]:,} × {shape[1]}",
            "train": round(train.seconds, 1),
            "train (MB)": round(train.megabytes),
        }
        row |= {step: round(command(*words, fresh=False).seconds, 1) for step, words in steps.items()}
        model = millsight.load(next(Path("mlruns").rglob("MLmodel")).parent)
        rows.append(
            row | {"Python": round(timed(lambda model=model, table=table: model.predict(table), repeats=2)[1], 3)}
        )
    return [pd.DataFrame(rows)]
