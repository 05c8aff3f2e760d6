"""Check a model's credit for a difference that it was trained on.

A model learns a step that nothing recorded caused from whichever input moved with it, or by remembering rows. So an
input keeps its credit only if it moved, and if it has a like effect among the rows on each side of the step.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

MOVED_STANDARD_ERRORS = 2.5
AGREED_STANDARD_ERRORS = 1.0
MAX_CHECKED_INPUTS = 8
MIN_SPARE_ROWS = 5  # Beyond one for each slope.
RIDGE = 1e-6  # It gives an input that is constant on a side a boundless standard error there.


@dataclass(frozen=True, kw_only=True)
class Sample:
    """The explained rows of one side."""

    cells: pd.DataFrame
    values: pd.DataFrame  # Shapley values, in the signal's units.
    signal: np.ndarray


def has_moved(before: pd.Series, after: pd.Series) -> bool:
    """Whether an input's level, scatter, blanks or mix of values differs between the sides."""
    both = pd.concat([before, after], ignore_index=True)
    if pd.api.types.is_numeric_dtype(both):
        marks = pd.concat([both, (both - both.median()).abs(), both.isna()], axis=1, ignore_index=True).astype(float)
    else:
        marks = pd.get_dummies(both, dummy_na=True, dtype=float)
    gap = marks.iloc[len(before) :].mean() - marks.iloc[: len(before)].mean()
    error = marks.std() * np.sqrt(1 / len(before) + 1 / len(after))
    return bool((gap.abs() > MOVED_STANDARD_ERRORS * error).any())


def confirmed_effects(first: Sample, second: Sample, credited: pd.Series) -> pd.Series:
    """`credited` is the change in mean Shapley value of each input that moved.

    Where that lies outside what the slopes on the two sides imply, it is cut to what their common slope implies.
    """
    names = credited.abs().nlargest(MAX_CHECKED_INPUTS).index.tolist()
    if not names or min(len(first.signal), len(second.signal)) < len(names) + MIN_SPARE_ROWS:
        return credited
    cells = pd.concat([first.cells, second.cells], ignore_index=True)
    values = pd.concat([first.values, second.values], ignore_index=True)
    X = np.column_stack([_as_number(cells[name], values[name]) for name in names])
    y = np.r_[first.signal, second.signal] - values.drop(columns=names).sum(axis=1).to_numpy()
    sides = [slice(0, len(first.signal)), slice(len(first.signal), None)]
    moves = X[sides[1]].mean(axis=0) - X[sides[0]].mean(axis=0)
    for side in sides:
        X[side] -= X[side].mean(axis=0)
        y[side] -= y[side].mean()

    lows, highs = [], []
    for side in sides:
        slopes, errors = _slopes(X[side], y[side])
        lows.append(slopes * moves - AGREED_STANDARD_ERRORS * errors * np.abs(moves))
        highs.append(slopes * moves + AGREED_STANDARD_ERRORS * errors * np.abs(moves))
    claimed = credited[names].to_numpy()
    is_shift = np.abs(moves) > MOVED_STANDARD_ERRORS * X.std(axis=0) * np.sqrt(
        len(y) / len(first.signal) / len(second.signal)
    )
    is_doubted = is_shift & ((claimed < np.min(lows, axis=0)) | (claimed > np.max(highs, axis=0)))
    common = np.clip(_slopes(X, y)[0] * moves, np.minimum(claimed, 0), np.maximum(claimed, 0))
    confirmed = credited.copy()
    confirmed[names] = np.where(is_doubted, common, claimed)
    return confirmed


def _as_number(cells: pd.Series, values: pd.Series) -> np.ndarray:
    """Standardised. A category's value stands for its mean Shapley value."""
    if pd.api.types.is_numeric_dtype(cells):
        numbers = cells.fillna(cells.median()).fillna(0).to_numpy(dtype=float)
    else:
        numbers = values.groupby(cells, dropna=False).transform("mean").to_numpy()
    return (numbers - numbers.mean()) / (numbers.std() or 1.0)


def _slopes(X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By least squares on centred columns, with their standard errors."""
    inverse = np.linalg.inv(X.T @ X + RIDGE * np.eye(X.shape[1]))
    slopes = inverse @ X.T @ y
    variance = np.square(y - X @ slopes).sum() / (len(y) - X.shape[1] - 1)
    return slopes, np.sqrt(variance * np.abs(np.diag(inverse)))
