"""A grid over a search space, as fine as a budget of trials allows."""

from collections.abc import Mapping, Sequence
from math import prod
from typing import cast

import numpy as np
from optuna import Study
from optuna.distributions import BaseDistribution, CategoricalChoiceType, CategoricalDistribution, IntDistribution
from optuna.samplers import GridSampler
from optuna.trial import FrozenTrial, TrialState

from millsight.optimizers.space import Range

Axis = list[CategoricalChoiceType]


class BudgetGridSampler(GridSampler):
    """Optuna's grid, with axes that gain a point in turn while the grid still fits a budget.

    Parameters
    ----------
    search_space : dict of str to BaseDistribution
        The parameters. A categorical one always has all its choices.
    n_trials : int
        The most points that the numeric axes may bring the grid to.
    seed : int, optional
        Fixes the order of the points.

    Attributes
    ----------
    size : int
        The number of points.

    Examples
    --------
    >>> BudgetGridSampler({"depth": IntDistribution(1, 3), "leaves": IntDistribution(1, 99)}, n_trials=20).size
    18
    """

    def __init__(self, search_space: dict[str, BaseDistribution], n_trials: int, seed: int | None = None) -> None:
        axes = {name: _axis(distribution, n_points=1) for name, distribution in search_space.items()}
        for n_points in range(2, n_trials + 1):
            for name, distribution in search_space.items():
                finer = axes | {name: _axis(distribution, n_points)}
                if _size(finer) <= n_trials:
                    axes = finer
        self.size = _size(axes)
        super().__init__(axes, seed)

    def after_trial(self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None) -> None:
        """Do nothing. Optuna's grid would stop the study here, which only `Study.optimize` allows."""


def _size(axes: Mapping[str, Axis]) -> int:
    return prod(len(axis) for axis in axes.values())


def _axis(distribution: BaseDistribution, n_points: int) -> Axis:
    if isinstance(distribution, CategoricalDistribution):
        return list(distribution.choices)
    return _slice_centres(cast(Range, distribution), n_points)


def _slice_centres(distribution: Range, n_slices: int) -> Axis:
    """The centres of equal slices of the range, moved to its steps, without repeats."""
    low, high = distribution.low, distribution.high
    shares = (np.arange(n_slices) + 0.5) / n_slices
    values = low * (high / low) ** shares if distribution.log else low + (high - low) * shares
    if distribution.step:
        values = low + np.round((values - low) / distribution.step) * distribution.step
    dtype = int if isinstance(distribution, IntDistribution) else float
    return np.unique(values.astype(dtype)).tolist()
