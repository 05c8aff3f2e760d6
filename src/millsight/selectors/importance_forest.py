"""A random forest that keeps nothing but its impurity importances, which is all that Boruta asks of one."""

import numpy as np
from numba import njit
from scipy.stats import rankdata

BINS = 64
MOST_DRAWS = 3000  # Rows in a tree's bootstrap sample; shallow trees gain nothing from more.


def binned(X: np.ndarray) -> np.ndarray:
    """Each value's quantile bin. A column with few distinct values gets a bin for each."""
    distinct = rankdata(X, "dense", axis=0) - 1
    quantile = (rankdata(X, "average", axis=0) - 1) * BINS // len(X)
    return np.where(distinct.max(axis=0) < BINS, distinct, quantile).astype(np.uint8)


@njit(cache=True, nogil=True)
def importances(codes: np.ndarray, Y: np.ndarray, weights: np.ndarray, trees: int, depth: int, seed: int) -> np.ndarray:
    """Summed over bootstrapped trees that try √columns at each node. On class indicators, variance is Gini impurity."""
    np.random.seed(seed)  # noqa: NPY002 (numba's own generator, one a thread)
    count, columns = codes.shape
    tried = max(1, int(np.sqrt(columns)))
    histogram = np.zeros((1 + Y.shape[1], BINS, -(-tried // 16) * 16), dtype=np.float32)
    work = np.zeros((3 + len(histogram), histogram.shape[2]), dtype=np.float32)
    mass, sums = np.empty((count, len(histogram)), dtype=np.float32), np.empty(len(histogram), dtype=np.float32)
    total, gains, order = np.zeros(columns), np.zeros(columns), np.arange(columns).astype(np.uint32)
    for _ in range(trees):
        mass[:] = gains[:] = 0
        for _ in range(min(count, MOST_DRAWS)):
            drawn = int(np.random.random() * count)  # noqa: NPY002
            mass[drawn, 0] += weights[drawn]
        rows = np.flatnonzero(mass[:, 0]).astype(np.uint32)
        for row in rows:
            for k in range(Y.shape[1]):
                mass[row, 1 + k] = mass[row, 0] * Y[row, k]
        stack = [(0, len(rows), 0)]
        while stack:
            start, stop, level = stack.pop()
            if not _add_up(rows[start:stop], Y, mass, sums):
                continue
            for f in range(tried):
                other = f + int(np.random.random() * (columns - f))  # noqa: NPY002
                order[f], order[other] = order[other], order[f]
            _fill(histogram, codes, rows[start:stop], order[:tried], mass)
            best, cut, gain = _best_split(histogram, sums, work)
            if gain <= 0:
                continue
            gains[order[best]] += gain
            if level + 1 < depth:
                middle = start
                for at in range(start, stop):
                    row = rows[at]
                    rows[at], rows[middle] = rows[middle], row
                    middle += codes[row, order[best]] <= cut
                stack.append((start, middle, level + 1))
                stack.append((middle, stop, level + 1))
        share = 1 / max(gains.sum(), 1e-300)
        for j in range(columns):
            total[j] += gains[j] * share
    return total


@njit(cache=True, inline="always")
def _add_up(rows: np.ndarray, Y: np.ndarray, mass: np.ndarray, sums: np.ndarray) -> bool:
    """Total the node's mass, and say whether its rows differ."""
    mixed = False
    for k in range(len(sums)):
        sums[k] = 0
        for row in rows:
            sums[k] += mass[row, k]
            mixed |= k > 0 and Y[row, k - 1] != Y[rows[0], k - 1]
    return mixed


@njit(cache=True, nogil=True)
def _fill(histogram: np.ndarray, codes: np.ndarray, rows: np.ndarray, columns: np.ndarray, mass: np.ndarray) -> None:
    histogram[:] = 0
    for row in rows:
        weight, first = mass[row, 0], mass[row, 1]
        for f in range(len(columns)):
            code = codes[row, columns[f]]
            histogram[0, code, f] += weight
            histogram[1, code, f] += first
        for k in range(2, len(histogram)):
            for f in range(len(columns) if mass[row, k] else 0):
                histogram[k, codes[row, columns[f]], f] += mass[row, k]


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _best_split(histogram: np.ndarray, sums: np.ndarray, work: np.ndarray) -> tuple[int, int, float]:
    """Scan the bins of all tried columns at once, so that the processor's vector lanes hold the columns."""
    work[:] = 0
    lanes, least = work.shape[1], np.float32(1e-4) * sums[0]
    for code in range(BINS - 1):
        for f in range(lanes):
            work[3, f] += histogram[0, code, f]
            work[2, f] = 0
        for k in range(1, len(sums)):
            mean = sums[k] / sums[0]
            for f in range(lanes):
                work[3 + k, f] += histogram[k, code, f]
                excess = work[3 + k, f] - mean * work[3, f]
                work[2, f] += excess * excess
        for f in range(lanes):
            left, right = work[3, f], sums[0] - work[3, f]
            gain = work[2, f] / (left * right) if (left > least) & (right > least) else np.float32(0)
            work[1, f] = np.float32(code) if gain > work[0, f] else work[1, f]
            work[0, f] = max(gain, work[0, f])
    best = work[0].argmax()
    return best, int(work[1, best]), work[0, best] * sums[0]
