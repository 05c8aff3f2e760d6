"""A limit on the risk of missing the wanted class, judged on the log-odds."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import expit, logit

from millsight.advise.goals.goal import Goal, Outlook
from millsight.bundle.joint import Requirement
from millsight.dataset.task import Classification, Label
from millsight.uncertainty.joint import Band
from millsight.wording import percent

ODDS_MARGIN = 2.5  # A probability has no interval, so its odds are taken to be uncertain by this factor either way.
PRESSED_ODDS_MARGIN = 1.4  # On the odds that the level allows, where a search presses against them.
USUAL_LEVEL = 0.9  # For classes, whose model has none of its own.
# Probabilities stay this far from 0 and 1, so that their log-odds are finite.
PREDICTION_MARGIN = 1e-12


@dataclass(frozen=True, kw_only=True)
class ClassGoal(Goal):
    """An upper limit on the log-odds of being in any class but the `wanted` one."""

    wanted: Label
    is_stated: bool = False  # Whether the user chose the limit.

    # A classifier blurs a sharp edge, so it may pay to go well beyond it.
    overshoots: ClassVar[np.ndarray] = np.geomspace(1, 3, 16)

    @property
    def error(self) -> float:
        """The margin on the log-odds."""
        return np.log(ODDS_MARGIN)

    @property
    def required_chance(self) -> float | None:
        """The level, unless the user chose a risk."""
        return None if self.is_stated else self.level or USUAL_LEVEL

    @property
    def requirement(self) -> Requirement:
        """The wanted class."""
        return Requirement(bundle=self.bundle, wanted=self.bundle.classes.index(self.wanted))

    @property
    def limits_in_words(self) -> str:
        """The target, its wanted class and the risk accepted."""
        risk = f" (a risk under {percent(expit(self.high))})" if self.is_stated else ""
        return f"{self.bundle.target} being {self.wanted}{risk}"

    def interval_miss(self, outlook: Outlook) -> np.ndarray:
        """A threshold that sorts rows is no risk to run on purpose, so the chance must reach the level as well."""
        miss = super().interval_miss(outlook)
        if self.required_chance is None:
            return miss
        margin = np.log(PRESSED_ODDS_MARGIN) if self.is_pressed else 0
        return np.maximum(miss, outlook.value + margin + logit(self.required_chance))

    def outlook(self, codes: np.ndarray) -> Outlook:
        """The log-odds of failing, with the margin either way."""
        matrix = self.bundle.encoder_.expand(codes)
        passing = self._columns(codes)[f"probability_{self.wanted}"]
        passing = passing.clip(PREDICTION_MARGIN, 1 - PREDICTION_MARGIN)
        log_odds = -logit(passing)
        band = Band.of_probability(passing)
        return Outlook(
            value=log_odds,
            lower=log_odds - self.error,
            upper=log_odds + self.error,
            novelty=self.bundle.domain.novelty(codes, matrix),
            band_low=band.low,
            band_high=band.high,
        )

    def is_at_risk(self, outlook: Outlook) -> np.ndarray:
        """The rows whose risk reaches the limit."""
        return self.miss(outlook.value) >= 0

    def shown(self, value: float) -> str:
        """The probability of failing."""
        return f"a risk of {expit(value):.3g}"

    def _columns(self, codes: np.ndarray) -> dict[str, np.ndarray]:
        bundle = self.bundle
        assert bundle.calibration is not None and isinstance(bundle.task, Classification)
        matrix = bundle.encoder_.expand(codes)
        proba = bundle.calibration.probabilities(bundle.predictor(matrix))
        if bundle.causes is not None:
            risk = bundle.causes.mixed(proba[:, 1], matrix)
            proba = np.column_stack([1 - risk, risk])
        decided = bundle.task.decode(bundle.calibration.decide(proba))
        return {"prediction": decided, **bundle.task.probability_columns(proba)}
