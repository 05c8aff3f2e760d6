"""The Archimedes optimization algorithm (Hashim et al. 2021)."""

import numpy as np

from millsight.errors import UserError
from millsight.optimizers.swarm import BOUND, Swarm

C1, C2 = 2.0, 6.0
# The values of TF up to which accelerations and positions explore, and the cap on T.
PRESETS = {"article": (0.5, 0.5, np.inf), "code": (0.45, 0.4, 1.0)}


class AOA(Swarm):
    """Objects in a fluid collide at first, then settle round the best one. Agents move only to better points.

    `preset` follows the nozzle article's prose ("article") or the algorithm's authors' program ("code").
    """

    def __init__(
        self,
        dimension: int,
        n_trials: int,
        n_agents: int = 10,
        seed: int | None = None,
        *,
        preset: str = "article",
        c3: float = 2.0,
        c4: float = 0.5,
    ) -> None:
        if preset not in PRESETS:
            raise UserError(f"There is no preset {preset!r}. Choose {' or '.join(PRESETS)}.")
        super().__init__(dimension, n_trials, n_agents, seed)
        self.preset, self.c3, self.c4 = preset, c3, c4
        self.den, self.vol = self.rng.random((2, *self.x.shape))
        self.acc = self.rng.uniform(-BOUND, BOUND, self.x.shape)
        self._lead(0)

    def _lead(self, agent: int) -> None:
        self.den_best, self.vol_best, self.acc_best = (part[agent].copy() for part in (self.den, self.vol, self.acc))

    def _propose(self) -> np.ndarray:
        collide_until, explore_until, cap = PRESETS[self.preset]
        s, rng, x, g = self.progress, self.rng, self.x, self.g
        TF = np.exp(s - 1)
        self._accelerate(collide=collide_until >= TF)
        step = rng.random(x.shape) * self.acc * self._density_factor(s)
        if explore_until >= TF:
            return x + C1 * step * (self._others() - x)
        F = np.where(2 * rng.random(x.shape) - self.c4 <= 0.5, 1, -1)
        return g + F * C2 * step * (min(cap, self.c3 * TF) * g - x)

    def _accelerate(self, collide: bool) -> None:
        r = self.rng.random()
        self.den += r * (self.den_best - self.den)
        self.vol += r * (self.vol_best - self.vol)
        if collide:
            m = self.rng.integers(len(self.x), size=len(self.x))
            force = self.den[m] + self.vol[m] * self.acc[m]
        else:
            force = self.den_best + self.vol_best * self.acc_best
        A = force / np.maximum(self._r() * self.den * self.vol, 1e-100)
        self.acc = 0.1 + 0.9 * (A - A.min()) / (np.ptp(A) or 1)

    def _density_factor(self, s: float) -> float | np.ndarray:
        return np.exp(1 - s) - s

    def _accept(self, points: np.ndarray, values: np.ndarray) -> None:
        self._move(values < self.f[self.movers], points, values)
