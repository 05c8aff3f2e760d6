"""A model's held-out errors, row by row, from which to tell how far two models' errors move together."""

from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import ndtri

from millsight.bundle.training_rows import combined_hash, hash_cells
from millsight.portable import Portable
from millsight.uncertainty.joint import nearest_correlation

MAX_ROWS = 2000  # The latest are kept. They fix a correlation to about 0.02.
MAX_COLUMNS = 24  # These tell rows apart well enough.
MIN_SHARED_ROWS = 8
MIN_SHARE_IN_PLACE = 0.5
MAX_CORRELATION = 0.98
MIN_PROBABILITY = 1e-4


@dataclass(frozen=True, eq=False, kw_only=True)
class HeldOutErrors(Portable, tag="held_out_errors"):
    """The errors as normal scores, with what finds the same rows among another model's."""

    scores: np.ndarray  # (rows, 1) for a quantity. For classes, a column each: the score expected, given the result.
    positions: np.ndarray  # In the training table, rising.
    cells: dict[str, np.ndarray]  # A short hash of each cell, by column.

    @classmethod
    def of(cls, scores: np.ndarray, *, positions: np.ndarray, inputs: pd.DataFrame) -> Self:
        """From the held-out rows, in any order."""
        kept = np.argsort(positions)[-MAX_ROWS:]
        names = sorted(inputs.columns)[:MAX_COLUMNS]
        return cls(
            scores=scores[kept].astype(np.float32),
            positions=positions[kept],
            cells={name: hash_cells(inputs[name].iloc[kept]).astype(np.uint16) for name in names},
        )

    def shared_rows(self, other: "HeldOutErrors") -> tuple[np.ndarray, np.ndarray]:
        """The rows that both held out, as places in each.

        In one table, a row has the same position and cells. If it was sorted or cut in between, the cells must do.
        """
        names = [name for name in self.cells if name in other.cells]
        if not names:
            return np.zeros(0, dtype=int), np.zeros(0, dtype=int)
        in_place = _pairs(self._keys(names, by_position=True), other._keys(names, by_position=True))
        by_cells = _pairs(self._keys(names, by_position=False), other._keys(names, by_position=False))
        return in_place if len(in_place[0]) >= MIN_SHARE_IN_PLACE * len(by_cells[0]) else by_cells

    def _keys(self, names: list[str], *, by_position: bool) -> np.ndarray:
        """One for each row. Equal rows differ by their position, or else by how many came before."""
        hashes = combined_hash([self.cells[name].astype(np.uint64) for name in names])
        tie_breaker = self.positions if by_position else pd.Series(hashes).groupby(hashes).cumcount().to_numpy()
        return combined_hash([hashes, pd.util.hash_array(tie_breaker.astype(np.int64))])


def quantity_scores(scaled_errors: np.ndarray) -> np.ndarray:
    """(rows, 1): the normal scores of the errors' ranks."""
    ranks = pd.Series(scaled_errors).rank().to_numpy()
    return ndtri((ranks - 0.5) / len(ranks))[:, None]


def class_scores(y: np.ndarray, proba: np.ndarray) -> np.ndarray:
    """(rows, classes): the mean of a normal score that is low where the row is in the class, and high where not."""
    chance = proba.clip(MIN_PROBABILITY, 1 - MIN_PROBABILITY)
    density = np.exp(-(ndtri(chance) ** 2) / 2) / np.sqrt(2 * np.pi)
    is_in_class = y[:, None] == np.arange(proba.shape[1])
    return np.where(is_in_class, -density / chance, density / (1 - chance))


def correlation_of(errors: list[HeldOutErrors | None], columns: list[int]) -> np.ndarray:
    """Of the normal scores, in one column of each. A pair with no rows in common counts as independent."""
    pairwise = np.eye(len(errors))
    for i, j in combinations(range(len(errors)), 2):
        first = errors[i]
        second = errors[j]
        if first is None or second is None:
            continue
        first_rows, second_rows = first.shared_rows(second)
        estimate = _correlation(first.scores[first_rows, columns[i]], second.scores[second_rows, columns[j]])
        pairwise[i, j] = pairwise[j, i] = estimate
    return nearest_correlation(pairwise)


def _pairs(first_keys: np.ndarray, second_keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    _, first_rows, second_rows = np.intersect1d(first_keys, second_keys, return_indices=True)
    return first_rows, second_rows


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Shrunk towards none by as much as it is in doubt.

    A class shows only part of its score's variance of 1, and weakens a covariance by that same part.
    """
    if len(first) < MIN_SHARED_ROWS or not np.ptp(first) or not np.ptp(second):
        return 0.0
    seen = float(np.corrcoef(first, second)[0, 1])
    shown_variance = min(first.var(), 1.0) * min(second.var(), 1.0)
    squared_error = (1 - seen**2) ** 2 / len(first)
    trust = seen**2 / (seen**2 + squared_error)
    return float(np.clip(trust * seen / np.sqrt(shown_variance), -MAX_CORRELATION, MAX_CORRELATION))
