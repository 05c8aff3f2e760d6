"""Splits that keep groups whole, classes balanced and time in order."""

import warnings
from dataclasses import dataclass
from typing import Literal

import numpy as np
from sklearn.model_selection import KFold, StratifiedGroupKFold, StratifiedKFold

from millsight.errors import UserError

Split = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Folds:
    """`kfold` tests each of `count` parts in turn, and `holdout` only one of them.

    `forward` cuts time into `count` + 1 spans and tests each but the first on what came before it.
    """

    kind: Literal["kfold", "forward", "holdout"] = "kfold"
    count: int = 5
    seed: int | None = 0

    def split(
        self, y: np.ndarray, classes: bool, groups: np.ndarray | None, times: np.ndarray | None, least: int = 2
    ) -> list[Split]:
        """Folds are left out whose training rows are fewer than `least`, or of a single class."""
        groups = np.arange(len(y)) if groups is None else np.unique(groups, return_inverse=True)[1]
        if self.kind == "kfold" or times is None:
            part = self._deal(y, classes, groups)
            splits = [(np.flatnonzero(part != k), np.flatnonzero(part == k)) for k in np.unique(part)]
        else:
            splits = _forward(groups, times, self.count + (self.kind == "forward"))
        splits = [(a, b) for a, b in splits if len(a) >= least and len(np.unique(y[a] if classes else a)) > 1]
        if not splits:
            raise UserError(
                f"These {len(y)} rows in {groups.max() + 1} groups are too few for {self.kind} validation"
                f"{' with two classes to train on' if classes else ''}. Add rows, or change --group or --time."
            )
        return splits[-1:] if self.kind == "holdout" else splits

    def _deal(self, y: np.ndarray, classes: bool, groups: np.ndarray) -> np.ndarray:
        sizes = np.bincount(groups)
        count, part = min(self.count, len(sizes)), np.zeros(len(y), dtype=int)
        if count < 2:
            return part
        stratify = classes and np.unique(y, return_counts=True)[1].max() >= count
        if not stratify and sizes.max() > 1:  # Largest first, each to the emptiest part.
            order = np.random.default_rng(self.seed).permutation(len(sizes))
            order = order[np.argsort(-np.log2(sizes[order]).astype(int), kind="stable")]
            load, home = np.zeros(count), np.zeros(len(sizes), dtype=int)
            for group in order:
                home[group] = load.argmin()
                load[home[group]] += sizes[group]
            return home[groups]
        splitter = KFold if not stratify else StratifiedKFold if sizes.max() == 1 else StratifiedGroupKFold
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # A class rarer than the folds is fine.
            dealt = splitter(count, shuffle=True, random_state=self.seed).split(y, y, groups)
            for k, (_, test) in enumerate(dealt):
                part[test] = k
        return part


def _forward(groups: np.ndarray, times: np.ndarray, spans: int) -> list[Split]:
    """A group belongs to the span in which it starts. Its rows that run on into a later test are not trained on."""
    starts = np.full(groups.max() + 1, np.inf)
    np.fmin.at(starts, groups, times)
    start = np.where(np.isfinite(starts), starts, -np.inf)[groups]  # Undated rows are never tested.
    edges = np.unique(np.sort(start)[np.arange(1, spans) * len(start) // spans])
    span = np.searchsorted(edges, start, side="right")
    return [
        (np.flatnonzero((span <= k) & ~(times >= edge)), np.flatnonzero(span == k + 1)) for k, edge in enumerate(edges)
    ]
