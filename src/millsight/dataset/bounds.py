"""The least and the most that a quantity can be."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from millsight.errors import UserError
from millsight.names import words
from millsight.portable import Portable

PERCENT_WORDS = {"percent", "percentage", "pct", "prozent", "pourcentage", "porcentaje"}
SHARE_WORDS = {"efficiency", "yield", "purity", "recovery", "conversion", "selectivity", "oee", "fraction", "share"}
SHARE_WORDS |= {"ausbeute", "wirkungsgrad", "rendement", "rendimiento", "收率", "良率", "合格率", "效率"}
SHARE_WORDS |= {"fpy", "rft"}
RATED_WORDS = {"pass", "fail", "failure", "defect", "scrap", "reject", "rework", "success", "acceptance"}
# Such as a yield strength, or a percentage of something that it may exceed.
UNCAPPED_WORDS = {"strength", "stress", "point", "load", "force", "assay", "potency", "elongation", "claim", "nominal"}
UNIT = r"\b(kg|g|mg|t|lb|tonnes?|tons?|l|ml|mpa|psi|ksi|kn|lm|mol|pcs)\b"
SCALE_WORDS = {"grade", "score", "rating", "class", "level", "rank", "severity"}
MIN_ROWS_AT_CEILING = 3
MAX_GRADES = 10
MIN_ROWS_A_GRADE = 5
MIN_TOP_GRADE_SHARE = 0.1


@dataclass(frozen=True)
class Bounds(Portable, tag="bounds"):
    """None is no bound."""

    low: float | None = None
    high: float | None = None

    def clip(self, values: np.ndarray) -> np.ndarray:
        if self.low is None and self.high is None:
            return values
        return np.clip(values, self.low, self.high)

    def __str__(self) -> str:
        if self.low is None:
            return "unbounded" if self.high is None else f"at most {self.high:g}"
        return f"at least {self.low:g}" if self.high is None else f"from {self.low:g} to {self.high:g}"


@dataclass(frozen=True, kw_only=True)
class BoundsRule:
    """What is known of a target before its values are seen. Stated bounds are infinite where the user wants none."""

    stated: Bounds = Bounds()
    name: str = ""
    has_percent_sign: bool = False  # Whether its cells were written as 12%.

    def learn(self, y: np.ndarray) -> Bounds:
        """The bounds that these rows allow: zero if none is negative, a percentage's whole, or a scale's ends."""
        low = None
        high = None
        if y.min() >= 0:
            low = 0.0
            high = self._whole(y)
        if is_graded(y) and y.min() <= 1:
            low = float(y.min())
            is_named = bool(SCALE_WORDS & set(words(self.name)))
            if is_named or (low == 1 and np.mean(y == y.max()) >= MIN_TOP_GRADE_SHARE):  # A count may go higher.
                high = float(y.max())
        low = low if self.stated.low is None else self.stated.low
        high = high if self.stated.high is None else self.stated.high
        return Bounds(None if low == -np.inf else low, None if high == np.inf else high)

    def _whole(self, y: np.ndarray) -> float | None:
        """100 for a percentage and 1 for a fraction, going by the name, or by results that pile up there."""
        parts = words(self.name)
        says_percent = "%" in self.name or "％" in self.name or bool(PERCENT_WORDS & set(parts))
        is_rate = "rate" in parts and bool(RATED_WORDS & set(parts))
        is_named_share = (is_rate or bool(SHARE_WORDS & set(parts))) and not re.search(UNIT, " ".join(parts))
        is_share = self.has_percent_sign or is_named_share
        for whole in (1.0, 100.0):
            if np.sum(y == whole) >= MIN_ROWS_AT_CEILING and y.max() == whole and not is_graded(y):
                return whole
        if UNCAPPED_WORDS & set(parts):
            return None
        if y.max() <= 1 and is_share and not says_percent:
            return 1.0
        return 100.0 if y.max() <= 100 and (says_percent or is_share) else None


def is_graded(y: np.ndarray) -> bool:
    """Whether the values are a few whole numbers in a row, such as grades from 1 to 4."""
    levels = np.unique(y)
    few = len(levels) <= min(MAX_GRADES, len(y) / MIN_ROWS_A_GRADE)
    return bool(few and (levels % 1 == 0).all() and (np.diff(levels) == 1).all())


def parse_bounds(said: Any) -> Bounds:
    """From `LOW:HIGH`, a pair or "none". An end that is left out is decided from the data.

    >>> parse_bounds("0:"), parse_bounds([None, 14])
    (Bounds(low=0.0, high=None), Bounds(low=None, high=14.0))
    """
    if said is None:
        return Bounds()
    if str(said).lower() == "none":
        return Bounds(-np.inf, np.inf)
    mistake = UserError(f"Give the target's bounds as LOW:HIGH, LOW:, :HIGH or none, such as 0:100, not {said!r}.")
    try:
        ends = said.split(":") if isinstance(said, str) else list(said)
        low, high = (None if end is None or not str(end).strip() else float(end) for end in ends)
    except (TypeError, ValueError):
        raise mistake from None
    if not (-np.inf if low is None else low) < (np.inf if high is None else high):
        raise mistake
    return Bounds(low, high)
