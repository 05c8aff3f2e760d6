"""Why quality moved, in plain sentences."""

from typing import TYPE_CHECKING

from millsight.bundle.bundle import Bundle
from millsight.monitoring.movement import Cause, Movement
from millsight.monitoring.timelines import run_timeline
from millsight.wording import cell, number, percent, series, told_apart

if TYPE_CHECKING:  # It loads scikit-learn, which monitoring does not need.
    from millsight.analysis.analysis import Analysis

MAX_NAMED_CAUSES = 3
MAX_NAMED_SLIPS = 3
MIN_NAMED_SHARE = 0.1  # Of the change.
MIN_SUMMED_SHARE = 0.02  # Of the change. With more than this unsaid, the parts would not seem to add up.
MIN_DOUBTED_SHARE = 0.25
CHANCE_STANDARD_ERRORS = 2.0


def signal_name(bundle: Bundle) -> str:
    """What is followed over time: the target, or the share of its defect."""
    return f"share of {cell(bundle.task.explained_label)!r}" if bundle.classes else bundle.target


def amount(size: float, bundle: Bundle) -> str:
    """The size of a difference in that."""
    return f"{number(100 * abs(size), digits=2)} points" if bundle.classes else number(abs(size))


def from_to(first: float, second: float) -> str:
    """Two levels of one quantity."""
    return "from {} to {}".format(*told_apart(first, second))


def run_movements(analysis: "Analysis") -> list[str]:
    """Each change in the target over a run's rows, or that there was none. Nothing where the rows have no order."""
    timeline = run_timeline(analysis)
    if timeline is None:
        return []
    movements = timeline.explain_changes(timeline.changes())
    return [movement_sentence(one, analysis.bundle) for one in movements] or [steady_sentence(analysis.bundle)]


def steady_sentence(bundle: Bundle) -> str:
    """That no change was found."""
    return f"{_subject(bundle)} shows no step in its level beyond what chance, lots and streaks give."


def movement_sentence(movement: Movement, bundle: Bundle) -> str:
    """The difference, the inputs that explain most of it, and what is left."""
    sentences = [_difference(movement, bundle)]
    least = MIN_NAMED_SHARE * abs(movement.change)
    if abs(movement.change) < CHANCE_STANDARD_ERRORS * movement.standard_error:
        sentences.append("That is within chance.")
        least = max(least, movement.standard_error)
    largest = sorted(movement.causes, key=lambda cause: -abs(cause.effect))[:MAX_NAMED_CAUSES]
    named = [cause for cause in movement.causes if cause in largest and abs(cause.effect) > least]
    for cause in named:
        sentences.append(f"{_move(cause, movement)}, which {_part(cause.effect, movement, bundle)}.")
    others = sum(cause.effect for cause in movement.causes if cause not in named)
    if abs(others) > (MIN_SUMMED_SHARE * abs(movement.change) if named else least):
        sentences.append(f"The sum of {'the other' if named else 'all'} inputs {_part(others, movement, bundle)}.")

    remainder = amount(movement.remainder, bundle)
    if abs(movement.remainder) <= least:
        sentences.append(f"That leaves only {remainder} unexplained." if named else "No input stands out.")
    elif movement.remainder * movement.change > 0:
        sentences.append(f"{remainder} is not explained by anything recorded.")
    else:
        sentences.append(f"That is {remainder} more than happened, so chance or something not recorded offset it.")
    doubted = max(movement.causes, key=lambda cause: abs(cause.unconfirmed))
    if abs(doubted.unconfirmed) > MIN_DOUBTED_SHARE * abs(movement.change):
        sentences.append(
            f"The model credits {doubted.input!r} with {amount(doubted.unconfirmed, bundle)} more, since it moved at "
            "the same time, but the rows on each side do not show so strong an effect."
        )
    if movement.left_out:
        sentences.append(f"Left out as likely slips: {series(movement.left_out, most=MAX_NAMED_SLIPS)}.")
    return " ".join(sentences)


def _subject(bundle: Bundle) -> str:
    return f"The {signal_name(bundle)}" if bundle.classes else repr(bundle.target)


def _difference(movement: Movement, bundle: Bundle) -> str:
    size = amount(movement.change, bundle)
    span = from_to(movement.before, movement.after)
    if bundle.classes:
        span = f"from {percent(movement.before)} to {percent(movement.after)}"
    first, second = movement.names
    if movement.start is not None:
        return f"{_subject(bundle)} {'rose' if movement.change > 0 else 'fell'} {size} from {second} ({span})."
    side = "higher" if movement.change > 0 else "lower"
    return f"{_subject(bundle)} is {size} {side} for {second} than for {first} ({span.removeprefix('from ')})."


def _move(cause: Cause, movement: Movement) -> str:
    if cause.level is not None:
        shares = f"from {percent(cause.before)} to {percent(cause.after)}"
        return f"The rows where {cause.input!r} is {cause.level!r} went {shares}"
    verbs = ("went", "went") if movement.start is None else ("fell", "rose")
    return f"{cause.input!r} {verbs[cause.after > cause.before]} {from_to(cause.before, cause.after)}"


def _part(effect: float, movement: Movement, bundle: Bundle) -> str:
    verb = "explains" if effect * movement.change >= 0 else "works the other way, by"
    return f"{verb} {amount(effect, bundle)}"
