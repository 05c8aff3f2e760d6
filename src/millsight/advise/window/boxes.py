"""Ranges of the free controls around one setpoint, and which of them are feasible throughout.

A control's *ladder* holds the settings that a range may end on. A *box* has a row for each control, with the positions
of its lowest and highest rung.
"""

from itertools import product

import numpy as np

from millsight.advise.controls import Control
from millsight.advise.window.production import Production
from millsight.bundle.practice.pieces import piece_of

MAX_RUNGS = 2001
MAX_BEYOND_USUAL_SHARE = 0.25  # Of the usual range. A model can vouch for nothing farther out.
MAX_FULLY_CORNERED = 6  # With more controls in rules, only some corners are tried while the box grows.
MAX_CHECKED_CORNERS = 4096
TRIAL_SHARES = np.array([0.25, 0.5, 0.75, 1.0])
REACH_TOLERANCE = 0.02  # Of the range so far.
INNER_PROBES = 6  # A rule need not be convex, and a follower may have gaps.


class Boxes:
    """The boxes that share a setpoint's categories, and its side of each gap."""

    def __init__(self, production: Production, setpoint: np.ndarray, rng: np.random.Generator) -> None:
        self.production = production
        self.rng = rng
        self.ladders = [_ladder(control, at) for control, at in zip(production.controls, setpoint, strict=True)]
        rungs = [np.searchsorted(ladder, at) for ladder, at in zip(self.ladders, setpoint, strict=True)]
        self.start = np.column_stack([rungs, rungs])
        self.whole = np.array([(0, len(ladder) - 1) for ladder in self.ladders])
        self.usual_row = production.usual_row(setpoint)
        in_rules = {j for rule in production.feasible.rules for j in rule.columns.tolist()}
        self.tied = np.array([j for j, ladder in enumerate(self.ladders) if j in in_rules and len(ladder) > 1], int)
        self._probes = np.vstack([self._corners(2**MAX_FULLY_CORNERED), rng.random((INNER_PROBES, len(rungs)))])

    def settings(self, rungs: np.ndarray) -> np.ndarray:
        """From rows of positions on the ladders."""
        return np.column_stack([ladder[rungs[:, j]] for j, ladder in enumerate(self.ladders)])

    def draw(self, box: np.ndarray, count: int) -> np.ndarray:
        """Positions that fill the box evenly, as a Latin hypercube."""
        strata = self.rng.permuted(np.tile(np.arange(count), (len(box), 1)), axis=1).T
        return _within(box, (strata + self.rng.random(strata.shape)) / count)

    def corners(self, box: np.ndarray) -> np.ndarray:
        """The positions of the corners in the tied controls, or of very many of them."""
        return _within(box, self._corners(MAX_CHECKED_CORNERS))

    def allows(self, rungs: np.ndarray) -> np.ndarray:
        """Which positions are feasible in a usual batch."""
        return self.production.settle(self.settings(rungs), np.full(len(rungs), self.usual_row))[1]

    def reach(self, box: np.ndarray) -> np.ndarray:
        """How far each range can go and stay feasible, while the others stay as they are."""
        reach = self.whole.copy()
        if not len(self.tied):
            return reach
        near = box[self.tied].ravel()
        far = self.whole[self.tied].ravel()
        ends = np.arange(len(near))
        probes = np.tile(_within(box, self._probes), (len(near), len(TRIAL_SHARES), 1, 1))
        while (near != far).any():  # Closes in on every end at once.
            trials = towards(near[:, None], far[:, None], TRIAL_SHARES)
            probes[ends, :, :, np.repeat(self.tied, 2)] = trials[:, :, None]
            holds = self.allows(probes.reshape(-1, len(box))).reshape(*trials.shape, -1).all(axis=2)
            n_held = holds.cumprod(axis=1).sum(axis=1)
            step = np.sign(far - near)
            near = np.column_stack([near, trials])[ends, n_held]
            far = np.column_stack([trials - step[:, None], far])[ends, n_held]
            far = np.where(step * (far - near) > REACH_TOLERANCE * np.ptp(box[self.tied], axis=1).repeat(2), far, near)
        reach[self.tied] = near.reshape(-1, 2)
        return reach

    def feasible_step(self, old: np.ndarray, new: np.ndarray) -> np.ndarray:
        """The new box, but for tied controls, which go only as far as keeps it feasible."""
        box = new.copy()
        while (box != old)[self.tied].any() and not self.allows(_within(box, self._probes)).all():
            box[self.tied] = towards(box, old, 0.3)[self.tied]
        return box

    def shrunk_until_feasible(self, box: np.ndarray) -> np.ndarray:
        """In all its corners, where the search tried only some."""
        shrunk = box.copy()
        middle = np.tile(box.sum(axis=1, keepdims=True) // 2, 2)
        while (shrunk != middle)[self.tied].any() and not self.allows(self.corners(shrunk)).all():
            shrunk[self.tied] = towards(shrunk, middle, 0.05)[self.tied]
        return shrunk

    def _corners(self, most: int) -> np.ndarray:
        """As shares of each range. The lowest and the highest corner, which test a total, are always among them."""
        n_tied = len(self.tied)
        if 2**n_tied <= most:
            ends = np.array(list(product((0, 1), repeat=n_tied)))
        else:
            ends = np.vstack([np.zeros(n_tied), np.ones(n_tied), self.rng.integers(2, size=(most, n_tied))])
        shares = np.full((len(ends), len(self.ladders)), 0.5)
        shares[:, self.tied] = ends
        return shares


def towards(rungs: np.ndarray, goal: np.ndarray, share: float | np.ndarray) -> np.ndarray:
    """Positions moved this share of the way, and by one rung at least.

    >>> towards(np.array([0, 5, 3]), np.array([10, 4, 3]), 0.5).tolist()
    [5, 4, 3]
    """
    return rungs + np.sign(goal - rungs) * np.ceil(share * np.abs(goal - rungs)).astype(int)


def _within(box: np.ndarray, shares: np.ndarray) -> np.ndarray:
    low, high = box.T
    return np.minimum(low + (shares * (high - low + 1)).astype(int), high)


def _ladder(control: Control, at: float) -> np.ndarray:
    """It always holds the setting `at`."""
    if control.is_category:
        return np.array([at])
    if control.choices:
        return np.array(control.choices)
    pieces = np.array(control.pieces or [control.bounds])
    margin = MAX_BEYOND_USUAL_SHARE * np.ptp(control.usual)
    low, high = pieces[piece_of(np.array([at]), pieces)[0]].clip(control.usual[0] - margin, control.usual[1] + margin)
    return np.union1d(control.snap(np.linspace(low, high, MAX_RUNGS)), [at])
