"""Simulated auxiliary nozzles of an air-jet loom, over the nozzle paper's five ranges, with a known flow law."""

import numpy as np
import pandas as pd

from millsight.data.arguments import check_arguments

INLET = "inlet diameter (mm)"
PIPE = "straight pipe diameter (mm)"
LARGE_HOLE = "large hole diameter (mm)"
SMALL_HOLE = "small hole diameter (mm)"
CONE = "cone angle (degrees)"

RANGES = {INLET: (4.0, 8.8), PIPE: (2.0, 4.2), LARGE_HOLE: (0.6, 1.6), SMALL_HOLE: (0.4, 1.0), CONE: (14.0, 40.0)}
CAUSES = (LARGE_HOLE, SMALL_HOLE, CONE)  # The inlet and the pipe only throttle the flow a little.
NOISE = 0.02  # A standard deviation, as a fraction of the flow.
FLOW_PER_AREA = 23.9  # L/min for each mm² of the holes' squared diameters.
DISCHARGE_EXPONENT = 1.45
THROTTLING = 0.1


def true_flow(table: pd.DataFrame) -> np.ndarray:
    """Compute the air flow of each design, without noise.

    Parameters
    ----------
    table : DataFrame
        Designs, with the five columns in `RANGES`.

    Returns
    -------
    ndarray
        The flow in L/min. It rises with every input, from about 2 to about 57.

    Examples
    --------
    >>> from millsight.data import nozzle
    >>> nozzle.true_flow(nozzle.simulate(20)).shape
    (20,)
    """
    inlet = table[INLET].to_numpy(float)
    pipe = table[PIPE].to_numpy(float)
    large = table[LARGE_HOLE].to_numpy(float)
    small = table[SMALL_HOLE].to_numpy(float)
    cone = table[CONE].to_numpy(float)
    area = large**2 + 2 * small**2
    discharge = np.sin(np.radians(cone)) ** DISCHARGE_EXPONENT
    throttle = np.sqrt(1 + THROTTLING * area**2 * (pipe**-4 + inlet**-4))
    return FLOW_PER_AREA * area * discharge / throttle


def simulate(rows: int = 110, seed: int = 0) -> pd.DataFrame:
    """Simulate a Latin hypercube of nozzle designs, and the flow through each.

    Parameters
    ----------
    rows : int, default=110
        The number of designs.
    seed : int, default=0
        Seeds the designs and the noise.

    Returns
    -------
    DataFrame
        One design a row: five dimensions, then `flow` in L/min.

    Examples
    --------
    >>> from millsight.data import nozzle
    >>> nozzle.simulate(20).shape
    (20, 6)
    """
    check_arguments(rows, seed)
    rng = np.random.default_rng(seed)
    table = pd.DataFrame()
    for name, (low, high) in RANGES.items():
        strata = (rng.permutation(rows) + rng.random(rows)) / rows
        decimals = 1 if name == CONE else 2
        table[name] = np.round(low + (high - low) * strata, decimals)
    table["flow"] = np.round(true_flow(table) * rng.normal(1, NOISE, rows), 2)
    return table
