"""Where an input's effect bends: the yarn paper's "safe plateau" and "inflection point", as numbers."""

from dataclasses import dataclass

import numpy as np

EVIDENCE = 14.0  # The F statistic needed. Searching over knots makes this a chance of about 0.002 for a straight line.
SHARE = 0.06  # The bend must also be this share of the effect's variance, or it is of no use on the floor.
STEP_CUTS = 150
MIN_STEP_VALUES = 8
FLAT = 0.25  # A side this much flatter than the other is a plateau.


@dataclass(frozen=True)
class Bend:
    at: float
    low: float  # The range of `at` as each fold is left out.
    high: float
    slope_below: float
    slope_above: float
    jump: float = 0.0  # Where the effect steps instead, by how much.


def find_bend(x: np.ndarray, effect: np.ndarray, residual: np.ndarray, folds: np.ndarray) -> Bend | None:
    """Fit two joined lines to held-out partial residuals: the model's effect of `x` plus what it left unexplained.

    Smooth models curve even where the truth is straight, so the rows decide, and not the model's curve alone.
    """
    known = _usual(x)
    x, partial, folds = x[known], (effect + residual)[known], folds[known]
    knots = _knots(x)
    if not len(knots):
        return None
    at, gain = _best_knot(x, partial, knots)
    if (step := _find_step(x, partial, folds, rival_gain=gain)) is not None:
        return step
    design = np.column_stack([np.ones_like(x), np.minimum(x - at, 0), np.maximum(x - at, 0)])
    coefficients = np.linalg.lstsq(design, partial)[0]
    fitted = design @ coefficients
    # Errors that grow with the input are largest where a hinge has most leverage, so they are also weighted by that.
    leverage = np.square(np.linalg.qr(design)[0]).sum(axis=1).clip(max=0.99)
    squares, weights = np.square(partial - fitted), np.square(_hinges(x, np.array([at]))[:, 0])
    noise = max(squares.sum() / (len(x) - 4), np.average(squares / (1 - leverage) ** 2, weights=weights + 1e-300))
    if gain <= EVIDENCE * noise or gain <= SHARE * len(x) * fitted.var():
        return None
    others = [folds != fold for fold in np.unique(folds)]
    spread = [at] + [_best_knot(x[rows], partial[rows], knots)[0] for rows in others if rows.sum() >= 10]
    return Bend(at, min(spread), max(spread), float(coefficients[1]), float(coefficients[2]))


def _find_step(x: np.ndarray, y: np.ndarray, folds: np.ndarray, *, rival_gain: float) -> Bend | None:
    """A jump on a straight line, if it fits clearly better than a bend does, and than a smooth S."""
    values = np.unique(np.quantile(x, np.linspace(0.05, 0.95, STEP_CUTS), method="lower"))
    distinct = np.unique(x)
    values = values[values < distinct[-1]]
    cuts = (values + distinct[np.searchsorted(distinct, values) + 1]) / 2
    if len(distinct) < MIN_STEP_VALUES or not len(cuts):
        return None
    at, gain = _best_cut(x, y, cuts)
    design = np.column_stack([np.ones_like(x), x - at, x > at])
    coefficients = np.linalg.lstsq(design, y)[0]
    fitted = design @ coefficients
    noise = np.square(y - fitted).sum() / (len(x) - 4)
    z = (x - x.mean()) / x.std()
    curves = np.linalg.qr(_beyond_line(x, np.column_stack([z**2, z**3])))[0]
    if gain - max(rival_gain, np.square(y @ curves).sum()) <= EVIDENCE * noise or gain <= SHARE * len(x) * fitted.var():
        return None
    others = [folds != fold for fold in np.unique(folds)]
    spread = [at] + [_best_cut(x[rows], y[rows], cuts)[0] for rows in others if rows.sum() >= 10]
    slope = float(coefficients[1])
    return Bend(at, min(spread), max(spread), slope, slope, jump=float(coefficients[2]))


def _best_cut(x: np.ndarray, y: np.ndarray, cuts: np.ndarray) -> tuple[float, float]:
    """The place of the jump that most lowers a straight line's squared error, and by how much."""
    steps = _beyond_line(x, (x[:, None] > cuts).astype(float))
    gains = np.square(y @ steps) / (np.square(steps).sum(axis=0) + 1e-9)
    return float(cuts[gains.argmax()]), float(gains.max())


def curvature(x: np.ndarray, effect: np.ndarray) -> tuple[float, float]:
    """Where a model's own curve bends or steps most, and the share of its variance that this adds to a line."""
    known = _usual(x)
    knots = _knots(x[known])
    if not len(knots) or not np.ptp(effect[known]):
        return np.nan, 0.0
    x, effect = x[known], effect[known]
    at, gain = max(_best_knot(x, effect, knots), _best_cut(x, effect, knots), key=lambda found: found[1])
    return at, gain / (len(x) * effect.var())


def _usual(x: np.ndarray) -> np.ndarray:
    """The rows that have a value, less any so far out that it alone would set a slope."""
    if not np.isfinite(x).any():
        return np.isfinite(x)
    low, high = np.nanquantile(x, [0.02, 0.98])
    return (x >= low - (high - low)) & (x <= high + (high - low))


def _knots(x: np.ndarray) -> np.ndarray:
    if len(x) < 20 or len(np.unique(x)) < 4:
        return x[:0]
    knots = np.unique(np.quantile(x, np.linspace(0.1, 0.9, 65)))
    return knots[(knots > x.min()) & (knots < x.max())]


def _best_knot(x: np.ndarray, y: np.ndarray, knots: np.ndarray) -> tuple[float, float]:
    """The knot that most lowers a straight line's squared error, and by how much."""
    hinges = _hinges(x, knots)
    gains = np.square(y @ hinges) / (np.square(hinges).sum(axis=0) + 1e-12 * len(x) * x.var() + 1e-300)
    return float(knots[gains.argmax()]), float(gains.max())


def _hinges(x: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """A column for each knot: what its hinge adds to a straight line."""
    return _beyond_line(x, np.maximum(x[:, None] - knots, 0))


def _beyond_line(x: np.ndarray, columns: np.ndarray) -> np.ndarray:
    line = np.linalg.qr(np.column_stack([np.ones_like(x), x - x.mean()]))[0]
    return columns - line @ (line.T @ columns)
