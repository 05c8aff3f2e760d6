"""Find the run with the most expected gain, in a list of candidates or anywhere that is feasible."""

from dataclasses import dataclass

import numpy as np

from millsight.advise.feasible.feasible import Feasible
from millsight.advise.next_runs.outlook import Outlook

SHORTLIST = 160  # Of the rows that looked best for the first run of a batch, which the later ones choose from.
SHORTLIST_PER_RUN = 20
RANDOM_STARTS = 400
NEARBY_STARTS = 200
CLIMBERS = 4
MIN_CLIMBS = 4
FACTORS_PER_CLIMB = 3
MUTANTS = 6  # Of each climber, in each climb.
MUTATED_FACTORS = 2  # On average.

# As shares of each control's range.
STRIDES = np.array([0.01, 0.03, 0.08, 0.18, 0.4, 1.0])
MUTATION_SIZES = np.array([0.05, 0.15, 0.5])
PROBE = 1e-4


@dataclass
class ListSearch:
    """Chooses among rows of settings. It notes their positions in `chosen`."""

    settings: np.ndarray
    untried: np.ndarray  # Positions.
    chosen: list[int]
    count: int

    def choose(self, outlook: Outlook) -> np.ndarray | None:
        """The next row, or None if none is left."""
        if not len(self.untried):
            return None
        best, *others = self.untried[_shortlist(outlook.gain(self.settings[self.untried]), self.count)]
        self.untried = np.array(others, dtype=int)
        self.chosen.append(int(best))
        return self.settings[best]


class FreeSearch:
    """Climbs from the best of many feasible settings, along the gain's slope and by random changes."""

    def __init__(
        self, feasible: Feasible, *, leaders: np.ndarray, taken: np.ndarray, count: int, rng: np.random.Generator
    ) -> None:
        self._feasible = feasible
        self._count = count
        self._rng = rng
        self._taken = set(map(tuple, taken.tolist()))
        self._low, self._high = np.array([control.bounds for control in feasible.controls], dtype=float).T
        self._is_category = np.array([control.is_category for control in feasible.controls])
        self._widths = np.where(self._is_category, 0, self._high - self._low)
        around = np.nan_to_num(leaders[rng.integers(len(leaders), size=NEARBY_STARTS)])
        nearby = self._onto_feasible(self._mutated(around))
        drawn = feasible.sample(RANDOM_STARTS + SHORTLIST_PER_RUN * count, rng)
        self._starts = np.unique(np.vstack([drawn, nearby[feasible.allows(nearby)]]), axis=0)

    def choose(self, outlook: Outlook) -> np.ndarray | None:
        """The next row, or None if every feasible setting that was found is taken."""
        starts = self._starts[self._are_new(self._starts)]
        if not len(starts):
            return None
        gains = outlook.gain(starts)
        best_first = _shortlist(gains, self._count)
        climbers = starts[best_first[:CLIMBERS]]
        heights = gains[best_first[:CLIMBERS]]
        for _ in range(MIN_CLIMBS + len(self._widths) // FACTORS_PER_CLIMB):
            climbers, heights = self._climb(outlook, climbers, heights)
        best = climbers[heights.argmax()]
        self._taken.add(tuple(best.tolist()))
        self._starts = np.unique(np.vstack([starts[best_first], climbers]), axis=0)
        return best

    def _climb(self, outlook: Outlook, climbers: np.ndarray, heights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each moves to the best of its own trials, if that is higher."""
        uphill = climbers[:, None] + STRIDES[:, None] * self._uphill(outlook, climbers, heights)[:, None]
        mutants = self._mutated(np.repeat(climbers[:, None], MUTANTS, axis=1))
        trials = self._onto_feasible(np.hstack([uphill, mutants]).reshape(-1, climbers.shape[1]))
        is_open = self._feasible.allows(trials) & self._are_new(trials)
        gains = np.where(is_open, outlook.gain(trials), -np.inf).reshape(len(climbers), -1)
        best = trials[np.ravel_multi_index((np.arange(len(climbers)), gains.argmax(axis=1)), gains.shape)]
        is_higher = gains.max(axis=1) > heights
        return np.where(is_higher[:, None], best, climbers), np.maximum(gains.max(axis=1), heights)

    def _uphill(self, outlook: Outlook, climbers: np.ndarray, heights: np.ndarray) -> np.ndarray:
        """For each, a move of one range in the control with the steepest slope, and of less in the others."""
        n_controls = climbers.shape[1]
        inwards = np.where(climbers < (self._low + self._high) / 2, 1, -1)
        probes = climbers[:, None] + np.eye(n_controls) * (PROBE * inwards * self._widths)[:, None]
        slopes = (outlook.gain(probes.reshape(-1, n_controls)).reshape(climbers.shape) - heights[:, None]) * inwards
        is_blocked = np.where(slopes > 0, climbers >= self._high, climbers <= self._low)
        slopes[is_blocked | (self._widths == 0)] = 0
        steepest = np.abs(slopes).max(axis=1, keepdims=True)
        return slopes / np.where(steepest > 0, steepest, 1) * self._widths

    def _mutated(self, settings: np.ndarray) -> np.ndarray:
        """A few numbers of each row are moved, or categories drawn anew."""
        rng = self._rng
        sizes = rng.choice(MUTATION_SIZES, size=(*settings.shape[:-1], 1))
        moved = settings + sizes * self._widths * rng.standard_normal(settings.shape)
        redrawn = rng.uniform(self._low - 0.5, self._high + 0.5, settings.shape)
        is_changed = rng.random(settings.shape) < MUTATED_FACTORS / settings.shape[-1]
        return np.where(is_changed, np.where(self._is_category, redrawn, moved), settings)

    def _onto_feasible(self, settings: np.ndarray) -> np.ndarray:
        return self._feasible.repair(self._feasible.snap(settings))

    def _are_new(self, settings: np.ndarray) -> np.ndarray:
        return np.array([tuple(row) not in self._taken for row in settings.tolist()], dtype=bool)


def _shortlist(gains: np.ndarray, count: int) -> np.ndarray:
    """Positions, best first."""
    return np.argsort(-gains, kind="stable")[: SHORTLIST + SHORTLIST_PER_RUN * count]
