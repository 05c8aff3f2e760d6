"""Search for distinct designs, one after another, where the training data support them."""

import numpy as np
import pandas as pd

from millsight.advise.controls import NUDGE_SHARES, SCAN_POINTS
from millsight.advise.designs.idle import idle_inputs
from millsight.advise.designs.problem import CHEAPEST, Problem
from millsight.advise.designs.trade_off import refine
from millsight.advise.designs.trials import MAX_FAULTLESS_SCORE, REPEAT_PENALTY, UNSUPPORTED_PENALTY, Trials, scores_of
from millsight.optimizers.iaoa import IAOA
from millsight.optimizers.swarm import BOUND

RANDOM_STARTS = 1000
SWARM_AGENTS = 60
SWARM_TRIALS = 600
MAX_SWEEPS = 12
MOVE_SHARES = (1, 0.5, 0.25)
RESCANNED_INPUTS = 30  # After the first sweep, only this many of the most rewarding are scanned, and those that matter.
CENTRED_INPUTS_PER_BATCH = 30
MIN_EFFECT_SHARE = 0.1  # An input matters if it moves the prediction this much, relative to the strongest.
MIN_DIFFERENCE_SHARE = 0.15  # Two designs differ by at least this share of its range in some input that matters.
MIN_SUPPORTED_SHARE = 0.5  # Of the supported starts, that must stay so when the idle inputs are held.

# The polish is the cross-entropy method.
POLISH_ROUNDS = 12
POLISH_POINTS = 120
POLISH_LEADERS = 20
POLISH_REACH = 0.12  # In spans, at first.
POLISH_WIDENING = 1.2  # It keeps the leaders from closing in too soon.


class DesignSearch:
    """Each design is the best that differs from those before it, in an input that matters."""

    def __init__(self, problem: Problem, rng: np.random.Generator) -> None:
        self.problem = problem
        self.controls = problem.controls
        self.rng = rng
        self.trials = Trials(problem)
        self._found: list[np.ndarray] = []
        # These turn a difference in each input into a share of its range. They are zero where it hardly matters.
        self._weights = np.zeros(len(self.controls))

    def run(self, count: int) -> np.ndarray:
        """Up to `count` designs, best first. Only the first may miss a limit or lie far from the training data."""
        starts, start_scores = self._starts()
        for _ in range(count):
            scores = start_scores + self._repeat_penalties(starts)
            design, score = self._swarm(starts, scores)
            design, score = self._sweep(design, score)
            if self.problem.demands.goals or self.problem.feasible.rules or score > MAX_FAULTLESS_SCORE:
                design, score = self._polish(design, score)
            if not self._found:
                design = self._best_on_frontier(design, score)
                self._weights = self._difference_weights(design)
            elif score >= MAX_FAULTLESS_SCORE:
                break
            self._found.append(self._centred(design))
        designs = np.array(self._found)
        return designs[np.argsort(scores_of(self.problem.judge(designs)), kind="stable")]

    def _score(self, x: np.ndarray) -> np.ndarray:
        """Lower is better."""
        return self.trials.score(x) + self._repeat_penalties(x)

    def _repeat_penalties(self, x: np.ndarray) -> np.ndarray:
        penalties = np.zeros(len(x))
        for design in self._found:
            difference = (np.abs(x - design) * self._weights).max(axis=1)
            penalties[difference < MIN_DIFFERENCE_SHARE] += REPEAT_PENALTY
        return penalties

    def _starts(self) -> tuple[np.ndarray, np.ndarray]:
        """Random settings, and the training rows: with many related inputs, only those are near the data."""
        problem = self.problem
        production = np.where(np.isnan(problem.production), problem.usual, problem.production)
        drawn = problem.feasible.sample(RANDOM_STARTS, self.rng)
        starts = np.unique(np.vstack([drawn, self.trials.settle(production)]), axis=0)
        starts = starts[problem.feasible.allows(starts)]
        if not len(starts):
            raise problem.feasible.conflict()
        scores = self.trials.score(starts)

        is_supported = scores < UNSUPPORTED_PENALTY
        is_idle = idle_inputs(problem, starts[is_supported] if is_supported.any() else starts)
        if not is_idle.any():
            return starts, scores
        holding = Trials(problem, is_held=is_idle)
        held_starts = holding.settle(starts)
        held_scores = holding.score(held_starts)
        if np.sum(held_scores < UNSUPPORTED_PENALTY) < MIN_SUPPORTED_SHARE * is_supported.sum():
            return starts, scores  # They go with inputs that matter, so they must follow those.
        self.trials = holding
        return held_starts, held_scores

    def _swarm(self, starts: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, float]:
        """The best design that IAOA finds from the best starts, and its score."""
        low, high = np.array([control.usual for control in self.controls]).T
        middle = (low + high) / 2
        scale = np.where(high > low, high - low, 1) / (2 * BOUND)  # The swarm moves within ±BOUND.

        leaders = np.resize(np.argsort(scores, kind="stable"), SWARM_AGENTS)
        best = (starts[leaders[0]], scores[leaders[0]])
        seed = int(self.rng.integers(2**31))
        swarm = IAOA(len(self.controls), n_trials=SWARM_TRIALS, n_agents=SWARM_AGENTS, seed=seed)
        swarm.tell((starts[leaders] - middle) / scale, scores[leaders])
        while swarm.used < SWARM_TRIALS:
            points = swarm.ask()
            candidates = self.trials.settle(middle + points * scale)
            scores = self._score(candidates)
            swarm.tell(points, scores)
            best = _better(best, candidates, scores)
        return best

    def _sweep(self, start: np.ndarray, start_score: float) -> tuple[np.ndarray, float]:
        """Improve a design by scans along each input, which reach the corners and steps that a swarm misses."""
        design = start
        score = start_score
        inputs = np.flatnonzero(~self.trials.is_held)
        for _ in range(MAX_SWEEPS if len(inputs) else 0):
            scans = self._scans(design, inputs)
            scan_scores = _by_scan(self._score(np.vstack(scans)), scans)
            best_first = np.argsort([along.min() for along in scan_scores], kind="stable")
            best_moves = [scans[k][scan_scores[k].argmin()] - design for k in best_first]
            combined = np.cumsum(best_moves, axis=0)
            candidates = self.trials.settle(np.vstack([design + share * combined for share in MOVE_SHARES]))
            scores = self._score(candidates)
            if scores.min() >= score:
                break
            design = candidates[scores.argmin()]
            score = scores.min()
            effects = np.array([_effect_without_faults(along) for along in scan_scores])
            inputs = np.union1d(inputs[best_first[:RESCANNED_INPUTS]], inputs[_matters(effects)])
        return design, score

    def _polish(self, start: np.ndarray, start_score: float) -> tuple[np.ndarray, float]:
        """Follow a limit or a rule that lies across the inputs, where scans stall."""
        best = (start, start_score)
        spans = np.array([control.span * (not control.is_category) for control in self.controls])
        centre = start
        moves = self.rng.normal(scale=POLISH_REACH, size=(POLISH_POINTS, len(start))) * spans
        for _ in range(POLISH_ROUNDS):
            candidates = self.trials.settle(centre + moves)
            scores = self._score(candidates)
            best = _better(best, candidates, scores)
            leaders = candidates[np.argsort(scores, kind="stable")[:POLISH_LEADERS]]
            deviations = (leaders - centre) * (spans > 0)
            centre = np.where(spans > 0, (leaders.mean(axis=0) + best[0]) / 2, best[0])
            mixes = self.rng.normal(scale=POLISH_WIDENING / np.sqrt(POLISH_LEADERS), size=(len(moves), POLISH_LEADERS))
            moves = mixes @ deviations
        return best

    def _best_on_frontier(self, design: np.ndarray, score: float) -> np.ndarray:
        """Mapping the trade-off against the limits may turn up a better design."""
        if not self.problem.demands.goals:
            return design
        refine(self.trials, "chance", self.rng)
        candidates, judgement = self.trials.all()
        return _better((design, score), candidates, scores_of(judgement))[0]

    def _scans(self, design: np.ndarray, inputs: np.ndarray) -> list[np.ndarray]:
        """A scan of each input, in which the others make up for it as the rules ask."""
        scans = [self._scan(design, j) for j in inputs.tolist()]
        stacked = np.vstack(scans)
        return _by_scan(self.problem.feasible.repair(stacked, held=stacked != design), scans)

    def _scan(self, design: np.ndarray, position: int) -> np.ndarray:
        """The design itself, then others that move one input: across its range, and a little either way."""
        control = self.controls[position]
        nudges = np.r_[NUDGE_SHARES * control.span, -control.step, control.step]
        values = np.r_[design[position], control.scan(SCAN_POINTS), control.snap(design[position] + nudges)]
        return np.where(np.arange(len(design)) == position, pd.unique(values)[:, None], design)

    def _difference_weights(self, design: np.ndarray) -> np.ndarray:
        inputs = np.flatnonzero(~self.trials.is_held)
        effects = np.zeros(len(design))
        if len(inputs):
            scans = self._scans(design, inputs)
            scan_losses = _by_scan(self.problem.judge(np.vstack(scans)).loss, scans)
            effects[inputs] = [np.ptp(losses) for losses in scan_losses]
        widths = np.array([1 if control.is_category else np.ptp(control.usual) or 1 for control in self.controls])
        return np.where(_matters(effects), 1 / widths, 0)

    def _centred(self, start: np.ndarray) -> np.ndarray:
        """Bring inputs that hardly matter here to their usual value, since noise would push them to an end.

        That may cost one error when minimising or maximising, and otherwise nothing.
        """
        allowance = 1 if self.problem.wanted_value is None and self.problem.aim != CHEAPEST else 0
        judgement = self.problem.judge(start[None])
        max_score = scores_of(judgement._replace(loss=judgement.loss + allowance))  # This rules out any new fault.
        middle = self.problem.usual
        waiting = np.flatnonzero((self._weights == 0) & (start != middle)).tolist()
        design = start
        while waiting:  # In turn, each input moves if it can. One batch of predictions tries the next few.
            batch = waiting[:CENTRED_INPUTS_PER_BATCH]
            is_centred = np.logical_or.accumulate(np.eye(len(design), dtype=bool)[batch])
            candidates = np.where(is_centred, middle, design)
            is_accepted = self._score(candidates) <= max_score
            n_accepted = int(np.logical_and.accumulate(is_accepted).sum())
            if n_accepted:
                design = candidates[n_accepted - 1]
            n_settled = min(n_accepted + 1, len(batch))  # The first input that was refused stays where it is.
            waiting = waiting[n_settled:]
        return design


def _better(best: tuple[np.ndarray, float], candidates: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, float]:
    """A design with its score: the best so far, or a candidate that beats it."""
    if not len(scores) or scores.min() >= best[1]:
        return best
    return candidates[scores.argmin()], scores.min()


def _by_scan(values: np.ndarray, scans: list[np.ndarray]) -> list[np.ndarray]:
    ends = np.cumsum([len(scan) for scan in scans])
    return np.split(values, ends[:-1])


def _effect_without_faults(scores: np.ndarray) -> float:
    """The range of a scan's scores, among the points with about the same penalties as the design itself."""
    has_same_faults = np.abs(scores - scores[0]) < MAX_FAULTLESS_SCORE
    return np.ptp(scores[has_same_faults])


def _matters(effects: np.ndarray) -> np.ndarray:
    return effects >= MIN_EFFECT_SHARE * effects.max()
