"""What a model expects of candidate settings, on one scale for quantities and for risks, and the limits to meet."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from millsight.advise.controls import MAX_LISTED_LEVELS
from millsight.advise.doubt import Doubt, doubt_of
from millsight.bundle.bundle import Bundle
from millsight.bundle.joint import Requirement
from millsight.dataset.spec import Spec, spec_of
from millsight.dataset.task import Classification, Label
from millsight.errors import UserError
from millsight.findings import Finding, Remedy
from millsight.names import fitting
from millsight.preparation.encoder import text_of
from millsight.uncertainty.intervals import check_level
from millsight.uncertainty.joint import Band
from millsight.wording import compact, listing, percent

TRIAL = "This is a model's estimate from past records, which may not show cause and effect. Confirm it by a trial."
ODDS_MARGIN = 2.5  # A probability has no interval, so its odds are taken to be uncertain by this factor either way.
PRESSED_ODDS_MARGIN = 1.4  # On the odds that the level allows, where a search presses against them.
USUAL_LEVEL = 0.9  # For classes, whose model has none of its own.
MAX_CLEARANCE_ERRORS = 1e6  # Keeps a miss finite where no limit applies.
MIN_ERROR = 1e-100
# Probabilities stay this far from 0 and 1, so that their log-odds are finite. A prediction can still pass any limit.
PREDICTION_MARGIN = 1e-12
LIMIT_MARGIN = 1e-9


class Outlook(NamedTuple):
    """What a model expects of each of some rows."""

    value: np.ndarray  # A quantity, or the log-odds of failing.
    lower: np.ndarray  # The ends of its interval.
    upper: np.ndarray
    novelty: np.ndarray  # Above 1 is out of range.
    band_low: np.ndarray  # The limits, as the row's normal scores.
    band_high: np.ndarray

    @property
    def band(self) -> Band:
        """Its `probability` is the chance of meeting the limits."""
        return Band(self.band_low, self.band_high)


@dataclass(frozen=True, kw_only=True)
class Goal(ABC):
    """A model and the limits on its `Outlook.value`."""

    bundle: Bundle
    low: float = -np.inf
    high: float = np.inf
    level: float | None = None  # Of the intervals. None is training's.
    is_pressed: bool = False  # Whether it allows for a search that moves every input, and so finds its mistakes.

    overshoots: ClassVar[np.ndarray]  # The multiples of a just sufficient change among which a safer one is sought.

    @property
    @abstractmethod
    def error(self) -> float:
        """The model's usual error on new rows."""

    @property
    @abstractmethod
    def required_chance(self) -> float | None:
        """The least chance with which its limits and other goals' must be met together, if it asks for one."""

    @property
    @abstractmethod
    def requirement(self) -> Requirement:
        """What passes."""

    @property
    @abstractmethod
    def limits_in_words(self) -> str:
        """Such as "flow from 45 to 70"."""

    @abstractmethod
    def outlook(self, codes: np.ndarray) -> Outlook:
        """For rows as the encoder's codes."""

    @abstractmethod
    def is_at_risk(self, outlook: Outlook) -> np.ndarray:
        """Which rows need a correction."""

    @abstractmethod
    def shown(self, value: float) -> str:
        """One of `Outlook.value`, as a user reads it."""

    @property
    def has_limits(self) -> bool:
        """Whether there is a limit on either side."""
        return self.low > -np.inf or self.high < np.inf

    @property
    def findings(self) -> tuple[Finding, ...]:
        """Why its numbers are not those that `predict` gives, if they are not."""
        causes = self.bundle.causes
        if causes is None:
            return ()
        inputs = self.bundle.encoder_.input_of_column[causes.columns]
        names = tuple(dict.fromkeys(self.bundle.inputs[j] for j in inputs))
        message = (
            f"{self.bundle.target!r} fails for {len(causes.offsets)} separate causes, in {listing(names)}. These chances "
            "allow for that, which did better in validation, so they differ from the model's own predictions."
        )
        return (Finding("separate_causes", message, columns=names),)

    def pressed(self) -> "Goal":
        """The same goal, for a search that moves every input."""
        return replace(self, is_pressed=True)

    def raw_outlook(self, raw: pd.DataFrame) -> Outlook:
        """For rows that are read, but not yet assembled."""
        return self.outlook(self.bundle.encoder_.codes(self.bundle.assemble(raw)))

    def predictions(self, raw: pd.DataFrame) -> pd.DataFrame:
        """The model's columns as advice sees them, for rows that are read, but not yet assembled."""
        codes = self.bundle.encoder_.codes(self.bundle.assemble(raw))
        is_novel = self.bundle.domain.novelty(codes, self.bundle.encoder_.expand(codes)) > 1
        return pd.DataFrame(self._columns(codes) | {"out_of_range": is_novel})

    def miss(self, value: np.ndarray) -> np.ndarray:
        """How far values are outside the limits. Inside, it is the distance to the nearer limit, negated."""
        return np.maximum(self.low - value, value - self.high)

    def interval_miss(self, outlook: Outlook) -> np.ndarray:
        """As `miss`, for the whole interval. A limit at or beyond the target's own bound cannot be missed."""
        bounds = self.bundle.bounds
        low = -np.inf if bounds.low is not None and self.low <= bounds.low else self.low
        high = np.inf if bounds.high is not None and self.high >= bounds.high else self.high
        miss = np.maximum(low - outlook.lower, outlook.upper - high)
        return np.maximum(miss, -MAX_CLEARANCE_ERRORS * self.error)

    @abstractmethod
    def _columns(self, codes: np.ndarray) -> dict[str, np.ndarray]:
        """The prediction, with its interval or its probabilities."""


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


def goal_of(
    bundle: Bundle,
    low: float | str | None = None,
    high: float | str | None = None,
    level: float | None = None,
    label: Label | None = None,
) -> Goal:
    """A limit that is left out is the saved specification's.

    For classes, `high` is the highest risk accepted, and `label` the class that passes.
    """
    name = repr(bundle.target)
    check_level(level)
    least, most = (spec_of(bundle.target, low, high, saved=bundle.spec) or Spec()).ends
    if isinstance(bundle.task, Classification):
        return _class_goal(bundle, bundle.task, limits=(least, most), label=label, level=level)
    if label is not None:
        raise UserError(f"{name} is a quantity, which has no class {label!r}. Give limits instead.")
    return QuantityGoal(bundle=bundle, low=least, high=most, level=level)


def _class_goal(
    bundle: Bundle, task: Classification, *, limits: tuple[float, float], label: Label | None, level: float | None
) -> ClassGoal:
    assert bundle.calibration is not None
    wanted = _wanted_class(bundle.target, task, label)
    least, most = limits
    has_maximum = most < np.inf
    if least > -np.inf or (has_maximum and not 0 < most < 1):
        raise UserError(
            f"{bundle.target!r} has classes, so its only limit is a maximum: the highest probability of failing that "
            "you accept, between 0 and 1. Without one, the model's own threshold applies."
        )

    if has_maximum:
        risk = most
    elif not task.is_binary:
        risk = 0.5
    elif wanted == 0:
        risk = bundle.calibration.threshold
    else:  # The threshold is on the second class, which here is the one that passes.
        risk = 1 - bundle.calibration.threshold
    log_odds = logit(np.clip(risk, LIMIT_MARGIN, 1 - LIMIT_MARGIN))
    return ClassGoal(
        bundle=bundle, high=float(log_odds), wanted=task.labels[wanted], level=level, is_stated=has_maximum
    )


def _wanted_class(target: str, task: Classification, label: Label | None) -> int:
    """Its position. Of two classes, the default is the one that is not the defect."""
    if label is None and task.is_binary:
        return 0
    texts = [text_of(known) for known in task.labels]
    matches = [] if label is None else fitting(text_of(label), texts)
    if len(matches) != 1:
        raise UserError(
            f"Name the class of {target!r} that is wanted: one of {listing(texts, most=MAX_LISTED_LEVELS)}.",
            [Remedy("To name it", "--class", placeholder="LABEL")],
        )
    return texts.index(matches[0])
