"""Inputs that were made from the result, and so will not be known when predicting."""

import math
from collections.abc import Collection, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from millsight.dataset.association import correlations
from millsight.dataset.bounds import MAX_GRADES
from millsight.dataset.dataset import Dataset
from millsight.dataset.designed import could_be_set, is_set_factor
from millsight.dataset.target import BAD_WORDS, GOOD_WORDS
from millsight.findings import Finding
from millsight.names import column_remedies
from millsight.preparation.encoder import text_of
from millsight.tables.cells import spelling
from millsight.wording import listing

COPY_CORRELATION = 0.98
MAX_CHANCE = 1e-6  # That a pattern which stops training is luck.
MAX_VERDICT_CHANCE = 0.01  # The same for a column whose values are words such as pass and fail.
MAX_LISTED_LEAKS = 20
MAX_PLANNED_SUSPECTS = 10
SAMPLE_ROWS = 200  # Enough to see that a column has many values.
MIN_ROWS_PER_LEVEL = 5
MIN_SEPARATED_DEFECTS = 5
SEAM_VALUES = 3  # On each side of the limit between two grades.
MAX_SEAM_DEVIATIONS = 0.75
MAX_SEAM_STANDARD_ERRORS = 5.5
MAX_TERMS = 10
MAX_FORMULA_ROWS = 2000
ROWS_PER_TERM = 3
MIN_SPARE_ROWS = 5
MAX_FORMULA_ERROR = 0.02  # As a share of the target's standard deviation.
MIN_TERM_SIZE = 0.05  # The same.
TINY = 1e-300


def find_leaks(data: Dataset, values: np.ndarray, *, r: pd.Series, trusted: Collection[str]) -> list[Finding]:
    """Findings about every input but the `trusted` ones.

    `values` holds the numeric inputs, and `r` their correlations with the target's signal, by name.
    """
    r_with_target = r
    if data.task.n_classes > 2:
        r_with_target = pd.Series(correlations(values, _class_numbers(data)), index=r.index)
    copies = _copies(data, r_with_target, trusted)
    findings = []
    if copies:
        shown = ", ".join(f"{name!r} (r = {r_with_target[name]:.3f})" for name in copies[:MAX_LISTED_LEAKS])
        findings.append(_leak(f"All but a copy of the target {data.target!r}: {shown}.", copies))
    suspects = [name for name in data.X if name not in trusted and name not in copies]
    if data.task.is_classification:
        return findings + _made_from_classes(data, suspects, pd.DataFrame(values, columns=r.index, copy=False))
    return findings + _made_from_quantity(data, suspects, r)


def _leak(message: str, names: Sequence[str]) -> Finding:
    as_outcome = column_remedies("For each that is known only with the result", "data.outcomes", names)
    as_input = column_remedies("For each that is known before", "data.inputs", names)
    return Finding("leak", message, columns=tuple(names), blocking=True, remedies=as_outcome + as_input)


def _class_numbers(data: Dataset) -> np.ndarray:
    """Each row's class as its own number, or as its position if it is text."""
    numbers = [k if isinstance(label, str) else label for k, label in enumerate(data.task.labels)]
    return np.array(numbers, dtype=float)[data.y]


def _copies(data: Dataset, r: pd.Series, trusted: Collection[str]) -> list[str]:
    close = [name for name in r.index[r.abs() >= COPY_CORRELATION] if name not in trusted]
    copies = _not_planned(close, data)
    if data.task.is_classification:
        return copies
    # A copy with a few values is a grade, and the check for those tells it from a factor.
    coarse = [name for name in copies if data.X[name].nunique() < len(np.unique(data.y)) / 2]
    return [name for name in copies if not (name in coarse and could_be_set(name, data.X))]


def _not_planned(suspects: list[str], data: Dataset) -> list[str]:
    """The suspects, less an experiment's factors. One that merely renames the target's values stays a suspect."""
    planned = [
        name
        for name in suspects[:MAX_PLANNED_SUSPECTS]
        if not _renames(data.X[name], data.y) and is_set_factor(name, data.X)
    ]
    return [name for name in suspects if name not in planned]


def _renames(column: pd.Series, y: np.ndarray) -> bool:
    """Whether the column's few values and the target's are one to one."""
    n_pairs = len(pd.DataFrame({"input": column.to_numpy(), "y": y}).drop_duplicates())
    return n_pairs == len(np.unique(y)) == column.nunique() and n_pairs <= len(y) / 2


def _made_from_classes(data: Dataset, suspects: list[str], numbers: pd.DataFrame) -> list[Finding]:
    is_defect = data.y == data.task.defect
    telling = [name for name in suspects if _gives_away(data.X[name], data.y) or _is_only_with(data.X[name], is_defect)]
    telling = _not_planned(telling, data)
    findings = []
    if telling:
        message = (
            f"These give the label {data.target!r} away, as some of their values have one class only: "
            f"{listing(telling, MAX_LISTED_LEAKS)}."
        )
        findings.append(_leak(message, telling))
    separating = numbers.columns[_separate(numbers.to_numpy(), is_defect)]
    names = tuple(name for name in separating if name in suspects and name not in telling)
    if names:
        message = f"One threshold on {listing(names)} separates every defect from the other rows."
        remedies = column_remedies("If the label was made from it", "data.outcomes", names)
        findings.append(Finding("separator", message, columns=names, remedies=remedies))
    return findings


def _gives_away(column: pd.Series, y: np.ndarray) -> bool:
    """A flag with a level of one class only, or a category or a pattern of blanks that settles the class."""
    n_classes = y.max() + 1
    is_blank = column.isna().to_numpy()
    is_measurement = column.dtype == float and column.head(SAMPLE_ROWS).nunique() > max(2, n_classes)
    codes = is_blank.astype(int) if is_measurement else pd.factorize(column, use_na_sentinel=False)[0]
    counts = np.zeros((codes.max() + 1, n_classes))
    np.add.at(counts, (codes, y), 1)
    sizes = counts.sum(axis=1)
    is_pure = counts.max(axis=1) == sizes
    log_chance = np.log(counts.sum(axis=0) / len(y))[counts.argmax(axis=1)]  # Of one row having its level's class.
    has_large_levels = len(sizes) <= len(y) / MIN_ROWS_PER_LEVEL
    if is_pure.all() and has_large_levels and (sizes - 1) @ log_chance < np.log(MAX_CHANCE):
        return True
    if is_measurement or column.nunique() > 2:
        return False
    if column.nunique() == 2:
        is_pure[codes[is_blank]] = False  # Blanks beside a flag's two levels have their own check.
    return bool((is_pure & (sizes * log_chance < np.log(MAX_CHANCE))).any())


def _is_only_with(column: pd.Series, is_defect: np.ndarray) -> bool:
    """A count of faults, a scrap weight or a reason: blank or zero in every row that is not a defect."""
    filled = (column.notna() & (column != 0)).to_numpy()
    return bool(is_defect[filled].all() and filled.sum() * np.log(is_defect.mean()) < np.log(MAX_CHANCE))


def _separate(values: np.ndarray, is_defect: np.ndarray) -> np.ndarray:
    """Which columns have all the defects on one side of all the other rows."""
    defects = values[is_defect]
    others = values[~is_defect]
    are_above = np.fmin.reduce(defects) > np.fmax.reduce(others)
    are_below = np.fmax.reduce(defects) < np.fmin.reduce(others)
    return (are_above | are_below) & (np.isfinite(defects).sum(axis=0) >= MIN_SEPARATED_DEFECTS)


def _made_from_quantity(data: Dataset, suspects: list[str], r: pd.Series) -> list[Finding]:
    findings = []
    grades = _not_planned([name for name in suspects if _is_graded_from(data.X[name], data.y)], data)
    if grades:
        message = (
            f"These look like grades made from {data.target!r}, as each value is one range of it: "
            f"{listing(grades, MAX_LISTED_LEAKS)}."
        )
        findings.append(_leak(message, grades))
    strongest = r[r.index.isin(suspects)].abs().nlargest(MAX_TERMS).index
    terms = tuple(strongest[_formula_terms(data.X[strongest].to_numpy(dtype=float), data.y)])
    if terms:
        message = f"{data.target!r} is all but a weighted sum of {listing(terms, MAX_TERMS)}."
        remedies = column_remedies("If it was computed from them", "data.outcomes", terms)
        findings.append(Finding("formula", message, columns=terms, remedies=remedies))
    return findings


def _is_graded_from(column: pd.Series, y: np.ndarray) -> bool:
    """A verdict or a grade: its levels are ranges of the target that meet. Those of distinct products leave gaps."""
    if column.head(SAMPLE_ROWS).nunique() > MAX_GRADES or not 2 <= column.nunique() <= MAX_GRADES:
        return False
    codes, levels = pd.factorize(column)
    ranges = sorted((np.sort(y[codes == code]) for code in range(len(levels))), key=lambda targets: targets[0])
    if any(lower[-1] >= upper[0] for lower, upper in pairwise(ranges)):
        return False
    # Of all the ways to deal the rows into levels of these sizes, this is one.
    sizes = [len(targets) for targets in ranges]
    log_chance = sum(math.lgamma(size + 1) for size in sizes) - math.lgamma(sum(sizes) + 1)
    if {spelling(text_of(level)) for level in levels} <= BAD_WORDS | GOOD_WORDS:
        return log_chance < math.log(MAX_VERDICT_CHANCE)
    if log_chance > math.log(MAX_CHANCE):
        return False
    seams = [_seam_deviations(lower, upper) for lower, upper in pairwise(ranges)]
    return bool(np.median(seams) < min(MAX_SEAM_DEVIATIONS, MAX_SEAM_STANDARD_ERRORS / np.sqrt(len(y))))


def _seam_deviations(lower: np.ndarray, upper: np.ndarray) -> float:
    """How widely the values nearest to the limit between two sorted ranges are spread."""
    nearest = np.r_[lower[-SEAM_VALUES:], upper[:SEAM_VALUES]]
    return np.ptp(nearest) / max(lower.std(), upper.std(), TINY)


def _formula_terms(values: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Of which columns the target is a weighted sum, as a mean is of its readings."""
    n_columns = values.shape[1]
    rows = np.flatnonzero(np.isfinite(values).all(axis=1))[:MAX_FORMULA_ROWS]
    if len(rows) < ROWS_PER_TERM * n_columns + MIN_SPARE_ROWS:
        return np.zeros(n_columns, dtype=bool)
    X = values[rows] - values[rows].mean(axis=0)
    target = y[rows] - y[rows].mean()
    weights = np.linalg.lstsq(X, target, rcond=None)[0]
    is_exact = np.std(target - X @ weights) < MAX_FORMULA_ERROR * target.std()
    return is_exact & (np.abs(weights) * X.std(axis=0) > MIN_TERM_SIZE * target.std())
