"""Plans that fill the space: a Latin hypercube, or under constraints, the centres of equal parts of the region."""

import math
import warnings

import numpy as np

from millsight.advise.controls import MIN_STEPS, Control
from millsight.advise.feasible.feasible import Feasible
from millsight.advise.plans.asking import Basic, Wishes, with_finer_step
from millsight.advise.plans.factorial import factorial_plan
from millsight.errors import UserError

MAX_POLISHED_ROWS = 300  # Larger plans are even enough as they are drawn, and polishing them is slow.
MIN_STEPS_PER_ROW = 4  # So that rounding does not move a value out of its part of the range.
USUAL_ROWS_PER_FACTOR = 10
MAX_CROSSED_LEVELS = 5
PAIRINGS = 300
POOL_ROWS = 3000
POOL_DRAWS = 20_000


def space_plan(feasible: Feasible, wishes: Wishes, rng: np.random.Generator) -> Basic:
    """Each range is cut into as many equal parts as there are runs, and each part is used once."""
    from scipy.stats import qmc

    controls = feasible.controls
    n_runs = USUAL_ROWS_PER_FACTOR * len(controls) if wishes.basic_rows is None else wishes.basic_rows
    if n_runs < 1:
        raise wishes.too_few("a plan", 1)
    polish = "random-cd" if 2 < n_runs <= MAX_POLISHED_ROWS and len(controls) > 1 else None
    x = _spread(
        controls, qmc.LatinHypercube(len(controls), scramble=False, optimization=polish, seed=rng).random(n_runs)
    )
    if polish:
        x = _with_crossed_levels(controls, x, rng)
    if feasible.allows(x).all():
        return Basic(x=x, title="Latin hypercube")
    return Basic(x=_fill_region(feasible, n_runs, rng), title="space-filling plan within the constraints")


def _spread(controls: list[Control], shares: np.ndarray) -> np.ndarray:
    """Settings for points of the unit cube. Steps and listed values each get an equal part of it."""
    decimals = max(0, math.ceil(math.log10(MIN_STEPS_PER_ROW * len(shares) / MIN_STEPS)))
    columns = []
    for control, own in zip(controls, shares.T, strict=True):
        if control.choices or control.is_continuous:
            columns.append(with_finer_step(control, decimals).spread(own))
        else:
            columns.append(control.snap(control.bounds[0] + control.step * np.floor(own * (control.step_range[1] + 1))))
    return np.column_stack(columns)


def _with_crossed_levels(controls: list[Control], x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Factors of a few levels get a factorial plan, since a hypercube may confuse them with each other."""
    levels = {j: np.unique(column) for j, column in enumerate(x.T)}
    coarse = [j for j, own in levels.items() if 1 < len(own) <= MAX_CROSSED_LEVELS and not controls[j].is_continuous]
    if len(coarse) < 2:
        return x
    listed = [Control(name=str(j), bounds=(0, 1), usual=(0, 1), span=1, choices=tuple(levels[j])) for j in coarse]
    try:
        crossed = factorial_plan(Feasible(controls=listed), Wishes(ranges=(), rows=len(x)), rng).x
    except UserError:  # The runs are too few to tell the levels apart in any plan.
        return x
    if any(np.ptp(np.unique_counts(column).counts) > 1 for column in crossed.T):
        return x
    others = np.delete(x, coarse, axis=1)
    centred = (others - others.mean(axis=0)) / np.maximum(others.std(axis=0), np.finfo(float).tiny)
    indicators = np.hstack([column[:, None] == np.unique(column) for column in crossed.T])
    orders = (rng.permutation(len(x)) for _ in range(PAIRINGS))
    paired = x.copy()
    paired[:, coarse] = crossed[min(orders, key=lambda order: np.square(centred.T @ indicators[order]).sum())]
    return paired


def _fill_region(feasible: Feasible, n_runs: int, rng: np.random.Generator) -> np.ndarray:
    """Cluster many feasible settings, and take the one nearest to each cluster's centre."""
    from scipy.cluster.vq import kmeans2
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial.distance import cdist

    n_pool = max(POOL_ROWS, n_runs)
    drawn = feasible.snap(_spread(feasible.controls, rng.random((POOL_DRAWS, len(feasible.controls)))))
    pool = drawn[feasible.allows(drawn)][:n_pool]
    if len(pool) < max(n_runs, min(n_pool, USUAL_ROWS_PER_FACTOR * n_runs)):  # The region is thin, or an equation.
        pool = np.vstack([pool, feasible.sample(n_pool, rng)])
    distinct = np.unique(pool, axis=0)
    if len(distinct) <= n_runs or n_runs > MAX_POLISHED_ROWS:
        return rng.permutation(distinct)[np.arange(n_runs) % len(distinct)]
    points = np.hstack([_coordinates(c, column) for c, column in zip(feasible.controls, distinct.T, strict=True)])
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # An empty cluster keeps its first centre.
        centres, _ = kmeans2(points, n_runs, minit="++", rng=rng)
    return distinct[linear_sum_assignment(cdist(centres, points, "sqeuclidean"))[1]]


def _coordinates(control: Control, settings: np.ndarray) -> np.ndarray:
    if control.is_category:
        return (settings[:, None] == np.array(control.choices)) / np.sqrt(2)
    return settings[:, None] / (np.ptp(settings) or 1.0)
