"""A monotone map of each column on its own, which keeps a freak value from throwing a smooth model far off."""

from dataclasses import dataclass

import numpy as np

from millsight.forms.base import Form
from millsight.portable import Portable

KNOTS = 33
MARGIN = 0.25  # How far beyond its training range a column still counts, as a share of that range.


@dataclass(frozen=True, eq=False)
class Warp(Portable, tag="warp"):
    """Straight lines between each column's knots, and level beyond the outermost."""

    knots: np.ndarray  # (columns, knots)
    values: np.ndarray

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return np.array(list(map(np.interp, X.T, self.knots, self.values))).T.copy()


@dataclass(frozen=True, eq=False)
class Warped(Form, tag="warped"):
    """A form of warped columns. Its Shapley values are the inner form's, on the warped rows and background."""

    warp: Warp
    inner: Form

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return self.inner(self.warp(X))


def learn_warp(X: np.ndarray, rank_share: float) -> Warp:
    """Standardise a mixture of each column and its ranks.

    A column with two values gets a gap of one, so that a rare category is no farther off than a common one.
    """
    ordered = np.sort(X.T, axis=1)
    inner = ordered[:, np.linspace(0, len(X) - 1, KNOTS if rank_share else 2).round().astype(int)]
    low, high = ordered[:, :1], ordered[:, -1:]
    knots = np.hstack([low - MARGIN * (high - low), inner, high + MARGIN * (high - low)])
    values = np.zeros_like(knots)
    for j in np.flatnonzero(high > low):
        column = ordered[j]
        ranks = np.pad(column.searchsorted(inner[j]) + column.searchsorted(inner[j], "right"), 1, "edge")
        mixed = rank_share * ranks / (len(X) / np.sqrt(3)) + (1 - rank_share) * (knots[j] - low[j]) / column.std()
        warped = np.interp(column, knots[j], mixed)
        two_values = np.count_nonzero(np.diff(column)) == 1
        values[j] = (mixed - warped.mean()) / (np.ptp(warped) if two_values else warped.std())
    return Warp(knots, values)
