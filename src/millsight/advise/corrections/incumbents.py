"""The best candidate so far, for many cases at once."""

import numpy as np


class Incumbents:
    """Each case's candidate with the lowest score so far."""

    def __init__(self, start: np.ndarray) -> None:
        self.settings = start.copy()
        self.scores = np.full(len(start), np.inf)

    def update(self, rows: np.ndarray, x: np.ndarray, *, scores: np.ndarray) -> None:
        """Keep each row's best candidate, where it scores lower."""
        improved = np.flatnonzero(scores.min(axis=1) < self.scores[rows])
        winners = scores[improved].argmin(axis=1)
        cases = rows[improved]
        self.settings[cases] = x[improved, winners]
        self.scores[cases] = scores[improved, winners]
