"""The GOOSE algorithm (Hamad and Rashid 2024), from its authors' program, with the branching reconstructed."""

import numpy as np

from millsight.optimizers.swarm import Swarm

GRAVITY = 9.81
HALF_SPEED_OF_SOUND = 171.6


class Goose(Swarm):
    """Geese wander round the best point, or scatter from it at the sound of a dropped stone. Every move is taken."""

    Mt = np.inf  # The least total time that a wanderer has drawn.

    def _propose(self) -> np.ndarray:
        W = self.rng.integers(5, 26, (len(self.x), 1))  # The stone's weight.
        a = self.rng.random(self.x.shape)  # The time of its fall.
        b = self.rng.random(self.x.shape)  # The time that its sound travels.
        wanders = self._r() < 0.5
        falls = (self._r() > 0.2) & (W >= 12)
        c = np.minimum(self._r(), 0.17)
        Tt = (a + b).mean(axis=1, keepdims=True)
        G = HALF_SPEED_OF_SOUND * b * (Tt / 2) ** 2
        Mt = np.minimum.accumulate(np.minimum(np.where(wanders, Tt, np.inf), self.Mt))
        self.Mt = Mt[-1, 0]
        walk = 2 * (1 - self.progress) * np.minimum(Mt, Tt) * self.rng.standard_normal(self.x.shape)
        scatter = np.where(falls, G - GRAVITY * np.sqrt(W) * a, GRAVITY * W * c * a * G)
        return self.g + np.where(wanders, walk, scatter)
