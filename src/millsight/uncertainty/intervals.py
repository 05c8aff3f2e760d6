"""The one predictive distribution of a quantity: held-out errors, scaled for each row and kept within its bounds."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

from millsight.dataset.bounds import Bounds
from millsight.errors import UserError
from millsight.portable import Portable
from millsight.uncertainty.joint import MAX_NORMAL_SCORE, Band
from millsight.uncertainty.leverage import Leverage

MIN_DIFFICULTY = 0.2  # Where the mean is 1.
MAX_DEVIATIONS = 3.0  # Difficulty levels off this far from a column's mean.
LEVEL_DECIMALS = 12  # A level is rounded to these, so that round-off cannot move a quantile to the next score.
STEP_DECIMALS = 6  # A limit this near a whole number of steps is on one.
MIDDLE_SHARE_RANGE = (0.6, 0.9)  # Of the scores: between these, the middle's skew gives way to the tails'.
MIN_UNROUNDED_SHARE = 0.25  # Of an error's variance.
MAX_KNOTS = 200  # On each side of the median, in the table of the scores' distribution.
TAIL_KNOTS = 24
TAIL_FREEDOM = 4  # Past the largest held-out score, chances fall off as those of Student's t do.
MIN_KNOT_GAP = 1e-12  # Of the largest score. It keeps equal scores in order.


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
    leverage: Leverage | None = None  # Of a designed experiment, whose scores are quantiles of Student's t.
    middle_skew: float = 0.0  # The same for the middle of the distribution, where fewer rows can show a lean.

    def difficulty(self, codes: np.ndarray, matrix: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        """How large each row's error is expected to be, relative to the usual one."""
        difficulty = np.ones(len(predicted)) if self.leverage is None else self.leverage(matrix)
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
        return float(self._leaning(mirrored, share))

    @cached_property
    def knots(self) -> tuple[np.ndarray, np.ndarray]:
        """Rising normal scores, and the signed score at each: `score_quantile` without its steps, and with tails."""
        n_scores = len(self.scores)
        ranks = np.unique(np.linspace(0, n_scores, MAX_KNOTS + 1).round().astype(int))
        sizes = np.r_[0.0, self.scores][ranks]
        shares = 0.5 + np.r_[-ranks[:0:-1], ranks] / (2 * (n_scores + 1))
        scores = self._leaning(np.r_[-sizes[:0:-1], sizes], shares)
        scores = np.sort(scores)  # Two skews may leave neighbours out of order.
        normal = ndtri(shares)

        tail = np.linspace(normal[-1], MAX_NORMAL_SCORE, TAIL_KNOTS + 1)[1:]
        growth = stdtrit(TAIL_FREEDOM, ndtr(-tail)) / stdtrit(TAIL_FREEDOM, shares[0])
        median = scores[len(scores) // 2]
        scores = np.r_[median + (scores[0] - median) * growth[::-1], scores, median + (scores[-1] - median) * growth]
        gaps = MIN_KNOT_GAP * (sizes[-1] or 1.0) * (np.arange(len(scores)) - len(scores) // 2)
        return np.r_[-tail[::-1], normal, tail], scores + gaps

    def _leaning(self, mirrored: np.ndarray, shares: np.ndarray | float) -> np.ndarray:
        """Quantiles of the mirrored scores, moved towards those of the signed ones as far as the skews say."""
        if not self.skew and not self.middle_skew:
            return mirrored
        n_scores = len(self.signed_scores)
        signed = np.interp(shares, np.arange(1, n_scores + 1) / (n_scores + 1), self.signed_scores)
        trust = np.interp(np.abs(2 * shares - 1), MIDDLE_SHARE_RANGE, [max(self.middle_skew, self.skew), self.skew])
        return mirrored + trust * (signed - mirrored)


@dataclass(frozen=True, kw_only=True)
class Forecast:
    """The distribution of each row's result."""

    prediction: np.ndarray
    intervals: Intervals
    difficulty: np.ndarray
    added_variance: np.ndarray | None = None  # From blanks, and from rare or unseen categories.
    bounds: Bounds = field(default_factory=Bounds)
    step: float = 0.0  # What results are rounded to, such as 1 for a count or a grade.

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

    def probability_within(self, low: float = -np.inf, high: float = np.inf) -> np.ndarray:
        """Each row's chance of a result from `low` to `high`, both included."""
        return self.band(low, high).probability

    def band(self, low: float = -np.inf, high: float = np.inf) -> Band:
        """The limits as each row's normal scores. One at or beyond the target's own bound cannot be missed."""
        least = -np.inf if self.bounds.low is None else self.bounds.low
        most = np.inf if self.bounds.high is None else self.bounds.high
        if low > most or high < least:
            return Band.of_probability(np.zeros(len(self.prediction)))
        low_edge, high_edge = _passing_edges(low, high, self.step)
        return Band(
            low=self._normal_scores(-np.inf if low <= least else low_edge),
            high=self._normal_scores(np.inf if high >= most else high_edge),
        )

    @cached_property
    def _unrounded_difficulty(self) -> np.ndarray:
        """Held-out errors include the rounding, which `_passing_edges` would count again: Sheppard's correction."""
        variance = np.mean(self.intervals.scores**2) * self.difficulty**2
        if not self.step or not variance.all():
            return self.difficulty
        rounding_variance = self.step**2 / 12
        return self.difficulty * np.sqrt(np.maximum(1 - rounding_variance / variance, MIN_UNROUNDED_SHARE))

    def _normal_scores(self, value: float) -> np.ndarray:
        """Of one value for all the rows, which may be infinite."""
        values = np.full(len(self.prediction), value, dtype=float)
        return values if np.isinf(value) else self._scores(values, self._unrounded_difficulty)

    def scores_of(self, results: np.ndarray) -> np.ndarray:
        """The inverse of `quantile`, on the normal scale. While the model holds, these are standard normal."""
        return self._scores(results, self.difficulty)

    def _scores(self, results: np.ndarray, scale: np.ndarray) -> np.ndarray:
        normal, scores = self.intervals.knots
        wanted = (results - self.prediction) / scale
        found = np.interp(wanted, scores, normal)
        if self.added_variance is not None and self.added_variance.any():
            is_widened = self.added_variance > 0
            variance = self.added_variance[is_widened] / scale[is_widened] ** 2
            found[is_widened] = _invert_widened(self.intervals, wanted[is_widened], variance)
        return found


def _passing_edges(low: float, high: float, step: float) -> tuple[float, float]:
    """Halfway between the last rounded result that passes and the first that fails, on each side."""
    if not step:
        return low, high
    first = np.ceil(np.round(low / step, STEP_DECIMALS))
    last = np.floor(np.round(high / step, STEP_DECIMALS))
    return (first - 0.5) * step, (last + 0.5) * step


def _invert_widened(intervals: Intervals, wanted: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """The normal scores of `wanted` scores, by bisection among knots that each row's variance has moved outwards."""
    normal, scores = intervals.knots
    median = scores[len(scores) // 2]

    def widened(knot: np.ndarray) -> np.ndarray:
        distance = np.sqrt(np.square(scores[knot] - median) + np.square(normal[knot]) * variance)
        return median + np.sign(normal[knot]) * distance

    below = np.zeros(len(wanted), dtype=int)
    above = np.full(len(wanted), len(scores) - 1)
    while (above - below > 1).any():
        middle = (below + above) // 2
        is_under = widened(middle) <= wanted
        below = np.where(is_under, middle, below)
        above = np.where(is_under, above, np.maximum(middle, below + 1))
    part = (wanted - widened(below)) / (widened(above) - widened(below))
    return normal[below] + part.clip(0, 1) * (normal[above] - normal[below])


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
