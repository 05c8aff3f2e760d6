"""The whale optimization algorithm (Mirjalili and Lewis 2016), with the draws of its authors' program."""

import numpy as np

from millsight.optimizers.swarm import Swarm


class WOA(Swarm):
    """Whales encircle the best point, chase one another or spiral inwards. Every move is taken."""

    def _propose(self) -> np.ndarray:
        x, g = self.x, self.g
        s = self.progress
        A = 2 * (1 - s) * (2 * self._r() - 1)
        C = 2 * self._r()
        l = 1 - (2 + s) * self._r()
        prey = np.where(np.abs(A) < 1, g, self._others())
        encircle = prey - A * np.abs(C * prey - x)
        spiral = g + np.abs(g - x) * np.exp(l) * np.cos(2 * np.pi * l)
        return np.where(self._r() < 0.5, encircle, spiral)
