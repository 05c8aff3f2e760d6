from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from millsight.errors import UserError
from millsight.tables.reading import read_table

BATCHES = pd.DataFrame(np.random.default_rng(0).uniform(10, 20, (20, 3)).round(2), columns=["a", "b", "y"])
ROWS = [f"L{k},{a},{b},{y}" for k, (a, b, y) in enumerate(BATCHES.to_numpy())]


def saved(rows):
    Path("mill.csv").write_text("\n".join(["lot,a,b,y", *rows]))
    return "mill.csv"


def labelled(*labels):
    return [f"{label},1,2,3" for label in labels]


@pytest.mark.parametrize(
    "rows",
    [
        [*labelled("USL", "Target", "LSL"), *ROWS],
        [*ROWS, *labelled("Min", "Max")],
        [*ROWS, "", *labelled("Average", "Min", "Max", "SD", "CV%", "Count")],
        [*ROWS[:10], *labelled("Average"), *ROWS[10:], *labelled("Average")],
        [*ROWS[:10], *labelled("Week 1 average"), *ROWS[10:]],
        [*ROWS, "," + ",".join(BATCHES.mean().round(3).astype(str))],
    ],
)
def test_statistics_and_limits_are_not_batches(rows):
    with pytest.raises(UserError, match="not a batch"):
        read_table(saved(rows))
    pd.testing.assert_frame_equal(read_table("mill.csv", totals="drop")[["a", "b", "y"]], BATCHES)


@pytest.mark.parametrize(
    "rows",
    [
        labelled(*["min", "average", "max"] * 6),
        labelled(*["good", "below average", "poor", "good", "average", "good"] * 3),
        [*ROWS, *labelled("Max")],
        [f"x,{a},{b},{c}" for a in (1, 3) for b in (1, 5) for c in (2, 8)] + ["x,2,3,5"],
    ],
)
def test_levels_people_and_centre_points_are_batches(rows):
    assert len(read_table(saved(rows))) == len(rows)


def test_a_short_tables_mean_is_no_run_and_an_average_grade_is():
    Path("runs.csv").write_text("run,heat,yield\nR1,140,61\nR2,150,70\nR3,160,64\nR4,155,68\nMean,,65.75\n")
    with pytest.raises(UserError, match="Row 6 looks like a total"):
        read_table("runs.csv")
    Path("few.csv").write_text("cotton,heat\npoor,140\ngood,150\nfine,160\naverage,155\n")
    assert len(read_table("few.csv")) == 4
