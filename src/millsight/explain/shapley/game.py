"""The question that every Shapley method answers, and its answer."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from millsight.dataset.bounds import Bounds

Function = Callable[[np.ndarray], np.ndarray]  # From a matrix to scores of shape (rows, outputs), as a form is.


@dataclass(frozen=True, eq=False)
class Game:
    """Explain each of `rows`, where an absent player takes its values from a row of `background`."""

    rows: np.ndarray
    background: np.ndarray
    players: np.ndarray  # For each column, the player that owns it.
    size: int  # The number of players; some may own no column.
    among: np.ndarray  # The players whose pairwise interactions are wanted.

    @cached_property
    def slots(self) -> np.ndarray:
        """Each player's position in `among`, or −1."""
        slots = np.full(self.size, -1)
        slots[self.among] = np.arange(len(self.among))
        return slots

    def zero_values(self, n_outputs: int) -> np.ndarray:
        """Zeros in the shape of `Attribution.values`."""
        return np.zeros((len(self.rows), self.size, n_outputs))

    def zero_pairs(self, n_outputs: int) -> np.ndarray:
        """Zeros in the shape of `Attribution.pairs`."""
        return np.zeros((len(self.rows), len(self.among), len(self.among), n_outputs))


@dataclass(frozen=True, eq=False)
class Attribution:
    """A game's Shapley values and interactions, and the name of the method that found them."""

    values: np.ndarray  # (rows, players, outputs)
    pairs: np.ndarray  # (rows, among, among, outputs): half of each pair's interaction, with a zero diagonal.
    method: str
    variance: np.ndarray | float = 0.0  # Of `values`, where they were sampled.
    pair_variance: np.ndarray | float = 0.0

    def within(self, bounds: Bounds, base: np.ndarray) -> "Attribution":
        """Where `base` plus a row's values passes a bound, shrink them in proportion, so that they add up to it."""
        totals = self.values.sum(axis=1)
        allowed = bounds.clip(base + totals)
        is_beyond = allowed != base + totals
        if not is_beyond.any():
            return self
        allowed_totals = allowed - bounds.clip(base)
        shares = np.divide(allowed_totals, totals, out=np.ones_like(totals), where=is_beyond & (totals != 0))
        return replace(self, values=self.values * shares[:, None], pairs=self.pairs * shares[:, None, None])

    def with_main_effects(self, among: np.ndarray) -> np.ndarray:
        """`pairs`, with the rest of each player's value on the diagonal (the yarn paper's equation 4)."""
        matrices = self.pairs.copy()
        set_diagonals(matrices, self.values[:, among] - self.pairs.sum(axis=2))
        return matrices


def set_diagonals(pairs: np.ndarray, values: np.ndarray | float) -> None:
    """Set each row's diagonal, in an array that has the shape of `Attribution.pairs`."""
    diagonal = np.arange(pairs.shape[1])
    pairs[:, diagonal, diagonal] = values
