"""Where some training rows lie, and how far other rows are from them. `Domain` says how far is too far."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from millsight.preparation.encoder import UNSEEN
from millsight.sampling import row_blocks

BLOCK_ROWS = 512
LANDMARK_ROWS = 32
MAX_DEVIATIONS = 5.0  # Standardised values are clipped here.


class Signals(NamedTuple):
    """A number for each way in which a row can be unlike the training rows."""

    range_excess: float  # A value lies beyond its column's range.
    pair_residual: float  # A number is not what its closest partner predicts.
    joint_residual: float  # A number is not what all the other columns predict.
    distance: float  # No training row is near.


@dataclass(frozen=True, eq=False, kw_only=True)
class Ranges:
    """The ends of each column of codes. A category's are −∞ and its last level that the model knows."""

    low: np.ndarray
    high: np.ndarray
    units: np.ndarray  # (2, columns): of an excess below and above. The range, or more past a long tail.

    @property
    def spans(self) -> np.ndarray:
        """Each number's range, laid out as `units`."""
        spans = self.high - self.low
        return np.tile(np.where(np.isfinite(spans) & (spans > 0), spans, 1.0), (2, 1))

    def excess(self, codes: np.ndarray) -> np.ndarray:
        """How far each cell is outside its column's range, in `units`. An unknown category is infinitely far."""
        is_category = np.isinf(self.low)
        is_outside = (codes < self.low) | (codes > self.high) | (is_category & (codes == UNSEEN))
        rows, columns = np.nonzero(is_outside)
        cells = codes[rows, columns]
        below = (self.low[columns] - cells) / self.units[0, columns]
        above = (cells - self.high[columns]) / self.units[1, columns]
        excess = np.zeros_like(codes)
        excess[rows, columns] = np.where(is_category[columns], np.inf, np.maximum(below, above))
        return excess

    def fences(self, max_excess: float) -> tuple[np.ndarray, np.ndarray]:
        """The lowest and highest codes whose excess is at most this."""
        is_category = np.isinf(self.low)
        below, above = max_excess * self.units
        lowest = np.where(is_category, 0, self.low - below)
        highest = np.where(is_category, self.high, self.high + above)
        return lowest, highest


@dataclass(frozen=True, eq=False, kw_only=True)
class Relations:
    """Linear relations among the standardised columns of the model's matrix. They ignore the columns' tails."""

    bulk_low: np.ndarray  # Where each column's tails start.
    bulk_high: np.ndarray
    bulk_mean: np.ndarray
    residual_weights: np.ndarray  # (columns, relations): turns a row into each relation's scaled residual.
    n_pairs: int  # How many of the relations, which come first, are with a single partner.

    def residuals(self, z: np.ndarray) -> np.ndarray:
        """(rows, relations): how far each row is from each relation."""
        if not self.residual_weights.size:
            return z[:, :0]
        clipped = np.minimum(np.maximum(z, self.bulk_low), self.bulk_high)  # Quicker than `clip`.
        return np.abs((clipped - self.bulk_mean) @ self.residual_weights)

    def involvement(self, relation: int) -> np.ndarray:
        """How much each column can add to one relation's residual."""
        return np.abs(self.residual_weights[:, relation]) * (self.bulk_high - self.bulk_low)


@dataclass(frozen=True, eq=False, kw_only=True)
class Neighbours:
    """Some distinct training rows, as standardised rows of the model's matrix."""

    centre: np.ndarray
    spread: np.ndarray
    rows: np.ndarray

    @property
    def matrix(self) -> np.ndarray:
        """The rows on the scale of the model's matrix."""
        return self.rows * self.spread + self.centre

    def standardise(self, matrix: np.ndarray) -> np.ndarray:
        """Other rows on the scale of `rows`."""
        return standardise(matrix, centre=self.centre, spread=self.spread)

    def distances(self, z: np.ndarray) -> np.ndarray:
        """From each standardised row to its nearest neighbour."""
        closeness = z @ self.rows.T  # As |a − b|² = |a|² − 2 (a·b − |b|²/2), the nearest is the closest by this.
        closeness -= self._half_squared_norms
        gaps = self.rows[closeness.argmax(axis=1)]
        gaps -= z
        return np.sqrt(_squared_norms(gaps))

    def squared_distance_ceilings(self, z: np.ndarray) -> np.ndarray:
        """A quick upper bound on the squares of `distances`, from a few landmark rows."""
        landmarks = self._landmarks
        closeness = self.rows[landmarks] @ z.T - self._half_squared_norms[landmarks, None]
        return _squared_norms(z) - 2 * closeness.max(axis=0)

    def squared_gaps(self, row: np.ndarray) -> np.ndarray:
        """What each column adds to one standardised row's squared distance."""
        gaps = np.square(self.rows - row)
        return gaps[gaps.sum(axis=1).argmin()]

    @cached_property
    def _half_squared_norms(self) -> np.ndarray:
        return np.square(self.rows).sum(axis=1) / 2

    @cached_property
    def _landmarks(self) -> np.ndarray:
        """The most central rows, which are near everything in many columns, and some others, for few columns."""
        central = np.argsort(self._half_squared_norms)[: LANDMARK_ROWS // 2]
        others = np.arange(len(central))
        return np.r_[central, others]


@dataclass(frozen=True, eq=False, kw_only=True)
class Region:
    """The training rows' ranges, the relations among their columns, and some of the rows themselves."""

    ranges: Ranges
    relations: Relations
    neighbours: Neighbours

    def signals(self, codes: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        """(rows, signals), with the columns in the order of `Signals`."""
        signals = np.empty((len(codes), len(Signals._fields)))
        range_excess, pair_residual, joint_residual, distance = signals.T
        n_pairs = self.relations.n_pairs
        for rows in row_blocks(len(codes), BLOCK_ROWS):
            z = self.neighbours.standardise(matrix[rows])
            residuals = self.relations.residuals(z)
            range_excess[rows] = self.ranges.excess(codes[rows]).max(axis=1)
            pair_residual[rows] = residuals[:, :n_pairs].max(axis=1, initial=0)
            joint_residual[rows] = residuals[:, n_pairs:].max(axis=1, initial=0)
            distance[rows] = self.neighbours.distances(z)
        return signals


def standardise(matrix: np.ndarray, *, centre: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """In standard deviations, clipped, and in single precision for speed."""
    with np.errstate(over="ignore"):
        z = matrix.astype(np.float32)
        z -= centre.astype(np.float32)
        z /= spread.astype(np.float32)
    return z.clip(-MAX_DEVIATIONS, MAX_DEVIATIONS, out=z)


def _squared_norms(rows: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", rows, rows)
