"""The one predictive distribution of a quantity: held-out errors, scaled for each row and kept within its bounds."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import ndtri

from millsight.dataset.bounds import Bounds
from millsight.portable import Portable

EASIEST = 0.2  # The least difficulty, where the mean is 1.
MAX_DEVIATIONS = 3.0  # Difficulty levels off this far from a column's mean.


def _nothing() -> np.ndarray:
    return np.zeros(0)


@dataclass(frozen=True, eq=False)
class LevelScales(Portable, tag="level_scales"):
    """How much larger the errors are at each value of one input, such as each product."""

    column: int
    values: np.ndarray  # Sorted codes.
    scales: np.ndarray
    otherwise: float  # For any other value.

    def __call__(self, codes: np.ndarray) -> np.ndarray:
        cells = codes[:, self.column]
        place = np.minimum(np.searchsorted(self.values, cells), len(self.values) - 1)
        return np.where(self.values[place] == cells, self.scales[place], self.otherwise)


@dataclass(frozen=True, eq=False)
class Intervals(Portable, tag="intervals"):
    """An error is a score times its row's difficulty, which is piecewise linear in some inputs and the prediction."""

    level: float
    scores: np.ndarray = field(default_factory=_nothing)  # Held-out errors' sizes over their difficulty, sorted.
    used: np.ndarray = field(default_factory=_nothing)  # Positions among the matrix's columns, then the prediction's.
    centre: np.ndarray = field(default_factory=_nothing)
    spread: np.ndarray = field(default_factory=_nothing)
    weights: np.ndarray = field(default_factory=_nothing)
    least: float = EASIEST
    by_level: LevelScales | None = None
    signed_scores: np.ndarray = field(default_factory=_nothing)  # The truth less the prediction, likewise.
    skew: float = 0.0  # From 0, which mirrors the scores, to 1, which takes their signs as they are.

    def difficulty(self, codes: np.ndarray, matrix: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        difficulty = np.ones(len(predicted))
        if len(self.used):
            columns = np.column_stack([matrix[:, self.used[:-1]], predicted])
            fitted = 1 + hinge_features(columns, self.centre, self.spread) @ self.weights[1:] + self.weights[0]
            difficulty = np.maximum(fitted, self.least)
        return difficulty if self.by_level is None else difficulty * self.by_level(codes)

    def score_quantile(self, share: float) -> float:
        """The signed score that this share of new scores stay under."""
        side = np.sign(share - 0.5)
        mirrored = side * conformal_quantile(self.scores, round(abs(2 * share - 1), 12))
        if not self.skew:
            return float(mirrored)
        places = np.arange(1, len(self.signed_scores) + 1) / (len(self.signed_scores) + 1)
        return float(mirrored + self.skew * (np.interp(share, places, self.signed_scores) - mirrored))


@dataclass(frozen=True, kw_only=True)
class Forecast:
    """The distribution of each row's result."""

    prediction: np.ndarray
    intervals: Intervals
    difficulty: np.ndarray
    added_variance: np.ndarray | None = None  # From blanks, and from rare or unseen categories.
    bounds: Bounds = Bounds()  # noqa: RUF009 (frozen)

    def quantile(self, share: float) -> np.ndarray:
        """The value that each row's result stays under with this probability."""
        error = self.intervals.score_quantile(share) * self.difficulty
        if self.added_variance is not None:
            median = self.intervals.score_quantile(0.5) * self.difficulty
            reach = np.sqrt(np.square(error - median) + ndtri(share) ** 2 * self.added_variance)
            error = median + np.sign(share - 0.5) * reach
        return self.bounds.clip(self.prediction + error)

    def interval(self, level: float | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The lower and upper ends, with equal chances beyond each. They never leave out the prediction."""
        level = level or self.intervals.level
        lower = np.minimum(self.quantile((1 - level) / 2), self.prediction)
        upper = np.maximum(self.quantile((1 + level) / 2), self.prediction)
        return lower, upper


def conformal_quantile(ordered: np.ndarray, level: float) -> float:
    """The value that a new score stays under with probability `level`; the largest, when there are too few."""
    return float(ordered[min(len(ordered), int(np.ceil((len(ordered) + 1) * level))) - 1])


def hinge_features(columns: np.ndarray, centre: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """Each column in standard deviations, then the sizes of those."""
    z = ((columns - centre) / spread).clip(-MAX_DEVIATIONS, MAX_DEVIATIONS)
    return np.hstack([z, np.abs(z)])
