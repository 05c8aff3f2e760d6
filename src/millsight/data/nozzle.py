"""Simulated auxiliary nozzles of an air-jet loom, over the nozzle paper's five ranges, with a known flow law."""

import numpy as np
import pandas as pd

INLET = "inlet diameter (mm)"
PIPE = "straight pipe diameter (mm)"
LARGE_HOLE = "large hole diameter (mm)"
SMALL_HOLE = "small hole diameter (mm)"
CONE = "cone angle (degrees)"

RANGES = {INLET: (4.0, 8.8), PIPE: (2.0, 4.2), LARGE_HOLE: (0.6, 1.6), SMALL_HOLE: (0.4, 1.0), CONE: (14.0, 40.0)}
CAUSES = (LARGE_HOLE, SMALL_HOLE, CONE)  # The inlet and the pipe only throttle the flow a little.
NOISE = 0.02  # A standard deviation, as a fraction of the flow.


def true_flow(table: pd.DataFrame) -> np.ndarray:
    """Air flow in L/min, without noise. It rises with every input, from about 2 to about 57."""
    inlet, pipe, large, small, cone = (table[name].to_numpy(float) for name in RANGES)
    area = large**2 + 2 * small**2
    discharge = np.sin(np.radians(cone)) ** 1.45
    throttle = np.sqrt(1 + 0.1 * area**2 * (pipe**-4 + inlet**-4))
    return 23.9 * area * discharge / throttle


def simulate(rows: int = 110, seed: int = 0) -> pd.DataFrame:
    """A Latin hypercube of simulated designs: five dimensions, then `flow`."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame()
    for name, (low, high) in RANGES.items():
        strata = (rng.permutation(rows) + rng.random(rows)) / rows
        table[name] = np.round(low + (high - low) * strata, 1 if name == CONE else 2)
    table["flow"] = np.round(true_flow(table) * rng.normal(1, NOISE, rows), 2)
    return table
