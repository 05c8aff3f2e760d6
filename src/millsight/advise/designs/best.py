"""The best settings of all inputs by one model, within limits on others, and what the user should know of them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from millsight.advise.demands import CHANCE
from millsight.advise.designs.problem import CHEAPEST, Problem
from millsight.advise.designs.sampling import seeded_generator
from millsight.advise.designs.search import DesignSearch
from millsight.advise.designs.trade_off import Terms, frontier
from millsight.advise.goals.quantity import QuantityGoal
from millsight.errors import UserError
from millsight.findings import Finding
from millsight.wording import cell, compact, percent, series

MAX_DESIGNS = 20
MAX_NAMED_SETTINGS = 8


@dataclass(frozen=True, kw_only=True)
class Designs:
    """The best settings that a search found. Each table has the settings, the predictions, the chance and the cost."""

    table: pd.DataFrame  # A row for each design, best first, with flags.
    near_misses: pd.DataFrame  # Better on the aim, but not sure enough to meet the limits.
    trade_off: pd.DataFrame  # The best that was found at each chance or cost. It is empty unless one of them binds.
    terms: Terms | None  # Which of those two.
    findings: tuple[Finding, ...]


def find_designs(problem: Problem, *, count: int = 3, seed: int = 0) -> Designs:
    """Up to `count` distinct designs, best first. If none meets the limits near the data, the nearest, flagged."""
    if not 1 <= count <= MAX_DESIGNS:
        raise UserError(f"Ask for 1 to {MAX_DESIGNS} designs, not {count}.")
    rng = seeded_generator(seed)
    search = DesignSearch(problem, rng)
    x = search.run(count)
    judgement = problem.judge(x)
    is_within_noise = (judgement.loss - judgement.loss[0]) * problem.loss_unit <= _noise(problem, x[:1])
    flags = {
        "out_of_range": judgement.novelty > 1,
        "meets_limits": judgement.miss <= 0,
        "tied_with_best": is_within_noise,
    }
    described = _described(problem, x)
    table = pd.concat([described, pd.DataFrame(flags)], axis=1)

    front = frontier(search.trials, x[0], rng)
    near_misses = _described(problem, front.near_misses) if front and len(front.near_misses) else described[:0]
    return Designs(
        table=table,
        near_misses=near_misses,
        trade_off=_described(problem, front.designs) if front else described[:0],
        terms=front.terms if front else None,
        findings=(
            *problem.feasible.findings,
            *_findings(problem, table, x),
            *_near_miss_findings(problem, near_misses, table),
        ),
    )


def cost_column(problem: Problem) -> str:
    """Its name, which is not that of an input."""
    return "total_cost" if "cost" in problem.plant.ranges else "cost"


def aim_in_words(problem: Problem, design: pd.Series) -> str:
    """What one row of a table achieves, such as "a predicted flow of 20"."""
    goal = problem.goal
    if goal is None or problem.aim == CHEAPEST:
        return f"a cost of {compact(design[cost_column(problem)], digits=5)}"
    if goal.bundle.task.is_classification:
        return f"a risk of {percent(aim_values(problem, design.to_frame().T)[0])}"
    return f"a predicted {goal.bundle.target} of {goal.shown(design['prediction'])}"


def aim_values(problem: Problem, table: pd.DataFrame) -> np.ndarray:
    """Each design's cost, prediction or risk: whichever is the aim."""
    goal = problem.goal
    if goal is None or problem.aim == CHEAPEST:
        return table[cost_column(problem)].to_numpy(float)
    if goal.bundle.task.is_classification:
        return 1 - table[f"probability_{goal.bundle.classes[goal.requirement.wanted]}"].to_numpy(float)
    return table["prediction"].to_numpy(float)


def _described(problem: Problem, x: np.ndarray) -> pd.DataFrame:
    """The columns of a model with limits start with its name."""
    settings = problem.table(x)
    parts = [
        goal.predictions(settings).drop(columns="out_of_range").add_prefix(prefix)
        for prefix, goal in problem.goals.items()
    ]
    table = pd.concat([settings.infer_objects(), *parts], axis=1)
    if problem.stated_demands.goals:
        table[CHANCE] = problem.stated_demands.raw_chance(settings)
    if problem.prices:
        table[cost_column(problem)] = problem.cost(x)
    return table


def _noise(problem: Problem, best: np.ndarray) -> float:
    """How far the best design's interval reaches from its value; or the least difference in cost that counts."""
    if problem.goal is None or problem.aim == CHEAPEST:
        return problem.cost_unit
    outlook = problem.goal.raw_outlook(problem.table(best))
    return max(outlook.upper[0] - outlook.value[0], outlook.value[0] - outlook.lower[0])


def _findings(problem: Problem, table: pd.DataFrame, x: np.ndarray) -> Iterator[Finding]:
    best = table.iloc[0]
    if best["out_of_range"]:
        yield Finding(
            "designs_out_of_range",
            "Every design within these bounds is far from the training data, so its prediction may be wrong.",
        )
    if not best["meets_limits"]:
        nearest_chance = (
            "No design meets the limits with the uncertainty counted. This one comes nearest: its chance of meeting "
            f"them is {percent(best[CHANCE])}."
        )
        yield Finding("limits_missed", " ".join([nearest_chance, *_unfitting_intervals(problem, x[:1])]))
    wanted = problem.wanted_value
    if problem.goal and wanted is not None and abs(best["prediction"] - wanted) > _noise(problem, x[:1]):
        nearest = problem.goal.shown(best["prediction"])
        yield Finding(
            "value_not_reached", f"No supported design reaches {compact(wanted)}. The nearest prediction is {nearest}."
        )
    for prefix, goal in problem.goals.items():
        yield from goal.findings
        if not goal.bundle.beats_baseline:
            model = f"the model of {goal.bundle.target!r}" if prefix else "the model"
            yield Finding(
                "baseline_not_beaten",
                f"In validation, {model} did not beat its baseline, so its best design may be no better than any.",
            )
    n_tied = table["tied_with_best"].sum()
    if n_tied > 1 and problem.aim != CHEAPEST:
        yield Finding(
            "tied_designs",
            f"The first {n_tied} designs tie within noise.",
            advice="Choose among them by cost or convenience.",
        )


def _unfitting_intervals(problem: Problem, design: np.ndarray) -> Iterator[str]:
    """A sentence for each. An interval leaves out results on both sides, so it can miss where the chance would do."""
    for goal in problem.demands.goals:
        outlook = goal.raw_outlook(problem.table(design))
        if isinstance(goal, QuantityGoal) and goal.interval_miss(outlook)[0] > 0:
            ends = [outlook.lower[0], outlook.upper[0]]
            farthest = goal.shown(ends[goal.miss(np.array(ends)).argmax()])
            interval = f"{percent(goal.required_chance)} interval of {goal.bundle.target!r}"
            yield f"The {interval} must fit too, and it reaches {farthest}."


def _near_miss_findings(problem: Problem, near_misses: pd.DataFrame, table: pd.DataFrame) -> Iterator[Finding]:
    """The likeliest, with the settings in which it differs from the best design."""
    if not len(near_misses):
        return
    miss = near_misses.iloc[0]
    best = table.iloc[0]
    names = [control.name for control in problem.controls if miss[control.name] != best[control.name]]
    settings = series((f"{name} = {cell(miss[name])}" for name in names), most=MAX_NAMED_SETTINGS)
    yield Finding(
        "near_miss",
        f"A near miss has {aim_in_words(problem, miss)}, against {aim_in_words(problem, best)}, and its chance of "
        f"meeting the limits is {percent(miss[CHANCE])}. It has {settings}.",
    )
