"""Rising maps from results to scores, which the processes model. A few wild results then cannot hide the rest."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

RANK_SHARE = 0.2  # Of a score that is the result's normal score.
MIN_BEND = 1e-4  # Zero would divide by zero.
OUTER_SHARE = 0.25  # Of the distinct results at each end, whose chord carries the map beyond them.


def evened(results: np.ndarray) -> np.ndarray:
    """A blend of the results and their normal scores, from 0 to 1. Equal results stay equal."""
    _, positions, counts = np.unique(results, return_inverse=True, return_counts=True)
    normal = ndtri((counts.cumsum() - counts / 2) / len(results))[positions]
    shares = (results - results.min()) / np.ptp(results)
    blend = (1 - RANK_SHARE) * shares / shares.std() + RANK_SHARE * normal / normal.std()
    return (blend - blend.min()) / np.ptp(blend)


def bent(shares: np.ndarray, bends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Standard scores for each of a column of bends, and the log Jacobian of each map.

    A positive bend takes a logarithm from below the least result, and a negative one from above the greatest.
    """
    bend = np.where(np.abs(bends) < MIN_BEND, MIN_BEND, bends)
    stretch = np.expm1(bend)
    stretched = 1 + stretch * shares
    scores = np.log(stretched) / bend
    scores -= scores.mean(axis=1, keepdims=True)
    spread = np.sqrt((scores**2).mean(axis=1, keepdims=True))
    return scores / spread, np.log(stretch / (bend * stretched * spread)).sum(axis=1)


@dataclass(frozen=True)
class Scale:
    """The distinct results in rising order, and a row of their scores for each process."""

    results: np.ndarray
    scores: np.ndarray

    def score(self, result: float) -> np.ndarray:
        """(processes, 1, 1)."""
        return np.array([_through(np.array([result]), self.results, own) for own in self.scores])[:, None]

    def result(self, scores: np.ndarray) -> np.ndarray:
        """The first axis is the process."""
        return np.array([_through(asked, own, self.results) for asked, own in zip(scores, self.scores, strict=True)])


def _through(values: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The broken line through the points, carried on straight at both ends."""
    outer = max(1, int(OUTER_SHARE * len(x)))
    slope_below = (y[outer] - y[0]) / (x[outer] - x[0])
    slope_above = (y[-1] - y[-1 - outer]) / (x[-1] - x[-1 - outer])
    beyond = slope_below * np.minimum(values - x[0], 0) + slope_above * np.maximum(values - x[-1], 0)
    return np.interp(values, x, y) + beyond
