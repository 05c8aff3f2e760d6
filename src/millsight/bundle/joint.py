"""The chance that several models' outcomes all meet their limits."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from millsight.bundle.bundle import Bundle
from millsight.bundle.held_out_errors import correlation_of
from millsight.uncertainty.joint import Band, joint_probability


@dataclass(frozen=True, kw_only=True)
class Requirement:
    """What one model's outcome must be: a quantity between `low` and `high`, or the class at position `wanted`."""

    bundle: Bundle
    low: float = -np.inf
    high: float = np.inf
    wanted: int = 0

    def band(self, codes: np.ndarray, matrix: np.ndarray) -> Band:
        """For rows as its model's encoder gives them. The band's `probability` is this outcome's own chance."""
        calibration = self.bundle.calibration
        if calibration is None:
            return self.bundle.forecast(codes, matrix).band(self.low, self.high)
        proba = calibration.probabilities(self.bundle.predictor(matrix))
        return Band.of_probability(proba[:, self.wanted])


@dataclass(frozen=True)
class JointChance:
    """Build it once, and call it with each requirement's band for the same rows.

    A `Forecast` that is at hand gives its band by `band`, and a class's probabilities by `Band.of_probability`.
    """

    requirements: Sequence[Requirement]

    @cached_property
    def correlation(self) -> np.ndarray:
        """How the errors move together, on the rows that both models of a pair held out."""
        errors = [requirement.bundle.held_out_errors for requirement in self.requirements]
        return correlation_of(errors, [requirement.wanted for requirement in self.requirements])

    def __call__(self, bands: Sequence[Band]) -> np.ndarray:
        """Each row's chance of meeting every requirement."""
        return joint_probability(bands, self.correlation)
