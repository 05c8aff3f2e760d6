"""Selection by the chi-squared statistic, as in the carpet paper."""

import numpy as np
from sklearn.feature_selection import chi2
from sklearn.preprocessing import minmax_scale

from millsight.selectors.base import Selector, per_input


class Chi2(Selector):
    """Keep the `k` inputs with the largest statistic against the classes, after scaling each to 0–1."""

    task = "classification"

    def __init__(self, k: int = 20) -> None:
        self.k = k

    def _select(self, X: np.ndarray, y: np.ndarray, players: np.ndarray) -> np.ndarray:
        statistic = per_input(np.nan_to_num(chi2(minmax_scale(X), y)[0]), players, np.maximum)
        self.details_["chi2"] = statistic
        return (np.argsort(np.argsort(-statistic, kind="stable")) < self.k) & (statistic > 0)
