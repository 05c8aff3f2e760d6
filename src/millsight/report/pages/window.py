"""What the page and the workbook of `design window` say."""

import pandas as pd

from millsight.advise.demands import CHANCE, Demands
from millsight.advise.goals.classes import ClassGoal
from millsight.advise.goals.goal import Goal, trial_caution
from millsight.advise.window.survey import chance_contours, edge_chances, worst_corner_chance
from millsight.advise.window.window import Window
from millsight.report.pages.advice import Advice
from millsight.report.pages.terms import grounds_of, terms_of
from millsight.wording import cell, percent, series

MAP_NOTE = (
    "Each map is over two controls, with the rest at their targets and the other inputs as in a few rows of production."
)


def window_summary(window: Window) -> dict[str, object]:
    """A workbook's summary sheet."""
    notes = {f"Note {k + 1}": finding.message for k, finding in enumerate(window.findings)}
    asked = {name.capitalize(): value for name, value in _asked(window).items()}
    caution = trial_caution(goal.bundle for goal in window.goals)
    return {"Answer": window.answer, **asked, **notes, "Caution": caution}


def window_advice(window: Window, *, seed: int) -> Advice:
    """The page."""
    production = window.boxes.production
    shown = window.table.drop(columns=CHANCE).dropna(axis=1, how="all").map(cell).rename(columns=str.capitalize)
    answer = f"{window.answer} To pass is to have {_limits(window)}."
    grounds = []
    if window.exists:
        edges = edge_chances(window)
        by_row = edges.map(percent).reindex(window.table.control).fillna("follows the others")
        shown[["Chance at its low", "Chance at its high"]] = by_row.to_numpy()
        grounds.append(_spread_in_words(window, edges))
    if len(window.goals) > 1:
        each = zip(window.goals, window.chance_of_each, strict=True)
        alone = series(f"{percent(chance)} for {goal.bundle.target}" for goal, chance in each)
        grounds.append(f"Alone, the chance is {alone}. The joint chance allows for errors that move together.")
    grounds.append(f"The other inputs vary as in {len(production.records):,} rows of production.")
    return Advice(
        command="design window",
        title=f"Operating window for {series(goal.bundle.target for goal in window.goals)}",
        answer=answer,
        is_met=window.exists,
        table=window.table,
        shown=shown,
        asked=_asked(window) | {"seed": seed},
        figures={CHANCE: window.chance, "window_exists": float(window.exists)},
        findings=window.findings,
        grounds=[*grounds, *grounds_of(production.feasible)],
        contours=chance_contours(window),
        contours_note=f"The orange lines are the window. {MAP_NOTE}" if window.exists else MAP_NOTE,
    )


def _asked(window: Window) -> dict[str, object]:
    terms = terms_of(Demands(window.goals), window.boxes.production.feasible, {})
    return terms | {"limits": _limits(window), "level": window.level}


def _limits(window: Window) -> str:
    return series(map(_passing, window.goals))


def _passing(goal: Goal) -> str:
    """A class has no threshold here, since its own chance counts towards the level."""
    return f"{goal.bundle.target} “{goal.wanted}”" if isinstance(goal, ClassGoal) else goal.limits_in_words


def _spread_in_words(window: Window, edges: pd.DataFrame) -> str:
    return (
        "The chance is an average, with the controls spread evenly over their ranges. The table also gives it with one "
        "control held at either end. In the worst corner, with every control at an end at once, it is "
        f"{percent(worst_corner_chance(window, edges))}, so aim at the targets."
    )
