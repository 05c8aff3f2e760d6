"""Scores candidate designs, and remembers those worth a second look."""

import numpy as np

from millsight.advise.designs.problem import Judgement, Problem

# A design's score is its loss on a logarithmic scale, plus penalties. Each outweighs all those before it.
MISSED_LIMIT_PENALTY = 1e4
UNSUPPORTED_PENALTY = 1e7
REPEAT_PENALTY = 1e10
INFEASIBLE_PENALTY = 1e11
MAX_FAULTLESS_SCORE = MISSED_LIMIT_PENALTY / 2
# The first two grow with the fault, so that a search is led away from it.
MISS_SCALE_ERRORS = 100
NOVELTY_STEPS = 20  # In each unit of novelty. Designs on one step are ranked by their other faults and their loss.
STEPS_TO_DOUBLE_PENALTY = 100
MAX_UNSUPPORTED_MULTIPLE = 99
MISSING_LOSS_WEIGHT = 1e-3  # While a limit is missed, the aim only breaks ties.


class Trials:
    """Every feasible design near the training data that has been judged. `is_held` inputs stay at their usual value."""

    def __init__(self, problem: Problem, *, is_held: np.ndarray | None = None) -> None:
        self.problem = problem
        self.is_held = np.zeros(len(problem.controls), dtype=bool) if is_held is None else is_held
        self._kept: list[tuple[np.ndarray, Judgement]] = []

    def settle(self, x: np.ndarray) -> np.ndarray:
        """The nearest designs that can be run, where there are any."""
        feasible = self.problem.feasible
        return feasible.repair(np.where(self.is_held, self.problem.usual, feasible.snap(x)))

    def score(self, x: np.ndarray) -> np.ndarray:
        """Of settled designs. Lower is better."""
        is_feasible = self.problem.feasible.allows(x)
        scores = np.full(len(x), INFEASIBLE_PENALTY)
        if is_feasible.any():
            judgement = self.problem.judge(x[is_feasible])
            scores[is_feasible] = scores_of(judgement)
            is_supported = judgement.novelty <= 1
            self._kept.append((x[is_feasible][is_supported], Judgement(*(own[is_supported] for own in judgement))))
        return scores

    def all(self) -> tuple[np.ndarray, Judgement]:
        """The designs, and their judgement."""
        designs, judgements = zip(*self._kept, strict=True)
        self._kept = [(np.vstack(designs), Judgement(*map(np.concatenate, zip(*judgements, strict=True))))]
        return self._kept[0]


def scores_of(judgement: Judgement) -> np.ndarray:
    """Of feasible designs."""
    is_missed = judgement.miss > 0
    miss_multiple = 1 + np.tanh(judgement.miss / MISS_SCALE_ERRORS)
    novelty_steps = np.ceil(judgement.novelty * NOVELTY_STEPS)
    novelty_multiple = np.minimum(1 + novelty_steps / STEPS_TO_DOUBLE_PENALTY, MAX_UNSUPPORTED_MULTIPLE)
    missed = np.where(is_missed, MISSED_LIMIT_PENALTY * miss_multiple, 0)
    unsupported = np.where(judgement.novelty > 1, UNSUPPORTED_PENALTY * novelty_multiple, 0)
    return missed + unsupported + np.arcsinh(judgement.loss) * np.where(is_missed, MISSING_LOSS_WEIGHT, 1)
