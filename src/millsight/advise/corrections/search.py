"""The smallest supported change for many cases at once. Each stage is a bounded batch of predictions."""

from itertools import combinations, product

import numpy as np

from millsight.advise.corrections.cases import Cases

SCAN_POINTS = 17
NUDGES = np.array([-0.03, -0.01, 0.01, 0.03])  # Shares of a control's range.
GRIDS = ((2, 7), (2, 17), (3, 5))  # How many variables move at once, and the points of each.
COMBINED = 4  # How many of the strongest variables the grids combine.
SCATTERED = 48
CLIMBS, DROPS = 6, 30
TIGHTENINGS = (1.0, 0.6, 0.3, 0.15, 0.08, 0.04, 0.02)
TRADES = 24
ONWARDS = {False: np.linspace(1, 1.08, 5), True: np.geomspace(1, 3, 16)}  # For a quantity, and for classes.
FIRM = 0.7  # The share to take of what going onwards gains, up to one more error.
CONTROL_COST, CELL_COST = 1e7, 1e3  # Fewest controls first, then fewest cells, then the least distance.
UNSUPPORTED = 1e9
SAFE, PLAIN = 0, 1  # Closeness to the limits: of the whole interval where the data support it, or of the prediction.


class Search:
    """After `run`, `best` holds each case's cheapest change that is safe, where `cost` is finite.

    `misses` holds how near the limits a case came, SAFE and PLAIN. `gain` is the most that a supported change moves its
    prediction the right way. Both are in units of the model's error.
    """

    def __init__(self, cases: Cases, before: np.ndarray) -> None:
        self.cases, self.goal, self.variables, self.before = cases, cases.goal, cases.variables, before
        self.direction = np.where(self.goal.low - before > before - self.goal.high, 1, -1)
        self.category = np.array([bool(variable.levels) for variable in self.variables])
        self.spans = np.array([variable.span for variable in self.variables])
        self.belongs = cases.owner[:, None] == np.arange(len(cases.controls))
        self.start = cases.origin.copy()  # The present settings, brought within the bounds.
        for j, variable in enumerate(self.variables):
            outside = ~cases.blank[:, j] & ~variable.allows(self.start[:, j])
            self.start[outside, j] = variable.snap(self.start[outside, j])
        count = len(before)
        self.best, self.cost, self.gain = self.start.copy(), np.full(count, np.inf), np.zeros(count)
        self.closest, self.misses = np.stack([self.start, self.start]), np.full((2, count), np.inf)
        self.values = np.full(count, np.nan)  # The PLAIN closest prediction.

    @property
    def solved(self) -> np.ndarray:
        return np.isfinite(self.cost) & (self.gain >= 1)

    def run(self) -> "Search":
        everyone = np.arange(len(self.cost))
        self._offer(everyone, self.start[:, None])
        strongest = self._sweep(everyone, self.start, SAFE)
        for size, points in GRIDS:  # A fine grid only improves on a solution, whose cost rules out most of its points.
            rows = np.flatnonzero(np.where(self.solved, self.cost >= size * CONTROL_COST, points < SCAN_POINTS))
            if len(rows) and size <= len(self.variables):
                self._offer(rows, self._grid(rows, strongest[rows, :COMBINED], size, points))
        if len(self.variables) > max(GRIDS)[0] and len(rows := np.flatnonzero(~self.solved)):
            shares = np.random.default_rng(0).random((len(self.variables), SCATTERED))
            scattered = np.column_stack([v.spread(share) for v, share in zip(self.variables, shares, strict=True)])
            self._offer(rows, np.repeat(scattered[None], len(rows), axis=0))
        self._climb(SAFE)
        self._climb(PLAIN)
        rows = np.flatnonzero(self.solved & ((self.best != self.start).sum(axis=1) > 2))
        for _ in range(DROPS):
            last = self.cost[rows]
            self._drop(rows)
            rows = rows[self.cost[rows] < last - CELL_COST / 2]
        for seed, width in enumerate(TIGHTENINGS):
            self._tighten(np.flatnonzero(self.solved), width, seed)
        if len(rows := np.flatnonzero(self.solved)):
            self._make_firm(rows)
        return self

    def _allowed(self, rows: np.ndarray, x: np.ndarray) -> np.ndarray:
        start = self.start[rows, None]
        stays = (x == start) | ~self.cases.free[rows, None]
        return np.where(stays, start, np.stack([v.snap(x[..., j]) for j, v in enumerate(self.variables)], axis=2))

    def _offer(self, rows: np.ndarray, x: np.ndarray) -> np.ndarray:
        """Judge candidates, shaped (rows, candidates, variables), and keep the best. Gives both kinds of miss."""
        x, origin = self._allowed(rows, x), self.cases.origin[rows, None]
        moved, distance = x != origin, np.abs(x - origin) / self.spans
        distance = np.where(self.category, moved, distance).sum(axis=2)
        cost = CONTROL_COST * (moved @ self.belongs).sum(axis=2) + CELL_COST * moved.sum(axis=2) + distance
        useful = _first_of_each(x / self.spans) & (cost < np.where(self.solved, self.cost, np.inf)[rows, None])
        misses, values, gain = np.full((2, *cost.shape), np.inf), np.zeros(cost.shape), np.zeros(cost.shape)
        if not useful.any():
            return misses
        case = rows[np.nonzero(useful)[0]]
        outlook = self.cases.outlook(case, x[useful])
        value, novelty = outlook.value, outlook.novelty
        miss, error, supported = self.goal.miss(value), self.goal.error, novelty <= 1
        misses[SAFE][useful] = np.where(
            supported, self.goal.interval_miss(outlook) / error, UNSUPPORTED + novelty.clip(max=1e3)
        )
        misses[PLAIN][useful], values[useful] = miss / error, value
        gain[useful] = supported * self.direction[case] * (value - self.before[case]) / error
        self.gain[rows] = np.maximum(self.gain[rows], gain.max(axis=1))
        _keep(rows, x, np.where(misses[SAFE] <= 0, cost, np.inf), self.best, self.cost)
        _keep(rows, values, misses[PLAIN], self.values, self.misses[PLAIN].copy())
        for kind in (SAFE, PLAIN):
            _keep(rows, x, misses[kind], self.closest[kind], self.misses[kind])
        return misses

    def _sweep(self, rows: np.ndarray, centre: np.ndarray, kind: int) -> np.ndarray:
        """Scan each variable alone, then add their best settings one by one. Gives the variables, strongest first."""
        width = len(self.variables)
        points = int(np.clip(SCAN_POINTS * 16 // width, 5, SCAN_POINTS))
        scans = []
        for j, variable in enumerate(self.variables):
            values = np.tile(variable.scan(points), (len(rows), 1))
            values = values if variable.choices else np.hstack([values, centre[:, [j]] + NUDGES * variable.span])
            scans.append(np.where(np.arange(width) == j, values[:, :, None], centre[:, None]))
        misses = self._offer(rows, np.concatenate([*scans, *self._together(centre, points)], axis=1))[kind]
        parts = np.split(misses, np.cumsum([scan.shape[1] for scan in scans]), axis=1)[:width]
        peak = [scan[np.arange(len(rows)), parts[j].argmin(axis=1), j] for j, scan in enumerate(scans)]
        strongest = np.argsort(np.column_stack([part.min(axis=1) for part in parts]), axis=1, kind="stable")
        if width > 1:
            taken = np.argsort(strongest, axis=1)[:, None] < np.arange(2, width + 1)[:, None]
            shares = np.concatenate([taken, taken / 2], axis=1)
            self._offer(rows, self._between(centre, np.column_stack(peak), shares))
        return strongest

    def _together(self, centre: np.ndarray, points: int) -> list[np.ndarray]:
        """Moves of a control in all of a batch's components: a floor, a ceiling, one value, or one shift."""
        moves, centre = [], centre[:, None]
        for control, own in zip(self.cases.controls, self.belongs.T, strict=True):
            if own.sum() > 1:
                values = control.scan(points)[:, None]
                shifts = np.r_[NUDGES, NUDGES * 5, -0.3, 0.3][:, None] * control.span
                numeric = [np.maximum(centre, values), np.minimum(centre, values), centre + shifts]
                moves += [np.where(own, move, centre) for move in [values, *([] if control.levels else numeric)]]
        return moves

    def _grid(self, rows: np.ndarray, strongest: np.ndarray, size: int, points: int) -> np.ndarray:
        axes = np.array([variable.spread(np.linspace(0, 1, points)) for variable in self.variables])
        nodes, grids = np.array(list(product(range(points), repeat=size))), []
        for places in combinations(range(strongest.shape[1]), size):
            chosen = strongest[:, None, places]
            grids.append(np.repeat(self.start[rows, None], len(nodes), axis=1))
            np.put_along_axis(grids[-1], np.repeat(chosen, len(nodes), axis=1), axes[chosen, nodes], axis=2)
        return np.concatenate(grids, axis=1)

    def _climb(self, kind: int) -> None:
        """Sweep again from the closest setting, for the cases that are still open and still getting nearer."""
        last = np.full(len(self.cost), np.inf)
        for _ in range(CLIMBS):
            unmet = ~self.solved if kind == SAFE else self.misses[PLAIN] > 0
            if not len(rows := np.flatnonzero(unmet & (self.misses[kind] < last - 0.01))):
                return
            last = self.misses[kind].copy()
            self._sweep(rows, self.closest[kind, rows], kind)

    def _drop(self, rows: np.ndarray) -> None:
        """Take back one cell's move. The others stay, or go on to the safest setting found."""
        if len(rows):
            start, best, shares = self.start[rows], self.best[rows], 1 - np.eye(len(self.variables))[None]
            ends = best, np.where(best != start, self.closest[SAFE, rows], start)
            self._offer(rows, np.concatenate([self._between(start, end, shares) for end in ends], axis=1))

    def _tighten(self, rows: np.ndarray, width: float, seed: int) -> None:
        """Take back part of each change: drop a control or a cell, shorten one or all, or trade some against others."""
        if len(rows):
            count = len(self.variables)
            single = np.vstack([np.eye(count), np.ones(count)])
            shortened = [1 - share * single for share in (1, *(width * np.array([0.75, 0.5, 0.25])))]
            trades = 1 + width * np.random.default_rng(seed).uniform(-1, 1, (count, TRADES)).T
            shares = np.vstack([1 - self.belongs.T, *shortened, trades])
            self._offer(rows, self._between(self.start[rows], self.best[rows], shares[None]))

    def _make_firm(self, rows: np.ndarray) -> None:
        """Carry each move on a little: a search stops where the model is hopeful, and a classifier blurs an edge."""
        shares = ONWARDS[bool(self.goal.bundle.classes)][None, :, None]
        x = self._allowed(rows, self._between(self.start[rows], self.best[rows], shares))
        self.cost[rows] = np.inf
        misses = self._offer(rows, x)[SAFE]
        enough = np.maximum(FIRM * misses.min(axis=1, keepdims=True), -1)
        self.best[rows] = x[np.arange(len(rows)), (misses <= enough).argmax(axis=1)]

    def _between(self, start: np.ndarray, end: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """Candidates that go those shares of the way. A category goes all the way or stays."""
        shares = np.where(self.category, shares > 0, shares)
        return np.where(shares == 1, end[:, None], start[:, None] + shares * (end - start)[:, None])


def _first_of_each(x: np.ndarray) -> np.ndarray:
    """Which of each row's candidates do not repeat an earlier one."""
    keys = (x * np.random.default_rng(0).random(x.shape[2])).sum(axis=2)
    order, first = np.argsort(keys, axis=1, kind="stable"), np.empty(keys.shape, dtype=bool)
    np.put_along_axis(first, order, np.diff(np.take_along_axis(keys, order, axis=1), prepend=-np.inf) > 0, axis=1)
    return first


def _keep(rows: np.ndarray, x: np.ndarray, scores: np.ndarray, kept: np.ndarray, least: np.ndarray) -> None:
    """Update `kept` and `least` in place, where one of a row's candidates scores lower."""
    better = np.flatnonzero(scores.min(axis=1) < least[rows])
    winner = scores[better].argmin(axis=1)
    kept[rows[better]], least[rows[better]] = x[better, winner], scores[better, winner]
