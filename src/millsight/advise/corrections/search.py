"""The smallest supported change for many cases at once. Each stage is a bounded batch of predictions."""

from typing import NamedTuple

import numpy as np

from millsight.advise.controls import SCAN_POINTS
from millsight.advise.corrections.scoreboard import MIN_ADDED_CHANCE, Miss, Scoreboard


class Grid(NamedTuple):
    """How many variables move at once, and the points of each."""

    n_moved: int
    points: int


GRIDS = (Grid(n_moved=2, points=7), Grid(n_moved=2, points=SCAN_POINTS), Grid(n_moved=3, points=5))
GRID_VARIABLES = 4  # How many of the strongest variables the grids combine.
MAX_CLIMBS = 6
MIN_CLIMB_ERRORS = 0.01  # How much nearer to the limits a sweep must come to be followed by another.
MAX_DROPS = 30
TIGHTENING_REACHES = (1.0, 0.6, 0.3, 0.15, 0.08, 0.04, 0.02)
MARGIN_SHARE = 0.7  # Of the clearance that overshooting can reach.
MAX_MARGIN_ERRORS = 1
WANDER_REACHES = (0.3, 0.15, 0.08, 0.04)


class CorrectionSearch:
    """Finds the least change of each case that is feasible, near the training data, and meets the limits.

    Where there is none, it finds the least change that is nearly as likely to meet them as any. It offers its
    candidates to the `board`, which holds the result.
    """

    def __init__(self, board: Scoreboard) -> None:
        self.board = board
        self.cases = board.cases
        self.moves = board.moves

    def run(self) -> None:
        """Look ever more widely for a solution, make it as small as possible, then give it a margin."""
        every_case = np.arange(len(self.cases.origin))
        self.board.offer(every_case, self.moves.start[:, None])
        strongest = self._sweep(every_case, self.moves.start, Miss.INTERVAL)
        for grid in GRIDS:
            self._try_grid(grid, strongest[:, :GRID_VARIABLES])
        self._scatter()
        self._climb(Miss.INTERVAL)
        self._wander_nearer()
        self._climb(Miss.PREDICTION)
        self.board.relax()
        self._drop_cells()
        self._wander_cheaper()
        self._tighten()
        self._add_margin()

    def _sweep(self, rows: np.ndarray, centre: np.ndarray, kind: Miss) -> np.ndarray:
        """Scan each variable alone, then add their best settings one by one. Gives the variables, strongest first."""
        scans = self.moves.scans(centre)
        candidates = np.concatenate([*scans, *self.moves.batch_wide(centre)], axis=1)
        misses = self.board.offer(rows, candidates)[kind]
        *scan_misses, _ = np.split(misses, np.cumsum([scan.shape[1] for scan in scans]), axis=1)

        peaks = np.empty(centre.shape)
        least_misses = np.empty(centre.shape)
        for j, scan in enumerate(scans):
            peaks[:, j] = scan[np.arange(len(rows)), scan_misses[j].argmin(axis=1), j]
            least_misses[:, j] = scan_misses[j].min(axis=1)
        strongest = np.argsort(least_misses, axis=1, kind="stable")
        if len(scans) > 1:
            self.board.offer(rows, self.moves.accumulated(centre, peaks, strongest))
        return strongest

    def _try_grid(self, grid: Grid, strongest: np.ndarray) -> None:
        """A fine grid is tried only to improve on a solution, whose cost rules out most of its points."""
        may_improve = self.board.cheapest.scores >= self.board.sizes.least_with(grid.n_moved)
        is_coarse = grid.points < SCAN_POINTS
        if not is_coarse and len(self.cases.demands.goals) > 1:  # It would take most of the time, for little.
            return
        rows = np.flatnonzero(np.where(self.board.is_solved, may_improve, is_coarse))
        if len(rows) and grid.n_moved <= len(self.cases.variables):
            self.board.offer(rows, self.moves.grids(rows, strongest[rows], n_moved=grid.n_moved, points=grid.points))

    def _scatter(self) -> None:
        """Try random settings, where there are more variables than any grid moves."""
        rows = np.flatnonzero(~self.board.is_solved)
        if len(rows) and len(self.cases.variables) > max(grid.n_moved for grid in GRIDS):
            self.board.offer(rows, self.moves.scattered(rows))

    def _climb(self, kind: Miss) -> None:
        """Sweep again from the closest setting, for the cases that are still open and still getting nearer."""
        closest = self.board.closest[kind]
        last_misses = np.full(len(self.cases.origin), np.inf)
        for _ in range(MAX_CLIMBS):
            is_open = ~self.board.is_solved if kind is Miss.INTERVAL else self.board.is_unreachable
            rows = np.flatnonzero(is_open & (closest.scores < last_misses - MIN_CLIMB_ERRORS))
            if not len(rows):
                return
            last_misses = closest.scores.copy()
            self._sweep(rows, closest.settings[rows], kind)

    def _wander_nearer(self) -> None:
        """Look around the likeliest setting of each case that is still open, and has some chance."""
        likeliest = self.board.closest[Miss.CHANCE]
        for seed, reach in enumerate(WANDER_REACHES):
            rows = np.flatnonzero(~self.board.is_solved & (-likeliest.scores > MIN_ADDED_CHANCE / 2))
            if len(rows) and len(self.cases.variables) > 1:
                self.board.offer(rows, self.moves.wandered(likeliest.settings[rows], reach=reach, seed=seed))

    def _wander_cheaper(self) -> None:
        """Where a change costs money, other controls may do its work for less."""
        for seed, reach in enumerate(2 * WANDER_REACHES):
            rows = np.flatnonzero(self.board.is_solved & self.board.sizes.costs_money(self.board.cheapest.scores))
            if len(rows):
                self.board.offer(rows, self.moves.wandered(self.board.cheapest.settings[rows], reach=reach, seed=seed))

    def _drop_cells(self) -> None:
        """Take back one cell's move at a time, for as long as a case stays solved with fewer."""
        n_moved = (self.board.cheapest.settings != self.moves.start).sum(axis=1)
        rows = np.flatnonzero(self.board.is_solved & (n_moved > np.where(self.board.is_relaxed, 1, 2)))
        for _ in range(MAX_DROPS):
            if not len(rows):
                return
            last = self.board.cheapest.settings[rows]
            safest = self.board.closest[Miss.INTERVAL].settings[rows]
            self.board.offer(rows, self.moves.dropped(rows, last, safest))
            start = self.moves.start[rows]
            rows = rows[(self.board.cheapest.settings[rows] != start).sum(axis=1) < (last != start).sum(axis=1)]

    def _tighten(self) -> None:
        rows = np.flatnonzero(self.board.is_solved)
        if not len(rows):
            return
        for seed, reach in enumerate(TIGHTENING_REACHES):
            self.board.offer(
                rows, self.moves.tightened(rows, self.board.cheapest.settings[rows], reach=reach, seed=seed)
            )

    def _add_margin(self) -> None:
        """Carry each change a little further, since the least one tends to lie where the model errs in its favour."""
        rows = np.flatnonzero(self.board.is_solved & ~self.board.is_relaxed)
        if not len(rows):
            return
        shares = max((goal.overshoots for goal in self.cases.demands.goals), key=np.max)[None, :, None]
        x, _ = self.board.feasible(
            rows, self.moves.between(self.moves.start[rows], self.board.cheapest.settings[rows], shares)
        )
        self.board.cheapest.scores[rows] = np.inf  # So that dearer candidates are predicted too.
        misses = self.board.offer(rows, x)[Miss.INTERVAL]
        enough = np.maximum(MARGIN_SHARE * misses.min(axis=1, keepdims=True), -MAX_MARGIN_ERRORS)
        first_enough = (misses <= enough).argmax(axis=1)
        self.board.cheapest.settings[rows] = x[np.arange(len(rows)), first_enough]
