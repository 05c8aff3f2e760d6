"""Whether the rows that hold a suspect number have other results than the rest.

A number that stands for no reading hides a usual value, so its rows have usual results. A true setting, far from
all the others, seldom leaves the result where it was.
"""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np

from millsight.sampling import evenly_spaced

MIN_USUAL_ROWS = 5
MAX_MARKED_ROWS = 500
STRETCHES = 20  # A long table is judged on this many stretches of neighbouring rows.
STRETCH_ROWS = 100
MAX_PREDICTORS = 8
ROWS_PER_PREDICTOR = 8
MAX_CLASSES = 10
MAX_BLANK_SHARE = 0.2  # Of the marked rows, in a column that is to predict their results.
CHANCE_OF_A_SHIFT = 0.01
CHANCE_OF_NO_SHIFT = 0.05
MIN_SHIFT_DEVIATIONS = 0.5
MIN_SLOPE_ERRORS = 3


@dataclass(frozen=True, kw_only=True)
class Shift:
    """How far the marked rows' results lie from what the other columns predict."""

    deviations: float  # The size of their errors' mean normal score.
    chance: float  # Of so large a shift in rows picked at random.
    has_slope: bool  # Whether the result follows the suspect's column in the other rows.


@dataclass(frozen=True)
class Effect:
    """The shift in each result that has enough known rows to show one."""

    shifts: list[Shift]

    def is_shown(self, *, chance: float = CHANCE_OF_A_SHIFT, deviations: float = MIN_SHIFT_DEVIATIONS) -> bool:
        """Whether a result moves by more than these deviations, with less than this chance of doing so by luck."""
        return any(shift.chance * len(self.shifts) < chance and shift.deviations > deviations for shift in self.shifts)

    def is_ruled_out(self) -> bool:
        """Whether a result follows the column, and yet is as usual where the column seems far from its range."""
        is_missing = any(shift.has_slope and shift.chance > CHANCE_OF_NO_SHIFT for shift in self.shifts)
        return is_missing and not self.is_shown()


class Effects:
    """Measures shifts in one table's results, against a linear fit to their strongest predictors.

    Parameters
    ----------
    numbers : mapping of str to ndarray
        The table's columns of numbers, without their codes.
    labels : mapping of str to ndarray
        Its categories as whole numbers, with -1 for a blank.
    results : collection of str
        The names of the results, of either kind.
    """

    def __init__(
        self, numbers: Mapping[str, np.ndarray], labels: Mapping[str, np.ndarray], results: Collection[str]
    ) -> None:
        self.numbers = numbers
        self.labels = labels
        self.results = results

    def of(self, name: str, marked: np.ndarray) -> Effect:
        """The effect of whatever this column holds in the marked rows."""
        shifts = [self._shift(name, marked, result) for result in self._results if result.name != name]
        return Effect([shift for shift in shifts if shift is not None])

    @cached_property
    def _results(self) -> list["_Result"]:
        names = [name for name in (*self.numbers, *self.labels) if name in self.results]
        if not names:
            return []
        others = [name for name in (*self.numbers, *self.labels) if name not in self.results]
        inputs = [(name, values) for name in others for values in self._as_numbers(name)]
        return [_Result(name, _without_stray_zeros(y), inputs) for name in names for y in self._as_numbers(name)]

    def _as_numbers(self, name: str) -> list[np.ndarray]:
        """A column of numbers as it is, and a category as an indicator of each level."""
        if name in self.numbers:
            return [self.numbers[name]]
        codes = self.labels[name]
        count = int(codes.max()) + 1
        if count > MAX_CLASSES:
            return []
        indicators = 1 if count == 2 else count
        return [np.where(codes < 0, np.nan, codes == level) for level in range(indicators)]

    def _shift(self, name: str, marked: np.ndarray, result: "_Result") -> Shift | None:
        suspect = np.flatnonzero(marked & result.is_known)
        usual = _sampled(np.flatnonzero(~marked & result.is_known))
        if not len(suspect) or len(usual) < MIN_USUAL_ROWS or not np.ptp(result.values[usual]):
            return None
        spells = count_spells(suspect)
        suspect = suspect[evenly_spaced(len(suspect), MAX_MARKED_ROWS)]
        predictors = [
            values
            for other, values in result.strongest
            if other != name and np.isnan(values[suspect]).mean() <= MAX_BLANK_SHARE
        ]
        predictors = predictors[: min(MAX_PREDICTORS, len(usual) // ROWS_PER_PREDICTOR)]
        errors, suspect_errors = _errors(result.values, predictors, usual=usual, suspect=suspect)

        autocorrelation = max(0.0, float(_correlations(errors[1:, None], errors[:-1])[0]))
        effective_rows = len(suspect) * (1 - autocorrelation) / (1 + autocorrelation)
        independent = max(min(spells, len(suspect)), effective_rows)
        deviations = abs(_mean_normal_score(suspect_errors, among=errors))
        standard_error = math.sqrt(1 / independent + 1 / len(usual))
        slope = abs(_correlations(self.numbers[name][usual, None], errors)[0])
        return Shift(
            deviations=deviations,
            chance=2 * NormalDist().cdf(-deviations / standard_error),
            has_slope=bool(slope * math.sqrt(len(usual)) > MIN_SLOPE_ERRORS),
        )


def count_spells(rows: np.ndarray) -> int:
    """How many unbroken runs these rising positions make."""
    return 1 + int(np.count_nonzero(np.diff(rows) > 1))


def mid_ranks(values: np.ndarray, *, ordered: np.ndarray) -> np.ndarray:
    """How many of the ordered values are below each value, with those equal to it counted as half."""
    return (np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")) / 2


def stretches(count: int, *, number: int, length: int) -> np.ndarray:
    """All positions, or evenly spread stretches of them, in which neighbours stay neighbours.

    >>> stretches(10, number=2, length=3).tolist()
    [0, 1, 2, 7, 8, 9]
    """
    if count <= number * length:
        return np.arange(count)
    starts = np.linspace(0, count - length, number).astype(int)
    return (starts[:, None] + np.arange(length)).ravel()


class _Result:
    """A result's values, and the inputs that correlate most with them."""

    def __init__(self, name: str, values: np.ndarray, inputs: list[tuple[str, np.ndarray]]) -> None:
        self.name = name
        self.values = values
        self.is_known = np.isfinite(values)
        self.strongest = []
        rows = _sampled(np.flatnonzero(self.is_known))
        if inputs and len(rows):
            strength = np.abs(_correlations(np.array([column[rows] for _, column in inputs]).T, values[rows]))
            self.strongest = [inputs[j] for j in np.argsort(-strength, kind="stable")[: 2 * MAX_PREDICTORS]]


def _without_stray_zeros(result: np.ndarray) -> np.ndarray:
    """A measured result's zeros show nothing, since they may come from the same outage as an input's."""
    zeros = result == 0
    if not zeros.any() or len(np.unique(result[np.isfinite(result)])) <= MAX_CLASSES:
        return result
    return np.where(zeros, np.nan, result)


def _sampled(rows: np.ndarray) -> np.ndarray:
    return rows[stretches(len(rows), number=STRETCHES, length=STRETCH_ROWS)]


def _means(matrix: np.ndarray) -> np.ndarray:
    """Of each column's known values, and zero if it has none."""
    return np.nansum(matrix, axis=0) / np.maximum(np.isfinite(matrix).sum(axis=0), 1)


def _correlations(matrix: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Of each column with `y`. A blank counts as its column's mean, and a constant has none."""
    centred = matrix - _means(matrix)
    centred[np.isnan(centred)] = 0
    scale = np.linalg.norm(centred, axis=0) * np.linalg.norm(y - y.mean())
    return (y - y.mean()) @ centred / np.where(scale > 0, scale, np.inf)


def _errors(
    y: np.ndarray, predictors: list[np.ndarray], *, usual: np.ndarray, suspect: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A ridge fit's leave-one-out errors in the usual rows, and its errors in the suspect rows."""
    rows = np.concatenate([usual, suspect])
    count = len(usual)
    X = np.array([values[rows] for values in predictors]).reshape(-1, len(rows)).T
    X = X - _means(X[:count])
    X[np.isnan(X)] = 0
    X = X.clip(X[:count].min(axis=0), X[:count].max(axis=0))  # A fit is not to be trusted beyond its rows.
    spread = X[:count].std(axis=0)
    X = X / np.where(spread > 0, spread, np.inf)

    centred = y[rows] - y[usual].mean()
    weights = np.linalg.solve(X[:count].T @ X[:count] + np.eye(X.shape[1]), X[:count].T)
    errors = centred - X @ (weights @ centred[:count])
    leverage = 1 / count + (X[:count] * weights.T).sum(axis=1)
    return errors[:count] / (1 - leverage), errors[count:]


def _mean_normal_score(values: np.ndarray, *, among: np.ndarray) -> float:
    """The values' mean in standard deviations, going by their ranks, so that one wild result cannot decide."""
    ordered = np.sort(among)
    ranks = mid_ranks(values, ordered=ordered) + 0.5
    return float(np.mean([NormalDist().inv_cdf(rank / (len(ordered) + 1)) for rank in ranks.tolist()]))
