"""Where the level of a series changed, beyond what its lots and streaks do by chance."""

from functools import cache

import numpy as np

from millsight.evaluation.dependence import runs_of

MIN_PERIOD_ROWS = 8
MIN_BLOCKS = 10
MAX_BLOCKS = 60  # Longer series are tested as the means of blocks, which also shortens their streaks.
EDGE_BLOCKS = 2  # The fewest on either side of a change.
ALPHA = 0.02
PART_ALPHA = 0.002  # For each of the parts that are tried when the whole shows nothing, as when a change was undone.
PARTS = ((0.0, 0.6), (0.2, 0.8), (0.4, 1.0))
SIMULATIONS = 2000
MAX_MEMORY = 0.9
OUTLIER_SHARE = 0.02  # At each end, values beyond this quantile are pulled in to it.
MAX_CHANGES = 6
TINY = 1e-12


def find_changes(series: np.ndarray, lots: np.ndarray | None = None) -> list[int]:
    """The first position of each new level, in order, by binary segmentation.

    >>> find_changes(np.repeat([0.0, 3.0], 50) + np.random.default_rng(0).normal(0, 0.5, 100))
    [50]
    """
    if len(series) < 2 * MIN_PERIOD_ROWS:
        return []
    low, high = np.quantile(series, [OUTLIER_SHARE, 1 - OUTLIER_SHARE])
    values = series.clip(low, high) if low < high else series
    runs = np.arange(len(series)) if lots is None else runs_of(lots)
    changes: list[int] = []
    waiting = [(0, len(series))]
    while waiting and len(changes) < MAX_CHANGES:
        start, stop = waiting.pop(0)
        found = _one_change(values[start:stop], runs[start:stop])
        if found is not None:
            changes.append(start + found)
            waiting += [(start, start + found), (start + found, stop)]
    return _refined(values, sorted(changes))


def _one_change(values: np.ndarray, runs: np.ndarray) -> int | None:
    if _has_change(values, runs, ALPHA):
        return _best_split(values)
    for first, last in PARTS:
        part = slice(round(first * len(values)), round(last * len(values)))
        if _has_change(values[part], runs[part], PART_ALPHA):
            return part.start + _best_split(values[part])
    return None


def _refined(values: np.ndarray, changes: list[int]) -> list[int]:
    """Each change is placed again between its neighbours, which were not all known when it was found."""
    edges = [0, *changes, len(values)]
    for k in range(1, len(edges) - 1):
        edges[k] = edges[k - 1] + _best_split(values[edges[k - 1] : edges[k + 1]])
    return edges[1:-1]


def _best_split(values: np.ndarray) -> int:
    gains = _gains(values[None])[0]
    return MIN_PERIOD_ROWS + int(gains[MIN_PERIOD_ROWS - 1 : len(values) - MIN_PERIOD_ROWS].argmax())


def _has_change(values: np.ndarray, runs: np.ndarray, alpha: float) -> bool:
    """The strongest split is set against those of steady series with the same streaks. Blocks keep lots whole."""
    if len(values) < 2 * MIN_PERIOD_ROWS or not np.ptp(values):
        return False
    run_starts = np.searchsorted(runs, runs)
    block = np.unique(run_starts * MAX_BLOCKS // len(values), return_inverse=True)[1]
    means = np.bincount(block, values) / np.bincount(block)
    if len(means) < MIN_BLOCKS or not np.ptp(means):
        return False
    strength, memory = _strongest_split(means[None])
    return bool(strength[0] > _critical_strength(len(means), round(float(memory[0]), 1), alpha))


def _gains(series: np.ndarray) -> np.ndarray:
    """For each series, and each split of it, the sum of squares that two means explain."""
    count = series.shape[1]
    before = np.arange(1, count)
    sums = np.cumsum(series - series.mean(axis=1, keepdims=True), axis=1)[:, :-1]
    return sums**2 * count / (before * (count - before))


def _strongest_split(series: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each series, its best split's squared t, and the memory of what that split leaves."""
    count = series.shape[1]
    gains = _gains(series)[:, EDGE_BLOCKS - 1 : count - EDGE_BLOCKS]
    is_after = np.arange(count) >= EDGE_BLOCKS + gains.argmax(axis=1)[:, None]
    before = series.mean(axis=1, where=~is_after, keepdims=True)
    after = series.mean(axis=1, where=is_after, keepdims=True)
    left = series - np.where(is_after, after, before)
    squares = np.square(left).sum(axis=1) + TINY * gains.max(axis=1)
    seen = (left[:, 1:] * left[:, :-1]).sum(axis=1) / squares
    memory = np.clip(seen + (3 + 6 * seen) / count, 0, MAX_MEMORY)  # Fitting two means hides some of it.
    variance = squares / (count - 2) * (1 + memory) / (1 - memory)
    return gains.max(axis=1) / variance, memory


@cache
def _critical_strength(count: int, memory: float, alpha: float) -> float:
    series = np.random.default_rng(0).normal(size=(count, SIMULATIONS))
    for row in range(1, count):
        series[row] = memory * series[row - 1] + np.sqrt(1 - memory**2) * series[row]
    return float(np.quantile(_strongest_split(series.T)[0], 1 - alpha))
