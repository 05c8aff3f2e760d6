"""SVR-RFE: the yarn paper's equation 2."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVR

from millsight.models.base import indicators
from millsight.selectors.base import per_input
from millsight.selectors.ranking import Ranking, standardise, subset_sizes


class SVRRFE(Ranking):
    """Repeatedly drop the inputs with the smallest squared weight in a linear SVR (on each class's indicator)."""

    def _rank(self, X: np.ndarray, y: np.ndarray, players: np.ndarray) -> np.ndarray:
        Y = standardise(indicators(y) if self.classification_ else y[:, None])
        machine = LinearSVR(epsilon=0.1, random_state=self.random_state)
        order = np.arange(players[-1] + 1)
        for size in subset_sizes(len(order))[:0:-1]:
            kept = np.sort(order[:size])
            columns = np.isin(players, kept)
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                squares = np.sum([machine.fit(X[:, columns], target).coef_ ** 2 for target in Y.T], axis=0)
            order[:size] = kept[np.argsort(-per_input(squares, players[columns]), kind="stable")]
        return order
