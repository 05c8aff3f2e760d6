"""The best settings of all inputs by one model, within limits on others, where the training data support them."""

import logging

import numpy as np
import pandas as pd

from millsight.advise.corrections.search import NUDGES, SCAN_POINTS
from millsight.advise.designs.problem import MISSED, Problem
from millsight.advise.designs.sampling import generator
from millsight.bundle.bundle import Bundle
from millsight.errors import UserError
from millsight.optimizers.iaoa import IAOA
from millsight.optimizers.swarm import BOUND

log = logging.getLogger(__name__)

STARTS, AGENTS, TRIALS, SWEEPS = 1000, 60, 1200, 12
MOST_DESIGNS = 20
FEW = 30  # After one scan of every input, only this many of the most rewarding and those that matter are scanned again.
MATTERS = 0.1  # An input matters if it moves the prediction this much, relative to the strongest.


def best_designs(problem: Problem, count: int = 3, seed: int = 0) -> pd.DataFrame:
    """Up to `count` distinct designs, best first. If none meets the limits near the data, the nearest, flagged."""
    if not 1 <= count <= MOST_DESIGNS:
        raise UserError(f"Ask for 1 to {MOST_DESIGNS} designs, not {count}.")
    rng = generator(seed)
    starts = _starts(problem, rng)
    taken, weights = np.zeros((0, len(problem.controls))), np.zeros(len(problem.controls))
    for _ in range(count):
        design, rank = _search(problem, starts, taken, weights, int(rng.integers(2**31)))
        if len(taken) and rank >= MISSED / 2:
            break
        weights = weights if len(taken) else _weights(problem, design)
        taken = np.vstack([taken, _relaxed(problem, design, taken, weights)])
    return _report(problem, taken[np.argsort(problem.ranking(taken, taken[:0], weights), kind="stable")])


def _starts(problem: Problem, rng: np.random.Generator) -> np.ndarray:
    """Random settings, and each model's training rows: with many related inputs, only those are near the data."""
    starts = [np.column_stack([c.spread(rng.random(STARTS)) for c in problem.controls])]
    for bundle in (problem.goal.bundle, *(limit.bundle for limit in problem.limits.values())):
        rows = _training_rows(bundle)
        starts.append(starts[-1][np.arange(len(rows)) % len(starts[-1])])
        for j, c in enumerate(problem.controls):
            if c.name in rows:
                starts[-1][:, j] = np.nan_to_num(c.read(rows[c.name]))
    return np.unique(problem.snap(np.vstack(starts)), axis=0)


def _training_rows(bundle: Bundle) -> pd.DataFrame:
    encoder, domain = bundle.encoder_, bundle.domain
    matrix, rows = domain.reference * domain.spread + domain.centre, {}
    for j, (name, levels) in enumerate(zip(encoder.columns, encoder.levels, strict=True)):
        own = matrix[:, encoder.input_of_column == j]
        rows[name] = (
            np.array(levels)[own.argmax(axis=1)] if levels else own[:, 0] * encoder.scale[j] + encoder.offset[j]
        )
    return pd.DataFrame(rows)


def _search(
    problem: Problem, starts: np.ndarray, taken: np.ndarray, weights: np.ndarray, seed: int
) -> tuple[np.ndarray, float]:
    """IAOA from the best starts, then scans along each input, which reach the corners and steps that a swarm misses."""
    low, high = np.array([c.usual for c in problem.controls]).T
    middle, stretch = (low + high) / 2, np.where(high > low, high - low, 1) / (2 * BOUND)
    ranks = problem.ranking(starts, taken, weights)
    leaders = np.resize(np.argsort(ranks, kind="stable"), AGENTS)
    swarm = IAOA(len(low), TRIALS, AGENTS, seed)
    swarm.tell((starts[leaders] - middle) / stretch, ranks[leaders])
    while swarm.used < TRIALS:
        points = swarm.ask()
        swarm.tell(points, problem.ranking(problem.snap(middle + points * stretch), taken, weights))
    design, rank = problem.snap((middle + swarm.g * stretch)[None])[0], swarm.best
    inputs = np.arange(len(design))
    for _ in range(SWEEPS):
        scans = _scans(problem, design, inputs)
        parts = _apart(problem.ranking(np.vstack(scans), taken, weights), scans)
        order = np.argsort([part.min() for part in parts], kind="stable")
        moves = np.cumsum([scans[k][parts[k].argmin()] - design for k in order], axis=0)  # The best, added one by one.
        x = problem.snap(np.vstack([design + share * moves for share in (1, 0.5, 0.25)]))
        ranks = problem.ranking(x, taken, weights)
        if ranks.min() >= rank:
            break
        design, rank = x[ranks.argmin()], ranks.min()
        effects = np.array([np.ptp(part[np.abs(part - part[0]) < MISSED / 2]) for part in parts])  # Faults aside.
        inputs = np.union1d(inputs[order[:FEW]], inputs[effects >= MATTERS * effects.max()])
    return design, rank


def _apart(values: np.ndarray, scans: list[np.ndarray]) -> list[np.ndarray]:
    return np.split(values, np.cumsum([len(scan) for scan in scans])[:-1])


def _scans(problem: Problem, design: np.ndarray, inputs: np.ndarray) -> list[np.ndarray]:
    scans = []
    for j in inputs:
        c = problem.controls[j]
        values = np.r_[design[j], c.scan(SCAN_POINTS), c.snap(design[j] + np.r_[NUDGES * c.span, -c.step, c.step])]
        scans.append(np.where(np.arange(len(design)) == j, pd.unique(values)[:, None], design))
    return scans


def _weights(problem: Problem, design: np.ndarray) -> np.ndarray:
    scans = _scans(problem, design, np.arange(len(design)))
    effects = np.array([np.ptp(part) for part in _apart(problem.judge(np.vstack(scans))[0], scans)])
    ranges = np.array([1 if c.levels else c.usual[1] - c.usual[0] or 1 for c in problem.controls])
    return (effects >= MATTERS * effects.max()) / ranges


def _relaxed(problem: Problem, design: np.ndarray, taken: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Bring inputs that hardly matter to mid-range, as noise would push them to an end, for at most one error."""
    allowed = problem.judge(design[None])[0] + abs(problem.sign)
    middle = np.array([c.spread(np.array([0.5]))[0] for c in problem.controls])
    waiting = [j for j in np.flatnonzero(weights == 0) if not problem.controls[j].levels]
    while waiting:  # In turn, each input moves if it can. One batch of predictions tries the next few.
        moved = np.cumsum(np.eye(len(design))[waiting[:FEW]], axis=0) > 0
        x = np.where(moved, middle, design)
        fine = problem.ranking(x, taken, weights) <= np.arcsinh(allowed)  # So it has no fault either.
        count = int(np.cumprod(fine).sum())
        design, waiting = x[count - 1] if count else design, waiting[min(count + 1, len(fine)) :]
    return design


def _report(problem: Problem, x: np.ndarray) -> pd.DataFrame:
    goal, table = problem.goal, problem.table(x)
    loss, miss, novelty = problem.judge(x)
    value, lower, upper, _ = goal.outlook(goal.bundle.encoder_.codes(goal.bundle.assemble(table)))
    half = np.maximum(upper - value, value - lower)
    parts = [
        limit.bundle.evaluate(limit.bundle.assemble(table), level=limit.level)
        .drop(columns="out_of_range")
        .add_prefix(name and f"{name}_")
        for name, limit in {"": goal, **problem.limits}.items()
    ]
    tied = (loss - loss[0]) * goal.error <= half[0]
    flags = {"out_of_range": novelty > 1, "meets_limits": miss <= 0, "tied_with_best": tied & (tied.sum() > 1)}
    if novelty[0] > 1:
        log.warning("Every design within these bounds is far from the training data, so its prediction may be wrong.")
    if miss[0] > 0:
        log.warning("No design meets the limits with the uncertainty counted. This one comes nearest.")
    if not problem.sign and abs(value[0] - problem.value) > half[0]:
        log.warning(
            "No supported design reaches %g. The nearest prediction is %s.", problem.value, goal.shown(value[0])
        )
    if not goal.bundle.metrics.get("beats_baseline", 1):
        log.warning("In validation, the model did not beat its baseline, so its best design may be no better than any.")
    if tied.sum() > 1:
        log.info("The first %d designs tie within noise. Choose among them by cost or convenience.", tied.sum())
    return pd.concat([table.infer_objects(), *parts, pd.DataFrame(flags)], axis=1)
