"""Breiman's random forest, compiled whole. On small tables scikit-learn spends most of its time between trees.

Columns are cut between *bins*. A column with no more distinct values than bins has one for each, so its cuts are exact.
On class indicators, the variance that a cut removes is Gini impurity.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import trailing_zeros

from millsight.forms.trees import LEAF
from millsight.models.trees.nodes import partition

COLUMN, LAST_BIN_BELOW, FIRST_BIN_ABOVE, LEFT_CHILD = range(4)  # The entries of a node. The right child is the next.
LEAST, GREATEST = range(2)  # The entries of a bin's ends.
WORD_BITS = 64
WORD_SHIFT = 6  # The base-2 logarithm of `WORD_BITS`.
MAX_SHIFT = 40  # Keeps 2 ** depth within an integer.
TINY = 1e-300


class Limits(NamedTuple):
    """The size of a forest and of its trees."""

    n_trees: int
    max_depth: int
    min_leaf_weight: float
    n_tried_columns: int  # At each node; more are tried until one can be cut.
    n_draws: int  # The size of each tree's bootstrap sample.


class Forest(NamedTuple):
    """What `grow` gives. Without `keep_trees`, only the importances mean anything."""

    importances: np.ndarray  # Each column's share of the impurity that a tree's cuts remove, summed over the trees.
    roots: np.ndarray
    nodes: np.ndarray  # (nodes, 4)
    means: np.ndarray  # (nodes, outputs)


def binned(X: np.ndarray, n_bins: int) -> tuple[np.ndarray, np.ndarray]:
    """Each value's bin as (columns, rows), and each bin's least and greatest value as (columns, bins, 2)."""
    n_rows, n_columns = X.shape
    codes = np.empty((n_columns, n_rows), dtype=np.uint16)
    ends = np.zeros((n_columns, min(n_bins, n_rows), 2))
    for j, column in enumerate(X.T):
        values, value_of_row, counts = np.unique(column, return_inverse=True, return_counts=True)
        if len(values) <= n_bins:
            bin_of_value = np.arange(len(values))
        else:
            middle_ranks = counts.cumsum() - (counts + 1) // 2
            bin_of_value = middle_ranks * n_bins // n_rows
        codes[j] = bin_of_value[value_of_row]
        firsts = np.flatnonzero(np.diff(bin_of_value, prepend=-1))
        lasts = np.append(firsts[1:], len(values)) - 1
        ends[j, bin_of_value[firsts], LEAST] = values[firsts]
        ends[j, bin_of_value[firsts], GREATEST] = values[lasts]
    return codes, ends


@njit(cache=True, nogil=True)
def grow(
    codes: np.ndarray, Y: np.ndarray, weights: np.ndarray, limits: Limits, rng: np.random.Generator, keep_trees: bool
) -> Forest:
    """Grow a forest on binned columns. Each tree overwrites the one before, unless `keep_trees`."""
    n_columns, n_rows = codes.shape
    n_outputs = Y.shape[1]
    max_nodes = min(2 * n_rows, 2 << min(limits.max_depth, MAX_SHIFT))
    if keep_trees:
        max_nodes *= limits.n_trees
    importances = np.zeros(n_columns)
    roots = np.zeros(limits.n_trees, np.int32)
    nodes = np.empty((max_nodes, 4), np.int32)
    means = np.empty((max_nodes, n_outputs))

    # Working space, which every node reuses.
    rows = np.empty(n_rows, dtype=np.uint32)
    row_weights = np.empty(n_rows)
    moments = np.empty((n_rows, 1 + n_outputs))
    histogram = np.zeros((codes.max() + 1, 1 + n_outputs))
    occupied = np.zeros(len(histogram) // WORD_BITS + 1, dtype=np.int64)
    sums_below = np.empty(1 + n_outputs)
    shuffled_columns = np.arange(n_columns)
    gains = np.zeros(n_columns)

    n_nodes = 0
    for tree in range(limits.n_trees):
        gains[:] = 0
        roots[tree] = n_nodes
        n_drawn = _bootstrap(rows, row_weights, weights, limits.n_draws, rng)
        pending = [(n_nodes, 0, n_drawn, 0)]
        n_nodes += 1
        while pending:
            node, start, stop, depth = pending.pop()
            node_rows = rows[start:stop]
            may_cut = depth < limits.max_depth
            weight = _centre(node_rows, row_weights, Y, moments, means[node]) if keep_trees or may_cut else 0.0
            may_cut = may_cut and weight > 0 and weight >= 2 * limits.min_leaf_weight
            best = (LEAF, 0, 0)
            best_gain = 0.0
            for n_tried in range(n_columns if may_cut else 0):
                if n_tried >= limits.n_tried_columns and best_gain > 0:
                    break
                column = _draw_column(shuffled_columns, n_tried, rng)
                _fill_histogram(codes, column, node_rows, moments, histogram, occupied)
                below, above, gain = _best_cut(histogram, occupied, sums_below, weight, limits.min_leaf_weight)
                if gain > best_gain:
                    best = (column, below, above)
                    best_gain = gain
            column, below, above = best
            nodes[node, COLUMN] = column
            nodes[node, LAST_BIN_BELOW] = below
            nodes[node, FIRST_BIN_ABOVE] = above
            nodes[node, LEFT_CHILD] = n_nodes
            if column != LEAF:
                gains[column] += best_gain
                middle = start + partition(node_rows, codes[column], below)
                pending.append((n_nodes, start, middle, depth + 1))
                pending.append((n_nodes + 1, middle, stop, depth + 1))
                n_nodes += 2
        share_per_gain = 1 / max(gains.sum(), TINY)
        for column in range(n_columns):
            importances[column] += gains[column] * share_per_gain
        if not keep_trees:
            n_nodes = 0
    return Forest(importances, roots, nodes[:n_nodes], means[:n_nodes])


@njit(cache=True, inline="always")
def _bootstrap(
    rows: np.ndarray, row_weights: np.ndarray, weights: np.ndarray, n_draws: int, rng: np.random.Generator
) -> int:
    """Draw rows with replacement. Fill `row_weights`, put the drawn rows at the front of `rows`, and count them."""
    row_weights[:] = 0
    for _ in range(n_draws):
        row_weights[int(rng.random() * len(rows))] += 1
    n_drawn = 0
    for row in range(len(rows)):
        rows[n_drawn] = row
        n_drawn += row_weights[row] > 0  # A branch here would be mispredicted half the time.
        row_weights[row] *= weights[row]
    return n_drawn


@njit(cache=True, inline="always")
def _draw_column(shuffled: np.ndarray, n_tried: int, rng: np.random.Generator) -> int:
    """One step of a Fisher–Yates shuffle: a column that is not among the first `n_tried`."""
    position = n_tried + int(rng.random() * (len(shuffled) - n_tried))
    column = shuffled[position]
    shuffled[position] = shuffled[n_tried]
    shuffled[n_tried] = column
    return column


@njit(cache=True, inline="always")
def _centre(rows: np.ndarray, row_weights: np.ndarray, Y: np.ndarray, moments: np.ndarray, means: np.ndarray) -> float:
    """Fill `means`, and `moments` with each row's weight and then its weighted departures from them.

    Gives the node's weight, or zero if all its rows have the same target.
    """
    weight = 0.0
    is_mixed = False
    for output in range(Y.shape[1]):
        weight = 0.0
        total = 0.0
        for row in rows:
            weight += row_weights[row]
            total += row_weights[row] * Y[row, output]
            is_mixed |= Y[row, output] != Y[rows[0], output]
        mean = total / weight
        means[output] = mean
        for position in range(len(rows)):
            row = rows[position]
            row_weight = row_weights[row]
            departure = Y[row, output] - mean
            moments[position, 0] = row_weight
            moments[position, 1 + output] = row_weight * departure
    return weight if is_mixed else 0.0


@njit(cache=True, inline="always")
def _fill_histogram(
    codes: np.ndarray, column: int, rows: np.ndarray, moments: np.ndarray, histogram: np.ndarray, occupied: np.ndarray
) -> None:
    """Add the rows' moments to their bins, and set those bins' bits. The first output is unrolled for speed."""
    for position in range(len(rows)):
        code = codes[column, rows[position]]
        occupied[code >> WORD_SHIFT] |= 1 << (code & (WORD_BITS - 1))
        histogram[code, 0] += moments[position, 0]
        histogram[code, 1] += moments[position, 1]
    for k in range(2, histogram.shape[1]):
        for position in range(len(rows)):
            histogram[codes[column, rows[position]], k] += moments[position, k]


@njit(cache=True, inline="always")
def _best_cut(
    histogram: np.ndarray, occupied: np.ndarray, sums_below: np.ndarray, weight: float, min_leaf_weight: float
) -> tuple[int, int, float]:
    """The bins on either side of the best cut, and its gain. It visits only occupied bins, and empties them."""
    width = histogram.shape[1]
    for k in range(2, width):
        sums_below[k] = 0
    weight_below = 0.0
    first_sum_below = 0.0
    squares_below = 0.0
    previous = 0
    best_below = 0
    best_above = 0
    best_score = 0.0
    for word in range(len(occupied)):
        bits = occupied[word]
        occupied[word] = 0
        while bits:
            code = np.uint16(WORD_BITS * word + trailing_zeros(bits))
            bits &= bits - 1
            weight_above = weight - weight_below
            is_allowed = min(weight_below, weight_above) >= min_leaf_weight
            score = squares_below / (weight_below * weight_above + TINY) if is_allowed else 0.0
            if score > best_score:
                best_below = previous
                best_above = int(code)
                best_score = score
            previous = int(code)
            weight_below += histogram[code, 0]
            first_sum_below += histogram[code, 1]
            histogram[code, 0] = 0
            histogram[code, 1] = 0
            squares_below = first_sum_below * first_sum_below
            for k in range(2, width):
                sums_below[k] += histogram[code, k]
                histogram[code, k] = 0
                squares_below += sums_below[k] * sums_below[k]
    return best_below, best_above, best_score * weight
