"""What the page and the workbook of `design best` say."""

import numpy as np

from millsight.advise.contours import prediction_contours
from millsight.advise.demands import CHANCE
from millsight.advise.designs.best import Designs, aim_in_words, aim_values, cost_column
from millsight.advise.designs.problem import CHEAPEST, Problem
from millsight.advise.goals.goal import trial_caution
from millsight.report.figures.advice import PERCENT, TradeOff
from millsight.report.pages.advice import Advice
from millsight.report.pages.terms import contours_note, grounds_of, terms_of
from millsight.wording import compact, percent


def designs_summary(problem: Problem, designs: Designs) -> dict[str, object]:
    """A workbook's summary sheet."""
    notes = {f"Note {k + 1}": finding.message for k, finding in enumerate(designs.findings)}
    asked = {name.capitalize(): value for name, value in _asked(problem).items()}
    caution = trial_caution(goal.bundle for goal in problem.goals.values())
    return {"Answer": _answer(problem, designs), **asked, **notes, "Caution": caution}


def designs_advice(problem: Problem, designs: Designs, *, seed: int) -> Advice:
    """The page."""
    best = designs.table.iloc[0]
    names = [control.name for control in problem.controls]
    first_goal = next(iter(problem.goals.values()))
    scores = [name for name in ("prediction", CHANCE, cost_column(problem)) if isinstance(best.get(name), float)]
    return Advice(
        command="design best",
        title=_title(problem),
        answer=_answer(problem, designs),
        is_met=bool(best["meets_limits"] and not best["out_of_range"]),
        table=designs.table,
        asked=_asked(problem) | {"seed": seed},
        figures={name: best[name] for name in scores},
        findings=designs.findings,
        grounds=[*grounds_of(problem.feasible), "Inputs that do not matter are at their usual values."],
        contours=prediction_contours(first_goal, problem.feasible, designs.table[names][:1]),
        contours_note=contours_note(problem.feasible, "Every other input is at its advised value"),
        trade_off=_trade_off(problem, designs),
        near_misses=designs.near_misses,
    )


def _title(problem: Problem) -> str:
    if problem.goal is None or problem.aim == CHEAPEST:
        return "The cheapest settings within the limits"
    bundle = problem.goal.bundle
    if bundle.task.is_classification:
        return f"The settings with the least risk, by {bundle.target}"
    if problem.wanted_value is not None:
        return f"Settings for a {bundle.target} of {compact(problem.wanted_value)}"
    return f"The settings for the {'lowest' if problem.aim == 'min' else 'highest'} {bundle.target}"


def _answer(problem: Problem, designs: Designs) -> str:
    best = designs.table.iloc[0]
    start = "The best design" if best["meets_limits"] else "No design meets the limits surely enough. The nearest"
    answer = f"{start} has {aim_in_words(problem, best)}."
    if CHANCE in best:
        answer += f" Its chance of {problem.stated_demands} is {percent(best[CHANCE])}."
    return answer


def _asked(problem: Problem) -> dict[str, object]:
    return {"aim": problem.aim, **terms_of(problem.demands, problem.feasible, problem.prices)}


def _trade_off(problem: Problem, designs: Designs) -> TradeOff | None:
    if designs.terms is None:
        return None
    if designs.terms == "chance":
        x_label, column, unit = ("Chance of meeting the limits (%)", CHANCE, PERCENT)
    else:
        x_label, column, unit = ("Cost", cost_column(problem), 1)
    x = unit * designs.trade_off[column].to_numpy(float)
    order = np.argsort(x)
    return TradeOff(
        x_label=x_label,
        y_label=_aim_label(problem),
        x=x[order],
        y=aim_values(problem, designs.trade_off)[order],
        advised=(unit * designs.table[column][0], aim_values(problem, designs.table)[0]),
    )


def _aim_label(problem: Problem) -> str:
    if problem.goal is None or problem.aim == CHEAPEST:
        return "Cost"
    bundle = problem.goal.bundle
    return "Risk of failing" if bundle.task.is_classification else f"Predicted {bundle.target}"
