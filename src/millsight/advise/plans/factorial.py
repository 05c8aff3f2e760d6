"""Factorial and screening plans. A range gives two levels, at its ends."""

import math

import numpy as np
import pydoe

from millsight.advise.feasible.feasible import Feasible
from millsight.advise.plans.arrays import orthogonal_array
from millsight.advise.plans.asking import Basic, Wishes, levels_of, settings_at
from millsight.advise.plans.optimal import MAX_OPTIMAL_RUNS, Optimiser, grid, within
from millsight.dataset.target import MIN_RUNS
from millsight.errors import UserError

MAX_USUAL_FULL_RUNS = 54
USUAL_FRACTION_RUNS = 32
MAX_SPARE_CENTRE_POINTS = 5
SPARE_RUNS = 4  # Beyond an optimal plan's terms, to measure the noise.
MIN_DEFINITIVE_FACTORS = 4
MAX_FAKE_FACTORS = 8


def factorial_plan(feasible: Feasible, wishes: Wishes, rng: np.random.Generator) -> Basic:
    """The full factorial or an orthogonal part of it where one fits the rows and the constraints, else D-optimal."""
    levels = [levels_of(control, 2) for control in feasible.controls]
    sizes = [len(own) for own in levels if len(own) > 1]
    n_runs = wishes.basic_rows
    if n_runs is None:
        n_runs = _usual_runs(sizes, is_screening=wishes.kind == "screening")
    for basic in _classical(feasible, wishes, levels, n_runs):
        if feasible.allows(basic.x).all():
            return basic

    candidates = within(feasible, grid(levels, rng), rng)
    optimiser = Optimiser(
        feasible=feasible, candidates=candidates, levels=levels, as_categories=True, has_squares=False
    )
    if n_runs < optimiser.columns_needed(1):
        raise wishes.too_few("telling these factors' effects apart", optimiser.columns_needed(1))
    n_full = math.prod(sizes)
    is_every_setting = n_full <= n_runs and (not feasible.rules or all(c.choices for c in feasible.controls))
    if is_every_setting:
        full = grid(levels, rng, most=n_full)
        full = full[feasible.allows(full)]
        copies = np.tile(full, (n_runs // len(full), 1))
        n_more = n_runs - len(copies)
        if not n_more:
            return Basic(x=copies, title="plan of every feasible combination")
        extra = optimiser.choose(n_more, rng, copies) if n_runs <= MAX_OPTIMAL_RUNS else rng.permutation(full)[:n_more]
        return Basic(x=np.vstack([copies, extra]), title="full factorial with some runs repeated")
    check_can_optimise(n_runs)
    return Basic(x=optimiser.choose(n_runs, rng), title="D-optimal plan")


def check_can_optimise(n_runs: int) -> None:
    """Refuse an optimal plan that would take long to find, and that nobody needs."""
    if n_runs > MAX_OPTIMAL_RUNS:
        raise UserError(
            f"An optimal plan has at most {MAX_OPTIMAL_RUNS} runs, not {n_runs:,}. Ask for replicates of a smaller "
            "one, or for the kind 'space'."
        )


def _usual_runs(sizes: list[int], *, is_screening: bool) -> int:
    """The smallest plan that a statistician would be content with, and that has runs enough to analyse."""
    n_full = math.prod(sizes)
    n_main = 1 + sum(size - 1 for size in sizes)
    if n_full <= MIN_RUNS or (n_full <= MAX_USUAL_FULL_RUNS and not is_screening):
        return n_full
    if set(sizes) == {2}:
        if is_screening:
            return max(MIN_RUNS, 4 * math.ceil(n_main / 4))
        return max(USUAL_FRACTION_RUNS, 2 ** math.ceil(math.log2(2 * len(sizes))))
    balanced = math.lcm(*sizes)
    least = n_main + SPARE_RUNS if is_screening else 2 * n_main + SPARE_RUNS
    return min(n_full, balanced * math.ceil(least / balanced) if balanced <= least else least)


def _classical(feasible: Feasible, wishes: Wishes, levels: list[np.ndarray], n_runs: int) -> list[Basic]:
    """The best first. Where ranges have a middle, a few rows beyond a full or regular plan are centre points."""
    varying = [j for j, own in enumerate(levels) if len(own) > 1]
    sizes = [len(levels[j]) for j in varying]
    has_middles = all(len(levels_of(feasible.controls[j], 3)) > len(levels[j]) for j in varying)
    may_add_centres = has_middles and wishes.centre_points is None
    found = _definitive(feasible, varying, n_runs) if has_middles and wishes.kind == "screening" else []
    for n_centre in range(MAX_SPARE_CENTRE_POINTS + 1 if may_add_centres else 1):
        array = _array(sizes, n_runs - n_centre)
        if array is not None:
            x = np.tile([own[0] for own in levels], (n_runs - n_centre, 1))
            for j, positions in zip(varying, array[0].T, strict=True):
                x[:, j] = levels[j][positions]
            return [*found, Basic(x=x, title=array[1], n_centre_points=n_centre * wishes.replicates)]
    return found


def _array(sizes: list[int], n_runs: int) -> tuple[np.ndarray, str] | None:
    n_copies, n_over = divmod(n_runs, math.prod(sizes))
    if n_copies < 1:
        return orthogonal_array(sizes, n_runs) if n_runs > 0 else None
    if n_over:
        return None
    title = "full factorial" if n_copies == 1 else f"full factorial made {n_copies} times"
    return np.tile(pydoe.fullfact(sizes).astype(int), (n_copies, 1)), title


def _definitive(feasible: Feasible, varying: list[int], n_runs: int) -> list[Basic]:
    """Jones and Nachtsheim's design of three levels, which has one run more than a multiple of four."""
    n_fake = (n_runs - 1) // 2 - len(varying)
    if len(varying) < MIN_DEFINITIVE_FACTORS or n_runs % 4 != 1 or not 0 <= n_fake <= MAX_FAKE_FACTORS:
        return []
    try:
        design = pydoe.definitive_screening_design(len(varying) + n_fake)
    except ValueError:  # No conference matrix has that order.
        return []
    if len(design) != n_runs:
        return []
    return [Basic(x=from_coded(feasible, varying, design[:, : len(varying)]), title="definitive screening design")]


def from_coded(feasible: Feasible, varying: list[int], coded: np.ndarray) -> np.ndarray:
    """Settings for coded runs of the controls that vary."""
    whole = np.zeros((len(coded), len(feasible.controls)))
    whole[:, varying] = coded
    return np.column_stack([settings_at(c, column) for c, column in zip(feasible.controls, whole.T, strict=True)])
