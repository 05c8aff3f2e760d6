"""A specification: the limits within which a result passes."""

import math
from dataclasses import dataclass

import numpy as np

from millsight.errors import UserError
from millsight.portable import Portable
from millsight.preparation.mixtures import resolution
from millsight.wording import compact

Limit = float | str | None

LIMIT_DIGITS = 12
MAX_EXACT_STEPS = 2**53  # A float holds no larger whole number exactly.


@dataclass(frozen=True)
class Spec(Portable, tag="spec"):
    """The least and the most that a result may be. A result on a limit passes.

    Parameters
    ----------
    low, high : float or None
        None is no limit on that side.

    Examples
    --------
    >>> str(Spec(45, 70)), Spec(low=40).ends
    ('from 45 to 70', (40, inf))
    """

    low: float | None = None
    high: float | None = None

    @property
    def ends(self) -> tuple[float, float]:
        """The limits, with an infinite one where there is none."""
        return (-math.inf if self.low is None else self.low, math.inf if self.high is None else self.high)

    def holds(self, results: np.ndarray) -> np.ndarray:
        """Which results pass."""
        low, high = self.ends
        return (low <= results) & (results <= high)

    def __str__(self) -> str:
        low, high = map(_shown, self.ends)
        if self.low is None:
            return f"at most {high}"
        return f"at least {low}" if self.high is None else f"from {low} to {high}"


def spec_of(target: str, low: object = None, high: object = None, *, saved: Spec | None = None) -> Spec | None:
    """The limits that the user gave, with the `saved` one on a side that they left out. None if there are none.

    >>> spec_of("flow", high="60", saved=Spec(45, 70))
    Spec(low=45, high=60.0)
    """
    default = saved or Spec()
    spec = Spec(
        low=default.low if low is None else _parse_limit(low, f"The lower limit of {target!r}"),
        high=default.high if high is None else _parse_limit(high, f"The upper limit of {target!r}"),
    )
    least, most = spec.ends
    if least >= most:
        origin = f" The model's specification is {saved}." if low is None or high is None else ""
        raise UserError(
            f"The limits of {target!r} are crossed: the minimum, {_shown(least)}, must be below the maximum, "
            f"{_shown(most)}.{origin}"
        )
    return None if spec == Spec() else spec


def result_step(results: np.ndarray) -> float:
    """What the results are rounded to, or zero. It decides how many of them fall on a limit.

    >>> result_step(np.array([20.0, 35.0, 45.0])), result_step(np.array([1e-12, 3e-12]))
    (5.0, 0.0)
    """
    last_place = resolution(results)
    if not last_place or np.abs(results).max() > MAX_EXACT_STEPS * last_place:
        return 0.0
    return last_place * int(np.gcd.reduce(np.round(results / last_place).astype(np.int64)))


def _parse_limit(value: object, meaning: str) -> float:
    try:
        limit = float(value)  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        limit = math.nan
    if not math.isfinite(limit):
        raise UserError(f"{meaning} must be a number, such as 2.5 or -40, not {value!r}.")
    return limit


def _shown(limit: float) -> str:
    return compact(limit, digits=LIMIT_DIGITS)
