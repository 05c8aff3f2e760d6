"""Weighted statistics of the components in each group, which is a batch or one block of a batch."""

import numpy as np
import pandas as pd

from millsight.assembly.colour import FULL_TURN_DEGREES

STATISTICS = ("mean", "min", "max")


def mean_min_max(values: np.ndarray, group: np.ndarray, weights: np.ndarray, *, n_groups: int) -> np.ndarray:
    """An array of (statistics, groups, columns), over the components that weigh something and were measured."""
    rows = np.flatnonzero(weights > 0)
    rows = rows[np.argsort(group[rows], kind="stable")]
    present, starts = np.unique(group[rows], return_index=True)
    measured = values[rows]
    known = np.isfinite(measured)
    measured[~known] = np.nan
    row_weights = weights[rows, None]

    low = np.fmin.reduceat(measured, starts)
    high = np.fmax.reduceat(measured, starts)
    with np.errstate(invalid="ignore"):
        weighted_sum = np.add.reduceat(np.where(known, measured * row_weights, 0), starts)
        mean = weighted_sum / np.add.reduceat(np.where(known, row_weights, 0), starts)
    mean = np.clip(mean, low, high)  # So that equal values average exactly.

    statistics = np.full((len(STATISTICS), n_groups, values.shape[1]), np.nan)
    statistics[:, present] = [mean, low, high]
    return statistics


def unwrapped(degrees: np.ndarray, group: np.ndarray) -> np.ndarray:
    """The angles, each moved by a whole turn where that brings it nearer to its group's mean direction."""
    if not degrees.size:
        return degrees
    radians = pd.DataFrame(np.radians(degrees))
    sines = np.sin(radians).groupby(group).transform("sum").to_numpy()
    cosines = np.cos(radians).groupby(group).transform("sum").to_numpy()
    direction = np.degrees(np.arctan2(sines, cosines)) % FULL_TURN_DEGREES
    turns = np.round((direction - degrees) / FULL_TURN_DEGREES)
    return degrees + FULL_TURN_DEGREES * turns


def heaviest(values: pd.Series, group: np.ndarray, weights: np.ndarray) -> pd.Series:
    """Each group's value with the most weight behind it; of equals, the first in alphabetical order."""
    mass = pd.Series(weights).groupby([group, values.to_numpy()]).sum()
    pairs = mass.sort_values(ascending=False, kind="stable").index
    leaders = pairs[~pairs.get_level_values(0).duplicated()]
    return pd.Series(leaders.get_level_values(1), index=leaders.get_level_values(0), dtype=values.dtype)
