"""What the five algorithms share: the box, the agents, the best point and the ask/tell cycle."""

from abc import ABC, abstractmethod
from math import gamma, pi, sin

import numpy as np

from millsight.optimizers.options import check_count

# Several moves shrink only near zero or have absolute sizes, so every search runs in one box centred on zero.
BOUND = 10.0
LOWEST_VALUE = -1e300  # Stands for minus infinity, so that differences between values stay finite.
LEVY_EXPONENT = 1.5
LEVY_SCALE = (
    gamma(1 + LEVY_EXPONENT)
    * sin(pi * LEVY_EXPONENT / 2)
    / (gamma((1 + LEVY_EXPONENT) / 2) * LEVY_EXPONENT * 2 ** ((LEVY_EXPONENT - 1) / 2))
) ** (1 / LEVY_EXPONENT)


class Swarm(ABC):
    """Minimises over [-BOUND, BOUND] in waves: `ask` for points, evaluate them all, then `tell`.

    Agent i is at `x[i]` with value `f[i]`; `g` is the best point so far and `best` its value.
    """

    def __init__(self, dimension: int, n_trials: int, n_agents: int = 10, seed: int | None = None) -> None:
        check_count("n_trials", n_trials, least=1)
        check_count("n_agents", n_agents, least=2)
        self.n_trials = n_trials
        self.rng = np.random.default_rng(seed)
        self.x = self.rng.uniform(-BOUND, BOUND, (n_agents, dimension))
        self.f = np.full(n_agents, np.inf)
        self.g = self.x[0].copy()
        self.best = np.inf
        self.used = 0
        self.started = False
        self.movers = np.arange(n_agents)  # The agent behind each point of the current wave.

    def ask(self) -> np.ndarray:
        """The next wave, one point a row. Call it once before each `tell`."""
        return np.clip(self._propose() if self.started else self.x, -BOUND, BOUND)

    def tell(self, points: np.ndarray, values: np.ndarray) -> None:
        """Take the wave's results, in order. The points may differ from those asked; NaN counts as infinity."""
        x = np.array(points, dtype=float)
        f = np.nan_to_num(np.asarray(values, dtype=float), nan=np.inf, posinf=np.inf, neginf=LOWEST_VALUE)
        leader = int(f.argmin())
        if f[leader] < self.best:
            self.g = x[leader].copy()
            self.best = f[leader]
            self._lead(self.movers[leader])
        if self.started:
            self._accept(x, f)
        else:
            self.x = x
            self.f = f
            self.started = True
        self.used += len(f)

    def offer(self, point: np.ndarray, value: float) -> None:
        """Count a trial from outside the waves, and keep its point if it is the best so far."""
        self.used += 1
        if value < self.best:
            self.g = point.copy()
            self.best = value

    @property
    def progress(self) -> float:
        """The papers' t/t_max, counted in trials. Past the budget it starts again, as some moves vanish at 1."""
        return self.used % self.n_trials / self.n_trials

    @abstractmethod
    def _propose(self) -> np.ndarray:
        """The points of the next wave, before clipping."""

    def _accept(self, points: np.ndarray, values: np.ndarray) -> None:
        """Take a wave's results. By default every agent moves."""
        self.x = points
        self.f = values

    def _lead(self, agent: int) -> None:  # noqa: B027
        """Called when an agent has found a new best point."""

    def _move(self, chosen: np.ndarray, points: np.ndarray, values: np.ndarray) -> None:
        """Move the agents behind the chosen points of a wave."""
        agents = self.movers[chosen]
        self.x[agents] = points[chosen]
        self.f[agents] = values[chosen]

    def _r(self) -> np.ndarray:
        """One uniform draw for each agent, as a column."""
        return self.rng.random((len(self.x), 1))

    def _others(self) -> np.ndarray:
        """Positions whose every coordinate comes from a random agent."""
        return np.take_along_axis(self.x, self.rng.integers(len(self.x), size=self.x.shape), axis=0)

    def _levy(self, shape: tuple[int, ...]) -> np.ndarray:
        """Lévy steps by Mantegna's method."""
        u, v = self.rng.standard_normal((2, *shape))
        return LEVY_SCALE * u / np.abs(v) ** (1 / LEVY_EXPONENT)
