"""Selection by mutual information with the target."""

import numpy as np
from sklearn.feature_selection import mutual_info_classif, mutual_info_regression

from millsight.selectors.base import per_input
from millsight.selectors.ranking import Ranking


class MutualInfo(Ranking):
    """Rank inputs by nearest-neighbour estimates of mutual information, and keep the best-scoring number of them."""

    def _rank(self, X: np.ndarray, y: np.ndarray, players: np.ndarray) -> np.ndarray:
        estimate = mutual_info_classif if self.classification_ else mutual_info_regression
        information = estimate(X, y, n_neighbors=min(3, len(y) - 1), random_state=self.random_state)
        self.details_["mutual_information"] = per_input(information, players)
        return np.argsort(-self.details_["mutual_information"], kind="stable")
