"""What a model expects of candidate settings, on one scale for quantities and for risks, and the limits to meet."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit

from millsight.advise.controls import number
from millsight.bundle.bundle import Bundle
from millsight.errors import UserError
from millsight.names import fitting
from millsight.preparation.encoder import level_of
from millsight.wording import listing

ODDS_MARGIN = 2.5  # A probability has no interval, so its odds are taken to be uncertain by this factor either way.
TRIAL = "This is a model's estimate from past records, which may not show cause and effect. Confirm it by a trial."


class Outlook(NamedTuple):
    value: np.ndarray  # A quantity, or the log-odds of failing.
    lower: np.ndarray  # The ends of its interval.
    upper: np.ndarray
    novelty: np.ndarray  # Above 1 is out of range.


@dataclass(frozen=True)
class Goal:
    """A model and the limits on its `Outlook.value`."""

    bundle: Bundle
    low: float = -np.inf
    high: float = np.inf
    level: float | None = None
    wanted: int = 0  # For classes, the position of the one that passes.

    def outlook(self, codes: np.ndarray) -> Outlook:
        bundle = self.bundle
        matrix = bundle.encoder_.expand(codes)
        columns, novelty = bundle.columns(codes, matrix, self.level), bundle.domain.novelty(codes, matrix)
        if not bundle.classes:
            return Outlook(columns["prediction"], columns["lower"], columns["upper"], novelty)
        passing = columns[f"probability_{bundle.classes[self.wanted]}"]
        risk = -logit(passing.clip(1e-12, 1 - 1e-12))
        return Outlook(risk, risk - self.error, risk + self.error, novelty)

    def miss(self, value: np.ndarray) -> np.ndarray:
        """How far values are outside the limits. Inside, it is the distance to the nearer limit, negated."""
        return np.maximum(self.low - value, value - self.high)

    def interval_miss(self, outlook: Outlook) -> np.ndarray:
        """As `miss`, for the whole interval. An end that lies on the target's own bound has nothing left to miss."""
        bounds = self.bundle.bounds
        low = -np.inf if bounds.low is not None and self.low <= bounds.low else self.low
        high = np.inf if bounds.high is not None and self.high >= bounds.high else self.high
        return np.maximum(np.maximum(low - outlook.lower, outlook.upper - high), -1e6 * self.error)

    @property
    def error(self) -> float:
        """The model's usual error on new rows."""
        return np.log(ODDS_MARGIN) if self.bundle.classes else max(self.bundle.metrics["cv_rmse"], 1e-100)

    def shown(self, value: float) -> str:
        return f"a risk of {expit(value):.3g}" if self.bundle.classes else f"{value:.5g}"


def goal_of(bundle: Bundle, low: Any = None, high: Any = None, level: float | None = None, label: Any = None) -> Goal:
    """For classes, `high` is the highest risk accepted, and `label` the class that passes."""
    name = repr(bundle.target)
    if level is not None and not 0 < level < 1:
        raise UserError(f"The level of an interval is between 0 and 1, such as 0.9, not {level}.")
    least = -np.inf if low is None else number(low, f"The lower limit of {name}")
    most = np.inf if high is None else number(high, f"The upper limit of {name}")
    if least >= most:
        raise UserError(
            f"The limits of {name} are crossed: the minimum, {least:g}, must be below the maximum, {most:g}."
        )
    if bundle.calibration is None:
        if label is not None:
            raise UserError(f"{name} is a quantity, which has no class {label!r}. Give limits instead.")
        return Goal(bundle, least, most, level)
    labels = [level_of(known) for known in bundle.classes]
    fits = [] if label is None else fitting(level_of(label), labels)
    if len(fits) != 1 and (label is not None or len(labels) > 2):
        raise UserError(f"Name the class of {name} that is wanted, with --class: one of {listing(labels, 12)}.")
    if low is not None or not (high is None or 0 < most < 1):
        raise UserError(
            f"{name} has classes, so its only limit is a maximum: the highest probability of failing that you accept, "
            "between 0 and 1. Without one, the model's own threshold applies."
        )
    wanted = labels.index(fits[0]) if fits else 0
    threshold = bundle.calibration.threshold if len(labels) == 2 else 0.5
    risk = most if high is not None else 1 - threshold if wanted else threshold
    return Goal(bundle, high=float(logit(np.clip(risk, 1e-9, 1 - 1e-9))), wanted=wanted)
