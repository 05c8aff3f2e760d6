"""Selection by Pearson correlation, with the carpet paper's two thresholds."""

import numpy as np

from millsight.selectors.base import Selector, per_input


class Pearson(Selector):
    """Keep inputs whose |r| with the target reaches `relevance`, unless it passes `redundancy` with a better one."""

    def __init__(self, relevance: float = 0.15, redundancy: float = 0.9, task: str | None = None) -> None:
        self.relevance = relevance
        self.redundancy = redundancy
        self.task = task

    def _select(self, X: np.ndarray, y: np.ndarray, players: np.ndarray) -> np.ndarray:
        X, Y = _unit(X), _unit(np.eye(y.max() + 1)[y] if self.classification_ else y[:, None])
        strength = np.abs(X.T @ Y).max(axis=1)
        self.details_["correlation"] = per_input(strength, players, np.maximum)
        kept: list[int] = []
        for column in np.argsort(-strength, kind="stable")[: np.sum(strength >= self.relevance)]:
            if np.abs(X[:, column] @ X[:, kept]).max(initial=0) <= self.redundancy:
                kept.append(column)
        return np.isin(np.arange(players[-1] + 1), players[kept])


def _unit(X: np.ndarray) -> np.ndarray:
    centred = X - X.mean(axis=0)
    return centred / np.where(np.ptp(X, axis=0) > 0, np.linalg.norm(centred, axis=0), np.inf)
