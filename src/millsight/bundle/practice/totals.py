"""Columns whose sum is fixed, as the parts of a blend are, or nearly so, as the masses in a cubic metre are."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtr

from millsight.portable import Portable
from millsight.preparation.mixtures import MAX_ADJACENT_PARTS, MAX_REGRESSED_COLUMNS, WEIGHING_ERROR, find_mixtures

MIN_ROWS = 12
MAX_VARIANCE_RATIO = 0.25  # Of a nearly fixed sum's variance to what it would be if its parts were independent.
MAX_RELATIVE_SPREAD = 0.1  # The standard deviation of such a sum, as a share of its mean.
TOTAL_ALPHA = 0.01  # The chance of finding one among independent columns.
MAX_FREELY_COMBINED_COLUMNS = 60  # Among more, only neighbouring columns are tried.
MAX_NEAR_TOTALS = 5
STRAY_SUM_IQRS = 3  # A sum this far beyond the quartiles is taken for a typing error.


@dataclass(frozen=True, eq=False, kw_only=True)
class Total(Portable, tag="total"):
    """The `parts` add up to between `low` and `high`. A fixed total has an `exact` value, and a range from rounding."""

    parts: tuple[str, ...]
    low: float
    high: float
    exact: float | None = None

    def __str__(self) -> str:
        amount = f"between {self.low:.6g} and {self.high:.6g}" if self.exact is None else f"{self.exact:g}"
        return f"{' + '.join(self.parts)} is {amount}"


def find_totals(values: np.ndarray, names: Sequence[str]) -> tuple[Total, ...]:
    """The fixed totals among columns of numbers, then the nearly fixed ones. No column is in two."""
    totals = []
    amounts = np.nan_to_num(values)  # A recipe often leaves an unused part blank.
    is_free = (amounts.min(axis=0) >= 0) & (np.ptp(amounts, axis=0) > 0)
    for mixture in find_mixtures(values, np.ones(len(names), dtype=bool)):
        sums = amounts[:, mixture.parts].sum(axis=1)
        usual = np.r_[sums[np.abs(sums - mixture.total) <= mixture.tolerance], mixture.total]
        parts = tuple(names[j] for j in mixture.parts)
        totals.append(Total(parts=parts, low=float(usual.min()), high=float(usual.max()), exact=mixture.total))
        is_free[mixture.parts] = False

    for _ in range(MAX_NEAR_TOTALS):
        columns = np.flatnonzero(is_free)
        if len(values) < MIN_ROWS or not 2 <= len(columns) <= MAX_REGRESSED_COLUMNS:
            break
        positions = columns[_steadiest_parts(amounts[:, columns])]
        if not len(positions):
            break
        low, high = _usual_range(amounts[:, positions].sum(axis=1))
        totals.append(Total(parts=tuple(names[j] for j in positions), low=low, high=high))
        is_free[positions] = False
    return tuple(totals)


def find_batch_totals(numbers: pd.DataFrame, batches: np.ndarray) -> tuple[Total, ...]:
    """The columns, such as each component's share, that add up to the same in every batch."""
    sums = numbers.groupby(batches).sum()
    totals = []
    for name, own in sums.items() if len(sums) >= MIN_ROWS else ():
        low, high = _usual_range(own.to_numpy())
        usual = float(own.median())
        is_steady = high - low <= 2 * WEIGHING_ERROR * usual and own.std() < numbers[name].std() / 2
        if usual > 0 and is_steady:
            totals.append(Total(parts=(name,), low=low, high=high, exact=usual))
    return tuple(totals)


def _steadiest_parts(amounts: np.ndarray) -> np.ndarray:
    """Which columns make the sum that varies least for its parts. None, unless it is steadier than chance allows."""
    freedom = len(amounts) - 1
    covariance = np.cov(amounts.T)
    steadiest = np.zeros(amounts.shape[1], dtype=bool)
    least_ratio = MAX_VARIANCE_RATIO
    for is_part, n_tried in _candidates(covariance):
        ratio = _variance_ratios(covariance, is_part[None])[0]
        sums = amounts @ is_part
        is_significant = n_tried * chdtr(freedom, max(ratio, 0) * freedom) < TOTAL_ALPHA
        if ratio < least_ratio and is_significant and sums.std() < MAX_RELATIVE_SPREAD * sums.mean():
            steadiest = is_part
            least_ratio = ratio

    # A minor part hardly steadies the sum, so it is known only by standing among the others.
    with_minor_parts = np.logical_or.accumulate(steadiest) & np.logical_or.accumulate(steadiest[::-1])[::-1]
    has_few_more = with_minor_parts.sum() < 2 * steadiest.sum()
    if has_few_more and _variance_ratios(covariance, with_minor_parts[None])[0] < MAX_VARIANCE_RATIO:
        return with_minor_parts
    return steadiest


def _candidates(covariance: np.ndarray) -> Iterator[tuple[np.ndarray, float]]:
    """Sets of columns, each with the number of sets that it is the best of."""
    n_columns = len(covariance)
    positions = np.arange(n_columns)
    widths = range(2, min(MAX_ADJACENT_PARTS, n_columns) + 1)
    corner_sums = np.pad(covariance.cumsum(axis=0).cumsum(axis=1), ((1, 0), (1, 0)))
    running_variances = np.r_[0, covariance.diagonal().cumsum()]
    for width in widths:
        starts = np.arange(n_columns - width + 1)
        ends = starts + width
        variances = corner_sums[ends, ends] - 2 * corner_sums[starts, ends] + corner_sums[starts, starts]
        independent = np.maximum(running_variances[ends] - running_variances[starts], np.finfo(float).tiny)
        start = np.argmin(np.abs(variances) / independent)
        run = (positions >= start) & (positions < start + width)
        yield run, n_columns * len(widths)
        if n_columns <= MAX_FREELY_COMBINED_COLUMNS:
            yield _descended(covariance, run), 2.0**n_columns


def _descended(covariance: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Add or drop one column at a time while that steadies the sum."""
    is_part = start
    for _ in range(len(covariance)):
        trials = np.vstack([is_part, is_part ^ np.eye(len(covariance), dtype=bool)])
        best = _variance_ratios(covariance, trials).argmin()
        if best == 0:
            break
        is_part = trials[best]
    return is_part


def _variance_ratios(covariance: np.ndarray, sets: np.ndarray) -> np.ndarray:
    """For each set of columns, its sum's variance over the sum of its variances. Infinite for an empty one."""
    variances = ((sets @ covariance) * sets).sum(axis=1)
    independent = sets @ covariance.diagonal()
    return np.divide(variances, independent, out=np.full(len(sets), np.inf), where=independent > 0)


def _usual_range(sums: np.ndarray) -> tuple[float, float]:
    first, third = np.quantile(sums, [0.25, 0.75])
    reach = STRAY_SUM_IQRS * (third - first) or np.inf
    usual = sums[(sums >= first - reach) & (sums <= third + reach)]
    return float(usual.min()), float(usual.max())
