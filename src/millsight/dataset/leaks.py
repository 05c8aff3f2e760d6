"""Whether an input was made from the result."""

import math
from itertools import pairwise

import numpy as np
import pandas as pd

from millsight.dataset.target import BAD_WORDS, GOOD_WORDS
from millsight.tables.cells import spelling, text_of

CHANCE = 1e-6
VERDICT_CHANCE = 0.01  # For a column whose values are words such as pass and fail.
MOST_GRADES = 10
NEAREST = 3  # How many values on each side of a limit show whether it cuts through the crowd.


def gives_away(column: pd.Series, y: np.ndarray) -> bool:
    """A flag with a level of one class only, or a category or a pattern of blanks that settles the class."""
    if column.dtype == float and column.head(200).nunique() > max(2, y.max() + 1):
        codes, flag = column.isna().to_numpy().astype(int), False
    else:
        codes = pd.factorize(column, use_na_sentinel=False)[0]
        flag = column.nunique() <= 2
    counts = np.zeros((codes.max() + 1, y.max() + 1))
    np.add.at(counts, (codes, y), 1)
    sizes, surprise = counts.sum(axis=1), np.log(counts.sum(axis=0) / len(y))[counts.argmax(axis=1)]
    pure = counts.max(axis=1) == sizes
    if pure.all() and len(sizes) <= len(y) / 5 and (sizes - 1) @ surprise < np.log(CHANCE):
        return True
    if column.nunique() == 2:
        pure[codes[column.isna().to_numpy()]] = False  # Blanks beside a flag's two levels have their own check.
    return flag and bool((pure & (sizes * surprise < np.log(CHANCE))).any())


def only_with_defects(column: pd.Series, defects: np.ndarray) -> bool:
    """A count of faults, a scrap weight or a reason: blank or zero in every row that is not a defect."""
    filled = (column.notna() & (column != 0)).to_numpy()
    return bool(defects[filled].all() and filled.sum() * np.log(defects.mean()) < np.log(CHANCE))


def graded_from(column: pd.Series, y: np.ndarray) -> bool:
    """A verdict or a grade: its levels are ranges of the target that meet. Those of distinct products leave gaps."""
    if column.head(200).nunique() > MOST_GRADES or not 2 <= column.nunique() <= MOST_GRADES:
        return False
    codes = pd.factorize(column)[0]
    parts = sorted((np.sort(y[codes == code]) for code in range(codes.max() + 1)), key=lambda part: part[0])
    pairs = list(pairwise(parts))
    orders = math.lgamma(sum(map(len, parts)) + 1) - sum(math.lgamma(len(part) + 1) for part in parts)
    if any(low[-1] >= high[0] for low, high in pairs):
        return False
    if {spelling(text_of(level)) for level in column.dropna().unique()} <= BAD_WORDS | GOOD_WORDS:
        return orders > -math.log(VERDICT_CHANCE)
    if orders < -np.log(CHANCE):
        return False
    seams = [np.ptp(np.r_[low[-NEAREST:], high[:NEAREST]]) / max(low.std(), high.std(), 1e-300) for low, high in pairs]
    return bool(np.median(seams) < min(0.75, 5.5 / np.sqrt(len(y))))


def formula_terms(values: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The positions of columns of which the target is a weighted sum, as a mean is of its readings. Else none."""
    known = np.flatnonzero(np.isfinite(values).all(axis=1))[:2000]
    if len(known) < 3 * values.shape[1] + 5:
        return np.zeros(0, dtype=int)
    values, y = values[known] - values[known].mean(axis=0), y[known] - y[known].mean()
    weights = np.linalg.lstsq(values, y, rcond=None)[0]
    exact = np.std(y - values @ weights) < 0.02 * y.std()
    return np.flatnonzero(exact & (np.abs(weights) * values.std(axis=0) > 0.05 * y.std()))
