"""What the aim would gain for a lower chance of meeting the limits, or lose for a lower cost."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from millsight.advise.designs.problem import CHEAPEST
from millsight.advise.designs.trials import Trials

MIN_CHANCE = 0.2  # Less likely designs are of no interest.
MAX_CHANCE = 0.995  # Likelier ones all count as certain.
MAX_POINTS = 24
REFINING_REACHES = (0.12, 0.08, 0.05, 0.03, 0.02)  # In spans, for each round.
CHILDREN = 10  # Of each point, in each round.
MUTATED_SHARE = 0.5  # Of a child's inputs.
MIN_GAIN = 0.25  # In the problem's unit of loss. A limit that costs less does not bind.
NEAR_MISS_CHANCES = (0.8, 0.65, 0.5, MIN_CHANCE)
MAX_NEAR_MISSES = 3

Terms = Literal["chance", "cost"]


@dataclass(frozen=True, kw_only=True)
class Frontier:
    """Designs of which none is better than another on both the aim and the `terms`, from the best on the aim."""

    terms: Terms
    designs: np.ndarray
    near_misses: np.ndarray  # Some that beat the best design on the aim, but miss the level.


def refine(trials: Trials, terms: Terms, rng: np.random.Generator) -> None:
    """Try more designs around and between those on the frontier."""
    spans = np.array([control.span * (not control.is_category) for control in trials.problem.controls])
    for reach in REFINING_REACHES:
        front = trials.all()[0][_front(trials, terms)]
        if not len(front):
            return
        parents = np.repeat(np.arange(len(front)), CHILDREN)
        neighbours = np.clip(parents + rng.choice([-2, -1, 1, 2], len(parents)), 0, len(front) - 1)
        along = rng.uniform(-1, 1, (len(parents), 1)) * (front[neighbours] - front[parents]) * (spans > 0)
        noise = rng.normal(scale=reach, size=along.shape) * spans * (rng.random(along.shape) < MUTATED_SHARE)
        trials.score(trials.settle(front[parents] + along + noise))


def frontier(trials: Trials, best: np.ndarray, rng: np.random.Generator) -> Frontier | None:
    """Against the chance if a limit binds, or else against the cost if a better design is dearer. Otherwise None."""
    problem = trials.problem
    if problem.demands.goals:
        designs, judgement = trials.all()
        front = _front(trials, "chance")
        is_better = judgement.loss < problem.judge(best[None]).loss[0] - MIN_GAIN
        misses = np.flatnonzero(is_better & (judgement.miss > 0) & (judgement.rough_chance >= MIN_CHANCE))
        if len(misses):
            near_misses = _near_misses(trials, misses[np.argsort(judgement.loss[misses], kind="stable")])
            return Frontier(terms="chance", designs=designs[front], near_misses=near_misses)
    if not problem.prices or problem.aim == CHEAPEST:
        return None
    refine(trials, "cost", rng)
    designs = trials.all()[0][_front(trials, "cost")]
    if len(designs) < 2 or np.ptp(problem.cost(designs)) < problem.cost_unit:
        return None
    return Frontier(terms="cost", designs=designs, near_misses=designs[:0])


def _front(trials: Trials, terms: Terms) -> np.ndarray:
    """Positions among the trials, spread evenly over the terms."""
    designs, judgement = trials.all()
    if terms == "chance":
        burden = -np.minimum(judgement.rough_chance, MAX_CHANCE)
        candidates = np.flatnonzero(judgement.rough_chance >= MIN_CHANCE)
    else:
        burden = trials.problem.cost(designs)
        candidates = np.flatnonzero(judgement.miss <= 0)
    if not len(candidates):
        return candidates
    ordered = candidates[np.lexsort([burden[candidates], judgement.loss[candidates]])]
    front = ordered[np.diff(np.minimum.accumulate(burden[ordered]), prepend=np.inf) < 0]
    marks = np.linspace(burden[front[0]], burden[front[-1]], MAX_POINTS)
    return front[np.unique(np.searchsorted(-burden[front], -marks).clip(max=len(front) - 1))]


def _near_misses(trials: Trials, misses: np.ndarray) -> np.ndarray:
    """Of the `misses`, which come best first, the best at each of a few chances, if it gains on the one before."""
    designs, judgement = trials.all()
    chosen: list[int] = []
    for chance in NEAR_MISS_CHANCES:
        likely = misses[judgement.rough_chance[misses] >= chance]
        if len(likely) and (not chosen or judgement.loss[likely[0]] < judgement.loss[chosen[-1]] - MIN_GAIN):
            chosen.append(likely[0])
    return designs[chosen[:MAX_NEAR_MISSES]]
