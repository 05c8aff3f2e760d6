"""The terms on which advice was given, in words."""

from collections.abc import Mapping

from millsight.advise.demands import Demands
from millsight.advise.feasible.feasible import Feasible
from millsight.advise.feasible.rules import ConstraintRule
from millsight.wording import compact, series

MAX_LISTED = 12
UNLESS_RULED = ", unless a total, a recipe or a constraint makes it move."


def terms_of(demands: Demands, feasible: Feasible, prices: Mapping[str, float]) -> dict[str, object]:
    """Those that apply, by name."""
    constraints = [rule.constraint.text for rule in feasible.rules if isinstance(rule, ConstraintRule)]
    terms = {
        "limits": str(demands) if demands.goals else None,
        "level": demands.level,
        "bounds": series((control.bounds_in_words for control in feasible.controls), most=MAX_LISTED),
        "constraints": "; ".join(dict.fromkeys(constraints)),
        "prices": "; ".join(f"{name} at {compact(price)}" for name, price in prices.items()),
    }
    return {name: value for name, value in terms.items() if value}


def grounds_of(feasible: Feasible) -> list[str]:
    """A sentence for each level, gap, total, recipe and constraint that was kept."""
    kept = feasible.summary
    rest = [f"It keeps {len(kept) - MAX_LISTED} more such rules."] if len(kept) > MAX_LISTED else []
    return [f"It keeps {phrase}." for phrase in kept[:MAX_LISTED]] + rest


def contours_note(feasible: Feasible, start: str) -> str:
    """The `start` says where the inputs that are not mapped stand."""
    return start + (UNLESS_RULED if feasible.rules else ".")
