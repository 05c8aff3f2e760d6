"""What a model leans on, in plain sentences."""

import numpy as np
import pandas as pd

from millsight.analysis.analysis import Analysis
from millsight.analysis.insight import Insight
from millsight.explain.bends import FLAT, Bend
from millsight.report.effects import effect_sentences
from millsight.report.experiments import ExperimentReport
from millsight.report.tasks import task_report
from millsight.wording import number, percent, series

MAX_NAMED_INPUTS = 5
MAX_NAMED_BENDS = 3
MAX_NAMED_STAND_INS = 2
MIN_INPUT_SHARE = 0.1  # Of the strongest input's mean effect, for an input to be named.
MIN_PAIR_SHARE = 0.05  # The same for an interaction.
CANCELLING_RATIO = 2  # Effects cancel where one input's is this many times the sum of all.
STEADY_FOLD_SHARE = 0.8
SIDE_END_QUANTILES = [0.02, 0.98]  # Of an input: how far the two sides of a bend reach.


def drivers(analysis: Analysis) -> list[str]:
    """The strongest inputs with their directions, sizes, bends and pair; then the selection and the rules."""
    report = task_report(analysis)
    sentences = []
    if isinstance(report, ExperimentReport):
        if not analysis.metrics["beats_baseline"]:
            sentences.append("Since the experiment as a whole shows no effect, any one of these may be noise.")
        return [*sentences, *report.effect_sentences(), *_strongest(analysis.insight, scope=report.drivers_scope)]
    if not analysis.metrics["beats_baseline"]:
        sentences.append("Since the model does not beat the baseline, what it leans on may be noise.")
    return [
        *sentences,
        *_strongest(analysis.insight, scope=report.drivers_scope),
        *effect_sentences(analysis),
        *_bends(analysis.insight, analysis.data.X, curve_name=report.curve_name),
        *_pair(analysis.insight),
        *_selection(analysis),
        *_rules(analysis),
    ]


def _strongest(insight: Insight, *, scope: str) -> list[str]:
    importance = insight.importance
    if not importance.sum() > 0:
        return ["No input moves the prediction: the model gives every row the same answer."]
    shares = importance / importance.sum()
    shown = shares[shares >= MIN_INPUT_SHARE * shares.max()].head(MAX_NAMED_INPUTS)
    named = series(f"{name!r} ({percent(share)})" for name, share in shown.items())
    sentences = [f"What matters most{scope}, by share of the model's effects: {named}."]
    net_effect = insight.values.sum(axis=1).abs().mean()
    if importance.max() > CANCELLING_RATIO * net_effect:
        sentences.append(
            "These inputs move together and their effects largely cancel, so the model reads their differences. "
            "One input's effect, slope or bend does not say what changing it alone would do."
        )
    return sentences


def _bends(insight: Insight, X: pd.DataFrame, *, curve_name: str) -> list[str]:
    found = [f"With {name!r}, {curve_name} {_course(bend, X[name])}." for name, bend in insight.bends.items() if bend]
    sentences = found[:MAX_NAMED_BENDS]
    if insight.unconfirmed_bends:
        verb = "also bends" if found else "bends"
        sentences.append(
            f"The model's curve {verb} for {_places(insight.unconfirmed_bends)}, but rows that it never saw do not "
            "confirm that."
        )
    if insight.missed_bends:
        sentences.append(
            f"The measured results bend for {_places(insight.missed_bends)}, where the model's curve is straight. "
            "A more flexible model may do better."
        )
    if insight.bends and not sentences:
        return ["No important input shows a clear bend or threshold."]
    return sentences


def _places(bends: dict[str, float]) -> str:
    return series((f"{name!r} near {number(at, digits=4)}" for name, at in bends.items()), most=MAX_NAMED_BENDS)


def _course(bend: Bend, column: pd.Series) -> str:
    """A side is flat if its slope is gentle, and adds up to little over the side's length too."""
    place = number(bend.at, digits=4)
    if bend.low < bend.high:
        place += f" ({number(bend.low, digits=4)} to {number(bend.high, digits=4)} across folds)"
    if bend.jump:
        verb = "jumps" if bend.jump > 0 else "drops"
        return f"{verb} by {number(abs(bend.jump))} at {place}"

    steepness = np.abs([bend.slope_below, bend.slope_above])
    lengths = np.abs(column.quantile(SIDE_END_QUANTILES).to_numpy() - bend.at)
    change = steepness * lengths
    flat_below, flat_above = (steepness < FLAT * steepness.max()) & (change < FLAT * change.max())
    below = _side(bend.slope_below, is_flat=flat_below)
    above = _side(bend.slope_above, is_flat=flat_above)
    return f"{below} up to {place}, then {above}"


def _side(slope: float, *, is_flat: bool) -> str:
    if is_flat:
        return "is flat"
    verb = "rises" if slope > 0 else "falls"
    return f"{verb} {number(abs(slope))} a unit"


def _pair(insight: Insight) -> list[str]:
    importance = insight.importance
    if len(importance) < 2 or not importance.max() > 0:
        return []
    pairs = insight.pairs
    share = pairs.strength[0] / importance.max() if len(pairs) else 0.0
    if share < MIN_PAIR_SHARE:
        return ["No two inputs interact much: their effects add up."]
    return [
        f"{pairs['first'][0]!r} and {pairs['second'][0]!r} interact most: the effect of one depends on the other, by "
        f"{percent(share)} of the strongest input's effect."
    ]


def _selection(analysis: Analysis) -> list[str]:
    final = analysis.validation.final
    stability = analysis.stability
    if final.selector is None:
        return []
    if final.selection_.fell_back:
        return ["The selector chose no input, so all of them were kept."]
    kept = f"The selector kept {len(final.encoder_.columns):,} of {analysis.data.X.shape[1]:,} inputs"
    if stability is None:
        return [f"{kept}; one split cannot say how steady that choice is."]

    chosen = stability[stability.selected]
    unsteady = chosen[chosen.share_of_folds < STEADY_FOLD_SHARE]
    how_many = str(len(chosen) - len(unsteady)) if len(unsteady) else "all"
    sentences = [f"{kept}, and chose {how_many} of those again in at least {percent(STEADY_FOLD_SHARE)} of the folds."]
    swapped = unsteady[unsteady.share_with_stand_ins > unsteady.share_of_folds].head(MAX_NAMED_STAND_INS)
    swaps = [f"{_most_chosen(row.stand_ins, stability)!r} for {row.input!r}" for row in swapped.itertuples()]
    if swaps:
        sentences.append(f"Near-duplicates can stand in for one another, such as {series(swaps)}.")
    return sentences


def _most_chosen(stand_ins: str, stability: pd.DataFrame) -> str:
    """The table is in that order. The stand-ins are not split apart, since a name may hold their separator."""
    return next(name for name in stability.input if f"; {name}; " in f"; {stand_ins}; ")


def blend_sentences(analysis: Analysis) -> list[str]:
    """The members of the default model, for the method section."""
    members = getattr(analysis.validation.final.model_, "members_", None)
    if not members:
        return []
    largest_first = sorted(members, key=members.get, reverse=True)
    shares = [f"{name} ({percent(members[name])})" for name in largest_first]
    return [f"The blend holds {series(shares, most=len(shares))}."]


def _rules(analysis: Analysis) -> list[str]:
    if len(analysis.rules) == 1:
        return [report.verdict for report in analysis.rules.values()]
    return [f"{method}: {report.verdict}" for method, report in analysis.rules.items()]
