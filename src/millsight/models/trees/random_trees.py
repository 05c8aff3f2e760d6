"""Trees that take the best of a few random cuts, averaged into a forest or boosted.

Random cuts make the ensemble nearly smooth, which suits small tables, and need no sorting.
"""

from dataclasses import replace

import numpy as np
from numba import njit

from millsight.forms.base import Form, Trees
from millsight.models.blend.sample import LOG_ODDS, Sample

FOREST_TREES = 80
RANKING_TREES = 100
RANKED_ROWS = 2000
STAGES = (50, 100, 200, 400)
JUDGES = 4000  # The most rows, on average, that choose one tree's cuts.


def learn_forest(sample: Sample) -> list[Form]:
    grove = Grove(sample, share=0.8, depth=12, leaf_rows=max(1, min(len(sample.y), JUDGES) // 200))
    residuals, curvatures = np.ascontiguousarray(sample.Y.T), np.ones(sample.Y.T.shape)
    for _ in range(FOREST_TREES):
        grove.add(residuals, curvatures, 1e-6, 1 / FOREST_TREES)
    return [grove.form(FOREST_TREES)]


def learn_boosting(sample: Sample) -> list[Form]:
    """Newton boosting on squared error or log loss. One form for each of `STAGES`."""
    depth = int(np.clip(np.log2(len(sample.y)) - 4.5, 3, 7))
    grove = Grove(sample, share=0.5, depth=depth, leaf_rows=1)
    targets, prior = np.ascontiguousarray(sample.Y.T), sample.prior
    scores, curvatures = np.zeros_like(targets), np.ones_like(targets)
    for _ in range(STAGES[-1]):
        if prior is None:
            scores += grove.add(targets - scores, curvatures, 3.0, 0.06)
        else:
            odds = np.exp(scores + prior[:, None])
            p = odds / (odds.sum(axis=0) + (len(prior) == 1))
            scores += grove.add((targets > 0) - p, p * (1 - p), 1.0, 0.06)
    forms = [grove.form(count) for count in STAGES]
    return [form if prior is None else replace(form, value=form.value / LOG_ODDS) for form in forms]


def rank_columns(sample: Sample) -> np.ndarray:
    """The most useful columns first, by the gains of a short boosting that tries half of them at every cut."""
    sample, d = sample.take(sample.draw(RANKED_ROWS)), sample.X.shape[1]
    grove = Grove(sample, share=0.5, depth=3, leaf_rows=2, least_tries=d // 2)
    residuals, gains = sample.Y.T.copy(), np.zeros(d)
    for _ in range(RANKING_TREES):
        step = grove.add(residuals, np.ones_like(residuals), 3.0, 0.06)
        residuals -= step
        feature = grove.trees[-1][0]
        cuts = np.flatnonzero(feature >= 0)
        np.add.at(gains, feature[cuts], np.square(step).sum() * (1 + (cuts == 0)) / max(1, len(cuts)))
    return np.argsort(-gains, kind="stable")


class Grove:
    """Trees on one sample. A `share` of the groups chooses each tree's cuts, and all rows set its leaves."""

    def __init__(self, sample: Sample, share: float, depth: int, leaf_rows: int, least_tries: int = 0) -> None:
        n, d = sample.X.shape
        self.columns = np.ascontiguousarray(sample.X.T, dtype=np.float32)
        self.groups, self.share, self.thinning = sample.groups, share, min(1.0, JUDGES / (share * n))
        self.limits = depth, leaf_rows, max(int(3 * d**0.5), least_tries)
        self.rng = np.random.default_rng(sample.seed)
        self.trees: list[tuple[np.ndarray, ...]] = []

    def add(self, residuals: np.ndarray, curvatures: np.ndarray, penalty: float, rate: float) -> np.ndarray:
        """Grow a tree on arrays of shape (outputs, rows), and return its predictions in that shape."""
        judges = (self.rng.random(self.groups.max() + 1) < self.share)[self.groups]
        if self.thinning < 1:
            judges &= self.rng.random(len(judges)) < self.thinning
        seed = self.rng.integers(2**31)
        *tree, predicted = _grow(self.columns, residuals, curvatures, judges, *self.limits, penalty, rate, seed)
        self.trees.append(tuple(tree))
        return predicted

    def form(self, count: int) -> Trees:
        """The first `count` trees."""
        sizes = [len(tree[0]) for tree in self.trees[:count]]
        roots = np.cumsum([0, *sizes[:-1]], dtype=np.int32)
        feature, threshold, left, value = map(np.concatenate, zip(*self.trees[:count], strict=True))
        children = (left + np.repeat(roots, sizes))[:, None] + np.arange(2, dtype=np.int32)
        return Trees(roots, feature, threshold, children, np.zeros(len(left), bool), value, np.zeros(value.shape[1]))


@njit(cache=True, nogil=True)
def _grow(
    columns: np.ndarray,
    residuals: np.ndarray,
    curvatures: np.ndarray,
    judges: np.ndarray,
    depth: int,
    leaf_rows: int,
    tries: int,
    penalty: float,
    rate: float,
    seed: int,
) -> tuple[np.ndarray, ...]:
    """Each node's column, threshold, left child (the right one follows it) and value, and each row's prediction."""
    np.random.seed(seed)  # noqa: NPY002 (numba's own generator, one for each thread)
    outputs, n = residuals.shape
    most = min(2 << depth, 2 * n)
    feature, left = np.full(most, -1, dtype=np.int32), np.zeros(most, dtype=np.int32)
    threshold, value, predicted = np.zeros(most), np.zeros((most, outputs)), np.empty((outputs, n))
    rows, chosen, scratch = np.arange(n), np.empty(n, dtype=np.int64), np.empty((2 * outputs + 1, n), dtype=np.float32)
    pending, used = [(0, 0, n, 0)], 1
    while pending:
        node, start, stop, level = pending.pop()
        here, count = rows[start:stop], 0
        for row in here[: len(here) if level < depth else 0]:
            chosen[count] = row
            count += judges[row]
        if count >= 2 * leaf_rows:
            cut = _best_cut(columns, residuals, curvatures, chosen[:count], leaf_rows, tries, penalty, scratch)
            feature[node], threshold[node] = cut
        if feature[node] < 0:
            for k in range(outputs):
                total, weight = 0.0, penalty
                for row in here:
                    total, weight = total + residuals[k, row], weight + curvatures[k, row]
                value[node, k] = rate * total / weight
                for row in here:
                    predicted[k, row] = value[node, k]
            continue
        below = 0
        for i, row in enumerate(here):
            here[i], here[below] = here[below], row
            below += columns[feature[node], row] <= threshold[node]
        pending.append((used, start, start + below, level + 1))
        pending.append((used + 1, start + below, stop, level + 1))
        left[node] = used
        used += 2
    return feature[:used].copy(), threshold[:used].copy(), left[:used].copy(), value[:used].copy(), predicted


@njit(cache=True, nogil=True, fastmath=True)
def _best_cut(
    columns: np.ndarray,
    residuals: np.ndarray,
    curvatures: np.ndarray,
    rows: np.ndarray,
    leaf_rows: int,
    tries: int,
    penalty: float,
    scratch: np.ndarray,
) -> tuple[int, float]:
    """The column (−1 if none will do) and threshold. Half the cuts fall between two rows, half anywhere in range."""
    outputs, m, x = len(residuals), len(rows), scratch[-1]
    totals = np.zeros((outputs, 2))
    for k in range(outputs):
        for i, row in enumerate(rows):
            scratch[2 * k, i], scratch[2 * k + 1, i] = residuals[k, row], curvatures[k, row]
            totals[k, 0] += residuals[k, row]
            totals[k, 1] += curvatures[k, row]
    best, column, threshold = -1.0, -1, 0.0
    for _ in range(tries):
        j = int(_uniform() * len(columns))
        for i in range(m):
            x[i] = columns[j, rows[i]]
        low, high = x[int(_uniform() * m)], x[int(_uniform() * m)]
        if low == high or _uniform() < 0.5:
            for i in range(m):
                low, high = min(low, x[i]), max(high, x[i])
        cut, below = np.float32(low + _uniform() * (high - low)), 0
        for i in range(m):
            below += x[i] <= cut
        if min(below, m - below) < leaf_rows:
            continue
        gain = 0.0
        for k in range(outputs):
            g = h = np.float32(0)
            for i in range(m):
                inside = np.float32(x[i] <= cut)
                g += inside * scratch[2 * k, i]
                h += inside * scratch[2 * k + 1, i]
            gain += g * g / (h + penalty) + (totals[k, 0] - g) ** 2 / (totals[k, 1] - h + penalty)
        if gain > best:
            best, column, threshold = gain, j, float(cut)
    return column, threshold


@njit(cache=True, inline="always")
def _uniform() -> float:
    return np.random.random()  # noqa: NPY002
