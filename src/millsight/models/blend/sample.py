"""Training rows in the shape that every member of a blend takes, and the folds that they are scored on."""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import log_softmax

from millsight.errors import UserError
from millsight.evaluation.splits import Split
from millsight.models.base import indicators
from millsight.models.parameters import CV
from millsight.sampling import sample_rows

LOG_ODDS_PER_UNIT = 2.0  # About how many log-odds one unit of a classifier's standardised labels is worth.
DEFAULT_FOLDS = 5
ENOUGH_TESTED_ROWS = 400


@dataclass(frozen=True, eq=False, kw_only=True)
class Sample:
    """Rows, with the target both as it was given and as members predict it."""

    X: np.ndarray
    y: np.ndarray  # The quantity, or positions among the classes.
    Y: np.ndarray  # (rows, outputs): the standardised quantity, or standardised class indicators.
    groups: np.ndarray  # A number for each row's group.
    prior: np.ndarray | None  # The log-odds of a classifier that knows only the class counts; None for a quantity.
    seed: int | None
    is_fold: bool = False  # Whether what is fitted to these rows will only be scored, and not kept.

    @classmethod
    def of_quantity(cls, X: np.ndarray, y: np.ndarray, *, seed: int | None, groups: ArrayLike | None = None) -> Self:
        """A sample whose target is a quantity."""
        Y = _standardised(y[:, None])
        return cls(X=X, y=y, Y=Y, groups=_group_numbers(groups, len(y)), prior=None, seed=seed)

    @classmethod
    def of_classes(cls, X: np.ndarray, y: np.ndarray, *, seed: int | None, groups: ArrayLike | None = None) -> Self:
        """A sample whose target is positions among classes, each of which has some rows."""
        Y = _standardised(indicators(y))
        log_counts = np.log(np.bincount(y))
        prior = np.diff(log_counts) if len(log_counts) == 2 else log_counts
        return cls(X=X, y=y, Y=Y, groups=_group_numbers(groups, len(y)), prior=prior, seed=seed)

    @property
    def is_classification(self) -> bool:
        """Whether the target is classes."""
        return self.prior is not None

    def take(self, rows: np.ndarray) -> Self:
        """Some of the rows, on the same scale and with the same prior."""
        return replace(self, X=self.X[rows], y=self.y[rows], Y=self.Y[rows], groups=self.groups[rows])

    def draw(self, most: int) -> np.ndarray:
        """The positions of all rows, or of a seeded choice of them."""
        return sample_rows(len(self.y), most, seed=self.seed)

    def log_loss(self, scores: np.ndarray) -> tuple[float, np.ndarray]:
        """The summed log loss of log-odds that are counted from the prior, and its derivative by each of them."""
        n_outputs = scores.shape[1]
        logits = scores + self.prior
        if n_outputs == 1:
            logits = np.hstack([np.zeros_like(logits), logits])
        log_proba = log_softmax(logits, axis=1)
        is_true_class = self.y[:, None] == np.arange(log_proba.shape[1])
        gradient = np.exp(log_proba) - is_true_class
        return -log_proba[is_true_class].sum(), gradient[:, -n_outputs:]

    def folds(self, cv: CV | None = None) -> list[Split]:
        """The `usable` folds of `cv`, or of whole groups."""
        if cv is None or isinstance(cv, Integral):
            return self.usable(self.deal_groups(int(cv or DEFAULT_FOLDS)))
        if isinstance(cv, list):
            return self.usable(cv)  # type: ignore[arg-type]
        from sklearn.model_selection import check_cv  # It is slow to load.

        return self.usable(list(check_cv(cv).split(self.X, self.y, self.groups)))

    def usable(self, offered: list[Split]) -> list[Split]:
        """The folds with rows on both sides. A large table keeps only as many, from the last, as it needs.

        Where there is no such fold, the members are scored on their training rows.
        """
        usable = [(train, test) for train, test in offered if len(train) and len(test)]
        if not usable:
            every_row = np.arange(len(self.y))
            return [(every_row, every_row)]
        tested_from_last = np.cumsum([len(test) for _, test in reversed(usable)])
        needed = 1 + np.searchsorted(tested_from_last, ENOUGH_TESTED_ROWS)
        return usable[-needed:]

    def deal_groups(self, n_folds: int) -> list[Split]:
        """Shuffled groups go to the folds in turn. Unlike a run's folds, these are never refused as too small."""
        place_of_group = np.random.default_rng(self.seed).permutation(self.groups.max() + 1)
        fold_of_row = place_of_group[self.groups] % n_folds
        return [(np.flatnonzero(fold_of_row != k), np.flatnonzero(fold_of_row == k)) for k in range(n_folds)]


def _standardised(Y: np.ndarray) -> np.ndarray:
    """Each column is centred, and all share one scale."""
    centred = Y - Y.mean(axis=0)
    return centred / (centred.std() or 1.0)


def _group_numbers(groups: ArrayLike | None, n_rows: int) -> np.ndarray:
    """With no groups, or only one, each row is its own."""
    if groups is None:
        return np.arange(n_rows)
    numbers, labels = pd.factorize(np.ravel(groups), use_na_sentinel=False)
    if len(numbers) != n_rows:
        raise UserError(f"There are {n_rows} rows but {len(numbers)} group labels. Give one label for each row.")
    return numbers if len(labels) > 1 else np.arange(n_rows)
