"""Find the operating window, and say how sure it is."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from millsight.advise.demands import CHANCE
from millsight.advise.designs.sampling import seeded_generator
from millsight.advise.feasible.plant import Plant
from millsight.advise.goals.classes import ClassGoal
from millsight.advise.goals.goal import Goal
from millsight.advise.parsing import ControlSpec, parse_specs
from millsight.advise.window.boxes import Boxes
from millsight.advise.window.production import Chances, Production
from millsight.advise.window.setpoint import find_starts
from millsight.advise.window.widening import Widest, spread_over, widen
from millsight.bundle.joint import JointChance
from millsight.errors import UserError
from millsight.findings import Finding, Remedy
from millsight.wording import listing, percent, series

MAX_CONTROLS = 60
MAX_LEVEL = 0.999  # The batches that are drawn cannot show a rarer failure.
MAX_STARTS = 3  # Shared among the models, since each makes a search dearer.
MAX_RESTARTED_CONTROLS = 8
N_STATED_BATCHES = 1024
N_SETPOINTS = 16
N_SETPOINT_ROWS = 48
NOTABLE_UNSUPPORTED_SHARE = 0.05


@dataclass(frozen=True, kw_only=True)
class Window:
    """A window, or the best setpoint where none exists."""

    table: pd.DataFrame  # A row for each control. Without a window, `low` and `high` are blank.
    exists: bool
    level: float
    chance: float  # Of passing: on average over the window, or else at the setpoint.
    chance_of_each: tuple[float, ...]  # For each goal alone.
    findings: tuple[Finding, ...]
    goals: Sequence[Goal]
    boxes: Boxes
    box: np.ndarray
    setpoint: np.ndarray  # Of the free controls.

    @property
    def answer(self) -> str:
        """In a sentence or two."""
        if self.exists:
            return f"Within this window, {_share(self.chance)} of batches are expected to pass."
        return (
            f"No window exists in which {_share(self.level)} of batches can be trusted to pass. The best chance on "
            f"offer is {_share(self.chance)}, at the target settings."
        )


def find_window(
    goals: Sequence[Goal], controls: ControlSpec, *, level: float, constraints: str | Iterable[str] = (), seed: int = 0
) -> Window:
    """The largest box over which, on average, batches meet every goal's limits with a chance of `level`."""
    level = _checked_level(goals, level)
    rng = seeded_generator(seed)
    plant = Plant([goal.bundle for goal in goals])
    specs = _specs(plant, controls)
    joint = JointChance([goal.requirement for goal in goals])
    everything = Production.of(plant, specs, constraints=constraints, joint=joint)
    n_starts = max(1, MAX_STARTS // len(goals)) if everything.n_free <= MAX_RESTARTED_CONTROLS else 1
    starts = find_starts(everything, level, most=n_starts, rng=rng)
    grown = [widen(Boxes(everything.like(start), start, rng), level) for start in starts]
    widest = max(grown, key=lambda one: one.merit)
    boxes = widest.boxes
    production = boxes.production
    rungs = _setpoint(widest, level)
    box = widest.box if widest.reaches_level else np.column_stack([rungs, rungs])
    chances = widest.chances if widest.reaches_level else spread_over(boxes, box, N_STATED_BATCHES)

    table = _table(boxes, box, rungs).loc[list(specs)].reset_index(names="control")
    if not widest.reaches_level:
        table[["low", "high"]] = np.nan
    chance = float(np.mean(chances.joint if widest.reaches_level else chances.vouched))
    findings = [*production.feasible.findings, *_findings(goals, chances, exists=widest.reaches_level)]
    findings += _followers(production, specs)
    if production is not everything:
        findings.append(_narrowed(production, everything))
    return Window(
        table=table.assign(**{CHANCE: chance}),
        exists=widest.reaches_level,
        level=level,
        chance=chance,
        chance_of_each=tuple(chances.each.mean(axis=0).tolist()),
        findings=tuple(findings),
        goals=goals,
        boxes=boxes,
        box=box,
        setpoint=boxes.settings(rungs[None])[0],
    )


def _checked_level(goals: Sequence[Goal], level: float) -> float:
    """A highest risk that the user put on a class raises the level to match."""
    for goal in goals:
        if not goal.has_limits:
            remedies = [Remedy("Give either or both", option, placeholder="V") for option in ("--min", "--max")]
            raise UserError(f"Say what {goal.bundle.target!r} must be, since its model has no specification.", remedies)
    risks = [float(expit(goal.high)) for goal in goals if isinstance(goal, ClassGoal) and goal.is_stated]
    strictest = max([level, *(round(1 - risk, 12) for risk in risks)])
    if not (level > 0 and strictest <= MAX_LEVEL):
        raise UserError(
            f"The level is the share of batches that must pass, above 0 and up to {MAX_LEVEL}, such as 0.9, "
            f"not {strictest if level > 0 else level:g}."
        )
    return strictest


def _specs(plant: Plant, controls: ControlSpec) -> dict[str, object]:
    specs = parse_specs(controls, plant.ranges)
    if not 0 < len(specs) <= MAX_CONTROLS:
        remedy = Remedy("For each", "--control", placeholder="COLUMN")
        raise UserError(f"Name 1 to {MAX_CONTROLS} columns that the plant sets, not {len(specs)}.", [remedy])
    for bundle in plant.bundles:
        if dates := [name for name, own in bundle.formats.items() if name in specs and own["kind"] == "date"]:
            raise UserError(f"{dates[0]!r} is a date, so it cannot be a control.")
    return specs


def _setpoint(widest: Widest, level: float) -> np.ndarray:
    """The middle of the box, which leaves most room either way, unless it falls short. An idle control stays usual."""
    boxes = widest.boxes
    production = boxes.production
    box = widest.box
    candidates = np.vstack([box.sum(axis=1) // 2, boxes.draw(box, N_SETPOINTS - 1)])
    for j in np.flatnonzero(widest.is_idle):
        if j not in boxes.tied:
            usual = _usual_within(production.recorded[:, j], *boxes.ladders[j][box[j]])
            candidates[:, j] = np.abs(boxes.ladders[j] - usual).argmin().clip(*box[j])
    candidates = np.vstack([candidates[boxes.allows(candidates)], boxes.start[:, 0].clip(*box.T)])
    chances = production.mean_chances(boxes.settings(candidates), production.draw_rows(N_SETPOINT_ROWS, boxes.rng))
    is_middle_sound = widest.reaches_level and chances[0] >= min(level, chances.mean())
    return candidates[0 if is_middle_sound else chances.argmax()]


def _usual_within(recorded: np.ndarray, low: float, high: float) -> float:
    """Rows that were run elsewhere, as with the step skipped, would pull the median to an edge."""
    within = recorded[(recorded >= low) & (recorded <= high)]
    return float(np.median(within)) if len(within) else (low + high) / 2


def _table(boxes: Boxes, box: np.ndarray, setpoint: np.ndarray) -> pd.DataFrame:
    """By name. A follower's range is all that the free controls' ranges make it take."""
    production = boxes.production
    rungs = np.vstack([setpoint, boxes.corners(box)])
    settled, _ = production.settle(boxes.settings(rungs), np.full(len(rungs), boxes.usual_row))
    values = np.array([settled.min(axis=0), settled[0], settled.max(axis=0)])
    values[::2, : production.n_free] = boxes.settings(box.T)
    controls = production.feasible.controls
    rows = {
        control.name: control.cells(own).tolist()
        for control, own in zip(controls, values.T, strict=True)
        if not np.isnan(own).any()
    }
    return pd.DataFrame.from_dict(rows, orient="index", columns=["low", "target", "high"])


def _findings(goals: Sequence[Goal], chances: Chances, *, exists: bool) -> Iterator[Finding]:
    for goal in goals:
        if not goal.bundle.beats_baseline:
            yield Finding(
                "baseline_not_beaten",
                f"In validation, the model of {goal.bundle.target!r} did not beat its baseline, so the ranges may "
                "make no difference to it.",
            )
    unsupported_share = 1 - chances.is_supported.mean()
    if unsupported_share >= NOTABLE_UNSUPPORTED_SHARE:
        yield Finding(
            "unsupported_batches",
            f"As the other inputs vary, {percent(unsupported_share)} of batches at these settings are not feasible or "
            "are unlike the training rows. The search counted them as failed.",
            "Inputs that are set together with the controls should be controls too.",
        )
    if not exists and len(goals) > 1:
        each = zip(goals, chances.each.mean(axis=0), strict=True)
        alone = series(f"{percent(chance)} for {goal.bundle.target!r}" for goal, chance in each)
        yield Finding("chance_of_each", f"At the target settings, the chance of passing is {alone}.")


def _followers(production: Production, controls: Collection[str]) -> Iterator[Finding]:
    names = [follower.name for follower in production.followers]
    if own := tuple(name for name in names if name in controls):
        message = f"Set {listing(own)} from the other controls, to make up the rest."
        yield Finding("balance", message, columns=own)
    if others := tuple(name for name in names if name not in controls):
        message = f"To keep a total or a recipe, {listing(others)} must follow the controls as far as that takes."
        yield Finding("balance", message, columns=others)


def _narrowed(production: Production, everything: Production) -> Finding:
    share = len(production.records) / len(everything.records)
    keys = production.link_keys
    return Finding(
        "window_for_some_rows",
        f"Other settings go with {listing(keys)}, so only the {percent(share)} of production that was run like this "
        "setpoint is counted. The answer is for such batches only.",
        columns=tuple(keys),
    )


def _share(chance: float) -> str:
    """With a decimal where whole percentages would hide a difference from the level."""
    return f"{100 * chance:.1f}".removesuffix(".0") + "%" if 1 - MAX_LEVEL <= chance <= MAX_LEVEL else percent(chance)
