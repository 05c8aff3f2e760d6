"""Find targets that are slips, such as a misplaced decimal mark, so that the blend can leave them out.

A row's peers are the rows for which trees, fitted to the target's ranks, predict about the same. A suspect lies far
outside its peers' targets. It is cleared if its inputs account for it, in one of the ways in `alibis`.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from millsight.evaluation.splits import Split
from millsight.models.blend.alibis import Suspects
from millsight.models.blend.sample import Sample
from millsight.models.trees.random_trees import learn_forest

MIN_ROWS = 30  # Fewer cannot say what is usual.
MIN_PEERS = 24
MAX_PEERS = 200
PEER_SHARE = 0.2
BULK_QUANTILES = (0.1, 0.9)  # A bulk is the distance between these: 2.6 standard deviations of a normal distribution.
FENCE_IN_PEER_BULKS = 2.0  # Beyond the peers' quantiles.
FENCE_IN_WHOLE_BULKS = 0.5  # The least that it can be.
OUTER_SHARE = 0.1  # Rows that are predicted among the highest may well be the highest by far, and the lowest likewise.
OUTER_FENCE_IN_PEER_BULKS = 8.0
SKEWED_FENCE_POWER = 3.0  # Of the upper quantile's ratio to the median: 3.8 standard deviations of a lognormal.
TIED_FENCE_IN_DEPARTURES = 3.0
N_FOLDS = 3
MAX_PILOT_ROWS = 2000


def wild_rows(sample: Sample) -> np.ndarray:
    """The positions of the rows whose target is wild. There are none among classes."""
    if sample.is_classification or len(sample.y) < MIN_ROWS:
        return np.zeros(0, dtype=int)
    suspects = _suspects(replace(sample, groups=np.arange(len(sample.y))))
    if len(suspects.rows) == 0:
        return suspects.rows
    return np.sort(suspects.rows[~suspects.have_alibis()])


def without(rows: np.ndarray, sample: Sample, folds: list[Split]) -> tuple[Sample, list[Split]]:
    """The other rows, standardised afresh, and the same folds of them."""
    if len(rows) == 0:
        return sample, folds
    is_kept = ~np.isin(np.arange(len(sample.y)), rows)
    positions = np.cumsum(is_kept) - 1
    kept = Sample.of_quantity(sample.X[is_kept], sample.y[is_kept], seed=sample.seed, groups=sample.groups[is_kept])
    renumbered = [(positions[train[is_kept[train]]], positions[test[is_kept[test]]]) for train, test in folds]
    return kept, kept.usable(renumbered)


def _suspects(sample: Sample) -> Suspects:
    """The rows beyond their peers' fences."""
    target = sample.y
    n_rows = len(target)
    order = np.argsort(_predicted_ranks(sample), kind="stable")
    places = np.argsort(order)
    n_peers = int(np.clip(PEER_SHARE * n_rows, MIN_PEERS, MAX_PEERS))
    windows = np.lib.stride_tricks.sliding_window_view(target[order], n_peers)
    quantiles = np.quantile(windows, [BULK_QUANTILES[0], 0.5, BULK_QUANTILES[1]], axis=1)
    low, median, high = quantiles[:, (places - n_peers // 2).clip(0, n_rows - n_peers)]

    is_above = target > median
    is_outer = np.where(is_above, n_rows - 1 - places, places) < OUTER_SHARE * n_rows
    peer_fence = np.where(is_outer, OUTER_FENCE_IN_PEER_BULKS, FENCE_IN_PEER_BULKS) * (high - low)
    fence = np.maximum(peer_fence, FENCE_IN_WHOLE_BULKS * np.ptp(np.quantile(target, BULK_QUANTILES)))
    excess = np.where(is_above, target - high, low - target)
    is_far = (excess > fence) & (high > low)  # Where nearly all are zero, the rest are the point.

    is_far &= ~_in_a_long_tail(target, median=median, high=high)
    for row in np.flatnonzero(is_far & (median == np.where(is_above, low, high))):
        is_far[row] = excess[row] > _tied_fence(target, median[row])

    rows = np.flatnonzero(is_far)
    rows = rows[np.argsort(target[rows], kind="stable")]
    return Suspects(sample, rows, median[rows])


def _in_a_long_tail(target: np.ndarray, *, median: np.ndarray, high: np.ndarray) -> np.ndarray:
    """The high rows that a positive quantity's skewed noise accounts for, both among their peers and in the table."""
    if np.quantile(target, BULK_QUANTILES[0]) < 0 or median.min() <= 0:
        return np.zeros(len(target), dtype=bool)
    ratios = target / median
    skew = np.minimum(high / median, np.quantile(ratios, BULK_QUANTILES[1]))
    return (ratios > 1) & (ratios <= skew**SKEWED_FENCE_POWER)


def _tied_fence(target: np.ndarray, tie: float) -> float:
    """Where half the peers have one value, as counts of zero do, the rows without it say how far a result can go."""
    departures = np.abs(target[target != tie] - tie)
    return TIED_FENCE_IN_DEPARTURES * float(np.quantile(departures, BULK_QUANTILES[1], method="lower"))


def _predicted_ranks(sample: Sample) -> np.ndarray:
    """Each from trees that did not see the row."""
    ranked = Sample.of_quantity(sample.X, pd.Series(sample.y).rank().to_numpy(), seed=sample.seed)
    predicted = np.empty(len(sample.y))
    for train, test in ranked.deal_groups(N_FOLDS):
        training = ranked.take(train)
        [forest] = learn_forest(training.take(training.draw(MAX_PILOT_ROWS)))
        predicted[test] = forest(sample.X[test])[:, 0]
    return predicted
