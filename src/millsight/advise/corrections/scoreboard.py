"""Judge candidate changes for many cases at once, and keep the best of each case."""

from collections.abc import Mapping
from enum import Enum, auto

import numpy as np

from millsight.advise.corrections.cases import Cases
from millsight.advise.corrections.incumbents import Incumbents
from millsight.advise.corrections.moves import Moves, first_of_each
from millsight.advise.corrections.sizes import Sizes
from millsight.advise.goals.goal import Goal, Outlook


class Miss(Enum):
    """A measure of how far a candidate is from the limits. The first two are in errors, and meet them up to zero."""

    INTERVAL = auto()  # Of the whole interval, where the training data support the candidate.
    PREDICTION = auto()  # Of the prediction alone, anywhere.
    CHANCE = auto()  # The chance of meeting them, negated, where the training data support the candidate.


MIN_GAIN_ERRORS = 1  # Controls that cannot move a prediction this far may have no real effect.

# A change that falls short of the level is advised if it adds this much to the chance, by controls this strong.
MIN_ADDED_CHANCE = 0.05
MIN_IMPROVING_GAIN_ERRORS = 0.5
FORGONE_SHARE = 0.03  # Of the most that can be added to the chance, which is given up for a smaller change.

# An unsupported candidate's interval miss is this plus its novelty, so that a search is led back towards the data.
UNSUPPORTED_MISS = 1e9
MAX_NOVELTY = 1e3


class Scoreboard:
    """The best of the changes that were offered for each case, and what that says of the case.

    Parameters
    ----------
    cases : Cases
        The rows or batches, and what may move in them.
    before : list of Outlook
        What each model expects of each case as it is.
    prices : mapping of str to float
        Of one unit of each control that has one.

    Attributes
    ----------
    cheapest : Incumbents
        Of the changes that do what is asked, scored by their size.
    closest : dict of Miss to Incumbents
        Of all the changes, scored by each kind of miss.
    gain : ndarray of shape (cases,)
        The most that a supported change moves the value that misses most the right way, in its model's errors.
    is_relaxed : ndarray of shape (cases,)
        Whether only a better chance is asked, since the level cannot be reached.
    """

    def __init__(self, cases: Cases, before: list[Outlook], prices: Mapping[str, float]) -> None:
        self.cases = cases
        self.demands = cases.demands
        self.moves = Moves(cases)
        self.sizes = Sizes(self.moves, prices)
        n_cases = len(cases.origin)
        self.cheapest = Incumbents(self.moves.start)
        self.closest = {kind: Incumbents(self.moves.start) for kind in Miss}
        self.gain = np.zeros(n_cases)
        self.is_relaxed = np.zeros(n_cases, dtype=bool)

        self._chance_before = self.demands.standing(before).rough_chance
        self._chance_asked = np.zeros(n_cases)
        self._weakest = np.argmin([outlook.band.probability for outlook in before], axis=0)
        self._before = np.choose(self._weakest, [outlook.value for outlook in before])
        low, high, error = np.array([(goal.low, goal.high, goal.error) for goal in self.demands.goals])[self._weakest].T
        must_rise = low - self._before > self._before - high
        self._gain_per_unit = np.where(must_rise, 1, -1) / error

    @property
    def is_solved(self) -> np.ndarray:
        """Whether `cheapest` holds a change to advise."""
        return np.isfinite(self.cheapest.scores) & ((self.gain >= MIN_GAIN_ERRORS) | self.is_relaxed)

    @property
    def falls_short(self) -> np.ndarray:
        """Whether `cheapest` only improves the chance."""
        falls_short = self.is_relaxed.copy()
        rows = np.flatnonzero(self.is_relaxed & (self.gain >= MIN_GAIN_ERRORS))
        if len(rows):
            falls_short[rows] = ~self.demands.is_near_enough(self.cases.outlooks(rows, self.cheapest.settings[rows]))
        return falls_short

    @property
    def is_infeasible(self) -> np.ndarray:
        """Whether no setting keeps the rules."""
        return np.isinf(self.closest[Miss.PREDICTION].scores)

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
    def weakest_goals(self) -> list[Goal]:
        """For each case, the goal that it is least likely to meet as it is."""
        return [self.demands.goals[position] for position in self._weakest]

    @property
    def moves_numbers(self) -> np.ndarray:
        """Whether the cheapest change moves anything but categories."""
        is_moved = self.cheapest.settings != self.cases.origin
        return (is_moved & ~self.moves.is_category).any(axis=1)

    def shortfalls(self) -> dict[int, tuple[Goal, float]]:
        """For each unreachable case, the goal that its nearest setting misses most, and that goal's value there."""
        rows = np.flatnonzero(self.is_unreachable & ~self.is_infeasible)
        if not len(rows):
            return {}
        goals = self.demands.goals
        outlooks = self.cases.outlooks(rows, self.closest[Miss.PREDICTION].settings[rows])
        misses = [goal.miss(outlook.value) / goal.error for goal, outlook in zip(goals, outlooks, strict=True)]
        worst = np.argmax(misses, axis=0)
        return {case: (goals[worst[k]], outlooks[worst[k]].value[k]) for k, case in enumerate(rows.tolist())}

    def offer(self, rows: np.ndarray, proposed: np.ndarray) -> dict[Miss, np.ndarray]:
        """Judge candidates and keep the best. Gives their misses, which are infinite for those not worth predicting."""
        x, is_tried = self.feasible(rows, proposed)
        size = self.sizes(rows, x)
        is_tried &= size < np.where(self.is_solved, self.cheapest.scores, np.inf)[rows, None]
        if len(self.demands.goals) > 1:
            is_tried[is_tried] = self._may_do(rows[np.nonzero(is_tried)[0]], x[is_tried])
        misses = {kind: np.full(size.shape, np.inf) for kind in Miss}
        if not is_tried.any():
            return misses

        cases = rows[np.nonzero(is_tried)[0]]
        outlooks = self.cases.outlooks(cases, x[is_tried])
        standing = self.demands.standing(outlooks)
        novelty = np.max([outlook.novelty for outlook in outlooks], axis=0)
        is_supported = novelty <= 1
        unsupported_miss = UNSUPPORTED_MISS + novelty.clip(max=MAX_NOVELTY)
        misses[Miss.INTERVAL][is_tried] = np.where(is_supported, standing.miss, unsupported_miss)
        misses[Miss.PREDICTION][is_tried] = standing.prediction_miss
        misses[Miss.CHANCE][is_tried] = np.where(is_supported, -standing.rough_chance, np.inf)

        values = np.choose(self._weakest[cases], [outlook.value for outlook in outlooks])
        gain = np.zeros(size.shape)
        gain[is_tried] = is_supported * (values - self._before[cases]) * self._gain_per_unit[cases]
        self.gain[rows] = np.maximum(self.gain[rows], gain.max(axis=1))

        is_likely_enough = -misses[Miss.CHANCE] >= self._chance_asked[rows, None]
        will_do = np.where(self.is_relaxed[rows, None], is_likely_enough, misses[Miss.INTERVAL] <= 0)
        self.cheapest.update(rows, x, scores=np.where(will_do, size, np.inf))
        for kind, closest in self.closest.items():
            closest.update(rows, x, scores=misses[kind])
        return misses

    def relax(self) -> None:
        """Where the level is out of reach but the chance can be raised, ask for nearly the best chance instead."""
        likeliest = self.closest[Miss.CHANCE]
        added = -likeliest.scores - self._chance_before
        can_improve = (added >= MIN_ADDED_CHANCE) & (self.gain >= MIN_IMPROVING_GAIN_ERRORS)
        rows = np.flatnonzero(~self.is_solved & can_improve)
        if not len(rows):
            return
        self.is_relaxed[rows] = True
        self._chance_asked[rows] = -likeliest.scores[rows] - FORGONE_SHARE * added[rows]
        self.cheapest.scores[rows] = np.inf
        self.offer(rows, likeliest.settings[rows, None])

    def feasible(self, rows: np.ndarray, proposed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The candidates as they can be run, and which of them are feasible and repeat no earlier one."""
        x = self.moves.allowed(rows, proposed)
        is_new = first_of_each(x / self.sizes.spans)
        if not self.cases.has_rules:
            return x, is_new
        is_feasible = np.zeros_like(is_new)
        x[is_new], is_feasible[is_new] = self.cases.repair(rows[np.nonzero(is_new)[0]], x[is_new])
        return x, is_feasible & first_of_each(np.where(is_feasible[..., None], x / self.sizes.spans, -np.pi))

    def _may_do(self, cases: np.ndarray, x: np.ndarray) -> np.ndarray:
        """A case that has a solution needs no more models' word on a candidate that its weakest goal rules out."""
        may_do = np.ones(len(x), dtype=bool)
        has_solution = (self.is_solved & ~self.is_relaxed)[cases]
        for position, goal in enumerate(self.demands.goals):
            tested = np.flatnonzero(has_solution & (self._weakest[cases] == position))
            if len(tested):
                may_do[tested] = goal.interval_miss(self.cases.outlook(position, cases[tested], x[tested])) <= 0
        return may_do
