"""What ranking selectors share: keep as many of the best inputs as cross-validation favours."""

from typing import Any

import numpy as np
from joblib import Parallel, delayed
from sklearn.model_selection import check_cv

from millsight.evaluation.metrics import tuning_loss
from millsight.evaluation.splits import Folds, Split
from millsight.forms.evidence import held_out
from millsight.models.svr import SVClassifier, SVRegressor
from millsight.selectors.base import Selector

MOST_ROWS = 1500


class Ranking(Selector):
    """A method supplies `_rank`. Subsets are judged by an RBF support vector machine on standardised inputs."""

    def __init__(
        self, cv: Any = 5, task: str | None = None, random_state: int | None = 0, n_jobs: int | None = None
    ) -> None:
        self.cv = cv
        self.task = task
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _rank(self, X: np.ndarray, y: np.ndarray, players: np.ndarray) -> np.ndarray:
        """The inputs, best first."""
        raise NotImplementedError

    def _judge(self) -> Any:
        return SVClassifier() if self.classification_ else SVRegressor(C=10.0, gamma=0.2)

    def _select(self, X: np.ndarray, y: np.ndarray, players: np.ndarray) -> np.ndarray:
        X, rows = standardise(X), self._few(np.arange(len(y)), y)
        rank = np.argsort(self._rank(X[rows], y[rows], players))
        sizes = subset_sizes(len(rank))
        splits = [(self._few(train, y), self._few(test, y)) for train, test in resolve_cv(self, X, y)]
        errors = Parallel(self.n_jobs, prefer="threads")(
            delayed(self._error)(X[:, rank[players] < size], y, splits) for size in sizes
        )
        self.details_["rank"] = rank + 1
        self.curve_ = {"size": sizes, "error": np.array(errors)} | self.curve_
        return rank < sizes[np.argmin(errors)]

    def _few(self, rows: np.ndarray, y: np.ndarray) -> np.ndarray:
        """A sample that is even over the target's values, where more rows would only cost the machine's time."""
        if len(rows) <= MOST_ROWS:
            return rows
        ordered = rows[np.argsort(y[rows], kind="stable")]
        firsts = np.unique(y[ordered], return_index=True)[1] if self.classification_ else [0]
        return np.sort(ordered[np.union1d(np.linspace(0, len(rows) - 1, MOST_ROWS).astype(int), firsts)])

    def _error(self, X: np.ndarray, y: np.ndarray, splits: list[Split]) -> float:
        classes = y.max() + 1 if self.classification_ else 0
        losses = [tuning_loss(y[split[1]], held_out(self._judge(), X, y, split, classes)) for split in splits]
        return float(np.mean(losses))


def subset_sizes(inputs: int) -> np.ndarray:
    """Every size up to 30, then steps of a fifth.

    >>> subset_sizes(60)[28:].tolist()
    [29, 30, 36, 43, 52, 60]
    """
    return np.unique(np.r_[1:31, np.round(30 * 1.2 ** np.arange(1, 60))].clip(max=inputs)).astype(int)


def standardise(X: np.ndarray) -> np.ndarray:
    """Columns of zeros and ones stay as they are, so that a rare category does not loom large."""
    keep = ((X == 0) | (X == 1)).all(axis=0) | (np.ptp(X, axis=0) == 0)
    return (X - X.mean(axis=0)) / np.where(keep, 1.0, X.std(axis=0))


def resolve_cv(selector: Any, X: np.ndarray, y: np.ndarray) -> list[Split]:
    """A count means shuffled folds, in which groups, or else identical rows, stay together."""
    if isinstance(selector.cv, int):
        groups = np.unique(X, axis=0, return_inverse=True)[1] if selector._groups is None else selector._groups
        return Folds("kfold", selector.cv, selector.random_state).split(y, selector.classification_, groups, None)
    return list(check_cv(selector.cv).split(X, y, selector._groups))
