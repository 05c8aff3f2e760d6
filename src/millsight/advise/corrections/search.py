"""The smallest supported change for many cases at once. Each stage is a bounded batch of predictions."""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from millsight.advise.controls import SCAN_POINTS
from millsight.advise.corrections.cases import Cases
from millsight.advise.corrections.moves import Moves, first_of_each


class Grid(NamedTuple):
    """How many variables move at once, and the points of each."""

    n_moved: int
    points: int


class Miss(Enum):
    """A measure of how far a candidate is from the limits, in units of the model's error. Up to zero, it meets them."""

    INTERVAL = auto()  # Of the whole interval, where the training data support the candidate.
    PREDICTION = auto()  # Of the prediction alone, anywhere.


GRIDS = (Grid(n_moved=2, points=7), Grid(n_moved=2, points=SCAN_POINTS), Grid(n_moved=3, points=5))
GRID_VARIABLES = 4  # How many of the strongest variables the grids combine.
MAX_CLIMBS = 6
MIN_CLIMB_ERRORS = 0.01  # How much nearer to the limits a sweep must come to be followed by another.
MAX_DROPS = 30
TIGHTENING_REACHES = (1.0, 0.6, 0.3, 0.15, 0.08, 0.04, 0.02)
MARGIN_SHARE = 0.7  # Of the clearance that overshooting can reach.
MAX_MARGIN_ERRORS = 1
MIN_GAIN_ERRORS = 1  # Controls that cannot move a prediction this far may have no real effect.

# The cost of a change puts the fewest controls first, then the fewest cells, then the least distance in spans.
COST_PER_CONTROL = 1e7
COST_PER_CELL = 1e3
# An unsupported candidate's interval miss is this plus its novelty, so that a search is led back towards the data.
UNSUPPORTED_MISS = 1e9
MAX_NOVELTY = 1e3


class Incumbents:
    """Each case's candidate with the lowest score so far, and the model's value there."""

    def __init__(self, start: np.ndarray) -> None:
        self.settings = start.copy()
        self.scores = np.full(len(start), np.inf)
        self.values = np.full(len(start), np.nan)

    def update(self, rows: np.ndarray, x: np.ndarray, *, scores: np.ndarray, values: np.ndarray) -> None:
        """Keep each row's best candidate, where it scores lower."""
        improved = np.flatnonzero(scores.min(axis=1) < self.scores[rows])
        winners = scores[improved].argmin(axis=1)
        cases = rows[improved]
        self.settings[cases] = x[improved, winners]
        self.scores[cases] = scores[improved, winners]
        self.values[cases] = values[improved, winners]


class CorrectionSearch:
    """Finds the cheapest change of each case that is near the training data and whose interval meets the limits.

    Parameters
    ----------
    cases : Cases
        The rows or batches, and what may move in them.
    before : ndarray of shape (cases,)
        The model's value for each as it is.

    Attributes
    ----------
    cheapest : Incumbents
        Of the changes that meet the limits, scored by their cost.
    closest : dict of Miss to Incumbents
        Of all the changes, scored by each kind of miss.
    gain : ndarray of shape (cases,)
        The most that a supported change moves the value the right way, in units of the model's error.
    """

    def __init__(self, cases: Cases, before: np.ndarray) -> None:
        self.cases = cases
        self.before = before
        self.goal = cases.goal
        self.moves = Moves(cases)
        self.cheapest = Incumbents(self.moves.start)
        self.closest = {kind: Incumbents(self.moves.start) for kind in Miss}
        self.gain = np.zeros(len(before))

        must_rise = self.goal.low - before > before - self.goal.high
        self._direction = np.where(must_rise, 1, -1)
        self._spans = np.array([variable.span for variable in cases.variables])

    @property
    def is_solved(self) -> np.ndarray:
        """Whether `cheapest` holds a change to advise."""
        return np.isfinite(self.cheapest.scores) & (self.gain >= MIN_GAIN_ERRORS)

    @property
    def interval_fits(self) -> np.ndarray:
        """Whether any supported setting has its whole interval within the limits."""
        return self.closest[Miss.INTERVAL].scores <= 0

    @property
    def is_unreachable(self) -> np.ndarray:
        """Whether no setting's prediction is within the limits, supported or not."""
        return self.closest[Miss.PREDICTION].scores > 0

    @property
    def is_unsupported(self) -> np.ndarray:
        """Whether every setting is far from the training data."""
        return self.closest[Miss.INTERVAL].scores >= UNSUPPORTED_MISS

    @property
    def moves_numbers(self) -> np.ndarray:
        """Whether the cheapest change moves anything but categories."""
        is_moved = self.cheapest.settings != self.cases.origin
        return (is_moved & ~self.moves.is_category).any(axis=1)

    def run(self) -> None:
        """Look ever more widely for a solution, make it as small as possible, then give it a margin."""
        every_case = np.arange(len(self.before))
        self._offer(every_case, self.moves.start[:, None])
        strongest = self._sweep(every_case, self.moves.start, Miss.INTERVAL)
        for grid in GRIDS:
            self._try_grid(grid, strongest[:, :GRID_VARIABLES])
        self._scatter()
        self._climb(Miss.INTERVAL)
        self._climb(Miss.PREDICTION)
        self._drop_cells()
        self._tighten()
        self._add_margin()

    def _offer(self, rows: np.ndarray, proposed: np.ndarray) -> dict[Miss, np.ndarray]:
        """Judge candidates and keep the best. Gives their misses, which are infinite for those not worth predicting."""
        x = self.moves.allowed(rows, proposed)
        cost = self._cost(rows, x)
        cost_to_beat = np.where(self.is_solved, self.cheapest.scores, np.inf)[rows, None]
        is_tried = first_of_each(x / self._spans) & (cost < cost_to_beat)
        misses = {kind: np.full(cost.shape, np.inf) for kind in Miss}
        if not is_tried.any():
            return misses

        cases = rows[np.nonzero(is_tried)[0]]
        outlook = self.cases.outlook(cases, x[is_tried])
        error = self.goal.error
        is_supported = outlook.novelty <= 1
        unsupported_miss = UNSUPPORTED_MISS + outlook.novelty.clip(max=MAX_NOVELTY)
        interval_miss = self.goal.interval_miss(outlook) / error
        misses[Miss.INTERVAL][is_tried] = np.where(is_supported, interval_miss, unsupported_miss)
        misses[Miss.PREDICTION][is_tried] = self.goal.miss(outlook.value) / error

        gain = np.zeros(cost.shape)
        progress = self._direction[cases] * (outlook.value - self.before[cases]) / error
        gain[is_tried] = np.where(is_supported, progress, 0)
        self.gain[rows] = np.maximum(self.gain[rows], gain.max(axis=1))

        values = np.zeros(cost.shape)
        values[is_tried] = outlook.value
        self.cheapest.update(rows, x, scores=np.where(misses[Miss.INTERVAL] <= 0, cost, np.inf), values=values)
        for kind, closest in self.closest.items():
            closest.update(rows, x, scores=misses[kind], values=values)
        return misses

    def _cost(self, rows: np.ndarray, x: np.ndarray) -> np.ndarray:
        origin = self.cases.origin[rows, None]
        is_moved = x != origin
        n_controls = (is_moved @ self.moves.membership).sum(axis=2)
        n_cells = is_moved.sum(axis=2)
        distances = np.where(self.moves.is_category, is_moved, np.abs(x - origin) / self._spans)  # A new level is 1.
        return COST_PER_CONTROL * n_controls + COST_PER_CELL * n_cells + distances.sum(axis=2)

    def _sweep(self, rows: np.ndarray, centre: np.ndarray, kind: Miss) -> np.ndarray:
        """Scan each variable alone, then add their best settings one by one. Gives the variables, strongest first."""
        scans = self.moves.scans(centre)
        candidates = np.concatenate([*scans, *self.moves.batch_wide(centre)], axis=1)
        misses = self._offer(rows, candidates)[kind]
        *scan_misses, _ = np.split(misses, np.cumsum([scan.shape[1] for scan in scans]), axis=1)

        peaks = np.empty(centre.shape)
        least_misses = np.empty(centre.shape)
        for j, scan in enumerate(scans):
            peaks[:, j] = scan[np.arange(len(rows)), scan_misses[j].argmin(axis=1), j]
            least_misses[:, j] = scan_misses[j].min(axis=1)
        strongest = np.argsort(least_misses, axis=1, kind="stable")
        if len(scans) > 1:
            self._offer(rows, self.moves.accumulated(centre, peaks, strongest))
        return strongest

    def _try_grid(self, grid: Grid, strongest: np.ndarray) -> None:
        """A fine grid is tried only to improve on a solution, whose cost rules out most of its points."""
        may_improve = self.cheapest.scores >= grid.n_moved * COST_PER_CONTROL
        is_coarse = grid.points < SCAN_POINTS
        rows = np.flatnonzero(np.where(self.is_solved, may_improve, is_coarse))
        if len(rows) and grid.n_moved <= len(self.cases.variables):
            self._offer(rows, self.moves.grids(rows, strongest[rows], n_moved=grid.n_moved, points=grid.points))

    def _scatter(self) -> None:
        """Try random settings, where there are more variables than any grid moves."""
        rows = np.flatnonzero(~self.is_solved)
        if len(rows) and len(self.cases.variables) > max(grid.n_moved for grid in GRIDS):
            self._offer(rows, self.moves.scattered(rows))

    def _climb(self, kind: Miss) -> None:
        """Sweep again from the closest setting, for the cases that are still open and still getting nearer."""
        closest = self.closest[kind]
        last_misses = np.full(len(self.before), np.inf)
        for _ in range(MAX_CLIMBS):
            is_open = ~self.is_solved if kind is Miss.INTERVAL else self.is_unreachable
            rows = np.flatnonzero(is_open & (closest.scores < last_misses - MIN_CLIMB_ERRORS))
            if not len(rows):
                return
            last_misses = closest.scores.copy()
            self._sweep(rows, closest.settings[rows], kind)

    def _drop_cells(self) -> None:
        """Take back one cell's move at a time, for as long as a case stays solved with fewer."""
        n_moved = (self.cheapest.settings != self.moves.start).sum(axis=1)
        rows = np.flatnonzero(self.is_solved & (n_moved > 2))
        for _ in range(MAX_DROPS):
            if not len(rows):
                return
            last_costs = self.cheapest.scores[rows]
            safest = self.closest[Miss.INTERVAL].settings[rows]
            self._offer(rows, self.moves.dropped(rows, self.cheapest.settings[rows], safest))
            has_fewer_cells = self.cheapest.scores[rows] < last_costs - COST_PER_CELL / 2
            rows = rows[has_fewer_cells]

    def _tighten(self) -> None:
        rows = np.flatnonzero(self.is_solved)
        if not len(rows):
            return
        for seed, reach in enumerate(TIGHTENING_REACHES):
            self._offer(rows, self.moves.tightened(rows, self.cheapest.settings[rows], reach=reach, seed=seed))

    def _add_margin(self) -> None:
        """Carry each change a little further, since the least one tends to lie where the model errs in its favour."""
        rows = np.flatnonzero(self.is_solved)
        if not len(rows):
            return
        shares = self.goal.overshoots[None, :, None]
        x = self.moves.allowed(rows, self.moves.between(self.moves.start[rows], self.cheapest.settings[rows], shares))
        self.cheapest.scores[rows] = np.inf  # So that dearer candidates are predicted too.
        misses = self._offer(rows, x)[Miss.INTERVAL]
        enough = np.maximum(MARGIN_SHARE * misses.min(axis=1, keepdims=True), -MAX_MARGIN_ERRORS)
        first_enough = (misses <= enough).argmax(axis=1)
        self.cheapest.settings[rows] = x[np.arange(len(rows)), first_enough]
