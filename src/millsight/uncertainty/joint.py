"""The chance that several results all meet their limits, when their errors move together: a Gaussian copula.

Each result keeps its own distribution. Its *normal score* is the standard normal value with the same chance of lying
below it, and the scores of several results are taken to be jointly normal.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtr, ndtri

from millsight.sampling import row_blocks

MAX_NORMAL_SCORE = 8.0  # Beyond this, a chance cannot be told from none or all.
N_POINTS = 31  # Of the lattice that the integral is taken on. A prime, so that each axis gets every level once.
LATTICE_GENERATOR = 12
BLOCK_ROWS = 2000
MIN_EIGENVALUE = 1e-3


class Band(NamedTuple):
    """For each row, the normal scores between which a result passes."""

    low: np.ndarray
    high: np.ndarray

    @classmethod
    def of_probability(cls, passing: np.ndarray) -> Self:
        """For a class with these probabilities. Low scores stand for being in it."""
        return cls(low=np.full(len(passing), -np.inf), high=ndtri(passing))

    @property
    def probability(self) -> np.ndarray:
        """The chance of passing, which keeps its digits however small it is."""
        is_upper_tail = self.low > 0
        return np.where(is_upper_tail, ndtr(-self.low) - ndtr(-self.high), ndtr(self.high) - ndtr(self.low))


def joint_probability(bands: Sequence[Band], correlation: np.ndarray) -> np.ndarray:
    """Each row's chance that every result is in its band. `correlation` is that of the normal scores.

    The same rows always get the same answer, which is good to about 0.005.

    >>> half = Band.of_probability(np.array([0.5]))
    >>> joint_probability([half, half], np.array([[1, 0.5], [0.5, 1]])).round(2)
    array([0.33])
    """
    chances = np.column_stack([band.probability for band in bands])
    if np.array_equal(correlation, np.eye(len(bands))):
        return chances.prod(axis=1)
    order = np.argsort(chances, axis=1, kind="stable")  # The tightest limit first, which makes the integrand flattest.
    lows = np.take_along_axis(np.column_stack([band.low for band in bands]), order, axis=1)
    highs = np.take_along_axis(np.column_stack([band.high for band in bands]), order, axis=1)
    joint = []
    for rows in row_blocks(len(order), BLOCK_ROWS):
        factors = np.linalg.cholesky(correlation[order[rows, :, None], order[rows, None, :]])
        joint.append(_integrate(lows[rows], highs[rows], factors))
    least_possible = 1 - (1 - chances).sum(axis=1)
    return np.maximum(np.concatenate(joint), least_possible).clip(0, 1)


def nearest_correlation(pairwise: np.ndarray) -> np.ndarray:
    """Correlations that were estimated a pair at a time, made into a matrix that some distribution has."""
    values, vectors = np.linalg.eigh(pairwise)
    if values.min() >= MIN_EIGENVALUE:
        return pairwise
    covariance = (vectors * np.maximum(values, MIN_EIGENVALUE)) @ vectors.T
    spread = np.sqrt(np.diag(covariance))
    return covariance / np.outer(spread, spread)


def _integrate(lows: np.ndarray, highs: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """Genz's method: draw each score in its band given the earlier ones, and multiply the chances."""
    n_rows, n_results = lows.shape
    joint = np.ones((n_rows, 1))
    draws: list[np.ndarray] = []
    for j in range(n_results):
        mean = sum(factors[:, j, [i]] * draw for i, draw in enumerate(draws))
        spread = factors[:, j, [j]]
        below = ndtr((lows[:, [j]] - mean) / spread)
        within = ndtr((highs[:, [j]] - mean) / spread) - below
        joint = joint * within
        if j < n_results - 1:
            levels = np.arange(N_POINTS) * pow(LATTICE_GENERATOR, j, N_POINTS) % N_POINTS
            shares = below + within * (levels + 0.5) / N_POINTS
            draws.append(ndtri(shares).clip(-MAX_NORMAL_SCORE, MAX_NORMAL_SCORE))
    return joint.mean(axis=1)
