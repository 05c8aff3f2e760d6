"""Fixed totals: columns, such as the parts of a recipe, that add up to the same amount in every row."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from millsight.portable import Portable
from millsight.sampling import evenly_spaced

MIN_ROWS = 8
SEARCH_ROWS = 300
MAX_ADJACENT_PARTS = 30
MAX_REGRESSED_COLUMNS = 1000
MAX_CANDIDATES = 60
MIN_SHARE_OF_ROWS = 0.8  # The other rows may hold typing errors.
MAX_SPREAD_OF_SUM = 0.15  # As a share of the spread that the sum would have if its parts were independent.
WEIGHING_ERROR = 0.01  # As a share of the total.
MAX_ROUNDING_ERROR = 0.03  # As a share of the total.
MAX_DECIMALS = 6
MAX_TOTAL_DIGITS = 11
FLOAT_ERROR = 1e-9
SUMMING_ERROR = 1e-12  # As a share of the sum.
MIN_TOLERANCE_SHARE = 1e-6  # Of the total.
TOLERANCE_IN_WORST_ERRORS = 1.25
TOLERANCE_MARGIN = 1e-6  # So that a row at the very limit is within it.
MIN_USUAL_SHARE = 1e-6  # Of the total, so that a blank part that is usually zero can still take up a remainder.
DEVIATIONS_IN_A_RANGE = 6
MIN_SPARE_ROWS = 3  # Beyond one for each column, for a regression.
RIDGE = 1e-8
MIN_VARIANCE_INFLATION = 4  # The other columns explain three quarters of such a column.
MAX_COEFFICIENT_ERROR = 0.4
STEADIER_RATIO = 0.95  # Of the sum's spread with a change to its spread without.


@dataclass(frozen=True, eq=False)
class Mixture(Portable, tag="mixture"):
    """The columns at `parts` add up to `total`, give or take `tolerance`."""

    parts: np.ndarray
    total: float
    tolerance: float

    def close(self, codes: np.ndarray, usual: np.ndarray) -> np.ndarray:
        """The parts, scaled to the exact total. Blank parts share what the others leave, in their `usual` ratio."""
        parts = codes[:, self.parts]
        blank = ~np.isfinite(parts)
        if blank.any():
            parts = np.where(blank, 0.0, parts)
            remainder = np.maximum(self.total - parts.sum(axis=1, keepdims=True), 0)
            claims = np.where(blank, np.maximum(usual[self.parts], MIN_USUAL_SHARE * self.total), 0.0)
            all_claims = claims.sum(axis=1, keepdims=True)
            parts += remainder * claims / np.where(all_claims > 0, all_claims, 1.0)
        sums = parts.sum(axis=1, keepdims=True)
        return parts * (self.total / np.where(sums > 0, sums, self.total))

    def departure(self, codes: np.ndarray) -> np.ndarray:
        """How far each row is from the total, in tolerances. A row with a blank part can only be over it."""
        parts = codes[:, self.parts]
        excess = np.nansum(parts, axis=1) - self.total
        complete = ~np.isnan(parts).any(axis=1)
        return np.where(complete, np.abs(excess), np.maximum(excess, 0)) / self.tolerance

    def among(self, kept: np.ndarray) -> "Mixture | None":
        """The same mixture in a table of the `kept` columns, or None if it has lost a part."""
        if not np.isin(self.parts, kept).all():
            return None
        return replace(self, parts=np.flatnonzero(np.isin(kept, self.parts)))


def find_mixtures(values: np.ndarray, numeric: np.ndarray) -> tuple[Mixture, ...]:
    """The fixed totals among the `numeric` columns, exact or rounded. No column is in two.

    >>> shares = np.random.default_rng(0).dirichlet([2, 2, 2], 40).round(2)
    >>> [mixture] = find_mixtures(np.column_stack([np.arange(40), shares]), np.ones(4, dtype=bool))
    >>> mixture.parts.tolist(), mixture.total
    ([1, 2, 3], 1.0)
    """
    if len(values) < MIN_ROWS:
        return ()
    sample = values[evenly_spaced(len(values), SEARCH_ROWS)]
    amounts = np.nan_to_num(sample)  # A recipe often leaves an unused part blank.
    free = numeric & (amounts.min(axis=0) >= 0) & (np.ptp(amounts, axis=0) > 0)
    if free.sum() < 2:
        return ()
    columns = np.flatnonzero(free)
    mixtures = []
    for reading in _readings(sample[:, columns]):
        for candidate in _candidates(reading):
            if not free[columns[candidate]].all():
                continue
            is_part = _steadiest(candidate, reading, free[columns])
            parts = columns[_without_settings(is_part, reading)]
            mixture = _confirmed(parts, values[:, parts])
            if mixture is not None:
                mixtures.append(mixture)
                free[parts] = False
    return tuple(mixtures)


def _readings(sample: np.ndarray) -> list[np.ndarray]:
    """The rows with blanks as zeros, and then the complete rows alone, in case blanks were not measured."""
    readings = [np.nan_to_num(sample)]
    complete = sample[~np.isnan(sample).any(axis=1)]
    if MIN_ROWS <= len(complete) < len(sample):
        readings.append(complete)
    return readings


def _candidates(amounts: np.ndarray) -> list[np.ndarray]:
    """Sets of columns whose sum hardly varies, the smallest first, so that two mixtures are not taken for one."""
    found = {tuple(parts) for parts in (*_adjacent(amounts), *_regressed(amounts))}
    candidates = []
    for parts in sorted(found, key=lambda parts: (len(parts), parts)):
        sums = amounts[:, parts].sum(axis=1)
        independent = np.linalg.norm(np.ptp(amounts[:, parts], axis=0)) / DEVIATIONS_IN_A_RANGE
        if _spread(sums) < min(MAX_ROUNDING_ERROR * np.median(sums), independent / 2):
            candidates.append(np.array(parts))
    return candidates[:MAX_CANDIDATES]


def _adjacent(amounts: np.ndarray) -> Iterator[range]:
    """Runs of neighbouring columns. These are found even among more columns than rows."""
    padded = np.pad(amounts, ((0, 0), (1, 0)))
    running = padded.cumsum(axis=1)
    variances = np.square(_spread(padded)).cumsum()
    for width in range(2, min(MAX_ADJACENT_PARTS, amounts.shape[1]) + 1):
        sums = running[:, width:] - running[:, :-width]
        independent = np.sqrt(np.maximum(variances[width:] - variances[:-width], 0))
        for start in np.flatnonzero(_spread(sums) < 2 * MAX_SPREAD_OF_SUM * independent):
            yield range(start, start + width)


def _regressed(amounts: np.ndarray) -> Iterator[list[int]]:
    """Each column that the others predict closely, with those whose coefficient is about −1."""
    rows, width = amounts.shape
    needed_rows = width + MIN_SPARE_ROWS
    if rows < needed_rows or width > MAX_REGRESSED_COLUMNS:
        return
    axes = np.linalg.qr(amounts - amounts.mean(axis=0))[0]
    by_leverage = np.argsort(np.square(axes).sum(axis=1))  # A typing error has the most.
    usual_rows = by_leverage[: max(needed_rows, int(MIN_SHARE_OF_ROWS * rows))]
    for sample in (amounts, amounts[usual_rows]):
        varying = np.flatnonzero(np.ptp(sample, axis=0) > 0)
        if len(varying) < 2:
            continue
        spread = sample[:, varying].std(axis=0)
        precision = np.linalg.inv(np.corrcoef(sample[:, varying].T) + RIDGE * np.eye(len(varying)))
        for column in np.flatnonzero(precision.diagonal() > MIN_VARIANCE_INFLATION):
            weights = precision[column] / precision[column, column] * spread[column] / spread
            parts = varying[np.abs(weights - 1) < MAX_COEFFICIENT_ERROR]
            if len(parts) > 1:
                yield parts.tolist()


def _spread(sums: np.ndarray) -> np.ndarray:
    """The mean distance of each column from its median, without the furthest rows."""
    distances = np.sort(np.abs(sums - np.median(sums, axis=0)), axis=0)
    return distances[: math.ceil(MIN_SHARE_OF_ROWS * len(sums))].mean(axis=0)


def _steadiest(parts: np.ndarray, amounts: np.ndarray, free: np.ndarray) -> np.ndarray:
    """Add or drop one column at a time while that steadies the sum. A minor part is easily missed at first."""
    is_part = np.isin(np.arange(amounts.shape[1]), parts)
    for _ in range(MAX_ADJACENT_PARTS):
        sums = amounts @ is_part
        trials = sums[:, None] + np.where(is_part, -amounts, amounts)
        spreads = np.abs(trials - np.median(trials, axis=0)).mean(axis=0)
        spreads[~free] = np.inf
        best = spreads.argmin()
        present_spread = np.abs(sums - np.median(sums)).mean()
        is_steadier = spreads[best] < STEADIER_RATIO * present_spread - SUMMING_ERROR * sums.mean()
        leaves_one_part = is_part[best] and is_part.sum() == 2
        if not is_steadier or leaves_one_part:
            break
        is_part[best] = not is_part[best]
    return is_part


def _without_settings(is_part: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    """The parts' positions, less those that vary less than the sum does, as a steady temperature would."""
    sums = amounts @ is_part
    is_steady = _spread(amounts) < _spread(sums) / 2
    is_large = np.median(amounts, axis=0) > MAX_ROUNDING_ERROR * np.median(sums)
    is_traded = is_part & ~(is_steady & is_large)
    return np.flatnonzero(is_traded if is_traded.sum() > 1 else is_part)


def _confirmed(parts: np.ndarray, amounts: np.ndarray) -> Mixture | None:
    """The mixture, if the whole table bears it out, with blanks as zeros or else without the rows that have them."""
    is_complete = ~np.isnan(amounts).any(axis=1)
    filled = np.nan_to_num(amounts)
    return _with_one_total(parts, filled) or _with_one_total(parts, filled[is_complete])


def _with_one_total(parts: np.ndarray, amounts: np.ndarray) -> Mixture | None:
    """The mixture, if the sums differ from one total by no more than rounding or weighing would."""
    if len(amounts) < MIN_ROWS:
        return None
    sums = amounts.sum(axis=1)
    total = float(np.median(sums))
    rounding = min(sum(resolution(column) for column in amounts.T) / 2, MAX_ROUNDING_ERROR * total)
    errors = np.abs(sums - total)
    allowed = max(rounding, WEIGHING_ERROR * total) * (1 + FLOAT_ERROR)
    usual = errors <= allowed
    if total <= 0 or usual.mean() < MIN_SHARE_OF_ROWS or not _trade_off(amounts[usual], sums[usual]):
        return None
    # Rows at one setpoint have one sum, whatever the columns are. Only the other rows can show a total.
    is_elsewhere = np.abs(amounts - np.median(amounts, axis=0)).max(axis=1) > allowed
    if (is_elsewhere & usual).sum() < is_elsewhere.sum() / 2:
        return None
    tolerance = max(rounding, TOLERANCE_IN_WORST_ERRORS * errors[usual].max(), MIN_TOLERANCE_SHARE * total)
    return Mixture(
        parts=parts,
        total=_roundest(total, errors[usual].mean()),
        tolerance=float(tolerance * (1 + TOLERANCE_MARGIN)),
    )


def _trade_off(amounts: np.ndarray, sums: np.ndarray) -> bool:
    """Whether at least two parts vary against each other. A steady column beside some small ones is no mixture."""
    second_widest = np.sort(amounts.std(axis=0))[-2]
    independent = np.sqrt(amounts.var(axis=0).sum())
    return bool(sums.std() < min(MAX_SPREAD_OF_SUM * independent, second_widest / 2))


def resolution(column: np.ndarray) -> float:
    """The last decimal place that the numbers use, or zero if they are not rounded.

    >>> resolution(np.array([1.25, 3.5])), resolution(np.array([20.0, 30.0])), resolution(np.array([np.pi]))
    (0.01, 1.0, 0.0)
    """
    for decimals in range(MAX_DECIMALS + 1):
        if np.abs(column - column.round(decimals)).max() < FLOAT_ERROR:
            return 10.0**-decimals
    return 0.0


def _roundest(total: float, error: float) -> float:
    """The number with the fewest digits within `error` of the total."""
    for digits in range(1, MAX_TOTAL_DIGITS + 1):
        rounded = float(f"{total:.{digits}g}")
        if abs(rounded - total) <= error + FLOAT_ERROR * total:
            return rounded
    return total
