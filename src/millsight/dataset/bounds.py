"""The least and the most that a quantity can be."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from millsight.names import words
from millsight.portable import Portable
from millsight.tables.settings import wrong_value
from millsight.wording import compact

PERCENT_WORDS = {"percent", "percentage", "pct", "prozent", "pourcentage", "porcentaje"}
SHARE_WORDS = {"efficiency", "yield", "purity", "recovery", "conversion", "selectivity", "oee", "fraction", "share"}
SHARE_WORDS |= {"ausbeute", "wirkungsgrad", "rendement", "rendimiento", "收率", "良率", "合格率", "效率"}
SHARE_WORDS |= {"fpy", "rft"}
RATED_WORDS = {"pass", "fail", "failure", "defect", "scrap", "reject", "rework", "success", "acceptance"}
# Such as a yield strength, or a percentage of something that it may exceed.
UNCAPPED_WORDS = {"strength", "stress", "point", "load", "force", "assay", "potency", "elongation", "claim", "nominal"}
UNIT = r"\b(kg|g|mg|t|lb|tonnes?|tons?|l|ml|mpa|psi|ksi|kn|lm|mol|pcs)\b"
SCALE_WORDS = {"grade", "score", "rating", "class", "level", "rank", "severity"}
WHOLE_FRACTION = 1.0
WHOLE_PERCENT = 100.0
MIN_ROWS_AT_CEILING = 3
MAX_GRADES = 10
MIN_ROWS_A_GRADE = 5
MIN_TOP_GRADE_SHARE = 0.1


@dataclass(frozen=True)
class Bounds(Portable, tag="bounds"):
    """The range of a quantity. None is no bound."""

    low: float | None = None
    high: float | None = None

    def clip(self, values: np.ndarray) -> np.ndarray:
        """The values, with any beyond a bound moved onto it."""
        if self.low is None and self.high is None:
            return values
        return np.clip(values, self.low, self.high)

    def __str__(self) -> str:
        if self.low is None:
            return "unbounded" if self.high is None else f"at most {compact(self.high)}"
        return (
            f"at least {compact(self.low)}"
            if self.high is None
            else f"from {compact(self.low)} to {compact(self.high)}"
        )


@dataclass(frozen=True, kw_only=True)
class BoundsRule:
    """What is known of a target before its values are seen. Stated bounds are infinite where the user wants none."""

    stated: Bounds = Bounds()
    name: str = ""
    has_percent_sign: bool = False  # Whether its cells were written as 12%.

    def learn(self, y: np.ndarray) -> Bounds:
        """The bounds that these rows allow: zero if none is negative, a percentage's whole, or a scale's ends."""
        found = self._found(y)
        low = found.low if self.stated.low is None else self.stated.low
        high = found.high if self.stated.high is None else self.stated.high
        return Bounds(None if low == -np.inf else low, None if high == np.inf else high)

    def _found(self, y: np.ndarray) -> Bounds:
        whole = self._whole(y) if y.min() >= 0 else None
        if is_graded(y) and y.min() <= 1:
            is_named_scale = not SCALE_WORDS.isdisjoint(words(self.name))
            has_full_top_grade = y.min() == 1 and np.mean(y == y.max()) >= MIN_TOP_GRADE_SHARE
            is_scale = is_named_scale or has_full_top_grade  # A count may go higher.
            return Bounds(float(y.min()), float(y.max()) if is_scale else whole)
        return Bounds(0.0, whole) if y.min() >= 0 else Bounds()

    def _whole(self, y: np.ndarray) -> float | None:
        """100 for a percentage and 1 for a fraction, going by the name, or by results that pile up there."""
        for whole in (WHOLE_FRACTION, WHOLE_PERCENT):
            if y.max() == whole and np.sum(y == whole) >= MIN_ROWS_AT_CEILING and not is_graded(y):
                return whole
        parts = words(self.name)
        if y.max() > WHOLE_PERCENT or not UNCAPPED_WORDS.isdisjoint(parts):
            return None
        if "%" in self.name or "％" in self.name or not PERCENT_WORDS.isdisjoint(parts):
            return WHOLE_PERCENT
        if self.has_percent_sign or _names_a_share(parts):
            return WHOLE_FRACTION if y.max() <= WHOLE_FRACTION else WHOLE_PERCENT
        return None


def is_graded(y: np.ndarray) -> bool:
    """Whether the values are a few whole numbers in a row, such as grades from 1 to 4."""
    levels = np.unique(y)
    are_few = len(levels) <= min(MAX_GRADES, len(y) / MIN_ROWS_A_GRADE)
    return bool(are_few and (levels % 1 == 0).all() and (np.diff(levels) == 1).all())


def parse_bounds(stated: object) -> Bounds:
    """From `LOW:HIGH`, a pair or "none". An end that is left out is decided from the data.

    >>> parse_bounds("0:"), parse_bounds([None, 14])
    (Bounds(low=0.0, high=None), Bounds(low=None, high=14.0))
    """
    if stated is None:
        return Bounds()
    if str(stated).lower() == "none":
        return Bounds(-np.inf, np.inf)
    allowed = "LOW:HIGH, LOW:, :HIGH or none, such as 0:100"
    mistake = wrong_value("data.bounds", stated, allowed=allowed, placeholder="LOW:HIGH")
    if not isinstance(stated, Iterable):
        raise mistake
    ends = stated.split(":") if isinstance(stated, str) else stated
    try:
        low, high = map(_parse_end, ends)
    except (TypeError, ValueError):
        raise mistake from None
    least = -np.inf if low is None else low
    most = np.inf if high is None else high
    if not least < most:
        raise mistake
    return Bounds(low, high)


def _parse_end(end: str | float | None) -> float | None:
    if end is None or not str(end).strip():
        return None
    return float(end)


def _names_a_share(parts: list[str]) -> bool:
    """Such as a yield or a scrap rate, unless it has a unit."""
    is_rate = "rate" in parts and not RATED_WORDS.isdisjoint(parts)
    return (is_rate or not SHARE_WORDS.isdisjoint(parts)) and not re.search(UNIT, " ".join(parts))
