"""Each main input's direction and size in the user's units, and how those differ between two models."""

import pandas as pd

from millsight.analysis.analysis import Analysis
from millsight.analysis.routine import main_inputs
from millsight.bundle.bundle import Bundle
from millsight.monitoring.effects import Effect, effect_of
from millsight.report.movements import amount
from millsight.wording import cell, compact, listing

POINT_DIGITS = 4
MIN_CHANGED_SHARE = 0.3  # Of the larger of an input's two effects.
MIN_CHANGED_TOP_SHARE = 0.1  # And of the largest effect of any input.


def effect_sentences(analysis: Analysis) -> list[str]:
    """One for each main input, strongest first."""
    bundle = analysis.bundle
    names = main_inputs(analysis.insight.importance)
    return [f"{_clause(effect_of(bundle, analysis.data.X[name]), bundle)}." for name in names]


def driver_changes(old: Bundle, old_importance: pd.Series, analysis: Analysis) -> list[str]:
    """How a new run's main inputs differ from an earlier model's, over the same values."""
    new = analysis.bundle
    X = analysis.data.X
    were_main = main_inputs(old_importance)
    are_main = main_inputs(analysis.insight.importance)
    sentences = []
    if were_main and are_main and were_main[0] != are_main[0]:
        sentences.append(f"{are_main[0]!r} now matters most, where {were_main[0]!r} did.")
    if gone := [name for name in were_main if name not in are_main]:
        sentences.append(f"No longer among the main inputs: {listing(gone)}.")
    effects = {name: effect_of(new, X[name]) for name in are_main}
    largest = max((abs(effect.size) for effect in effects.values()), default=0.0)
    for name, effect in effects.items():
        if name not in were_main:
            sentences.append(f"{name!r} is new among the main inputs. {_clause(effect, new)}.")
        elif _is_category(old, name) == _is_category(new, name) and old.classes == new.classes:
            before = effect_of(old, X[name])
            gap = abs(effect.size - _size_along(before, effect))
            if gap > max(MIN_CHANGED_SHARE * max(abs(effect.size), abs(before.size)), MIN_CHANGED_TOP_SHARE * largest):
                earlier = _clause(before, old)
                sentences.append(f"{_clause(effect, new)}. Before: {earlier[0].lower()}{earlier[1:]}.")
    return sentences or ["The main inputs are the same, each with about the same direction and size."]


def _is_category(bundle: Bundle, name: str) -> bool:
    return bool(bundle.encoder_.categorical[bundle.inputs.index(name)])


def _size_along(effect: Effect, other: Effect) -> float:
    """A category's path runs from its lowest value to its highest, so two paths may be each other's reverse."""
    is_reversed = effect.points[0] == other.points[-1] or effect.points[-1] == other.points[0]
    return -effect.size if is_reversed else effect.size


def _clause(effect: Effect, bundle: Bundle) -> str:
    subject = f"the chance of {cell(bundle.task.explained_label)!r}" if bundle.classes else repr(bundle.target)
    points = [repr(point) if isinstance(point, str) else compact(point, POINT_DIGITS) for point in effect.points]
    is_category = isinstance(effect.points[0], str)
    opening = f"As {effect.input!r} {'changes' if is_category else 'goes'} from {points[0]} to {points[-1]}"
    if effect.either_way is not None:
        size = amount(effect.either_way, bundle)
        return f"{opening}, {subject} moves by about {size}, up or down as other inputs decide"
    if len(points) == 2:
        return f"{opening}, {subject} {_step(effect.size, bundle)}"
    first, turn, last = effect.heights
    return (
        f"{opening}, {subject} {_step(turn - first, bundle)} up to about {points[1]}, then {_step(last - turn, bundle)}"
    )


def _step(size: float, bundle: Bundle) -> str:
    if not size:
        return "stays the same, so only its rarer values matter"
    return f"{'rises' if size > 0 else 'falls'} by {amount(size, bundle)}"
