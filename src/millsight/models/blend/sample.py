"""Training rows in the shape that every member of a blend takes, and the folds that they are scored on."""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import log_softmax
from sklearn.model_selection import check_cv

from millsight.errors import UserError

Folds = list[tuple[np.ndarray, np.ndarray]]

LOG_ODDS = 2.0  # About how many log-odds one unit of a classifier's standardised labels is worth.
ENOUGH_TESTED = 1000


@dataclass(frozen=True, eq=False)
class Sample:
    """Members predict `Y`: the standardised quantity, or standardised class indicators (the second, of two)."""

    X: np.ndarray
    y: np.ndarray
    Y: np.ndarray
    groups: np.ndarray  # A number for each row's group.
    prior: np.ndarray | None  # The scores of a classifier that knows only the class counts; None for a quantity.
    seed: int | None

    @classmethod
    def of(cls, X: np.ndarray, y: np.ndarray, classes: bool, seed: int | None, groups: Any = None) -> "Sample":
        codes = np.arange(len(y)) if groups is None else pd.factorize(np.ravel(groups), use_na_sentinel=False)[0]
        if len(codes) != len(y):
            raise UserError(f"There are {len(y)} rows but {len(codes)} group labels. Give one label for each row.")
        Y, prior = y[:, None], None
        if classes:
            Y, prior = np.eye(y.max() + 1)[y], np.log(np.bincount(y))
            Y, prior = (Y[:, 1:], np.diff(prior)) if len(prior) == 2 else (Y, prior)
        Y = Y - Y.mean(axis=0)
        return cls(X, y, Y / (Y.std() or 1.0), codes if codes.any() else np.arange(len(y)), prior, seed)

    def take(self, rows: np.ndarray) -> "Sample":
        return replace(self, X=self.X[rows], y=self.y[rows], Y=self.Y[rows], groups=self.groups[rows])

    def draw(self, most: int) -> np.ndarray:
        """The positions of all rows, or of a seeded choice of them."""
        return np.sort(np.random.default_rng(self.seed).permutation(len(self.y))[:most])

    def log_loss(self, scores: np.ndarray) -> tuple[float, np.ndarray]:
        """The summed log loss of log-odds that are counted from the prior, and its derivative by each of them."""
        scores, outputs = scores + self.prior, scores.shape[1]
        logs = log_softmax(np.hstack([np.zeros_like(scores), scores]) if outputs == 1 else scores, axis=1)
        truth = self.y[:, None] == np.arange(logs.shape[1])
        return -logs[truth].sum(), (np.exp(logs) - truth)[:, -outputs:]

    def folds(self, cv: Any = None) -> Folds:
        """The folds of `cv`, or folds of whole groups. A large table keeps only as many, from the last, as it needs."""
        if cv is None or isinstance(cv, Integral):
            fold = np.random.default_rng(self.seed).permutation(self.groups.max() + 1)[self.groups] % int(cv or 5)
            pairs = [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(fold.max() + 1)]
        else:
            pairs = list(check_cv(cv).split(self.X, self.y, self.groups))
        pairs = [(train, test) for train, test in pairs if len(train) and len(test)]
        tested = np.cumsum([len(test) for _, test in reversed(pairs)])
        return pairs[-1 - np.searchsorted(tested, ENOUGH_TESTED) :] or [(np.arange(len(self.y)),) * 2]
