"""RFE-SHAP: the yarn paper's Algorithm 1, on exact Shapley values."""

from typing import Any

import numpy as np

from millsight.explain.shapley.dispatch import affordable, attribute
from millsight.explain.shapley.game import Game
from millsight.sampling import sample_rows
from millsight.selectors.ranking import Ranking, subset_sizes

RANKING_BUDGET = 1.5e9  # In the units of `explain.shapley.cost`.
CURVE_BUDGET = 2e6


class RFESHAP(Ranking):
    """Rank inputs by an SVR's mean absolute Shapley value, and keep the best-scoring number of them.

    With `rerank`, the SVR is refitted and the remaining inputs are ranked again after each elimination.
    """

    def __init__(
        self,
        rerank: bool = False,
        cv: Any = 5,
        task: str | None = None,
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(cv, task, random_state, n_jobs)
        self.rerank = rerank

    def _rank(self, X: np.ndarray, y: np.ndarray, players: np.ndarray) -> np.ndarray:
        order = np.arange(players[-1] + 1)
        totals = []
        for size in subset_sizes(len(order))[::-1]:
            kept, first = np.sort(order[:size]), size == len(order)
            columns = np.isin(players, kept)
            budget = RANKING_BUDGET if first else RANKING_BUDGET / 10 if self.rerank else CURVE_BUDGET
            importance = self._importance(
                X[:, columns], y, np.searchsorted(kept, players[columns]), budget
            )  # Lines 1–3.
            if first:
                self.details_["mean_abs_shap"] = importance
            if first or self.rerank:
                order[:size] = kept[np.argsort(-importance, kind="stable")]  # Line 4; `Ranking` has lines 5–13.
            totals.append(importance.sum())
        self.curve_["mean_abs_shap"] = np.array(totals[::-1])  # Figures 7 and 8.
        return order

    def _importance(self, X: np.ndarray, y: np.ndarray, players: np.ndarray, budget: float) -> np.ndarray:
        form = self._judge().fit(X, y).form_
        rows, background = (
            sample_rows(len(X), most, self.random_state) for most in affordable(form, X.shape[1], budget)
        )
        game = Game(X[rows], X[background], players, players[-1] + 1, players[:0])
        return np.abs(attribute(form, game).values).mean(axis=(0, 2))
