"""Optuna's parameters as coordinates in the search box. Integers, steps and choices own equal cells of their scale."""

from math import exp, log
from typing import Any

from optuna.distributions import BaseDistribution, CategoricalDistribution

from millsight.optimizers.swarm import BOUND


def decode(coordinate: float, distribution: Any) -> Any:
    """The parameter's value at a coordinate."""
    unit = (float(coordinate) + BOUND) / (2 * BOUND)
    if isinstance(distribution, CategoricalDistribution):
        size = len(distribution.choices)
        return distribution.choices[min(int(unit * size), size - 1)]
    low, high = _ends(distribution)
    value = low * (1 - unit) + high * unit
    if distribution.log:
        value = exp(value)
    if distribution.step:
        value = distribution.low + round((value - distribution.low) / distribution.step) * distribution.step
    return min(max(value, distribution.low), distribution.high)


def encode(value: Any, distribution: BaseDistribution) -> float:
    """The coordinate of a parameter's value, or the nearest one inside the box."""
    number = distribution.to_internal_repr(value)
    if isinstance(distribution, CategoricalDistribution):
        unit = (number + 0.5) / len(distribution.choices)
    else:
        low, high = _ends(distribution)
        unit = ((log(number) if getattr(distribution, "log", False) else number) - low) / (high - low)
    return BOUND * (2 * min(max(unit, 0), 1) - 1)


def _ends(distribution: Any) -> tuple[float, float]:
    margin = (distribution.step or 0) / 2
    low, high = distribution.low - margin, distribution.high + margin
    return (log(low), log(high)) if distribution.log else (low, high)
