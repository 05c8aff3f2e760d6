"""Harris hawks optimization (Heidari et al. 2019), with the Lévy step of its authors' program."""

import numpy as np

from millsight.optimizers.swarm import BOUND, Swarm


class HHO(Swarm):
    """Hawks perch, besiege or dive. A dive is kept only if it improves; one that fails gets a second wave."""

    def __init__(self, dimension: int, n_trials: int, n_agents: int = 10, seed: int | None = None) -> None:
        super().__init__(dimension, n_trials, n_agents=n_agents, seed=seed)
        self.Y = self.x.copy()  # The iteration's first proposals, unclipped.
        self.diving = np.zeros(n_agents, dtype=bool)
        self.missed = np.zeros(n_agents, dtype=bool)

    def _propose(self) -> np.ndarray:
        if self.missed.any():
            self.movers = np.flatnonzero(self.missed)
            Y = self.Y[self.movers]
            return Y + self.rng.random(Y.shape) * self._levy(Y.shape)
        x, g = self.x, self.g
        r = self._r
        M = x.mean(axis=0)
        E = 2 * (1 - self.progress) * (2 * r() - 1)  # The prey's energy.
        J = 2 * (1 - r())  # The strength of its jumps.
        direct = r() >= 0.5
        exploring = np.abs(E) >= 1
        soft = np.abs(E) >= 0.5
        other = x[self.rng.integers(len(x), size=len(x))]
        perch = np.where(direct, other - r() * np.abs(other - 2 * r() * x), g - M - r() * BOUND * (2 * r() - 1))
        besiege = np.where(soft, g - x - E * np.abs(J * g - x), g - E * np.abs(g - x))
        dive = g - E * np.abs(J * g - np.where(soft, x, M))
        attack = np.where(direct, besiege, dive)
        self.movers = np.arange(len(x))
        self.diving = (~exploring & ~direct).ravel()
        self.Y = np.where(exploring, perch, attack)
        return self.Y

    def _accept(self, points: np.ndarray, values: np.ndarray) -> None:
        taken = ~self.diving[self.movers] | (values < self.f[self.movers])
        self._move(taken, points, values)
        self.missed = np.zeros_like(self.missed) if self.missed.any() else ~taken
