"""Small simulated tables with a known law."""

import numpy as np
import pandas as pd

QUICK = ["model=linear", "optimizer=none", "compute.workers=1"]


def mill(rows=80, seed=0, noise=0.3):
    """y = 2 speed − heat + a step for line B. `dust` is useless, and `heat` has blanks."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "speed": rng.normal(10, 1, rows).round(2),
            "heat": rng.normal(50, 1, rows).round(1),
            "passes": rng.integers(1, 6, rows),
            "dust": rng.normal(size=rows).round(3),
            "line": rng.choice(["A", "B", "C"], rows),
        }
    )
    table["y"] = (100 + 2 * table.speed - table.heat + (table.line == "B") + rng.normal(0, noise, rows)).round(3)
    table.loc[::17, "heat"] = np.nan
    return table


def graded(rows=150, seed=0, labels=("pass", "fail"), cuts=(0.75,)):
    table = mill(rows, seed, noise=0.8)
    return table.assign(y=np.array(list(labels))[np.searchsorted(table.y.quantile(list(cuts)), table.y)])
