"""How alike neighbouring rows are, through lots and streaks, and how to take that out of a series."""

from dataclasses import dataclass, replace
from itertools import accumulate
from typing import NamedTuple, Self

import numpy as np

from millsight.portable import Portable

MIN_ROWS = 12
MAX_ROWS = 5000  # The latest are used.
MAX_LAG = 12
LOT_SHARES = np.arange(0, 0.96, 0.05)
MEMORIES = np.r_[np.arange(0, 0.91, 0.05), 0.94, 0.97]
STREAK_PARTS = np.array([1.0, 0.8, 0.6, 0.45, 0.3, 0.2])  # Of the variance that lots leave.
STREAK_PENALTY = 1.0  # In chi-square, for any streaks at all.
FAINT_STREAK_PENALTY = 5.0  # And for streaks under noise, which chance mimics easily.
MIN_CLEAR_MEMORY = 0.25
MEMORY_STANDARD_ERRORS = 0.5
MIN_VARIANCE = 1e-6


class Whitened(NamedTuple):
    """A series as independent surprises of variance 1, and how far a lasting shift of 1 moves each of them."""

    surprises: np.ndarray
    gains: np.ndarray


@dataclass(frozen=True, kw_only=True)
class Dependence(Portable, tag="dependence"):
    """A series of variance 1 as the sum of its lot's effect, an autoregressive streak and noise."""

    lot_share: float = 0.0
    streak_share: float = 0.0
    memory: float = 0.0  # The correlation of the streak from one row to the next.
    lot_rows: float = 1.0  # The mean length of an unbroken run of one lot.

    @classmethod
    def learn(cls, series: np.ndarray, lots: np.ndarray | None = None) -> Self:
        """The best fit to the covariances of rows up to `MAX_LAG` apart, within lots and across them.

        >>> lots = np.repeat(np.arange(1000), 5)
        >>> rng = np.random.default_rng(0)
        >>> 0.4 < Dependence.learn(rng.normal(size=1000)[lots] + rng.normal(size=5000), lots).lot_share < 0.6
        True
        """
        latest = series[-MAX_ROWS:]
        if len(latest) < MIN_ROWS or not np.ptp(latest):
            return cls()
        runs = np.arange(len(latest)) if lots is None else runs_of(lots[-MAX_ROWS:])
        lags, is_same_lot, pairs, covariances = _covariances((latest - latest.mean()) / latest.std(), runs)
        lot, part, memory = np.meshgrid(LOT_SHARES if is_same_lot.any() else [0.0], STREAK_PARTS, MEMORIES)
        streak = (1 - lot) * part
        fitted = lot[..., None] * is_same_lot + streak[..., None] * memory[..., None] ** lags
        misfit = np.square(fitted - covariances) @ pairs
        best = np.argmin(misfit + STREAK_PENALTY * (memory > 0) + FAINT_STREAK_PENALTY * (part < 1))
        return cls(
            lot_share=float(lot.flat[best]),
            streak_share=float(streak.flat[best]) if memory.flat[best] else 0.0,
            memory=float(memory.flat[best]),
            lot_rows=len(runs) / float(runs[-1] + 1),
        )

    def with_doubt(self, rows: int) -> Self:
        """With clear streaks taken as longer than they were seen to be, since few rows understate them."""
        if self.memory < MIN_CLEAR_MEMORY:
            return self
        doubt = (1 + 3 * self.memory) / rows + MEMORY_STANDARD_ERRORS * np.sqrt((1 - self.memory**2) / rows)
        return replace(self, memory=float(min(self.memory + doubt, (1 + 2 * self.memory) / 3)))

    def of_extremes(self) -> Self:
        """That of whether a value is extreme, which neighbours share less than they share the value."""
        return replace(self, lot_share=self.lot_share**2, streak_share=self.streak_share**2, memory=self.memory**2)

    @property
    def inflation(self) -> float:
        """How many rows tell as much about the mean as one independent row."""
        streaks = 2 * self.streak_share * self.memory / (1 - self.memory)
        return 1 + self.lot_share * (self.lot_rows - 1) + streaks

    def whiten(self, series: np.ndarray, lots: np.ndarray | None) -> Whitened:
        """By a Kalman filter, whose state is the streak and the present lot's effect."""
        if not self.lot_share and not self.streak_share:
            return Whitened(series, np.ones(len(series)))
        if lots is None and self.lot_share:
            return self._with_lots_as_streaks().whiten(series, None)
        is_new_lot = np.ones(len(series), dtype=bool) if lots is None else np.diff(runs_of(lots), prepend=-1) > 0
        # The filter is linear, so the imaginary part carries a constant of 1 through it at no extra cost.
        both = np.array(self._filter((series + 1j).tolist(), is_new_lot.tolist()), dtype=complex)
        return Whitened(both.real, both.imag)

    def weights(self, count: int, lots: np.ndarray | None) -> np.ndarray:
        """What each row is worth, where an independent one is worth 1. The rows of a lot share alike."""
        if lots is None or not count:
            return np.full(count, 1 / self.inflation)
        runs = runs_of(lots)
        sizes = np.bincount(runs)[runs]
        return 1 / (self.inflation + self.lot_share * (sizes - self.lot_rows))

    def variance_of(self, weights: np.ndarray, lots: np.ndarray | None) -> float:
        """Of the sum of the series with these weights."""
        by_lot = weights if lots is None else np.bincount(runs_of(lots), weights)
        carried = np.fromiter(accumulate(weights, lambda total, weight: self.memory * total + weight), dtype=float)
        alone = weights @ weights
        noise = (1 - self.lot_share - self.streak_share) * alone
        return float(noise + self.lot_share * by_lot @ by_lot + self.streak_share * (2 * weights @ carried - alone))

    def _with_lots_as_streaks(self) -> "Dependence":
        """For rows that do not name their lots. It has the same `inflation`."""
        share = self.lot_share + self.streak_share
        odds = (self.inflation - 1) / (2 * share)
        return Dependence(streak_share=share, memory=odds / (1 + odds))

    def _filter(self, values: list[complex], is_new_lot: list[bool]) -> list[complex]:
        memory = self.memory
        noise = max(1 - self.lot_share - self.streak_share, MIN_VARIANCE)
        renewal = self.streak_share * (1 - memory**2)
        streak = lot = 0j
        streak_variance = self.streak_share
        lot_variance = covariance = 0.0
        surprises = []
        for value, is_new in zip(values, is_new_lot, strict=True):
            if is_new:
                lot = 0j
                lot_variance = self.lot_share
                covariance = 0.0
            with_streak = streak_variance + covariance
            with_lot = lot_variance + covariance
            variance = with_streak + with_lot + noise
            surprise = value - streak - lot
            surprises.append(surprise / variance**0.5)

            streak = memory * (streak + with_streak / variance * surprise)
            lot += with_lot / variance * surprise
            streak_variance = memory**2 * (streak_variance - with_streak**2 / variance) + renewal
            lot_variance -= with_lot**2 / variance
            covariance = memory * (covariance - with_streak * with_lot / variance)
        return surprises


def runs_of(lots: np.ndarray) -> np.ndarray:
    """Numbers each unbroken run of one lot. A row with NaN for its lot stands alone.

    >>> runs_of(np.array([7, 7, 3, 7])).tolist()
    [0, 0, 1, 2]
    """
    return np.r_[0, np.cumsum(lots[1:] != lots[:-1])][: len(lots)]


def _covariances(z: np.ndarray, runs: np.ndarray) -> np.ndarray:
    """Four rows: a lag, whether the pairs are of one lot, how many they are, and their covariance."""
    found = []
    for lag in range(1, min(MAX_LAG, len(z) // 3) + 1):
        products = z[lag:] * z[:-lag]
        is_same = runs[lag:] == runs[:-lag]
        for same in (False, True):
            chosen = products[is_same == same]
            if len(chosen):
                found.append((lag, same, len(chosen), chosen.mean()))
    return np.array(found, dtype=float).T
