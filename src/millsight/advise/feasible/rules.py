"""What must hold between columns. Rules read *cells*: a row for each candidate, and a column for each that they know.

A candidate may come with its `origin`, the row as it is today. What was learned from production is then asked only of
the cells that move, while the user's constraints always apply.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from millsight.advise.feasible.constraints import Constraint
from millsight.bundle.practice.pieces import piece_of
from millsight.bundle.practice.totals import Total

ROUND_OFF = 1e-9  # As a share of the numbers compared.


class Reading(NamedTuple):
    """A balance's value in each row, and where it should be."""

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray

    @property
    def shortfall(self) -> np.ndarray:
        """What must be added to each value. It is NaN where there is no value."""
        shortfall = self.value.clip(self.low, self.high) - self.value
        return np.where(np.abs(shortfall) <= ROUND_OFF * np.abs(self.value), 0.0, shortfall)


class Rule(ABC):
    """Its text names it in a message."""

    columns: np.ndarray  # Positions among the cells.

    @abstractmethod
    def is_met(self, cells: np.ndarray, origin: np.ndarray | None) -> np.ndarray:
        """Which rows need no repair."""

    def holds(self, cells: np.ndarray, origin: np.ndarray | None) -> np.ndarray:
        """Which rows are acceptable."""
        return self.is_met(cells, origin)


class Balance(Rule):
    """A smooth function of some cells, which must stay in a range."""

    @abstractmethod
    def read(self, cells: np.ndarray, origin: np.ndarray | None) -> Reading:
        """For each row."""

    def is_met(self, cells: np.ndarray, origin: np.ndarray | None) -> np.ndarray:
        """Which rows are in the range."""
        return self.read(cells, origin).shortfall == 0


@dataclass(frozen=True, eq=False, kw_only=True)
class TotalRule(Balance):
    """Where a part is blank or unknown, the others keep the sum that they have today."""

    total: Total
    columns: np.ndarray
    may_round: bool  # Whether the parts' steps or levels may keep them from the exact total.

    def read(self, cells: np.ndarray, origin: np.ndarray | None) -> Reading:
        """The sum of the parts."""
        parts = cells[:, self.columns]
        sums = np.nansum(parts, axis=1)
        is_complete = ~np.isnan(parts).any(axis=1)
        total = self.total
        ends = (total.low, total.high) if total.exact is None else (total.exact, total.exact)
        if origin is None:
            low, high = (np.where(is_complete, end, sums) for end in ends)
        else:
            present = origin[:, self.columns]
            is_asked = is_complete & has_moved(parts, present).any(axis=1)
            low, high = (np.where(is_asked, end, np.nansum(present, axis=1)) for end in ends)
        return Reading(sums, low, high)

    def holds(self, cells: np.ndarray, origin: np.ndarray | None) -> np.ndarray:
        """Parts that cannot make the exact total may miss it as far as production's rounding did."""
        reading = self.read(cells, origin)
        is_as_rounded = (reading.value >= self.total.low) & (reading.value <= self.total.high)
        return (reading.shortfall == 0) | (self.may_round & is_as_rounded)

    def __str__(self) -> str:
        return f"the total that was always run ({self.total})"


@dataclass(frozen=True, eq=False, kw_only=True)
class ConstraintRule(Balance):
    """A row in which it cannot be computed, as with a blank or a division by zero, breaks it."""

    constraint: Constraint
    columns: np.ndarray  # In the order of its typed columns.

    def read(self, cells: np.ndarray, origin: np.ndarray | None) -> Reading:
        """How far the smaller side is above the larger."""
        constraint = self.constraint
        smaller, larger = constraint.sides(dict(zip(constraint.typed_columns, cells.T[self.columns], strict=True)))
        round_off = ROUND_OFF * np.maximum(np.abs(smaller), np.abs(larger))
        excess = np.where(np.abs(smaller - larger) <= round_off, 0.0, smaller - larger)
        high = -round_off - np.finfo(float).tiny if constraint.is_strict else np.zeros(len(cells))
        return Reading(excess, low=high if constraint.is_equation else np.full(len(cells), -np.inf), high=high)

    def __str__(self) -> str:
        return f"the constraint {self.constraint.text!r}"


@dataclass(frozen=True, eq=False, kw_only=True)
class LinkRule(Rule):
    """The first of its `columns` is the key, and the others follow it."""

    text: str
    columns: np.ndarray
    states: np.ndarray  # (states, 2): the key's settings in each, as pieces.
    low: np.ndarray  # (states, followers)
    high: np.ndarray

    def ranges(self, cells: np.ndarray, origin: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        """(rows, followers): the ends between which each must be."""
        own = cells[:, self.columns]
        state = piece_of(own[:, 0], self.states)
        is_asked = ~np.isnan(own[:, :1])
        if origin is not None:
            is_moved = has_moved(own, origin[:, self.columns])
            has_new_state = is_moved[:, 0] & (state != piece_of(origin[:, self.columns[0]], self.states))
            is_asked = is_asked & (has_new_state[:, None] | is_moved[:, 1:])
        return np.where(is_asked, self.low[state], -np.inf), np.where(is_asked, self.high[state], np.inf)

    def is_met(self, cells: np.ndarray, origin: np.ndarray | None) -> np.ndarray:
        """A blank follower breaks nothing."""
        low, high = self.ranges(cells, origin)
        followers = cells[:, self.columns[1:]]
        is_outside: np.ndarray = (followers < low) | (followers > high)
        return is_outside.sum(axis=1) == 0

    def __str__(self) -> str:
        return self.text


def has_moved(cells: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """A blank that stays blank has not."""
    return (cells != origin) & ~np.isnan(cells)
