"""An engineer's simulated tables, whose laws are known."""

import numpy as np
import pandas as pd

HEAT = "温度 (°C)"
DUST = "<b>dust</b>"


def production_log(rows, *, start=0, shift=0.0):
    """A batch a day. The yield rises with speed and on line B, and falls with heat. `shift` is an unrecorded change."""
    rng = np.random.default_rng(start)
    days = start + np.arange(rows)
    table = pd.DataFrame(
        {
            "batch": [f"B{day:04}" for day in days],
            "date": (pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D")).strftime("%Y-%m-%d"),
            "line": rng.choice(["A", "B"], rows),
            "speed": rng.uniform(8, 12, rows).round(2),
            HEAT: rng.uniform(48, 52, rows).round(1),
            DUST: rng.normal(size=rows).round(2),
        }
    )
    law = 110 + 2 * table.speed - table[HEAT] + (table.line == "B")
    return table.assign(**{"yield": (law + shift + rng.normal(0, 0.3, rows)).round(2)})


def recipes(rows=70):
    """Three parts that make 100. Cement buys strength, and water buys flow."""
    rng = np.random.default_rng(0)
    cement, water = rng.uniform(15, 35, rows).round(1), rng.uniform(8, 18, rows).round(1)
    table = pd.DataFrame({"cement": cement, "water": water, "sand": (100 - cement - water).round(1)})
    strength = 20 + 1.6 * cement - 1.5 * water + rng.normal(0, 0.7, rows)
    return table.assign(
        strength=strength.round(1), flow=(5 + 3 * water + 0.6 * cement + rng.normal(0, 1, rows)).round(1)
    )


def gloss(time, heat, run):
    """A trial's result, which is highest at a time of 63 and a heat of 152."""
    return round(90 - 0.03 * (time - 63) ** 2 - 0.02 * (heat - 152) ** 2 + np.random.default_rng(run).normal(0, 0.2), 2)
