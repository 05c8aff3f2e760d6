"""Move candidates a short way, so that they keep the rules."""

from collections.abc import Sequence

import numpy as np

from millsight.advise.controls import STEP_DIGITS, Control
from millsight.advise.feasible.rules import Balance, LinkRule, Reading, Rule, TotalRule

MAX_PROJECTIONS = 8
MAX_EXACT_STEPS = 3  # Of Newton's method, on an equation that no round setting meets.
PROBE_SHARE = 1e-6  # Of a control's span, for a slope.
RIDGE = 1e-9
MAX_MARGIN_SHARE = 0.25  # Of the width of a balance's range.


class Repair:
    """Followers go to their key's range. Balances are then met by projection, and again after rounding.

    It changes `cells` in place, and only where `is_free`, which has a column for each control.
    """

    def __init__(
        self, controls: Sequence[Control], cells: np.ndarray, *, origin: np.ndarray | None, is_free: np.ndarray
    ) -> None:
        self.controls = controls
        self.cells = cells
        self.origin = origin
        self.is_free = is_free
        self._low, self._high = (
            np.tile(ends, (len(cells), 1)) for ends in np.array([c.bounds for c in controls], float).T
        )

    def run(self, rules: Sequence[Rule]) -> None:
        """It may fail for some rows, so they must be tested afterwards."""
        for rule in rules:
            if isinstance(rule, LinkRule):
                self._follow(rule)
        balances = [rule for rule in rules if isinstance(rule, Balance) and self._movers(rule)]
        if balances:
            self._project(balances)
        for balance in sorted(balances, key=lambda rule: isinstance(rule, TotalRule)):
            self._settle(balance)

    def _follow(self, link: LinkRule) -> None:
        low, high = link.ranges(self.cells, self.origin)
        for k, j in enumerate(link.columns[1:]):
            if j >= len(self.controls):
                continue
            self._low[:, j] = np.maximum(self._low[:, j], low[:, k])
            self._high[:, j] = np.minimum(self._high[:, j], high[:, k])
            is_outside = (self.cells[:, j] < low[:, k]) | (self.cells[:, j] > high[:, k])
            rows = np.flatnonzero(is_outside & self.is_free[:, j])
            self.cells[rows, j] = self._snapped(rows, j, self.cells[rows, j])

    def _project(self, balances: list[Balance]) -> None:
        """Gauss-Newton steps, in spans. A cell that reaches its bound stays there, and a met balance stays met."""
        movers = sorted({j for balance in balances for j in self._movers(balance)})
        spans = np.array([self.controls[j].span for j in movers])
        steps = np.array([self.controls[j].step * (not self.controls[j].choices) for j in movers]) / spans
        start = self.cells[:, movers]
        is_free = self.is_free[:, movers]
        is_active = np.zeros((len(start), len(balances)), dtype=bool)
        rows = np.arange(len(start))
        for _ in range(MAX_PROJECTIONS):
            readings = [self._read(balance, rows) for balance in balances]
            is_broken = np.column_stack([np.abs(reading.shortfall) > 0 for reading in readings])
            is_open = is_broken.any(axis=1) & is_free[rows].any(axis=1)
            rows = rows[is_open]
            if not len(rows):
                break
            value, low, high = np.array(readings).transpose(1, 2, 0)[:, is_open]
            is_active[rows] |= is_broken[is_open] | (low == high)
            slopes = np.stack([self._slopes(balance, rows, movers) for balance in balances], axis=1) * spans
            slopes *= is_free[rows, None] & is_active[rows, :, None]
            margin = np.minimum(np.abs(slopes) @ steps / 2, MAX_MARGIN_SHARE * (high - low))  # For rounding.
            shortfall = np.nan_to_num(value.clip(low + margin, high - margin) - value)
            block = np.ix_(rows, np.array(movers))
            wanted = self.cells[block] + _least_move(slopes, shortfall) * spans
            inside = np.where(is_free[rows], wanted.clip(self._low[block], self._high[block]), self.cells[block])
            self.cells[block] = inside
            is_free[rows] &= inside == wanted
        for k, j in enumerate(movers):
            moved = np.flatnonzero(np.abs(self.cells[:, j] - start[:, k]) > 0)
            self.cells[moved, j] = self._snapped(moved, j, self.cells[moved, j])

    def _settle(self, balance: Balance) -> None:
        """Take up what rounding left, one control at a time. A continuous one may leave its steps as a last resort."""
        movers = self._movers(balance)
        attempts = [(j, False) for j in movers]
        attempts += [(j, True) for j in movers if self.controls[j].is_continuous for _ in range(MAX_EXACT_STEPS)]
        rows = np.arange(len(self.cells))
        for j, is_exact in attempts:
            reading = self._read(balance, rows)
            is_broken = np.abs(reading.shortfall) > 0
            rows = rows[is_broken]
            if not len(rows):
                return
            control = self.controls[j]
            slope = self._slopes(balance, rows, [j])[:, 0]
            can_help = self.is_free[rows, j] & (slope != 0)
            move = reading.shortfall[is_broken] / np.where(can_help, slope, np.inf)
            present = self.cells[rows, j]
            if is_exact:
                decimals = STEP_DIGITS - int(np.floor(np.log10(control.step)))
                new = (present + move).round(decimals).clip(self._low[rows, j], self._high[rows, j])
            else:
                has_room = (reading.low < reading.high)[is_broken]
                beyond = np.where(has_room, np.sign(move) * control.step / 2, 0)
                new = self._snapped(rows, j, present + move + beyond)
            self.cells[rows, j] = np.where(can_help & control.allows(new), new, present)

    def _movers(self, balance: Balance) -> list[int]:
        """The controls that can change it: those with few settings first, so that finer ones can make up for them."""
        movers = [j for j in balance.columns.tolist() if j < len(self.controls) and np.ptp(self.controls[j].bounds)]
        return sorted(movers, key=lambda j: (not self.controls[j].choices, -self.controls[j].step))

    def _read(self, balance: Balance, rows: np.ndarray) -> Reading:
        return balance.read(self.cells[rows], None if self.origin is None else self.origin[rows])

    def _slopes(self, balance: Balance, rows: np.ndarray, movers: list[int]) -> np.ndarray:
        """(rows, movers), with zero where there is none."""
        is_read = np.isin(movers, balance.columns)
        slopes = np.tile(is_read.astype(float), (len(rows), 1))
        if isinstance(balance, TotalRule):
            return slopes
        value = balance.read(self.cells[rows], None).value
        for k in np.flatnonzero(is_read):
            probe = PROBE_SHARE * self.controls[movers[k]].span
            probed = self.cells[rows]
            probed[:, movers[k]] += probe
            slopes[:, k] = (balance.read(probed, None).value - value) / probe
        return np.nan_to_num(slopes)

    def _snapped(self, rows: np.ndarray, j: int, values: np.ndarray) -> np.ndarray:
        """The nearest allowed settings, within each row's own range if they can be."""
        control = self.controls[j]
        low = self._low[rows, j]
        high = self._high[rows, j]
        snapped = control.snap(values.clip(low, high))
        if control.is_continuous:
            return snapped.clip(low, high)
        inwards = np.sign(snapped.clip(low, high) - snapped)
        return control.snap(snapped + inwards * control.step)


def _least_move(slopes: np.ndarray, shortfall: np.ndarray) -> np.ndarray:
    """For each row, the least move that adds `shortfall` to functions with these (balances, movers) slopes."""
    sizes = np.linalg.norm(slopes, axis=2, keepdims=True)
    sizes[sizes == 0] = np.inf
    directions = slopes / sizes
    overlaps = directions @ directions.transpose(0, 2, 1) + RIDGE * np.eye(slopes.shape[1])
    multipliers = np.linalg.solve(overlaps, shortfall[:, :, None] / sizes)
    return (directions * multipliers).sum(axis=1)
