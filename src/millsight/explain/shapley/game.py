"""The question that every Shapley method answers, and its answer."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from millsight.dataset.bounds import Bounds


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

    def zeros(self, outputs: int) -> tuple[np.ndarray, np.ndarray]:
        rows, among = len(self.rows), len(self.among)
        return np.zeros((rows, self.size, outputs)), np.zeros((rows, among, among, outputs))


@dataclass(frozen=True, eq=False)
class Attribution:
    values: np.ndarray  # (rows, players, outputs)
    pairs: np.ndarray  # (rows, among, among, outputs): half of each pair's interaction, with a zero diagonal.
    method: str
    variance: np.ndarray | float = 0.0  # Of `values`, where they were sampled.
    pair_variance: np.ndarray | float = 0.0

    def within(self, bounds: Bounds, base: np.ndarray) -> "Attribution":
        """Where `base` plus a row's values passes a bound, shrink them in proportion, so that they add up to it."""
        totals = self.values.sum(axis=1)
        allowed = bounds.clip(base + totals)
        beyond = allowed != base + totals
        if not beyond.any():
            return self
        shares = np.divide(allowed - bounds.clip(base), totals, out=np.ones_like(totals), where=beyond & (totals != 0))
        return replace(self, values=self.values * shares[:, None], pairs=self.pairs * shares[:, None, None])

    def with_main_effects(self, among: np.ndarray) -> np.ndarray:
        """`pairs`, with the rest of each player's value on the diagonal (the yarn paper's equation 4)."""
        matrix = self.pairs.copy()
        diagonal = np.arange(len(among))
        matrix[:, diagonal, diagonal] = self.values[:, among] - self.pairs.sum(axis=2)
        return matrix
