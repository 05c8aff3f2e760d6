"""Selection by the lasso."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LassoCV

from millsight.models.base import indicators
from millsight.selectors.base import Selector, per_input
from millsight.selectors.ranking import resolve_cv, standardise


class Lasso(Selector):
    """Keep the inputs with a weight in a cross-validated lasso; for classes, in one on any class's indicator."""

    def __init__(self, cv: Any = 5, task: str | None = None, random_state: int | None = 0) -> None:
        self.cv = cv
        self.task = task
        self.random_state = random_state

    def _select(self, X: np.ndarray, y: np.ndarray, players: np.ndarray) -> np.ndarray:
        X = standardise(X)
        Y = indicators(y) if self.classification_ else y[:, None]
        lasso = LassoCV(alphas=40, eps=3e-3, cv=resolve_cv(self, X, y))
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            weights = np.sum([np.abs(lasso.fit(X, target).coef_) for target in standardise(Y).T], axis=0)
        self.details_["weight"] = per_input(weights, players)
        return self.details_["weight"] > 1e-12
