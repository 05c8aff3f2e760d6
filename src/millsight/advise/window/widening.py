"""Grow a box to the largest volume in which the mean chance of passing reaches a level.

Each round traces a *profile* along each control: the mean chance at some of its rungs, with the other controls spread
over the box. The controls' effects are taken to multiply, so that each range can be chosen alone, by its log width plus
a weight times its log chance, with the least weight that reaches the level. The box moves part of the way there.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from millsight.advise.window.boxes import Boxes, towards
from millsight.advise.window.production import Chances

STEP_SHARES = (0.5, 0.6, 0.6, 0.6, 0.5, 0.5, 0.4, 0.4)  # Of the way to the chosen ranges, in each round.
PROFILE_BATCHES = 2400  # In each round, over all controls.
MIN_BATCHES_PER_RUNG = 16
MAX_BATCHES_PER_RUNG = 128
ROUND_BATCHES = 512
FINAL_BATCHES = 2048
MAX_TRIMS = 4
TRIM_MARGIN = 0.002  # Of chance, which each trim aims higher by.
INNER_RUNGS = 5
OUTER_SHARES = np.array([0.2, 0.5, 1.0])  # Of the distance that a profile looks beyond each end.
N_CANDIDATE_ENDS = 48
WEIGHTS = np.geomspace(0.3, 3000, 120)
MAX_EDGE_RISK_RATIO = 3  # Of the risk at any one setting of one control, to the risk that the level allows.
IDLE_CHANGE = 0.01  # A control whose whole ladder changes the chance by a smaller share does not matter.
MIN_CHANCE = 1e-12


class Widest(NamedTuple):
    """What the search ends with."""

    boxes: Boxes
    box: np.ndarray
    is_idle: np.ndarray  # Which controls do not matter.
    chances: Chances  # Of batches spread over the box, which had no part in choosing it.
    reaches_level: bool

    @property
    def merit(self) -> tuple[bool, float]:
        """The higher the better: the log volume of a window, or else the chance."""
        if self.reaches_level:
            return True, np.log1p(np.ptp(self.box, axis=1)).sum()
        return False, self.chances.vouched.mean()


@dataclass(frozen=True)
class Profile:
    """The mean chance at some rungs of one control."""

    rungs: np.ndarray
    chances: np.ndarray

    def options(self, present: np.ndarray, within: np.ndarray, *, floor: float) -> tuple[np.ndarray, np.ndarray]:
        """Some ranges, and the log of each one's chance over the present range's. No rung's ratio is below `floor`."""
        first, last = within.clip(self.rungs[0], self.rungs[-1])
        traced = np.interp(np.arange(first, last + 1), self.rungs, np.maximum(self.chances, MIN_CHANCE))
        ratios = traced / traced[present[0] - first : present[1] - first + 1].mean()
        ends = np.union1d(np.linspace(0, last - first, N_CANDIDATE_ENDS).round().astype(int), present - first)
        ends = np.union1d(ends, [ratios.argmax()])
        low, high = ends[np.array(np.triu_indices(len(ends)))]
        sums = np.r_[0, ratios.cumsum()]
        n_below = np.r_[0, np.cumsum(ratios < floor)]
        is_sound = n_below[high + 1] == n_below[low]
        means = np.maximum((sums[high + 1] - sums[low]) / (high - low + 1), MIN_CHANCE)
        return first + np.column_stack([low, high])[is_sound], np.log(means[is_sound])


def widen(boxes: Boxes, level: float) -> Widest:
    """If no box reaches the level, it closes in on the best settings."""
    box = boxes.start
    is_idle = np.zeros(len(box), dtype=bool)
    for n_done, share in enumerate(STEP_SHARES):
        reach = boxes.reach(box)
        is_traced = ~is_idle | (n_done == len(STEP_SHARES) - 1)
        profiles = _trace(boxes, box, reach, positions=np.flatnonzero(is_traced), least_look=0.5**n_done)
        chance = spread_over(boxes, box, ROUND_BATCHES).vouched.mean()
        chosen = _choose(profiles, box, reach, chance=chance, level=level)
        for j, profile in profiles.items():
            is_flat = np.ptp(profile.chances) <= IDLE_CHANGE * profile.chances.max()
            is_idle[j] = is_flat and (chosen[j] == boxes.whole[j]).all()
        box = boxes.feasible_step(box, np.where(is_idle[:, None], chosen, towards(box, chosen, share)))

    box = boxes.shrunk_until_feasible(box)
    for n_trims in range(MAX_TRIMS + 1):
        chances = spread_over(boxes, box, FINAL_BATCHES)
        chance = float(chances.vouched.mean())
        if chance >= level or n_trims == MAX_TRIMS:
            break
        trimmed = _choose(profiles, box, box, chance=chance, level=level + TRIM_MARGIN * 2**n_trims)
        if (trimmed == box).all():
            break
        box = trimmed
    return Widest(boxes=boxes, box=box, is_idle=is_idle, chances=chances, reaches_level=chance >= level)


def spread_over(boxes: Boxes, box: np.ndarray, count: int) -> Chances:
    """Of this many new batches that fill the box evenly."""
    production = boxes.production
    x = boxes.settings(boxes.draw(box, count))
    return production.chances(x, production.draw_rows(count, boxes.rng))


def _trace(
    boxes: Boxes, box: np.ndarray, reach: np.ndarray, *, positions: np.ndarray, least_look: float
) -> dict[int, Profile]:
    """A profile looks beyond each end by the range's width, or by this share of the reach if that is more."""
    grids = {}
    for j in positions:
        low, high = box[j]
        beyond = np.ceil(OUTER_SHARES * max(high - low, least_look * np.ptp(reach[j]), 1))
        rungs = np.r_[low - beyond, np.linspace(low, high, INNER_RUNGS).round(), high + beyond]
        grids[j] = np.unique(rungs.clip(*reach[j]).astype(int))
    if not grids:
        return {}
    count = int(np.clip(PROFILE_BATCHES // sum(map(len, grids.values())), MIN_BATCHES_PER_RUNG, MAX_BATCHES_PER_RUNG))
    points = []
    rows = []
    for j, grid in grids.items():  # Each rung of a control gets the same batches, so that their differences are exact.
        moved = np.tile(boxes.draw(box, count), (len(grid), 1))
        moved[:, j] = np.repeat(grid, count)
        points.append(moved)
        rows.append(np.tile(boxes.production.draw_rows(count, boxes.rng), len(grid)))
    chances = boxes.production.chances(boxes.settings(np.vstack(points)), np.concatenate(rows)).vouched
    by_control = np.split(chances.reshape(-1, count).mean(axis=1), np.cumsum([len(grid) for grid in grids.values()]))
    return {j: Profile(grid, own) for (j, grid), own in zip(grids.items(), by_control, strict=False)}


def _choose(
    profiles: dict[int, Profile], box: np.ndarray, within: np.ndarray, *, chance: float, level: float
) -> np.ndarray:
    """The widest box that the profiles expect to reach the level, or else the best. `chance` is the present box's."""
    floor = (1 - MAX_EDGE_RISK_RATIO * (1 - level)) / max(chance, level)
    by_weight = np.tile(box, (len(WEIGHTS), 1, 1))
    expected = np.full(len(WEIGHTS), np.log(max(chance, MIN_CHANCE)))
    for j, profile in profiles.items():
        ranges, gains = profile.options(box[j], within[j], floor=min(floor, 1 - IDLE_CHANGE))
        best = np.argmax(np.log1p(np.ptp(ranges, axis=1)) + WEIGHTS[:, None] * gains, axis=1)
        by_weight[:, j] = ranges[best]
        expected += gains[best]
    return by_weight[min(int(np.searchsorted(expected, np.log(level))), len(WEIGHTS) - 1)]
