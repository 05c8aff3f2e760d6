"""Limits on a quantity, judged by its prediction intervals."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from millsight.advise.doubt import Doubt, doubt_of
from millsight.advise.goals.goal import Goal, Outlook
from millsight.bundle.joint import Requirement
from millsight.dataset.spec import Spec
from millsight.uncertainty.joint import Band
from millsight.wording import compact

MIN_ERROR = 1e-100


@dataclass(frozen=True, kw_only=True)
class QuantityGoal(Goal):
    """Limits on a quantity."""

    overshoots: ClassVar[np.ndarray] = np.linspace(1, 1.08, 5)

    @property
    def error(self) -> float:
        """The held-out RMSE."""
        return max(self.bundle.metrics["cv_rmse"], MIN_ERROR)

    @property
    def required_chance(self) -> float:
        """The level of its intervals."""
        assert self.bundle.intervals is not None
        return self.level or self.bundle.intervals.level

    @property
    def requirement(self) -> Requirement:
        """A result within the limits."""
        return Requirement(bundle=self.bundle, low=self.low, high=self.high)

    @property
    def limits_in_words(self) -> str:
        """The target and its limits."""
        low, high = (end if np.isfinite(end) else None for end in (self.low, self.high))
        return f"{self.bundle.target} {Spec(low, high)}"

    def outlook(self, codes: np.ndarray) -> Outlook:
        """The predictions and their intervals."""
        matrix = self.bundle.encoder_.expand(codes)
        forecast = self.bundle.forecast(codes, matrix)
        lowest, highest = self._doubt.extremes(forecast, matrix) if self.is_pressed else (forecast, forecast)
        band = lowest.band(self.low, self.high)
        lower, upper = lowest.interval(self.level)
        if self.is_pressed:
            band = Band(band.low, np.maximum(highest.band(self.low, self.high).high, band.low))
            upper = highest.interval(self.level)[1]
        return Outlook(
            value=forecast.prediction,
            lower=lower,
            upper=upper,
            novelty=self.bundle.domain.novelty(codes, matrix),
            band_low=band.low,
            band_high=band.high,
        )

    def is_at_risk(self, outlook: Outlook) -> np.ndarray:
        """The rows whose interval passes a limit."""
        return self.interval_miss(outlook) > 0

    def shown(self, value: float) -> str:
        """The quantity."""
        return compact(value, digits=5)

    @cached_property
    def _doubt(self) -> Doubt:
        return doubt_of(self.bundle, self.error)

    def _columns(self, codes: np.ndarray) -> dict[str, np.ndarray]:
        outlook = self.outlook(codes)
        return {"prediction": outlook.value, "lower": outlook.lower, "upper": outlook.upper}
