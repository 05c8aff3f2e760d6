"""From what the user asks for to a sheet of runs, and what it can and cannot tell apart."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from millsight.advise.designs.sampling import seeded_generator
from millsight.advise.feasible.describing import describe
from millsight.advise.feasible.feasible import Feasible
from millsight.advise.plans.asking import Basic, Wishes, levels_of, read_factors, settings_at, with_finer_step
from millsight.advise.plans.blocking import assign_blocks
from millsight.advise.plans.columns import BLOCK, ORDER_COLUMNS
from millsight.advise.plans.factorial import factorial_plan
from millsight.advise.plans.mixture import Blend, find_blend, mixture_plan
from millsight.advise.plans.optimal import MAX_OPTIMAL_RUNS, grid
from millsight.advise.plans.space import space_plan
from millsight.advise.plans.surface import surface_plan
from millsight.dataset.experiment import MAX_FACTORS, MIN_RUNS_PER_BLOCK
from millsight.dataset.plans import follows_a_plan
from millsight.dataset.target import MIN_RUNS
from millsight.doe.aliases import Aliasing
from millsight.doe.layout import Layout
from millsight.errors import UserError
from millsight.findings import Finding
from millsight.tables.source import LIMITS

FINER_DECIMALS = 2  # So that the middle of a range, or a third of a mixture, is near enough.


@dataclass(frozen=True, kw_only=True)
class Sheet:
    """The runs in the order to make them, and what the user should know of them."""

    table: pd.DataFrame
    findings: tuple[Finding, ...]


def make_sheet(wishes: Wishes) -> Sheet:
    """With no kind, listed levels get a factorial plan, and anything with a range a Latin hypercube."""
    wishes.check()
    rng = seeded_generator(wishes.seed)
    constraints = [wishes.constraints] if isinstance(wishes.constraints, str) else list(wishes.constraints)
    wishes = replace(wishes, constraints=constraints)
    feasible, blend = _region(wishes, constraints)
    kind = wishes.kind or _usual_kind(feasible, wishes)
    if blend is not None:
        basic = mixture_plan(feasible, wishes, rng, blend)
    else:
        plan = {"space": space_plan, "surface": surface_plan}.get(kind, factorial_plan)
        basic = plan(feasible, wishes, rng)

    n_centre = basic.n_centre_points if wishes.centre_points is None else wishes.centre_points
    if len(basic.x) * wishes.replicates + n_centre > LIMITS["rows"]:
        raise UserError(f"A plan has at most {LIMITS['rows']:,} rows. Ask for fewer replicates or centre points.")
    x = np.vstack([np.tile(basic.x, (wishes.replicates, 1)), _centres(feasible, basic, n_centre, rng, blend=blend)])
    parts = [] if blend is None else [feasible.controls[j].name for j in blend.parts if np.ptp(x[:, j])]
    settings = feasible.table(x)
    blocks = _blocks(settings, wishes, n_basic=len(basic.x), parts=parts, rng=rng)

    findings = [_description(basic, wishes, n_runs=len(x), n_centre=n_centre)]
    is_for_terms = kind != "space" and len(x) <= MAX_OPTIMAL_RUNS and settings.nunique().max() > 1
    if is_for_terms and (sentences := Aliasing(Layout(settings, blocks=blocks, parts=parts)).sentences()):
        findings.append(Finding("aliases", " ".join(sentences)))
    order = np.lexsort([rng.permutation(len(x)), blocks])
    bookkeeping = {}
    if is_for_terms and len(x) >= MIN_RUNS and not follows_a_plan(settings.loc[:, settings.nunique() > 1]):
        bookkeeping = dict(zip(ORDER_COLUMNS, (order + 1, np.arange(1, len(x) + 1)), strict=True))
    if wishes.blocks > 1:
        bookkeeping[BLOCK] = blocks[order] + 1
    return Sheet(table=_table(feasible, settings.iloc[order], bookkeeping, wishes), findings=tuple(findings))


def _region(wishes: Wishes, constraints: list[str]) -> tuple[Feasible, Blend | None]:
    controls = read_factors(wishes)
    if wishes.kind not in (None, "space"):
        controls = [with_finer_step(control, FINER_DECIMALS) for control in controls]
        n_varying = sum(len(levels_of(control, 2)) > 1 for control in controls)
        if not 0 < n_varying <= MAX_FACTORS:
            raise UserError(f"A plan of the kind {wishes.kind!r} varies 1 to {MAX_FACTORS} inputs, not {n_varying}.")
    blend = None
    if wishes.kind == "mixture":
        blend, is_stated = find_blend(controls, wishes)
        constraints = constraints if is_stated else [blend.equation(controls), *constraints]
    feasible = describe(controls, constraints=constraints)
    feasible.check()
    return feasible, blend


def _usual_kind(feasible: Feasible, wishes: Wishes) -> str:
    sizes = [len(control.choices) for control in feasible.controls]
    is_listed = all(sizes) and max(sizes) > 1 and len(sizes) <= MAX_FACTORS
    n_runs = wishes.basic_rows or 0
    is_too_large = MAX_OPTIMAL_RUNS < n_runs < np.prod(sizes, dtype=float)
    return "factorial" if is_listed and not is_too_large else "space"


def _centres(
    feasible: Feasible, basic: Basic, count: int, rng: np.random.Generator, *, blend: Blend | None
) -> np.ndarray:
    """The middle of each number, with each category in turn. Where that is not feasible, the middle of the runs."""
    controls = feasible.controls
    if not count:
        return basic.x[:0]
    if all(control.is_category for control in controls):
        raise UserError("Centre points need a factor that is a number, and these are all categories.")
    levels = [np.array(c.choices) if c.is_category else settings_at(c, np.zeros(1)) for c in controls]
    has_no_middle = np.array([len(control.choices) == 2 and not control.is_category for control in controls])
    centres = grid(levels, rng)
    centres = centres[np.arange(count) % len(centres)]
    if blend is not None or not feasible.allows(centres).all():
        is_number = [not control.is_category for control in controls]
        centres[:, is_number] = np.unique(basic.x, axis=0).mean(axis=0)[is_number]
        centres = feasible.repair(feasible.snap(centres))
    elif has_no_middle.any():  # The user has asked for the middle of two listed numbers.
        opened = [replace(c, choices=()) if lacks else c for c, lacks in zip(controls, has_no_middle, strict=True)]
        centres[:, has_no_middle] = np.mean([control.bounds for control in controls], axis=1)[has_no_middle]
        feasible = replace(feasible, controls=opened)
    if not feasible.allows(centres).all():
        raise UserError("The middle of the region breaks a constraint, so the plan can have no centre points.")
    return centres


def _blocks(
    settings: pd.DataFrame, wishes: Wishes, *, n_basic: int, parts: list[str], rng: np.random.Generator
) -> np.ndarray:
    """Whole replicates where they go round. Centre points are dealt out in turn, from the smallest block."""
    n_blocks = wishes.blocks
    n_planned = n_basic * wishes.replicates
    if n_blocks > 1 and n_planned < MIN_RUNS_PER_BLOCK * n_blocks:
        raise UserError(
            f"Too few rows: {n_blocks} blocks need {MIN_RUNS_PER_BLOCK * n_blocks} or more, not {n_planned}."
        )
    if wishes.replicates % n_blocks == 0:
        planned = np.arange(n_planned) // n_basic % n_blocks
    elif n_planned > MAX_OPTIMAL_RUNS or settings.shape[1] > MAX_FACTORS or settings.nunique().max() == 1:
        planned = rng.permutation(n_planned) % n_blocks
    else:
        planned = assign_blocks(Layout(settings[:n_planned], parts=parts), n_blocks, rng)
    return np.r_[planned, np.arange(n_planned, len(settings)) % n_blocks]


def _description(basic: Basic, wishes: Wishes, *, n_runs: int, n_centre: int) -> Finding:
    message = f"{n_runs:,} runs: {'an' if basic.title[0] in 'ao' else 'a'} {basic.title}"
    if wishes.replicates > 1:
        message += f", replicated {wishes.replicates} times"
    if n_centre:
        message += f", with {n_centre} at the centre"
    if wishes.blocks > 1:
        message += f", in {wishes.blocks} blocks"
    advice = "Make them in the order given, which is shuffled."
    if n_runs < MIN_RUNS:
        advice += f" Training needs {MIN_RUNS} or more, so add replicates."
    return Finding("plan", f"{message}.", advice)


def _table(
    feasible: Feasible, settings: pd.DataFrame, bookkeeping: dict[str, np.ndarray], wishes: Wishes
) -> pd.DataFrame:
    table = settings.reset_index(drop=True)
    for control in feasible.controls:
        if (
            control.choices
            and not control.is_category
            and (table[control.name] == table[control.name].astype(int)).all()
        ):
            table[control.name] = table[control.name].astype(int)
    for name in bookkeeping:
        if name in table or name in wishes.targets:
            raise UserError(f"The plan needs a column named {name!r} of its own. Rename yours.")
    return pd.DataFrame({**bookkeeping, **dict(table.items()), **dict.fromkeys(wishes.targets, np.nan)})
