"""A grid over a search space, as fine as a budget of trials allows."""

from math import prod
from typing import Any

import numpy as np
from optuna.distributions import BaseDistribution, CategoricalDistribution, IntDistribution
from optuna.samplers import GridSampler


class BudgetGridSampler(GridSampler):
    """Axes gain a point in turn while the grid still fits in `n_trials`. `size` is its number of points."""

    def __init__(self, search_space: dict[str, BaseDistribution], n_trials: int, seed: int | None = None) -> None:
        axes = {name: _axis(distribution, 1) for name, distribution in search_space.items()}
        for points in range(2, n_trials + 1):
            for name, distribution in search_space.items():
                finer = axes | {name: _axis(distribution, points)}
                if prod(map(len, finer.values())) <= n_trials:
                    axes = finer
        self.size = prod(map(len, axes.values()))
        super().__init__(axes, seed)

    def after_trial(self, *arguments: Any, **named: Any) -> None:
        """Optuna's grid would stop the study here, which only `Study.optimize` allows."""


def _axis(distribution: Any, points: int) -> list[Any]:
    """The centres of equal slices of the range."""
    if isinstance(distribution, CategoricalDistribution):
        return list(distribution.choices)
    low, high, shares = distribution.low, distribution.high, (np.arange(points) + 0.5) / points
    values = low * (high / low) ** shares if distribution.log else low + (high - low) * shares
    if distribution.step:
        values = low + np.round((values - low) / distribution.step) * distribution.step
    return np.unique(values.astype(int if isinstance(distribution, IntDistribution) else float)).tolist()
