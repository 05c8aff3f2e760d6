"""Which of two changes is the lesser."""

from collections.abc import Mapping

import numpy as np

from millsight.advise.corrections.moves import Moves
from millsight.advise.prices import price_of_each

# A size ranks changes by the money that they add, then by their controls, their cells and their distance in spans.
SIZE_PER_COIN = 1e10
SIZE_PER_CONTROL = 1e7
SIZE_PER_CELL = 1e3
COINS_PER_SPAN = 200  # A coin is this small a part of what it costs to move the dearest control across its range.


class Sizes:
    """A change that saves money counts as free, since the job is to correct a row and not to redesign it."""

    def __init__(self, moves: Moves, prices: Mapping[str, float]) -> None:
        self.moves = moves
        self.spans = np.array([variable.span for variable in moves.variables])
        unit_prices = price_of_each(moves.variables, prices)
        self._coins_per_unit = COINS_PER_SPAN * unit_prices / (np.abs(unit_prices * self.spans).max() or 1)

    def __call__(self, rows: np.ndarray, x: np.ndarray) -> np.ndarray:
        """Of (cases, candidates, variables)."""
        origin = self.moves.cases.origin[rows, None]
        is_moved = x != origin
        coins = np.maximum(np.rint((x - origin) @ self._coins_per_unit), 0)
        n_controls = (is_moved @ self.moves.membership).sum(axis=2)
        n_cells = is_moved.sum(axis=2)
        distances = np.where(self.moves.is_category, is_moved, np.abs(x - origin) / self.spans)  # A new level is 1.
        return SIZE_PER_COIN * coins + SIZE_PER_CONTROL * n_controls + SIZE_PER_CELL * n_cells + distances.sum(axis=2)

    def least_with(self, n_controls: int) -> float:
        """No change of so many controls is smaller."""
        return n_controls * SIZE_PER_CONTROL

    def costs_money(self, sizes: np.ndarray) -> np.ndarray:
        """Which of these sizes belong to changes that add to the cost."""
        return sizes >= SIZE_PER_COIN
