"""Response surface plans. No run lies outside the ranges."""

import numpy as np
import pydoe

from millsight.advise.feasible.feasible import Feasible
from millsight.advise.plans.arrays import regular_fraction
from millsight.advise.plans.asking import Basic, Shape, Wishes, levels_of
from millsight.advise.plans.factorial import SPARE_RUNS, check_can_optimise, from_coded
from millsight.advise.plans.optimal import Optimiser, grid, within
from millsight.errors import UserError

CUBE_RUNS = {2: 4, 3: 8, 4: 16, 5: 16, 6: 32, 7: 64, 8: 64}  # By factors: the fewest with resolution V.
BOX_BEHNKEN_FACTORS = range(3, 8)
USUAL_CENTRE_POINTS = 5
ENOUGH_CENTRE_POINTS = 3
MAX_CENTRE_POINTS = 10
SURFACE_LEVELS = 3
CONSTRAINED_LEVELS = 5
TITLES = {
    "faced": "face-centred central composite design",
    "rotatable": "rotatable central composite design",
    "box-behnken": "Box–Behnken design",
}


def surface_plan(feasible: Feasible, wishes: Wishes, rng: np.random.Generator) -> Basic:
    """A central composite or Box–Behnken design where one fits the rows and the constraints, else D-optimal."""
    fitting = [basic for basic in _classical(feasible, wishes) if feasible.allows(basic.x).all()]
    if fitting:
        return max(fitting, key=lambda basic: min(basic.n_centre_points, ENOUGH_CENTRE_POINTS))
    if wishes.shape is not None:
        raise UserError(
            f"No {TITLES[wishes.shape]} fits these factors, rows and constraints. Leave out the rows for its usual "
            "size, or the shape for an optimal plan."
        )
    levels = [levels_of(c, CONSTRAINED_LEVELS if feasible.rules else SURFACE_LEVELS) for c in feasible.controls]
    optimiser = Optimiser(feasible=feasible, candidates=within(feasible, grid(levels, rng), rng), levels=levels)
    least = optimiser.columns_needed(2)
    n_runs = least + SPARE_RUNS + 1 if wishes.basic_rows is None else wishes.basic_rows
    if n_runs < least:
        raise wishes.too_few("a response surface in these factors", least)
    check_can_optimise(n_runs)
    return Basic(x=optimiser.choose(n_runs, rng), title="D-optimal response surface design")


def _classical(feasible: Feasible, wishes: Wishes) -> list[Basic]:
    levels = [levels_of(control, SURFACE_LEVELS) for control in feasible.controls]
    varying = [j for j, own in enumerate(levels) if len(own) > 1]
    if any(feasible.controls[j].is_category or len(levels[j]) != SURFACE_LEVELS for j in varying):
        return []
    shapes: list[Shape] = ["faced", "box-behnken"] if wishes.shape is None else [wishes.shape]
    n_rows = wishes.basic_rows
    found: list[Basic] = []
    for shape in shapes:
        for coded in _coded_designs(shape, len(varying)):
            n_spare = USUAL_CENTRE_POINTS if n_rows is None else (n_rows - len(coded)) * wishes.replicates
            n_centre = n_spare if wishes.centre_points is None else wishes.centre_points
            if wishes.shape is not None and n_rows is not None and len(coded) + (not wishes.centre_points) > n_rows:
                if found:
                    continue
                raise wishes.too_few(f"a {TITLES[shape]}", len(coded) + (not wishes.centre_points))
            uses_the_rows = n_rows is None or wishes.centre_points is None or not n_spare
            has_a_centre = n_centre > 0 or (shape == "faced" and n_centre == 0 == wishes.centre_points)
            if uses_the_rows and has_a_centre and (wishes.shape or n_spare <= MAX_CENTRE_POINTS):
                found.append(
                    Basic(x=from_coded(feasible, varying, coded), title=TITLES[shape], n_centre_points=n_centre)
                )
    return found


def _coded_designs(shape: Shape, n_factors: int) -> list[np.ndarray]:
    """Without centre points, the smallest first. A rotatable design is shrunk until its axial runs are in range."""
    if shape == "box-behnken":
        return [pydoe.bbdesign(n_factors, center=0)] if n_factors in BOX_BEHNKEN_FACTORS else []
    if n_factors not in CUBE_RUNS:
        return []
    designs = []
    for n_cube in sorted({CUBE_RUNS[n_factors], 2**n_factors}):
        cube = pydoe.ff2n(n_factors) if n_cube == 2**n_factors else regular_fraction(n_factors, n_cube)
        reach = n_cube**0.25 if shape == "rotatable" else 1
        designs.append(np.vstack([cube / reach, pydoe.star(n_factors, alpha="faced", center=(0, 0))[0]]))
    return designs
