"""D-optimal plans, by exchanging runs for candidates."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from millsight.advise.feasible.feasible import Feasible
from millsight.doe.layout import Layout, Term
from millsight.doe.least_squares import estimable

MAX_CANDIDATES = 1500
MAX_OPTIMAL_RUNS = 300
MAX_HOPED_COLUMNS = 120
MAX_STARTS = 12
WORK_BUDGET = 3e8  # Runs times candidates times columns, over all the starts.
MAX_PASSES = 20
MAX_WIDENINGS = 4
MIN_GAIN = 1e-6  # Relative, in the determinant.
RIDGE = 1e-6
HOPED_PRECISION_PER_RUN = 4.0  # Of the prior on terms that there are too few runs for (DuMouchel and Jones, 1994).


@dataclass(frozen=True, kw_only=True)
class Optimiser:
    """Chooses among feasible `candidates`, and among other `levels` of one control at a time."""

    feasible: Feasible
    candidates: np.ndarray
    levels: Sequence[np.ndarray] = ()
    parts: tuple[str, ...] = ()
    as_categories: bool = False  # Whether each listed number is a level with an effect of its own.
    has_squares: bool = True

    def columns_needed(self, degree: int) -> int:
        """The fewest runs that estimate the terms up to this degree."""
        return sum(len(term.columns) for term in self._terms(degree))

    def choose(self, n_runs: int, rng: np.random.Generator, fixed: np.ndarray | None = None) -> np.ndarray:
        """Runs to add to the `fixed` ones. Second-order terms count in full only if the runs are enough for them."""
        fixed = self.candidates[:0] if fixed is None else fixed
        n_all = n_runs + len(fixed)
        n_main = self.columns_needed(1)
        n_pairs = math.comb(self.candidates.shape[1], 2)
        terms = self._terms(2 if n_pairs <= max(n_all, MAX_HOPED_COLUMNS) else 1)
        if sum(len(term.columns) for term in terms) > max(n_all, MAX_HOPED_COLUMNS):
            terms = self._terms(1)
        basis = self._layout.basis(terms)

        def columns(x: np.ndarray) -> np.ndarray:
            return basis(self._layout.encoder(self._table(x)))

        pool = self.candidates
        F = columns(pool)
        precision = np.full(F.shape[1], RIDGE)
        if F.shape[1] > n_all:
            precision[n_main:] = HOPED_PRECISION_PER_RUN * n_all
        known = columns(fixed) if len(fixed) else F[:0]
        prior = np.diag(precision) + known.T @ known
        n_starts = int(np.clip(WORK_BUDGET // (MAX_PASSES * n_runs * F.size), 1, MAX_STARTS))
        starts = (np.resize(rng.permutation(len(pool)), n_runs) for _ in range(n_starts))
        chosen, best = max((_exchange(F, start, prior) for start in starts), key=lambda found: found[1])
        for _ in range(MAX_WIDENINGS if len(self.candidates) >= MAX_CANDIDATES and self.levels else 0):
            pool = np.vstack([pool[chosen], self._neighbours(pool[chosen], rng)])
            chosen, log_determinant = _exchange(columns(pool), np.arange(n_runs), prior)
            if log_determinant < best + MIN_GAIN:
                break
            best = log_determinant
        return pool[chosen]

    @cached_property
    def _layout(self) -> Layout:
        return Layout(self._table(self.candidates), parts=self.parts)

    def _terms(self, degree: int) -> list[Term]:
        terms = [term for term in self._layout.up_to(degree) if self.has_squares or not term.is_power]
        return estimable(self._layout, terms)

    def _table(self, x: np.ndarray) -> pd.DataFrame:
        table = self.feasible.table(x)
        listed = [control.name for control in self.feasible.controls if control.choices and self.as_categories]
        return table.astype(dict.fromkeys(listed, str))

    def _neighbours(self, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        moved = [np.where(np.arange(x.shape[1]) == j, level, x) for j, own in enumerate(self.levels) for level in own]
        unique = np.unique(np.vstack(moved), axis=0)
        return rng.permutation(unique[self.feasible.allows(unique)])[:MAX_CANDIDATES]


def grid(levels: Sequence[np.ndarray], rng: np.random.Generator, most: int = MAX_CANDIDATES) -> np.ndarray:
    """Every combination of the levels, or `most` at random if there are more."""
    from pydoe import fullfact

    if math.prod(map(len, levels)) > most:
        return np.column_stack([rng.choice(own, most) for own in levels])
    positions = fullfact([len(own) for own in levels]).astype(int)
    return np.column_stack([own[column] for own, column in zip(levels, positions.T, strict=True)])


def within(feasible: Feasible, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The settings, with those that break a constraint moved onto it, and some more from inside."""
    if feasible.allows(x).all():
        return x
    outside = rng.permutation(x[~feasible.allows(x)])[: MAX_CANDIDATES // x.shape[1]]
    is_held = np.repeat(~np.eye(x.shape[1], dtype=bool), len(outside), axis=0)
    along_edges = feasible.repair(np.tile(outside, (x.shape[1], 1)), held=is_held)  # These find the region's corners.
    moved = np.vstack([feasible.repair(x), along_edges])
    inside = feasible.sample(len(feasible.controls) ** 2 + MAX_STARTS, rng)
    return np.unique(np.vstack([moved[feasible.allows(moved)], inside]), axis=0)


def _exchange(F: np.ndarray, start: np.ndarray, prior: np.ndarray) -> tuple[np.ndarray, float]:
    """Replace each run in turn by the candidate that most raises the determinant. Gives its logarithm too."""
    chosen = start.copy()
    for _ in range(MAX_PASSES):
        spread = F @ np.linalg.inv(prior + F[chosen].T @ F[chosen])
        has_changed = False
        for slot, old in enumerate(chosen):
            variances = np.einsum("ij,ij->i", spread, F)
            gains = (1 + variances) * (1 - variances[old]) + np.square(spread @ F[old])
            new = int(gains.argmax())
            if gains[new] > 1 + MIN_GAIN and new != old:
                for row, sign in ((new, 1), (old, -1)):  # Sherman and Morrison's update.
                    shared = spread @ F[row]
                    spread -= np.outer(shared, spread[row] * sign / (1 + sign * shared[row]))
                chosen[slot] = new
                has_changed = True
        if not has_changed:
            break
    return chosen, float(np.linalg.slogdet(prior + F[chosen].T @ F[chosen])[1])
