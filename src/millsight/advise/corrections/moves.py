"""The candidate settings that a search for corrections tries. They are arrays of (cases, candidates, variables)."""

from itertools import combinations, product

import numpy as np

from millsight.advise.controls import NUDGE_SHARES, SCAN_POINTS
from millsight.advise.corrections.cases import Cases

MIN_SCAN_POINTS = 5
FULLY_SCANNED_VARIABLES = 16  # More than these share their points.
SHIFT_SHARES = np.r_[NUDGE_SHARES, NUDGE_SHARES * 5, -0.3, 0.3]  # Of a control's span, in all components at once.
SCATTERED_POINTS = 48
SHORTENING_SHARES = np.array([0.75, 0.5, 0.25])  # Of a round's reach.
TRADE_POINTS = 24
WANDER_POINTS = 48
WANDER_SHARE = 0.3  # Of the variables, that move in each.


class Moves:
    """Proposes candidates for some cases, and judges none. `rows` are always positions among those cases."""

    def __init__(self, cases: Cases) -> None:
        self.cases = cases
        self.variables = cases.variables
        self.is_category = np.array([variable.is_category for variable in self.variables])
        self.membership = cases.control_of[:, None] == np.arange(len(cases.controls))  # (variables, controls)
        scan_points = SCAN_POINTS * FULLY_SCANNED_VARIABLES // len(self.variables)
        self.scan_points = int(np.clip(scan_points, MIN_SCAN_POINTS, SCAN_POINTS))

        self.start = cases.origin.copy()  # The present settings, brought within the bounds.
        for j, variable in enumerate(self.variables):
            is_outside = ~cases.is_blank[:, j] & ~variable.allows(self.start[:, j])
            self.start[is_outside, j] = variable.snap(self.start[is_outside, j])

    def allowed(self, rows: np.ndarray, x: np.ndarray) -> np.ndarray:
        """The nearest candidates that the controls allow. A cell that stays need not lie on a step."""
        start = self.start[rows, None]
        stays = (x == start) | ~self.cases.is_free[rows, None]
        snapped = np.stack([variable.snap(x[..., j]) for j, variable in enumerate(self.variables)], axis=2)
        return np.where(stays, start, snapped)

    def between(self, start: np.ndarray, end: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """Candidates that go those shares of the way. A category goes all the way or stays."""
        taken = np.where(self.is_category, shares > 0, shares)
        partway = start[:, None] + taken * (end - start)[:, None]
        return np.where(taken == 1, end[:, None], partway)  # The end itself has no round-off.

    def scans(self, centre: np.ndarray) -> list[np.ndarray]:
        """For each variable, candidates that move it alone: across its range, and a little either way."""
        scans = []
        for j, variable in enumerate(self.variables):
            values = np.tile(variable.scan(self.scan_points), (len(centre), 1))
            if not variable.choices:
                values = np.hstack([values, centre[:, [j]] + NUDGE_SHARES * variable.span])
            is_scanned = np.arange(len(self.variables)) == j
            scans.append(np.where(is_scanned, values[:, :, None], centre[:, None]))
        return scans

    def batch_wide(self, centre: np.ndarray) -> list[np.ndarray]:
        """Moves of a control in all of a batch's components: one value, a floor, a ceiling, or one shift."""
        present = centre[:, None]
        candidates = []
        for control, is_own in zip(self.cases.controls, self.membership.T, strict=True):
            if is_own.sum() < 2:
                continue
            values = control.scan(self.scan_points)[:, None]
            moves = [values]
            if not control.is_category:
                shifts = SHIFT_SHARES[:, None] * control.span
                moves += [np.maximum(present, values), np.minimum(present, values), present + shifts]
            candidates += [np.where(is_own, move, present) for move in moves]
        return candidates

    def accumulated(self, centre: np.ndarray, peaks: np.ndarray, strongest: np.ndarray) -> np.ndarray:
        """Move the two strongest variables to their `peaks`, then three, and so on; and the same, half the way."""
        rank = np.argsort(strongest, axis=1)
        n_moved = np.arange(2, len(self.variables) + 1)
        is_moved = rank[:, None] < n_moved[:, None]
        shares = np.concatenate([np.where(is_moved, share, 0.0) for share in (1.0, 0.5)], axis=1)
        return self.between(centre, peaks, shares)

    def grids(self, rows: np.ndarray, strongest: np.ndarray, *, n_moved: int, points: int) -> np.ndarray:
        """A full grid for every choice of `n_moved` among each case's `strongest` variables."""
        axes = np.array([variable.spread(np.linspace(0, 1, points)) for variable in self.variables])
        nodes = np.array(list(product(range(points), repeat=n_moved)))
        grids = []
        for ranks in combinations(range(strongest.shape[1]), n_moved):
            moved = strongest[:, None, ranks]
            grid = np.repeat(self.start[rows, None], len(nodes), axis=1)
            np.put_along_axis(grid, np.repeat(moved, len(nodes), axis=1), axes[moved, nodes], axis=2)
            grids.append(grid)
        return np.concatenate(grids, axis=1)

    def scattered(self, rows: np.ndarray) -> np.ndarray:
        """Random settings of all the variables, the same for every case."""
        shares = np.random.default_rng(0).random((len(self.variables), SCATTERED_POINTS))
        points = np.column_stack([variable.spread(shares[j]) for j, variable in enumerate(self.variables)])
        return np.repeat(points[None], len(rows), axis=0)

    def dropped(self, rows: np.ndarray, best: np.ndarray, safest: np.ndarray) -> np.ndarray:
        """Take back one cell's move. The other cells that moved stay at `best`, or go on to `safest`."""
        start = self.start[rows]
        all_but_one = 1 - np.eye(len(self.variables))[None]
        further = np.where(best != start, safest, start)
        return np.concatenate([self.between(start, end, all_but_one) for end in (best, further)], axis=1)

    def tightened(self, rows: np.ndarray, best: np.ndarray, *, reach: float, seed: int) -> np.ndarray:
        """Take back part of each change: drop a control or a cell, shorten one or all, or trade some against others.

        `reach` is the largest share by which a move is shortened or traded.
        """
        n_variables = len(self.variables)
        without_control = np.where(self.membership.T, 0.0, 1.0)
        one_or_all = np.vstack([np.eye(n_variables), np.ones(n_variables)])
        shortened = [1 - share * one_or_all for share in (1, *(reach * SHORTENING_SHARES))]
        traded = 1 + reach * np.random.default_rng(seed).uniform(-1, 1, (n_variables, TRADE_POINTS)).T
        shares = np.vstack([without_control, *shortened, traded])
        return self.between(self.start[rows], best, shares[None])

    def wandered(self, centre: np.ndarray, *, reach: float, seed: int) -> np.ndarray:
        """Random moves of a few variables at once, by up to `reach` spans. They follow a ridge where scans stall."""
        rng = np.random.default_rng(seed)
        shape = (WANDER_POINTS, len(self.variables))
        is_moved = rng.random(shape) < max(WANDER_SHARE, 2 / len(self.variables))
        spans = np.array([variable.span for variable in self.variables])
        return centre[:, None] + np.where(is_moved & ~self.is_category, rng.uniform(-reach, reach, shape) * spans, 0)


def first_of_each(x: np.ndarray) -> np.ndarray:
    """Which of each case's candidates do not repeat an earlier one. A random projection tells them apart."""
    keys = (x * np.random.default_rng(0).random(x.shape[2])).sum(axis=2)
    order = np.argsort(keys, axis=1, kind="stable")
    rises = np.diff(np.take_along_axis(keys, order, axis=1), prepend=-np.inf) > 0
    is_first = np.empty(keys.shape, dtype=bool)
    np.put_along_axis(is_first, order, rises, axis=1)
    return is_first
