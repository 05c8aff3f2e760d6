"""The one predictive distribution of a quantity: held-out errors, scaled for each row and kept within its bounds."""

import math
from dataclasses import dataclass, field

import numpy as np
from scipy.special import ndtri

from millsight.dataset.bounds import Bounds
from millsight.errors import UserError
from millsight.portable import Portable

MIN_DIFFICULTY = 0.2  # Where the mean is 1.
MAX_DEVIATIONS = 3.0  # Difficulty levels off this far from a column's mean.
LEVEL_DECIMALS = 12  # A level is rounded to these, so that round-off cannot move a quantile to the next score.


def _empty() -> np.ndarray:
    return np.zeros(0)


@dataclass(frozen=True, eq=False, kw_only=True)
class LevelScales(Portable, tag="level_scales"):
    """How much larger the errors are at each value of one input, such as each product."""

    column: int
    values: np.ndarray  # Sorted codes.
    scales: np.ndarray
    otherwise: float  # For any other value.

    def __call__(self, codes: np.ndarray) -> np.ndarray:
        """Each row's scale."""
        cells = codes[:, self.column]
        position = np.minimum(np.searchsorted(self.values, cells), len(self.values) - 1)
        is_known = self.values[position] == cells
        return np.where(is_known, self.scales[position], self.otherwise)


@dataclass(frozen=True, eq=False, kw_only=True)
class Intervals(Portable, tag="intervals"):
    """An error is a score times its row's difficulty, which is piecewise linear in some inputs and the prediction."""

    level: float
    scores: np.ndarray = field(default_factory=_empty)  # Held-out errors' sizes over their difficulty, sorted.
    used: np.ndarray = field(default_factory=_empty)  # Positions among the matrix's columns, then the prediction's.
    centre: np.ndarray = field(default_factory=_empty)  # This and `spread` standardise the `used` columns.
    spread: np.ndarray = field(default_factory=_empty)
    weights: np.ndarray = field(default_factory=_empty)  # The intercept, then one for each of `hinge_features`.
    least: float = MIN_DIFFICULTY
    by_level: LevelScales | None = None
    signed_scores: np.ndarray = field(default_factory=_empty)  # The truth less the prediction, scaled and sorted too.
    skew: float = 0.0  # From 0, which mirrors the scores, to 1, which takes their signs as they are.

    def difficulty(self, codes: np.ndarray, matrix: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        """How large each row's error is expected to be, relative to the usual one."""
        difficulty = np.ones(len(predicted))
        if len(self.used):
            columns = np.column_stack([matrix[:, self.used[:-1]], predicted])
            features = hinge_features(columns, self.centre, self.spread)
            difficulty = np.maximum(1 + features @ self.weights[1:] + self.weights[0], self.least)
        if self.by_level is not None:
            difficulty = difficulty * self.by_level(codes)
        return difficulty

    def score_quantile(self, share: float) -> float:
        """The signed score that this share of new scores stay under."""
        central_share = round(abs(2 * share - 1), LEVEL_DECIMALS)
        mirrored = np.sign(share - 0.5) * conformal_quantile(self.scores, central_share)
        if not self.skew:
            return float(mirrored)
        n_scores = len(self.signed_scores)
        shares = np.arange(1, n_scores + 1) / (n_scores + 1)
        signed = np.interp(share, shares, self.signed_scores)
        return float(mirrored + self.skew * (signed - mirrored))


@dataclass(frozen=True, kw_only=True)
class Forecast:
    """The distribution of each row's result."""

    prediction: np.ndarray
    intervals: Intervals
    difficulty: np.ndarray
    added_variance: np.ndarray | None = None  # From blanks, and from rare or unseen categories.
    bounds: Bounds = field(default_factory=Bounds)

    def quantile(self, share: float) -> np.ndarray:
        """The value that each row's result stays under with this probability."""
        error = self.intervals.score_quantile(share) * self.difficulty
        if self.added_variance is not None:
            median = self.intervals.score_quantile(0.5) * self.difficulty
            distance = np.sqrt(np.square(error - median) + ndtri(share) ** 2 * self.added_variance)
            error = median + np.sign(share - 0.5) * distance
        return self.bounds.clip(self.prediction + error)

    def interval(self, level: float | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The lower and upper ends, with equal chances beyond each. They never leave out the prediction."""
        share = level or self.intervals.level
        lower = np.minimum(self.quantile((1 - share) / 2), self.prediction)
        upper = np.maximum(self.quantile((1 + share) / 2), self.prediction)
        return lower, upper


def check_level(level: float | None) -> None:
    """Refuse a level that no interval can have. None stands for training's."""
    if level is not None and not 0 < level < 1:
        raise UserError(f"The level of an interval is between 0 and 1, such as 0.9, not {level}.")


def conformal_quantile(ordered: np.ndarray, level: float) -> float:
    """The value that a new score stays under with probability `level`; the largest, when there are too few."""
    rank = math.ceil((len(ordered) + 1) * level)
    return float(ordered[min(rank, len(ordered)) - 1])


def hinge_features(columns: np.ndarray, centre: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """Each column in standard deviations, then the sizes of those."""
    z = ((columns - centre) / spread).clip(-MAX_DEVIATIONS, MAX_DEVIATIONS)
    return np.hstack([z, np.abs(z)])
