"""Which way, and how far, the prediction goes as one input runs over its usual values."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from millsight.bundle.bundle import Bundle
from millsight.monitoring.movement import expected_signal

USUAL_SHARES = np.linspace(0.1, 0.9, 9)
MAX_LEVELS = 12  # The commonest.
MAX_BACKGROUND_ROWS = 50
MIN_TURN_SHARE = 0.25  # Of the curve's whole rise: how far it must come back to have a peak or a dip.
MIN_AGREEMENT = 0.5  # The rows' mean effect over their mean absolute effect, for there to be one direction.


@dataclass(frozen=True, kw_only=True)
class Effect:
    """An input's partial dependence, as a path of two points, or of three where it turns."""

    input: str
    points: tuple[float | str, ...]  # Its values. For a category, the one with the lowest prediction and the highest.
    heights: tuple[float, ...]  # The mean prediction at each.
    either_way: float | None = None  # The usual size of its effect, where the direction differs from row to row.

    @property
    def size(self) -> float:
        """From the first point to the last."""
        return self.heights[-1] - self.heights[0]


def effect_of(bundle: Bundle, cells: pd.Series) -> Effect:
    """Over the middle 80% of an input's `cells`, with the other inputs as they are in the model's background rows."""
    name = str(cells.name)
    encoder = bundle.encoder_
    j = encoder.columns.index(name)
    levels = encoder.levels[j]
    grid = _grid(cells) if levels is None else np.arange(min(len(levels), MAX_LEVELS))
    background = bundle.predictor.background
    rows = background[np.random.default_rng(0).permutation(len(background))[:MAX_BACKGROUND_ROWS]]
    codes = np.tile(rows, (len(grid), 1))
    codes[:, j] = np.repeat(grid, len(rows))
    curves = expected_signal(bundle, codes).reshape(len(grid), len(rows))
    curve = curves.mean(axis=1)

    path = _path(curve) if levels is None else [int(curve.argmin()), int(curve.argmax())]
    usual_swing = float(np.ptp(curves, axis=0).mean())
    return Effect(
        input=name,
        points=tuple(float(grid[k]) if levels is None else levels[k] or "blank" for k in path),
        heights=tuple(curve[path].tolist()),
        either_way=usual_swing if np.ptp(curve) < MIN_AGREEMENT * usual_swing else None,
    )


def _grid(cells: pd.Series) -> np.ndarray:
    """Values that occurred. An input that is nearly always the same runs over its whole range."""
    known = cells.dropna().to_numpy(dtype=float)
    grid = np.unique(np.quantile(known, USUAL_SHARES, method="nearest"))
    return grid if len(grid) > 1 else np.unique([known.min(), known.max()])


def _path(curve: np.ndarray) -> list[int]:
    last = len(curve) - 1
    for turn in (int(curve.argmax()), int(curve.argmin())):
        if np.abs(curve[[0, last]] - curve[turn]).min() > MIN_TURN_SHARE * np.ptp(curve):
            return [0, turn, last]
    return [0, last]
