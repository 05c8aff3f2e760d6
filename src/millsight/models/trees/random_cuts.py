"""Grow trees that take the best of a few random cuts at each node, which needs no sorting."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numba import njit

from millsight.forms.trees import LEAF, Trees
from millsight.models.blend.sample import Sample
from millsight.models.trees.nodes import as_form, partition

MAX_SPLIT_ROWS = 4000  # The most rows, on average, that choose one tree's cuts.
TRIES_PER_ROOT_OF_COLUMNS = 3
WHOLE_RANGE_CHANCE = 0.5
N_SEEDS = 2**31
RESIDUAL, CURVATURE = range(2)


class Nodes(NamedTuple):
    """One tree, with an entry for each node."""

    feature: np.ndarray
    threshold: np.ndarray
    left: np.ndarray  # The left child, which the right one follows.
    value: np.ndarray


class TreeGrower:
    """Trees on one sample. A `split_share` of the groups chooses each tree's cuts, and all rows set its leaves."""

    def __init__(
        self, sample: Sample, *, split_share: float, max_depth: int, min_leaf_rows: int, min_tries: int = 0
    ) -> None:
        _load_best_cut()
        n_rows, n_columns = sample.X.shape
        self.columns = np.ascontiguousarray(sample.X.T, dtype=np.float32)
        self.groups = sample.groups
        self.n_groups = sample.groups.max() + 1
        self.split_share = split_share
        self.thinning = min(1.0, MAX_SPLIT_ROWS / (split_share * n_rows))
        self.max_depth = max_depth
        self.min_leaf_rows = min_leaf_rows
        self.n_tries = max(int(TRIES_PER_ROOT_OF_COLUMNS * n_columns**0.5), min_tries)
        self.rng = np.random.default_rng(sample.seed)
        self.trees: list[Nodes] = []

    def add(self, residuals: np.ndarray, curvatures: np.ndarray, *, penalty: float, rate: float) -> np.ndarray:
        """Grow a tree on arrays of shape (outputs, rows), and return its predictions in that shape."""
        is_split_group = self.rng.random(self.n_groups) < self.split_share
        is_split_row = is_split_group[self.groups]
        if self.thinning < 1:
            is_split_row &= self.rng.random(len(is_split_row)) < self.thinning
        *nodes, predicted = _grow(
            self.columns,
            residuals,
            curvatures,
            is_split_row=is_split_row,
            max_depth=self.max_depth,
            min_leaf_rows=self.min_leaf_rows,
            n_tries=self.n_tries,
            penalty=penalty,
            rate=rate,
            seed=self.rng.integers(N_SEEDS),
        )
        self.trees.append(Nodes(*nodes))
        return predicted

    def form(self, n_trees: int) -> Trees:
        """The sum of the first `n_trees` trees."""
        trees = self.trees[:n_trees]
        sizes = [len(tree.feature) for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]], dtype=np.int32)
        nodes = Nodes(*(np.concatenate(arrays) for arrays in zip(*trees, strict=True)))
        left = nodes.left + np.repeat(roots, sizes)
        return as_form(roots=roots, feature=nodes.feature, threshold=nodes.threshold, left=left, value=nodes.value)


@cache
def _load_best_cut() -> None:
    """Load `_best_cut` before `_grow`, as compiling does, so that a seed gives the same trees in every process.

    A cached `_grow` carries a copy that was optimised again. Under `fastmath`, that copy rounds differently.
    """
    _best_cut.compile("(f4[:, ::1], f8[:, ::1], f8[:, ::1], i8[::1], i8, i8, f8, f4[:, ::1])")


@njit(cache=True, nogil=True)
def _grow(
    columns: np.ndarray,
    residuals: np.ndarray,
    curvatures: np.ndarray,
    is_split_row: np.ndarray,
    max_depth: int,
    min_leaf_rows: int,
    n_tries: int,
    penalty: float,
    rate: float,
    seed: int,
) -> tuple[np.ndarray, ...]:
    """The fields of `Nodes`, and then each row's prediction."""
    np.random.seed(seed)  # noqa: NPY002 (numba's own generator, one for each thread)
    n_outputs, n_rows = residuals.shape
    max_nodes = min(2 << max_depth, 2 * n_rows)
    feature = np.full(max_nodes, LEAF, dtype=np.int32)
    threshold = np.zeros(max_nodes)
    left = np.zeros(max_nodes, dtype=np.int32)
    value = np.zeros((max_nodes, n_outputs))
    predicted = np.empty((n_outputs, n_rows))

    # Working space, which every node reuses.
    rows = np.arange(n_rows)
    split_rows = np.empty(n_rows, dtype=np.int64)
    scratch = np.empty((2 * n_outputs + 1, n_rows), dtype=np.float32)

    pending = [(0, 0, n_rows, 0)]
    n_nodes = 1
    while pending:
        node, start, stop, depth = pending.pop()
        node_rows = rows[start:stop]
        n_split_rows = 0
        if depth < max_depth:
            for row in node_rows:
                split_rows[n_split_rows] = row
                n_split_rows += is_split_row[row]  # A branch here would be mispredicted half the time.
        if n_split_rows >= 2 * min_leaf_rows:
            feature[node], threshold[node] = _best_cut(
                columns, residuals, curvatures, split_rows[:n_split_rows], min_leaf_rows, n_tries, penalty, scratch
            )
        if feature[node] == LEAF:
            for output in range(n_outputs):
                total = 0.0
                weight = penalty
                for row in node_rows:
                    total += residuals[output, row]
                    weight += curvatures[output, row]
                value[node, output] = rate * total / weight
                for row in node_rows:
                    predicted[output, row] = value[node, output]
            continue
        middle = start + partition(node_rows, columns[feature[node]], threshold[node])
        left[node] = n_nodes
        pending.append((n_nodes, start, middle, depth + 1))
        pending.append((n_nodes + 1, middle, stop, depth + 1))
        n_nodes += 2
    return (
        feature[:n_nodes].copy(),
        threshold[:n_nodes].copy(),
        left[:n_nodes].copy(),
        value[:n_nodes].copy(),
        predicted,
    )


@njit(cache=True, nogil=True, fastmath=True)
def _best_cut(
    columns: np.ndarray,
    residuals: np.ndarray,
    curvatures: np.ndarray,
    rows: np.ndarray,
    min_leaf_rows: int,
    n_tries: int,
    penalty: float,
    scratch: np.ndarray,
) -> tuple[int, float]:
    """The column (`LEAF` if none will do) and threshold of the random cut with the most gain.

    `scratch` gets the rows' residuals and curvatures, two lines for each output, and then one column's cells. They are
    contiguous there, so that the loops over them are vectorised.
    """
    n_outputs = len(residuals)
    n_rows = len(rows)
    cells = scratch[-1]
    totals = np.zeros((n_outputs, 2))
    for output in range(n_outputs):
        for i, row in enumerate(rows):
            residual = residuals[output, row]
            curvature = curvatures[output, row]
            scratch[2 * output + RESIDUAL, i] = residual
            scratch[2 * output + CURVATURE, i] = curvature
            totals[output, RESIDUAL] += residual
            totals[output, CURVATURE] += curvature

    best_gain = -1.0
    best_column = LEAF
    best_threshold = 0.0
    for _ in range(n_tries):
        column = int(_uniform() * len(columns))
        for i in range(n_rows):
            cells[i] = columns[column, rows[i]]

        # A cut falls between two rows, or anywhere in the column's range.
        low = cells[int(_uniform() * n_rows)]
        high = cells[int(_uniform() * n_rows)]
        if low == high or _uniform() < WHOLE_RANGE_CHANCE:
            for i in range(n_rows):
                low, high = min(low, cells[i]), max(high, cells[i])
        cut = np.float32(low + _uniform() * (high - low))

        n_below = 0
        for i in range(n_rows):
            n_below += cells[i] <= cut
        if min(n_below, n_rows - n_below) < min_leaf_rows:
            continue

        gain = 0.0
        for output in range(n_outputs):
            residual_below = np.float32(0)
            curvature_below = np.float32(0)
            for i in range(n_rows):
                is_below = np.float32(cells[i] <= cut)
                residual_below += is_below * scratch[2 * output + RESIDUAL, i]
                curvature_below += is_below * scratch[2 * output + CURVATURE, i]
            residual_above = totals[output, RESIDUAL] - residual_below
            curvature_above = totals[output, CURVATURE] - curvature_below
            gain_below = residual_below * residual_below / (curvature_below + penalty)
            gain += gain_below + residual_above**2 / (curvature_above + penalty)
        if gain > best_gain:
            best_gain = gain
            best_column = column
            best_threshold = float(cut)
    return best_column, best_threshold


@njit(cache=True, inline="always")
def _uniform() -> float:
    return np.random.random()  # noqa: NPY002
