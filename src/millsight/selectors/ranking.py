"""What ranking selectors share: keep as many of the best inputs as cross-validation favours."""

from numbers import Integral
from typing import ClassVar

import numpy as np
from joblib import Parallel, delayed

from millsight.evaluation.metrics import tuning_loss
from millsight.evaluation.splits import Split
from millsight.forms.evidence import held_out
from millsight.models.parameters import CV, Constraints
from millsight.models.svr import SVClassifier, SVRegressor
from millsight.selectors.base import CrossValidatedSelector, standardise

MAX_ROWS = 1500  # In any one fit. A support vector machine's time grows with their square.
SCORING_C = 10.0
SCORING_GAMMA = 0.2
EVERY_SIZE_UP_TO = 30
SIZE_GROWTH = 1.2


class Ranking(CrossValidatedSelector):
    """A method supplies `_rank`. Subsets are scored by an RBF support vector machine on standardised inputs."""

    _parameter_constraints: ClassVar[Constraints] = CrossValidatedSelector._parameter_constraints | {
        "n_jobs": [Integral, None],
    }

    def __init__(
        self, cv: CV = 5, *, task: str | None = None, random_state: int | None = 0, n_jobs: int | None = None
    ) -> None:
        super().__init__(cv=cv, task=task, random_state=random_state)
        self.n_jobs = n_jobs

    def _rank(self, X: np.ndarray, y: np.ndarray, input_of_column: np.ndarray) -> np.ndarray:
        """The inputs, best first."""
        raise NotImplementedError

    def _scoring_model(self) -> SVClassifier | SVRegressor:
        return SVClassifier() if self.classification_ else SVRegressor(C=SCORING_C, gamma=SCORING_GAMMA)

    def _select(self, X: np.ndarray, y: np.ndarray, input_of_column: np.ndarray) -> np.ndarray:
        standard = standardise(X)
        rows = self._thinned(np.arange(len(y)), y)
        ranks = np.argsort(self._rank(standard[rows], y[rows], input_of_column))
        sizes = subset_sizes(len(ranks))
        splits = [(self._thinned(train, y), self._thinned(test, y)) for train, test in self._splits(standard, y)]
        errors = Parallel(self.n_jobs, prefer="threads")(
            delayed(self._error)(standard[:, ranks[input_of_column] < size], y, splits) for size in sizes
        )
        self.details_["rank"] = ranks + 1
        self.curve_ = {"size": sizes, "error": np.array(errors)} | self.curve_
        return ranks < sizes[np.argmin(errors)]

    def _thinned(self, rows: np.ndarray, y: np.ndarray) -> np.ndarray:
        """About `MAX_ROWS` of these rows at most, spread evenly over the target's values, and with every class."""
        if len(rows) <= MAX_ROWS:
            return rows
        by_target = rows[np.argsort(y[rows], kind="stable")]
        positions = np.linspace(0, len(rows) - 1, MAX_ROWS).astype(int)
        if self.classification_:
            _, first_of_each_class = np.unique(y[by_target], return_index=True)
            positions = np.union1d(positions, first_of_each_class)
        return np.sort(by_target[positions])

    def _error(self, X: np.ndarray, y: np.ndarray, splits: list[Split]) -> float:
        n_classes = y.max() + 1 if self.classification_ else 0
        losses = []
        for train, test in splits:
            predicted = held_out(self._scoring_model(), X, y, split=(train, test), classes=n_classes)
            losses.append(tuning_loss(y[test], predicted))
        return float(np.mean(losses))


def subset_sizes(n_inputs: int) -> np.ndarray:
    """Every size up to 30, then steps of a fifth.

    >>> subset_sizes(60)[28:].tolist()
    [29, 30, 36, 43, 52, 60]
    """
    sizes = list(range(1, EVERY_SIZE_UP_TO + 1))
    while sizes[-1] < n_inputs:
        n_steps = len(sizes) - EVERY_SIZE_UP_TO + 1
        sizes.append(round(EVERY_SIZE_UP_TO * SIZE_GROWTH**n_steps))
    return np.unique(np.minimum(sizes, n_inputs))
