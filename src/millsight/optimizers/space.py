"""Optuna's parameters as coordinates in the search box. Integers, steps and choices own equal cells of their scale."""

from math import exp, log
from typing import cast

from optuna.distributions import (
    BaseDistribution,
    CategoricalChoiceType,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from millsight.optimizers.swarm import BOUND

Range = FloatDistribution | IntDistribution  # Every distribution that is not categorical.


def decode(coordinate: float, distribution: BaseDistribution) -> CategoricalChoiceType:
    """The parameter's value at a coordinate."""
    share = (float(coordinate) + BOUND) / (2 * BOUND)
    if isinstance(distribution, CategoricalDistribution):
        n_choices = len(distribution.choices)
        return distribution.choices[min(int(share * n_choices), n_choices - 1)]
    return _number_at(share, cast(Range, distribution))


def encode(value: CategoricalChoiceType, distribution: BaseDistribution) -> float:
    """The coordinate of a parameter's value, or the nearest one inside the box."""
    number = distribution.to_internal_repr(value)
    if isinstance(distribution, CategoricalDistribution):
        share = (number + 0.5) / len(distribution.choices)
    else:
        share = _share_at(number, cast(Range, distribution))
    return BOUND * (2 * min(max(share, 0), 1) - 1)


def _number_at(share: float, distribution: Range) -> float:
    low, high = _ends(distribution)
    value = low * (1 - share) + high * share
    if distribution.log:
        value = exp(value)
    if distribution.step:
        value = distribution.low + round((value - distribution.low) / distribution.step) * distribution.step
    return min(max(value, distribution.low), distribution.high)


def _share_at(number: float, distribution: Range) -> float:
    low, high = _ends(distribution)
    on_scale = log(number) if distribution.log else number
    return (on_scale - low) / (high - low)


def _ends(distribution: Range) -> tuple[float, float]:
    """The range on its own scale, with half a step more at each end, so that the end values own whole cells."""
    margin = (distribution.step or 0) / 2
    low, high = distribution.low - margin, distribution.high + margin
    return (log(low), log(high)) if distribution.log else (low, high)
