"""What a model expects of candidate settings, on one scale for quantities and for risks, and the limits to meet."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np
import pandas as pd

from millsight.bundle.bundle import Bundle
from millsight.bundle.joint import Requirement
from millsight.findings import Finding
from millsight.uncertainty.joint import Band
from millsight.wording import listing

TRIAL = "This is a model's estimate from past records, which may not show cause and effect. Confirm it by a trial."
CONFIRMATION = "This is a model's estimate from the runs of an experiment. Confirm it by a run at these settings."
MAX_CLEARANCE_ERRORS = 1e6  # Keeps a miss finite where no limit applies.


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
            f"{self.bundle.target!r} fails for {len(causes.offsets)} separate causes, in {listing(names)}. These "
            "chances allow for that, which did better in validation, so they differ from the model's own predictions."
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


def trial_caution(bundles: Iterable[Bundle]) -> str:
    """What to say of advice from these models. Only a designed experiment shows cause and effect."""
    return CONFIRMATION if all(bundle.is_of_an_experiment for bundle in bundles) else TRIAL
