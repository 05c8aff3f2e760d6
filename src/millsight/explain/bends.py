"""Where an input's effect bends: the yarn paper's "safe plateau" and "inflection point", as numbers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

MIN_F = 14.0  # Searching over knots makes this F statistic a chance of about 0.002 for a straight line.
MIN_VARIANCE_SHARE = 0.06  # Of the effect. A smaller bend is of no practical use.
FLAT = 0.25  # A side whose slope is less than this share of the other's is a plateau.
N_PARAMETERS = 4  # Of a bent or stepped line: three coefficients and the place.

MIN_ROWS = 20
MIN_ROWS_WITHOUT_A_FOLD = 10
MIN_VALUES_FOR_BEND = 4
MIN_VALUES_FOR_STEP = 8
KNOT_QUANTILES = np.linspace(0.1, 0.9, 65)
CUT_QUANTILES = np.linspace(0.05, 0.95, 150)
BULK_QUANTILES = (0.02, 0.98)
MAX_LEVERAGE = 0.99

# These keep a division finite where a candidate adds nothing to a straight line.
MIN_STEP_SQUARES = 1e-9
MIN_HINGE_SHARE = 1e-12
TINY = 1e-300


@dataclass(frozen=True)
class Bend:
    """A change of slope, or a step, in an input's effect."""

    at: float
    low: float  # The range of `at` as each fold is left out.
    high: float
    slope_below: float
    slope_above: float
    jump: float = 0.0  # Where the effect steps instead, by how much.


class _Place(NamedTuple):
    at: float
    gain: float  # How much a bend or step there lowers a straight line's squared error.


def find_bend(x: np.ndarray, effect: np.ndarray, residual: np.ndarray, folds: np.ndarray) -> Bend | None:
    """Fit two joined lines to held-out partial residuals: the model's effect of `x` plus what it left unexplained.

    Smooth models curve even where the truth is straight, so the rows decide, and not the model's curve alone.
    """
    is_usual = _is_usual(x)
    return _bend_or_step(x[is_usual], (effect + residual)[is_usual], folds[is_usual])


def curvature(x: np.ndarray, effect: np.ndarray) -> tuple[float, float]:
    """Where a model's own curve bends or steps most, and the share of its variance that this adds to a line."""
    is_usual = _is_usual(x)
    usual_x, y = x[is_usual], effect[is_usual]
    knots = _knots(usual_x)
    if len(knots) == 0 or np.ptp(y) == 0:
        return np.nan, 0.0
    best = max(_best_knot(usual_x, y, knots), _best_cut(usual_x, y, knots), key=lambda place: place.gain)
    return best.at, best.gain / (len(y) * y.var())


def _bend_or_step(x: np.ndarray, y: np.ndarray, folds: np.ndarray) -> Bend | None:
    knots = _knots(x)
    if len(knots) == 0:
        return None
    knot = _best_knot(x, y, knots)
    step = _find_step(x, y, folds, rival_gain=knot.gain)
    if step is not None:
        return step
    design = np.column_stack([np.ones_like(x), np.minimum(x - knot.at, 0), np.maximum(x - knot.at, 0)])
    coefficients = np.linalg.lstsq(design, y)[0]
    fitted = design @ coefficients
    squares = np.square(y - fitted)
    noise = max(squares.sum() / (len(x) - N_PARAMETERS), _noise_at_hinge(x, squares, design=design, at=knot.at))
    if knot.gain <= MIN_F * noise or _is_slight(knot.gain, fitted):
        return None
    places = [knot.at, *_places_without_each_fold(partial(_best_knot, knots=knots), x, y, folds=folds)]
    _, slope_below, slope_above = coefficients.tolist()
    return Bend(at=knot.at, low=min(places), high=max(places), slope_below=slope_below, slope_above=slope_above)


def _find_step(x: np.ndarray, y: np.ndarray, folds: np.ndarray, *, rival_gain: float) -> Bend | None:
    """A jump on a straight line, if it fits clearly better than a bend does, and than a cubic."""
    cuts = _cuts(x)
    if len(cuts) == 0:
        return None
    cut = _best_cut(x, y, cuts)
    design = np.column_stack([np.ones_like(x), x - cut.at, x > cut.at])
    coefficients = np.linalg.lstsq(design, y)[0]
    fitted = design @ coefficients
    noise = np.square(y - fitted).sum() / (len(x) - N_PARAMETERS)
    lead = cut.gain - max(rival_gain, _cubic_gain(x, y))
    if lead <= MIN_F * noise or _is_slight(cut.gain, fitted):
        return None
    places = [cut.at, *_places_without_each_fold(partial(_best_cut, cuts=cuts), x, y, folds=folds)]
    _, slope, jump = coefficients.tolist()
    return Bend(at=cut.at, low=min(places), high=max(places), slope_below=slope, slope_above=slope, jump=jump)


def _is_slight(gain: float, fitted: np.ndarray) -> bool:
    return gain <= MIN_VARIANCE_SHARE * len(fitted) * fitted.var()


def _noise_at_hinge(x: np.ndarray, squares: np.ndarray, *, design: np.ndarray, at: float) -> float:
    """The squared leave-one-out errors, weighted by each row's pull on the hinge.

    Errors that grow with the input are largest where that pull is, and their plain mean would understate them.
    """
    leverage = np.square(np.linalg.qr(design).Q).sum(axis=1).clip(max=MAX_LEVERAGE)
    pull = np.square(_hinges(x, np.array([at]))[:, 0])
    return np.average(squares / (1 - leverage) ** 2, weights=pull + TINY)


def _places_without_each_fold(
    find: Callable[[np.ndarray, np.ndarray], _Place], x: np.ndarray, y: np.ndarray, *, folds: np.ndarray
) -> list[float]:
    remainders = [folds != fold for fold in np.unique(folds)]
    return [find(x[rows], y[rows]).at for rows in remainders if rows.sum() >= MIN_ROWS_WITHOUT_A_FOLD]


def _is_usual(x: np.ndarray) -> np.ndarray:
    """The rows that have a value, less any so far out that it alone would set a slope."""
    if not np.isfinite(x).any():
        return np.zeros(len(x), dtype=bool)
    low, high = np.nanquantile(x, BULK_QUANTILES)
    width = high - low
    return (x >= low - width) & (x <= high + width)


def _knots(x: np.ndarray) -> np.ndarray:
    """The places at which a bend is tried."""
    if len(x) < MIN_ROWS or len(np.unique(x)) < MIN_VALUES_FOR_BEND:
        return np.empty(0)
    knots = np.unique(np.quantile(x, KNOT_QUANTILES))
    return knots[(knots > x.min()) & (knots < x.max())]


def _cuts(x: np.ndarray) -> np.ndarray:
    """The places at which a step is tried, each midway between two neighbouring values."""
    distinct = np.unique(x)
    if len(distinct) < MIN_VALUES_FOR_STEP:
        return np.empty(0)
    quantiles = np.unique(np.quantile(x, CUT_QUANTILES, method="lower"))
    below = quantiles[quantiles < distinct[-1]]
    above = distinct[np.searchsorted(distinct, below) + 1]
    return (below + above) / 2


def _best_knot(x: np.ndarray, y: np.ndarray, knots: np.ndarray) -> _Place:
    hinges = _hinges(x, knots)
    gains = np.square(y @ hinges) / (np.square(hinges).sum(axis=0) + MIN_HINGE_SHARE * len(x) * x.var() + TINY)
    return _Place(float(knots[gains.argmax()]), float(gains.max()))


def _best_cut(x: np.ndarray, y: np.ndarray, cuts: np.ndarray) -> _Place:
    steps = _beyond_line(x, (x[:, None] > cuts).astype(float))
    gains = np.square(y @ steps) / (np.square(steps).sum(axis=0) + MIN_STEP_SQUARES)
    return _Place(float(cuts[gains.argmax()]), float(gains.max()))


def _cubic_gain(x: np.ndarray, y: np.ndarray) -> float:
    """How much a cubic lowers a straight line's squared error."""
    z = (x - x.mean()) / x.std()
    curves = np.linalg.qr(_beyond_line(x, np.column_stack([z**2, z**3]))).Q
    return np.square(y @ curves).sum()


def _hinges(x: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """A column for each knot: what its hinge adds to a straight line."""
    return _beyond_line(x, np.maximum(x[:, None] - knots, 0))


def _beyond_line(x: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """What is left of each column after a straight line in `x` is fitted to it."""
    line = np.linalg.qr(np.column_stack([np.ones_like(x), x - x.mean()])).Q
    return columns - line @ (line.T @ columns)
