"""Learn a monotone map of each column, which keeps a freak value from throwing a smooth model far off."""

import numpy as np

from millsight.forms import Warp

N_RANK_KNOTS = 33
MARGIN_SHARE_OF_RANGE = 0.25  # How far beyond its training range a column still counts.


def learn_warp(X: np.ndarray, rank_share: float) -> Warp:
    """Standardise a mixture of each column and its ranks. A constant column becomes zero."""
    ordered = np.sort(X.T, axis=1)
    n_knots = N_RANK_KNOTS if rank_share > 0 else 2
    quantiles = ordered[:, np.linspace(0, len(X) - 1, n_knots).round().astype(int)]
    low, high = ordered[:, :1], ordered[:, -1:]
    margin = MARGIN_SHARE_OF_RANGE * (high - low)
    knots = np.hstack([low - margin, quantiles, high + margin])
    values = np.zeros_like(knots)
    for j in np.flatnonzero(high > low):
        values[j] = _knot_values(ordered[j], knots[j], rank_share)
    return Warp(knots, values)


def _knot_values(column: np.ndarray, knots: np.ndarray, rank_share: float) -> np.ndarray:
    """What the knots of one sorted column are mapped to.

    A column with two values gets a gap of one, so that a rare category is no farther off than a common one.
    """
    quantiles = knots[1:-1]
    # The sum of a value's first and last places is twice its mid-rank. Ranks do not grow in the margins.
    ranks = np.pad(column.searchsorted(quantiles) + column.searchsorted(quantiles, "right"), 1, "edge")
    rank_std = len(column) / np.sqrt(3)
    mixed = rank_share * ranks / rank_std + (1 - rank_share) * (knots - column[0]) / column.std()
    warped = np.interp(column, knots, mixed)
    has_two_values = np.count_nonzero(np.diff(column)) == 1
    spread = np.ptp(warped) if has_two_values else warped.std()
    return (mixed - warped.mean()) / spread
