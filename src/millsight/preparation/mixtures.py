"""Fixed totals: columns, such as the parts of a recipe, that add up to the same amount in every row."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from millsight.portable import Portable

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
            claims = blank * np.maximum(usual[self.parts], 1e-6 * self.total)
            parts += remainder * claims / np.maximum(claims.sum(axis=1, keepdims=True), 1e-300)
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
    step = int(np.ceil(len(values) / SEARCH_ROWS))
    sample = values[::step]
    amounts = np.nan_to_num(sample)  # A recipe often leaves an unused part blank.
    free = numeric & (amounts.min(axis=0) >= 0) & (np.ptp(amounts, axis=0) > 0)
    if free.sum() < 2:
        return ()
    columns = np.flatnonzero(free)
    amounts = amounts[:, columns]
    complete = amounts[~np.isnan(sample[:, columns]).any(axis=1)]
    readings = [amounts]
    if MIN_ROWS <= len(complete) < len(amounts):
        readings.append(complete)
    mixtures = []
    for reading in readings:
        for candidate in _candidates(reading):
            if not free[columns[candidate]].all():
                continue
            parts = columns[_refined(candidate, reading, free[columns])]
            mixture = _confirmed(parts, values[:, parts])
            if mixture is not None:
                mixtures.append(mixture)
                free[parts] = False
    return tuple(mixtures)


def _candidates(amounts: np.ndarray) -> list[np.ndarray]:
    """Sets of columns whose sum hardly varies, the smallest first, so that two mixtures are not taken for one."""
    found = {tuple(parts) for parts in (*_adjacent(amounts), *_regressed(amounts))}
    candidates = []
    for parts in sorted(found, key=lambda parts: (len(parts), parts)):
        sums = amounts[:, parts].sum(axis=1)
        independent = np.linalg.norm(np.ptp(amounts[:, parts], axis=0)) / 6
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
    if rows < width + 3 or width > MAX_REGRESSED_COLUMNS:
        return
    axes = np.linalg.qr(amounts - amounts.mean(axis=0))[0]
    by_leverage = np.argsort(np.square(axes).sum(axis=1))  # A typing error has the most.
    for sample in (amounts, amounts[by_leverage[: max(width + 3, int(MIN_SHARE_OF_ROWS * rows))]]):
        varying = np.flatnonzero(np.ptp(sample, axis=0) > 0)
        if len(varying) < 2:
            continue
        spread = sample[:, varying].std(axis=0)
        precision = np.linalg.inv(np.corrcoef(sample[:, varying].T) + 1e-8 * np.eye(len(varying)))
        for column in np.flatnonzero(precision.diagonal() > 4):  # The others explain three quarters of it.
            weights = precision[column] / precision[column, column] * spread[column] / spread
            parts = varying[np.abs(weights - 1) < 0.4]
            if len(parts) > 1:
                yield parts.tolist()


def _spread(sums: np.ndarray) -> np.ndarray:
    """The mean distance of each column from its median, without the furthest rows."""
    distances = np.sort(np.abs(sums - np.median(sums, axis=0)), axis=0)
    return distances[: int(np.ceil(MIN_SHARE_OF_ROWS * len(sums)))].mean(axis=0)


def _refined(parts: np.ndarray, amounts: np.ndarray, free: np.ndarray) -> np.ndarray:
    """Add or drop one column at a time while that steadies the sum. A minor part is easily missed at first."""
    member = np.isin(np.arange(amounts.shape[1]), parts)
    for _ in range(MAX_ADJACENT_PARTS):
        sums = amounts @ member
        trials = sums[:, None] + np.where(member, -amounts, amounts)
        spreads = np.abs(trials - np.median(trials, axis=0)).mean(axis=0)
        spreads[~free] = np.inf
        best = spreads.argmin()
        steadier = spreads[best] < 0.95 * np.abs(sums - np.median(sums)).mean() - 1e-12 * sums.mean()
        if not steadier or (member[best] and member.sum() == 2):
            break
        member[best] = not member[best]
    # A column that varies less than the sum does cannot be told from a steady setting, such as a temperature.
    sums = amounts @ member
    steady = _spread(amounts) < _spread(sums) / 2
    large = np.median(amounts, axis=0) > MAX_ROUNDING_ERROR * np.median(sums)
    traded = member & ~(steady & large)
    return np.flatnonzero(traded if traded.sum() > 1 else member)


def _confirmed(parts: np.ndarray, amounts: np.ndarray) -> Mixture | None:
    """The mixture, if on all rows the sum differs from one total by no more than rounding or weighing would."""
    complete = ~np.isnan(amounts).any(axis=1)
    amounts = np.nan_to_num(amounts)
    for rows in (amounts, amounts[complete]):
        if len(rows) < MIN_ROWS:
            continue
        sums = rows.sum(axis=1)
        total = float(np.median(sums))
        rounding = min(sum(resolution(column) for column in rows.T) / 2, MAX_ROUNDING_ERROR * total)
        errors = np.abs(sums - total)
        usual = errors <= max(rounding, WEIGHING_ERROR * total) * (1 + 1e-9)
        if total <= 0 or usual.mean() < MIN_SHARE_OF_ROWS:
            continue
        # Two parts must trade against each other. A steady column beside some small ones is no mixture.
        second_widest = np.sort(rows[usual].std(axis=0))[-2]
        independent = np.sqrt(rows[usual].var(axis=0).sum())
        if sums[usual].std() < min(MAX_SPREAD_OF_SUM * independent, second_widest / 2):
            tolerance = max(rounding, 1.25 * errors[usual].max(), 1e-6 * total) * (1 + 1e-6)
            return Mixture(parts, _roundest(total, errors[usual].mean()), float(tolerance))
    return None


def resolution(column: np.ndarray) -> float:
    """The last decimal place that the numbers use, or zero if they are not rounded.

    >>> resolution(np.array([1.25, 3.5])), resolution(np.array([20.0, 30.0])), resolution(np.array([np.pi]))
    (0.01, 1.0, 0.0)
    """
    for decimals in range(MAX_DECIMALS + 1):
        if np.abs(column - column.round(decimals)).max() < 1e-9:
            return 10.0**-decimals
    return 0.0


def _roundest(total: float, error: float) -> float:
    """The number with the fewest digits within `error` of the total."""
    for digits in range(1, 12):
        rounded = float(f"{total:.{digits}g}")
        if abs(rounded - total) <= error + 1e-9 * total:
            return rounded
    return total
