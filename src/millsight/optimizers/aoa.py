"""The Archimedes optimization algorithm (Hashim et al. 2021)."""

from typing import NamedTuple

import numpy as np

from millsight.errors import UserError
from millsight.optimizers.options import check_numbers
from millsight.optimizers.swarm import BOUND, Swarm

C1 = 2.0
C2 = 6.0


class Preset(NamedTuple):
    """Where the phases change, in terms of the transfer operator TF, which rises from 1/e to 1."""

    collide_until: float
    explore_until: float
    max_T: float


PRESETS = {
    "article": Preset(collide_until=0.5, explore_until=0.5, max_T=np.inf),
    "code": Preset(collide_until=0.45, explore_until=0.4, max_T=1.0),
}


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
        if not isinstance(preset, str) or preset not in PRESETS:
            raise UserError(f"There is no preset {preset!r}. Choose {' or '.join(PRESETS)}.")
        check_numbers(c3=c3, c4=c4)
        super().__init__(dimension, n_trials, n_agents=n_agents, seed=seed)
        self.preset = PRESETS[preset]
        self.c3 = c3
        self.c4 = c4
        self.den = self.rng.random(self.x.shape)
        self.vol = self.rng.random(self.x.shape)
        self.acc = self.rng.uniform(-BOUND, BOUND, self.x.shape)
        self._lead(0)

    def _lead(self, agent: int) -> None:
        self.den_best = self.den[agent].copy()
        self.vol_best = self.vol[agent].copy()
        self.acc_best = self.acc[agent].copy()

    def _propose(self) -> np.ndarray:
        x, g = self.x, self.g
        s = self.progress
        TF = np.exp(s - 1)
        self._accelerate(collide=self.preset.collide_until >= TF)
        step = self.rng.random(x.shape) * self.acc * self._density_factor(s)
        if self.preset.explore_until >= TF:
            return x + C1 * step * (self._others() - x)
        F = np.where(2 * self.rng.random(x.shape) - self.c4 <= 0.5, 1, -1)
        T = min(self.preset.max_T, self.c3 * TF)
        return g + F * C2 * step * (T * g - x)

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
