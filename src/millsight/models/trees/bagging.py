"""Breiman's random forest, compiled whole. On small tables scikit-learn spends most of its time between trees.

Columns are cut between *bins*. A column with no more distinct values than bins has one for each, so its cuts are exact.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import trailing_zeros


class Limits(NamedTuple):
    trees: int
    depth: int
    leaf: float  # The least weight of a leaf.
    tried: int  # Columns tried at each node.
    draws: int  # The size of each tree's bootstrap sample.


def binned(X: np.ndarray, bins: int) -> tuple[np.ndarray, np.ndarray]:
    """Each value's bin as (columns, rows), and each bin's least and greatest value as (columns, bins, 2)."""
    codes, ends = np.empty(X.T.shape, dtype=np.uint16), np.zeros((X.shape[1], min(bins, len(X)), 2))
    for j, column in enumerate(X.T):
        values, position, counts = np.unique(column, return_inverse=True, return_counts=True)
        code = np.arange(len(values)) if len(values) <= bins else (counts.cumsum() - (counts + 1) // 2) * bins // len(X)
        codes[j] = code[position]
        first = np.flatnonzero(np.diff(code, prepend=-1))
        ends[j, code[first]] = np.column_stack([values[first], values[np.r_[first[1:], len(values)] - 1]])
    return codes, ends


@njit(cache=True, nogil=True)
def grow(
    codes: np.ndarray, Y: np.ndarray, weights: np.ndarray, limits: Limits, rng: np.random.Generator, keep: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each column's impurity importance, summed over trees; and, with `keep`, the roots, nodes and nodes' means.

    A node is its column (−1 at a leaf), the bins on either side of its cut, and its left child, which the right one
    follows. On class indicators, the variance that a cut removes is Gini impurity.
    """
    columns, count = codes.shape
    room = (limits.trees if keep else 1) * min(2 * count, 2 << min(limits.depth, 40))
    roots, nodes, means = np.zeros(limits.trees, np.int32), np.empty((room, 4), np.int32), np.empty((room, Y.shape[1]))
    drawn, mass = np.empty(count), np.empty((count, 1 + Y.shape[1]))
    histogram, left = np.zeros((codes.max() + 1, mass.shape[1])), np.empty(mass.shape[1])
    occupied, rows = np.zeros(len(histogram) // 64 + 1, dtype=np.int64), np.empty(count, dtype=np.uint32)
    order, importance, gains = np.arange(columns), np.zeros(columns), np.zeros(columns)
    stack, used = [(0, 0, 0, 0)][:0], 0
    for tree in range(limits.trees):
        gains[:], roots[tree] = 0, used
        stack.append((used, 0, _bootstrap(rows, drawn, weights, limits.draws, rng), 0))
        used += 1
        while stack:
            node, start, stop, level = stack.pop()
            here, best, gain = rows[start:stop], (-1, 0, 0), 0.0
            weight = _centre(here, drawn, Y, mass, means[node]) if keep or level < limits.depth else 0.0
            for f in range(columns if level < limits.depth and weight > 0 and weight >= 2 * limits.leaf else 0):
                if f >= limits.tried and gain > 0:
                    break
                other = f + int(rng.random() * (columns - f))
                order[f], order[other] = order[other], order[f]
                low, high, score = _best_cut(
                    codes, order[f], here, mass, weight, limits.leaf, histogram, occupied, left
                )
                if score > gain:
                    best, gain = (order[f], low, high), score
            nodes[node, 0], nodes[node, 1], nodes[node, 2], nodes[node, 3] = best[0], best[1], best[2], used
            if gain > 0:
                gains[best[0]] += gain
                middle = 0
                for at in range(len(here)):
                    moved = here[at]
                    here[at], here[middle] = here[middle], moved
                    middle += codes[best[0], moved] <= best[1]
                stack.append((used, start, start + middle, level + 1))
                stack.append((used + 1, start + middle, stop, level + 1))
                used += 2
        share, used = 1 / max(gains.sum(), 1e-300), used * keep
        for j in range(columns):
            importance[j] += gains[j] * share
    return importance, roots, nodes[:used], means[:used]


@njit(cache=True, inline="always")
def _bootstrap(rows: np.ndarray, drawn: np.ndarray, weights: np.ndarray, draws: int, rng: np.random.Generator) -> int:
    """Put each row's weight in `drawn`, and the rows that have one at the front of `rows`; gives their number."""
    drawn[:] = size = 0
    for _ in range(draws):
        drawn[int(rng.random() * len(rows))] += 1
    for row in range(len(rows)):
        rows[size] = row
        size += drawn[row] > 0
        drawn[row] *= weights[row]
    return size


@njit(cache=True, inline="always")
def _centre(here: np.ndarray, drawn: np.ndarray, Y: np.ndarray, mass: np.ndarray, means: np.ndarray) -> float:
    """Fill `means`, and `mass` with each row's weight and weighted departures from them. A pure node weighs nothing."""
    weight, mixed = 0.0, False
    for k in range(Y.shape[1]):
        weight = moment = 0.0
        for row in here:
            weight += drawn[row]
            moment += drawn[row] * Y[row, k]
            mixed |= Y[row, k] != Y[here[0], k]
        means[k] = mean = moment / weight
        for at in range(len(here)):
            mass[at, 0], mass[at, 1 + k] = drawn[here[at]], drawn[here[at]] * (Y[here[at], k] - mean)
    return weight if mixed else 0.0


@njit(cache=True, inline="always")
def _best_cut(
    codes: np.ndarray,
    column: int,
    here: np.ndarray,
    mass: np.ndarray,
    weight: float,
    leaf: float,
    histogram: np.ndarray,
    occupied: np.ndarray,
    left: np.ndarray,
) -> tuple[int, int, float]:
    """Visits only occupied bins, and leaves the histogram empty. The first output is written out for speed."""
    width = histogram.shape[1]
    for at in range(len(here)):
        code = codes[column, here[at]]
        occupied[code >> 6] |= 1 << (code & 63)
        histogram[code, 0] += mass[at, 0]
        histogram[code, 1] += mass[at, 1]
    for k in range(2, width):
        left[k] = 0
        for at in range(len(here)):
            histogram[codes[column, here[at]], k] += mass[at, k]
    below, first, squares, previous, low, high, best = 0.0, 0.0, 0.0, 0, 0, 0, 0.0
    for word in range(len(occupied)):
        bits, occupied[word] = occupied[word], 0
        while bits:
            code = np.uint16(64 * word + trailing_zeros(bits))
            bits &= bits - 1
            score = squares / (below * (weight - below) + 1e-300) if min(below, weight - below) >= leaf else 0.0
            if score > best:
                low, high, best = previous, int(code), score
            below += histogram[code, 0]
            first += histogram[code, 1]
            histogram[code, 0] = histogram[code, 1] = 0
            squares, previous = first * first, int(code)
            for k in range(2, width):
                left[k] += histogram[code, k]
                histogram[code, k] = 0
                squares += left[k] * left[k]
    return low, high, best * weight
