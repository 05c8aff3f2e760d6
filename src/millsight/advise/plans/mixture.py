"""Plans for parts that add up to a total, perhaps with process factors beside them."""

from dataclasses import dataclass
from itertools import combinations
from keyword import iskeyword

import numpy as np
import pydoe

from millsight.advise.controls import Control
from millsight.advise.feasible.constraints import parse_constraints
from millsight.advise.feasible.feasible import Feasible
from millsight.advise.plans.asking import Basic, Wishes, levels_of
from millsight.advise.plans.factorial import SPARE_RUNS, check_can_optimise
from millsight.advise.plans.optimal import MAX_CANDIDATES, Optimiser, grid, within
from millsight.dataset.target import MIN_RUNS
from millsight.errors import UserError
from millsight.wording import compact

PERCENT = 100.0
CORNER_DECIMALS = 12
MAX_PAIRED_VERTICES = 40
PROCESS_LEVELS = 3
USUAL_CENTRE_POINTS = 2
ROUND_OFF = 1e-9  # As a share of the total.


@dataclass(frozen=True)
class Blend:
    """The positions of the parts among the controls, and their total."""

    parts: list[int]
    total: float

    def equation(self, controls: list[Control]) -> str:
        """As a constraint."""
        names = [controls[j].name for j in self.parts]
        quoted = [name if name.isidentifier() and not iskeyword(name) else f"`{name}`" for name in names]
        return f"{' + '.join(quoted)} == {compact(self.total, digits=15)}"


def find_blend(controls: list[Control], wishes: Wishes) -> tuple[Blend, bool]:
    """From a constraint such as `a + b + c == 100`, or else from all the ranges. Also gives whether it was stated."""
    names = [control.name for control in controls]
    for constraint in parse_constraints(wishes.constraints):
        columns = constraint.columns_among(names)
        trials = np.vstack([np.zeros(len(columns)), np.eye(len(columns)), np.full(len(columns), 2)])
        gaps = np.subtract(*constraint.sides(dict(zip(columns, trials.T, strict=True))))
        slopes = (gaps[1:] - gaps[0]) / trials[1:].sum(axis=1) if columns else np.zeros(1)
        if constraint.is_equation and len(columns) > 1 and np.allclose(slopes, slopes[0]) and slopes[0]:
            return Blend(sorted({names.index(name) for name in columns.values()}), -gaps[0] / slopes[0]), True
    parts = [j for j, control in enumerate(controls) if not control.choices]
    if len(parts) < 2:
        raise UserError("A mixture needs two parts or more, each with a range such as resin=20:60.")
    are_shares = max(controls[j].bounds[1] for j in parts) <= 1
    return Blend(parts, wishes.total or (1.0 if are_shares else PERCENT)), False


def mixture_plan(feasible: Feasible, wishes: Wishes, rng: np.random.Generator, blend: Blend) -> Basic:
    """A simplex design where the region is a whole simplex, and otherwise D-optimal for Scheffé's quadratic."""
    controls = feasible.controls
    low, high = np.array([controls[j].bounds for j in blend.parts]).T
    free_amount = blend.total - low.sum()
    is_simplex = (high - low >= free_amount - ROUND_OFF * blend.total).all()
    n_runs = wishes.basic_rows
    levels = [levels_of(control, PROCESS_LEVELS) for control in controls]

    def settings(blends: np.ndarray) -> np.ndarray:
        """Each blend, with each combination of the other factors."""
        others = [np.arange(len(blends)), *(own[:1] if j in blend.parts else own for j, own in enumerate(levels))]
        crossed = grid(others, rng)
        x = crossed[:, 1:]
        x[:, blend.parts] = blends[crossed[:, 0].astype(int)]
        return feasible.repair(feasible.snap(x))

    fixed = None
    is_alone = all(len(own) == 1 for j, own in enumerate(levels) if j not in blend.parts)
    if is_simplex and is_alone and (simplex := _simplex_design(len(low), n_runs)):
        x = settings(low + free_amount * simplex[0])
        n_runs = n_runs or max(len(x), MIN_RUNS // wishes.replicates)
        if feasible.allows(x).all():
            if len(x) == n_runs:
                return Basic(x=x, title=simplex[1])
            fixed = Basic(x=x, title=f"{simplex[1]} with some runs repeated")

    candidates = within(feasible, settings(_candidate_blends(low, high, blend.total, rng)), rng)
    parts = tuple(controls[j].name for j in blend.parts if np.ptp(candidates[:, j]))
    optimiser = Optimiser(feasible=feasible, candidates=candidates, parts=parts)
    if n_runs is None:
        n_runs = max(optimiser.columns_needed(2) + SPARE_RUNS, MIN_RUNS)
    if n_runs < optimiser.columns_needed(1):
        raise wishes.too_few("telling these parts' effects apart", optimiser.columns_needed(1))
    check_can_optimise(n_runs)
    if fixed is not None:
        return Basic(x=np.vstack([fixed.x, optimiser.choose(n_runs - len(fixed.x), rng, fixed.x)]), title=fixed.title)
    n_centre = USUAL_CENTRE_POINTS if wishes.rows is None and is_alone else 0
    return Basic(x=optimiser.choose(n_runs, rng), title="D-optimal mixture design", n_centre_points=n_centre)


def _simplex_design(n_parts: int, n_runs: int | None) -> tuple[np.ndarray, str] | None:
    """The usual one, with blends inside the region too, or else the largest that fits."""
    lattice = pydoe.simplex_lattice_design(n_parts, 2)
    centre = np.full((1, n_parts), 1 / n_parts)
    with_centre = np.unique(np.vstack([lattice, centre]), axis=0)
    augmented = np.vstack([with_centre, (np.eye(n_parts) + centre) / 2]), "augmented simplex-lattice design"
    if n_runs is None or n_runs >= len(augmented[0]):
        return augmented
    designs = [(with_centre, "simplex-lattice design with its centroid"), (lattice, "simplex-lattice design")]
    return next((design for design in designs if len(design[0]) <= n_runs), None)


def _candidate_blends(low: np.ndarray, high: np.ndarray, total: float, rng: np.random.Generator) -> np.ndarray:
    """The region's corners, the points halfway between them, and its centre."""
    orders = (rng.permutation(len(low)) for _ in range(MAX_CANDIDATES))
    corners = np.unique(np.round([_corner(low, high, total, order) for order in orders], CORNER_DECIMALS), axis=0)
    paired = rng.permutation(corners)[:MAX_PAIRED_VERTICES]
    middles = [(first + second) / 2 for first, second in combinations(paired, 2)]
    return np.vstack([corners, *middles, corners.mean(axis=0)])


def _corner(low: np.ndarray, high: np.ndarray, total: float, order: np.ndarray) -> np.ndarray:
    """Fill the parts in this order until the total is reached."""
    room = (high - low)[order]
    corner = low.copy()
    corner[order] += np.clip(total - low.sum() - (room.cumsum() - room), 0, room)
    return corner
