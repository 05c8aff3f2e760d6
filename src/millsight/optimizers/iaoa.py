"""The nozzle paper's improved Archimedes algorithm, reconstructed from its prose. Numbers are its equations'."""

from itertools import count
from math import isqrt

import numpy as np

from millsight.optimizers.aoa import AOA
from millsight.optimizers.options import check_switches
from millsight.optimizers.swarm import BOUND

ALPHA = 0.5
BETA = 0.5
LAMBDA = 1.0


def good_point_set(size: int, dimension: int) -> np.ndarray:
    """Hua and Wang's evenly spread points in the unit cube.

    >>> good_point_set(1, 7).round(4).tolist()
    [[0.8649, 0.478, 0.8915, 0.1845, 0.4527, 0.7947, 0.2996]]
    """
    prime = next(filter(_is_prime, count(2 * dimension + 3)))
    good_point = 2 * np.cos(2 * np.pi * np.arange(1, dimension + 1) / prime)
    return np.outer(np.arange(1, size + 1), good_point) % 1


def _is_prime(number: int) -> bool:
    return all(number % divisor != 0 for divisor in range(2, isqrt(number) + 1))


class IAOA(AOA):
    """AOA from a good point set, with longer steps for poor agents, and a second wave of Lévy rotations round `g`."""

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
        good_points: bool = True,
        feedback: bool = True,
        rotation: bool = True,
    ) -> None:
        check_switches(good_points=good_points, feedback=feedback, rotation=rotation)
        super().__init__(dimension, n_trials, n_agents=n_agents, seed=seed, preset=preset, c3=c3, c4=c4)
        self.feedback = feedback
        self.rotation = rotation
        if good_points:
            self.x = BOUND * (2 * good_point_set(n_agents, dimension) - 1)
        self.Q = np.ones(n_agents, dtype=bool)  # (16) Who has improved in this iteration.
        self.s = 0.0  # The progress at the start of this iteration.
        self.rotation_due = False

    def _propose(self) -> np.ndarray:
        if self.rotation_due:
            self.rotation_due = False
            self.movers = self._choose_rotated()
            if len(self.movers):
                return self._rotate()
        self.s = self.progress
        self.movers = np.arange(len(self.x))
        self.rotation_due = self.rotation
        points = super()._propose()
        self.Q[:] = False
        return points

    def _density_factor(self, s: float) -> float | np.ndarray:
        d = super()._density_factor(s)
        if not self.feedback:
            return d
        ratio = np.ones_like(self.f)
        finite = np.isfinite(self.f)
        if finite.any():
            f = self.f[finite]
            ratio[finite] = (f - f.min()) / (np.ptp(f) + 1e-12)
        P = self.Q.mean()  # (17)
        F = np.exp(-LAMBDA * s) * ratio  # (19)
        return d * (1 + F * (ALPHA * (1 - P) + BETA))[:, None]  # (18)

    def _choose_rotated(self) -> np.ndarray:
        fit = (1 + np.abs(self.f)) ** np.where(self.f >= 0, -1, 1)  # (24)
        p = fit / fit.sum() if fit.any() else 1 / len(fit)  # (23)
        return np.flatnonzero(self.rng.random(len(fit)) > p)

    def _rotate(self) -> np.ndarray:
        n = len(self.movers)
        D = len(self.g)
        length = np.linalg.norm(self.g)
        direction = self.g / length if length else np.eye(D)[0]
        kappa = 2 * BOUND * 0.01**self.s  # The paper has no scale, but a bare Lévy step depends on the box's units.
        R = self.rng.uniform(-1, 1, (n, D, D))
        return self.g + kappa * self._levy((n, 1)) * (R @ direction) / D  # (20) to (22)

    def _accept(self, points: np.ndarray, values: np.ndarray) -> None:
        self.Q[self.movers] |= values < self.f[self.movers]
        super()._accept(points, values)
