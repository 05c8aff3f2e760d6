"""Search for distinct designs, one after another, where the training data support them."""

import numpy as np
import pandas as pd

from millsight.advise.controls import NUDGE_SHARES, SCAN_POINTS
from millsight.advise.designs.problem import Judgement, Problem
from millsight.bundle.bundle import Bundle
from millsight.optimizers.iaoa import IAOA
from millsight.optimizers.swarm import BOUND

RANDOM_STARTS = 1000
SWARM_AGENTS = 60
SWARM_TRIALS = 1200
MAX_SWEEPS = 12
MOVE_SHARES = (1, 0.5, 0.25)
RESCANNED_INPUTS = 30  # After the first sweep, only this many of the most rewarding are scanned, and those that matter.
CENTRED_INPUTS_PER_BATCH = 30
MIN_EFFECT_SHARE = 0.1  # An input matters if it moves the prediction this much, relative to the strongest.
MIN_DIFFERENCE_SHARE = 0.15  # Two designs differ by at least this share of its range in some input that matters.

# A design's score is its loss on a logarithmic scale, plus penalties. Each outweighs all those before it.
MISSED_LIMIT_PENALTY = 1e4
UNSUPPORTED_PENALTY = 1e7
REPEAT_PENALTY = 1e10
MAX_FAULTLESS_SCORE = MISSED_LIMIT_PENALTY / 2
# The first two grow with the fault, so that a search is led away from it.
MISS_SCALE_ERRORS = 100
NOVELTY_STEPS = 20  # In each unit of novelty. Designs on one step are ranked by their other faults and their loss.
STEPS_TO_DOUBLE_PENALTY = 100
MAX_UNSUPPORTED_MULTIPLE = 99


class DesignSearch:
    """Each design is the best that differs from those before it, in an input that matters."""

    def __init__(self, problem: Problem, rng: np.random.Generator) -> None:
        self.problem = problem
        self.controls = problem.controls
        self.rng = rng
        self._found: list[np.ndarray] = []
        # These turn a difference in each input into a share of its range. They are zero where it hardly matters.
        self._weights = np.zeros(len(self.controls))

    def run(self, count: int) -> np.ndarray:
        """Up to `count` designs, best first. Only the first may miss a limit or lie far from the training data."""
        starts = self._starts()
        for _ in range(count):
            design, score = self._swarm(starts, seed=int(self.rng.integers(2**31)))
            design, score = self._sweep(design, score)
            if not self._found:
                self._weights = self._difference_weights(design)
            elif score >= MAX_FAULTLESS_SCORE:
                break
            self._found.append(self._centred(design))
        designs = np.array(self._found)
        judgement = self.problem.judge(designs)
        scores = _penalties(judgement) + np.arcsinh(judgement.loss)
        return designs[np.argsort(scores, kind="stable")]

    def _score(self, x: np.ndarray) -> np.ndarray:
        """Lower is better."""
        judgement = self.problem.judge(x)
        penalties = _penalties(judgement)
        for design in self._found:
            difference = (np.abs(x - design) * self._weights).max(axis=1)
            penalties[difference < MIN_DIFFERENCE_SHARE] += REPEAT_PENALTY
        return penalties + np.arcsinh(judgement.loss)

    def _starts(self) -> np.ndarray:
        """Random settings, and each model's training rows: with many related inputs, only those are near the data."""
        block = np.column_stack([control.spread(self.rng.random(RANDOM_STARTS)) for control in self.controls])
        blocks = [block]
        for goal in self.problem.goals:
            rows = _training_rows(goal.bundle)
            block = block.take(np.arange(len(rows)), axis=0, mode="wrap")  # For the inputs that this model lacks.
            for j, control in enumerate(self.controls):
                if control.name in rows:
                    block[:, j] = np.nan_to_num(control.read(rows[control.name]))
            blocks.append(block)
        return np.unique(self.problem.snap(np.vstack(blocks)), axis=0)

    def _swarm(self, starts: np.ndarray, *, seed: int) -> tuple[np.ndarray, float]:
        """The best design that IAOA finds from the best starts, and its score."""
        low, high = np.array([control.usual for control in self.controls]).T
        middle = (low + high) / 2
        scale = np.where(high > low, high - low, 1) / (2 * BOUND)  # The swarm moves within ±BOUND.

        scores = self._score(starts)
        leaders = np.resize(np.argsort(scores, kind="stable"), SWARM_AGENTS)
        swarm = IAOA(len(self.controls), n_trials=SWARM_TRIALS, n_agents=SWARM_AGENTS, seed=seed)
        swarm.tell((starts[leaders] - middle) / scale, scores[leaders])
        while swarm.used < SWARM_TRIALS:
            points = swarm.ask()
            swarm.tell(points, self._score(self.problem.snap(middle + points * scale)))
        best = middle + swarm.g * scale
        return self.problem.snap(best[None])[0], swarm.best

    def _sweep(self, start: np.ndarray, start_score: float) -> tuple[np.ndarray, float]:
        """Improve a design by scans along each input, which reach the corners and steps that a swarm misses."""
        design = start
        score = start_score
        inputs = np.arange(len(design))
        for _ in range(MAX_SWEEPS):
            scans = [self._scan(design, j) for j in inputs.tolist()]
            scan_scores = _by_scan(self._score(np.vstack(scans)), scans)
            best_first = np.argsort([along.min() for along in scan_scores], kind="stable")
            best_moves = [scans[k][scan_scores[k].argmin()] - design for k in best_first]
            combined = np.cumsum(best_moves, axis=0)
            candidates = self.problem.snap(np.vstack([design + share * combined for share in MOVE_SHARES]))
            scores = self._score(candidates)
            if scores.min() >= score:
                break
            design = candidates[scores.argmin()]
            score = scores.min()
            effects = np.array([_effect_without_faults(along) for along in scan_scores])
            inputs = np.union1d(inputs[best_first[:RESCANNED_INPUTS]], inputs[_matters(effects)])
        return design, score

    def _scan(self, design: np.ndarray, position: int) -> np.ndarray:
        """The design itself, then others that move one input: across its range, and a little either way."""
        control = self.controls[position]
        nudges = np.r_[NUDGE_SHARES * control.span, -control.step, control.step]
        values = np.r_[design[position], control.scan(SCAN_POINTS), control.snap(design[position] + nudges)]
        return np.where(np.arange(len(design)) == position, pd.unique(values)[:, None], design)

    def _difference_weights(self, design: np.ndarray) -> np.ndarray:
        scans = [self._scan(design, j) for j in range(len(design))]
        scan_losses = _by_scan(self.problem.judge(np.vstack(scans)).loss, scans)
        effects = np.array([np.ptp(losses) for losses in scan_losses])
        widths = np.array([1 if control.is_category else np.ptp(control.usual) or 1 for control in self.controls])
        return np.where(_matters(effects), 1 / widths, 0)

    def _centred(self, start: np.ndarray) -> np.ndarray:
        """Bring inputs that hardly matter to mid-range, since noise would push them to an end.

        That may cost one error when minimising or maximising, and nothing when hitting a value.
        """
        allowance = 1 if self.problem.wanted_value is None else 0
        max_score = np.arcsinh(self.problem.judge(start[None]).loss + allowance)  # This also rules out any penalty.
        middle = np.array([control.spread(np.array([0.5]))[0] for control in self.controls])
        waiting = [j for j in np.flatnonzero(self._weights == 0) if not self.controls[j].is_category]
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


def _penalties(judgement: Judgement) -> np.ndarray:
    """For missing a limit, and for lying far from the training data."""
    miss_multiple = 1 + np.tanh(judgement.miss / MISS_SCALE_ERRORS)
    novelty_steps = np.ceil(judgement.novelty * NOVELTY_STEPS)
    novelty_multiple = np.minimum(1 + novelty_steps / STEPS_TO_DOUBLE_PENALTY, MAX_UNSUPPORTED_MULTIPLE)
    missed = np.where(judgement.miss > 0, MISSED_LIMIT_PENALTY * miss_multiple, 0)
    unsupported = np.where(judgement.novelty > 1, UNSUPPORTED_PENALTY * novelty_multiple, 0)
    return missed + unsupported


def _by_scan(values: np.ndarray, scans: list[np.ndarray]) -> list[np.ndarray]:
    ends = np.cumsum([len(scan) for scan in scans])
    return np.split(values, ends[:-1])


def _effect_without_faults(scores: np.ndarray) -> float:
    """The range of a scan's scores, among the points with about the same penalties as the design itself."""
    has_same_faults = np.abs(scores - scores[0]) < MAX_FAULTLESS_SCORE
    return np.ptp(scores[has_same_faults])


def _matters(effects: np.ndarray) -> np.ndarray:
    return effects >= MIN_EFFECT_SHARE * effects.max()


def _training_rows(bundle: Bundle) -> pd.DataFrame:
    """Those that the model's domain keeps, back in the user's units."""
    encoder = bundle.encoder_
    matrix = bundle.domain.region.neighbours.matrix
    rows = {}
    for j, (name, levels) in enumerate(zip(encoder.columns, encoder.levels, strict=True)):
        columns = matrix[:, encoder.input_of_column == j]
        if levels:
            rows[name] = np.array(levels)[columns.argmax(axis=1)]
        else:
            rows[name] = columns[:, 0] * encoder.scale[j] + encoder.offset[j]
    return pd.DataFrame(rows)
