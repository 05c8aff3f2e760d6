"""Splits that keep groups whole, classes balanced and time in order."""

import warnings
from dataclasses import dataclass
from typing import Literal

import numpy as np

from millsight.errors import UserError
from millsight.findings import Remedy

Split = tuple[np.ndarray, np.ndarray]  # The positions of the training rows, and of the test rows.
EACH_RUN = "each_run"  # The validation of a designed experiment, which leaves out one run at a time.


@dataclass(frozen=True)
class Folds:
    """`kfold` tests each of `count` parts in turn, and `holdout` only one of them.

    `forward` cuts time into `count` + 1 spans and tests each but the first on what came before it.
    """

    kind: Literal["kfold", "forward", "holdout"] = "kfold"
    count: int = 5
    seed: int | None = 0

    def split(
        self,
        y: np.ndarray,
        *,
        is_classification: bool,
        groups: np.ndarray | None = None,
        times: np.ndarray | None = None,
        min_rows: int = 2,
    ) -> list[Split]:
        """Folds are left out whose training rows are fewer than `min_rows`, or of a single class."""
        codes = np.arange(len(y)) if groups is None else group_codes(groups)
        if self.kind == "kfold" or times is None:
            fold = self._assign_folds(y, codes, is_classification=is_classification)
            splits = [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in np.unique(fold)]
        else:
            n_spans = self.count + 1 if self.kind == "forward" else self.count
            splits = _forward_splits(codes, times, n_spans)

        splits = [(train, test) for train, test in splits if len(train) >= max(min_rows, 2)]
        if is_classification:
            splits = [(train, test) for train, test in splits if len(np.unique(y[train])) > 1]
        if not splits:
            raise self._too_few_rows(codes, is_classification=is_classification)
        return splits[-1:] if self.kind == "holdout" else splits

    def _assign_folds(self, y: np.ndarray, codes: np.ndarray, *, is_classification: bool) -> np.ndarray:
        """Each row's fold."""
        sizes = np.bincount(codes)
        n_folds = min(self.count, len(sizes))
        fold = np.zeros(len(y), dtype=int)
        if n_folds < 2:
            return fold

        if is_classification and np.unique_counts(y).counts.max() >= n_folds:
            return _stratified(y, codes, n_folds=n_folds, seed=self.seed)
        if sizes.max() > 1:
            return _balance_groups(sizes, n_folds, self.seed)[codes]
        shuffled = np.random.RandomState(self.seed).permutation(len(y))  # As scikit-learn's `KFold` does.
        for k, test in enumerate(np.array_split(shuffled, n_folds)):
            fold[test] = k
        return fold

    def _too_few_rows(self, codes: np.ndarray, *, is_classification: bool) -> UserError:
        need = " with two classes to train on" if is_classification else ""
        return UserError(
            f"These {len(codes)} rows in {codes.max() + 1} groups are too few for {self.kind} validation{need}. "
            "Add rows.",
            [Remedy("Or change the split", setting, placeholder="COLUMN") for setting in ("data.group", "data.time")],
        )


def group_codes(groups: np.ndarray) -> np.ndarray:
    """The groups numbered from zero, with no gaps.

    >>> group_codes(np.array([7, 3, 7])).tolist()
    [1, 0, 1]
    """
    return np.unique(groups, return_inverse=True)[1]


def _stratified(y: np.ndarray, codes: np.ndarray, *, n_folds: int, seed: int | None) -> np.ndarray:
    """Each row's fold. These splitters take half a second to load, so only classes wait for them."""
    from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

    splitter = StratifiedGroupKFold if np.bincount(codes).max() > 1 else StratifiedKFold
    fold = np.zeros(len(y), dtype=int)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # A class rarer than the folds is fine.
        for k, (_, test) in enumerate(splitter(n_folds, shuffle=True, random_state=seed).split(y, y, codes)):
            fold[test] = k
    return fold


def _balance_groups(sizes: np.ndarray, n_folds: int, seed: int | None) -> np.ndarray:
    """Each group's fold. The largest go first, each to the emptiest fold; those of about one size, in random order."""
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    size_class = np.log2(sizes[shuffled]).astype(int)
    largest_first = shuffled[np.argsort(-size_class, kind="stable")]
    rows_in_fold = np.zeros(n_folds)
    fold = np.zeros(len(sizes), dtype=int)
    for group in largest_first:
        emptiest = rows_in_fold.argmin()
        fold[group] = emptiest
        rows_in_fold[emptiest] += sizes[group]
    return fold


def _forward_splits(codes: np.ndarray, times: np.ndarray, n_spans: int) -> list[Split]:
    """A group belongs to the span in which it starts. Its rows that run on into a later test are not trained on."""
    group_starts = np.full(codes.max() + 1, np.inf)
    np.fmin.at(group_starts, codes, times)
    group_starts[~np.isfinite(group_starts)] = -np.inf  # Undated rows are never tested.
    starts = group_starts[codes]

    first_rows = np.arange(1, n_spans) * len(starts) // n_spans
    edges = np.unique(np.sort(starts)[first_rows])
    span = np.searchsorted(edges, starts, side="right")
    splits = []
    for k, edge in enumerate(edges):
        runs_on = times >= edge
        train = np.flatnonzero((span <= k) & ~runs_on)
        test = np.flatnonzero(span == k + 1)
        splits.append((train, test))
    return splits
