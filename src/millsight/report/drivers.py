"""What a model leans on, in plain sentences."""

import numpy as np
import pandas as pd

from millsight.analysis.analysis import Analysis
from millsight.explain.bends import FLAT, Bend
from millsight.wording import cell, number, percent, series

STEADY = 0.8  # The share of folds that must select an input.
NOTABLE_PAIR = 0.05  # Of the strongest input's mean effect.
CANCELLING = (
    "These inputs move together and their effects largely cancel, so the model reads their differences. "
    "One input's effect, slope or bend does not say what changing it alone would do."
)


def drivers(analysis: Analysis) -> list[str]:
    """The strongest inputs, their bends and pair, the selection, the blend and the rules."""
    sentences = [*_strongest(analysis), *_bends(analysis), *_pair(analysis), *_selection(analysis)]
    if members := getattr(analysis.validation.final.model_, "members_", None):
        shares = (f"{name} ({percent(members[name])})" for name in sorted(members, key=members.get, reverse=True))
        sentences.append(f"The blend holds {series(shares, len(members))}.")
    for method, report in analysis.rules.items():
        sentences.append(f"{method}: {report.verdict}" if len(analysis.rules) > 1 else report.verdict)
    if not analysis.metrics["beats_baseline"]:
        sentences.insert(0, "Since the model does not beat the baseline, what it leans on may be noise.")
    return sentences


def _strongest(analysis: Analysis) -> list[str]:
    importance = analysis.insight.importance
    if not importance.sum() > 0:
        return ["No input moves the prediction: the model gives every row the same answer."]
    shares = importance / importance.sum()
    shown = shares[(shares >= 0.1 * shares.max())].head(5)
    named = series(f"{name!r} ({percent(share)})" for name, share in shown.items())
    subject = f" for {cell(analysis.insight.label)!r}" if len(analysis.data.task.labels) > 2 else ""
    cancel = importance.max() > 2 * analysis.insight.values.sum(axis=1).abs().mean()
    return [f"What matters most{subject}, by share of the model's effects: {named}.", *[CANCELLING] * bool(cancel)]


def _bends(analysis: Analysis) -> list[str]:
    insight = analysis.insight
    what = f"the chance of {cell(insight.label)!r}" if analysis.data.task.labels else "the prediction"
    found = [
        f"With {name!r}, {what} {_course(bend, analysis.data.X[name])}." for name, bend in insight.bends.items() if bend
    ]
    sentences = found[:3]
    if insight.unconfirmed_bends:
        sentences.append(
            f"The model's curve {'also ' if found else ''}bends for {_places(insight.unconfirmed_bends)}, but rows "
            "that it never saw do not confirm that."
        )
    if insight.missed_bends:
        sentences.append(
            f"The measured results bend for {_places(insight.missed_bends)}, where the model's curve is straight. "
            "A more flexible model may do better."
        )
    return sentences or (["No important input shows a clear bend or threshold."] if insight.bends else [])


def _places(bends: dict[str, float]) -> str:
    return series((f"{name!r} near {number(at, 4)}" for name, at in bends.items()), most=3)


def _course(bend: Bend, column: pd.Series) -> str:
    """A side is flat if its slope is gentle, and adds up to little over the side's length too."""
    spread = f" ({number(bend.low, 4)} to {number(bend.high, 4)} across folds)" if bend.low < bend.high else ""
    if bend.jump:
        return f"{'jumps' if bend.jump > 0 else 'drops'} by {number(abs(bend.jump))} at {number(bend.at, 4)}{spread}"
    slopes = np.array([bend.slope_below, bend.slope_above])
    steepness, change = np.abs(slopes), np.abs(slopes * (column.quantile([0.02, 0.98]).to_numpy() - bend.at))
    flats = (steepness < FLAT * steepness.max()) & (change < FLAT * change.max())
    below, above = (
        "is flat" if flat else f"{'rises' if slope > 0 else 'falls'} {number(abs(slope))} a unit"
        for slope, flat in zip(slopes, flats, strict=True)
    )
    return f"{below} up to {number(bend.at, 4)}{spread}, then {above}"


def _pair(analysis: Analysis) -> list[str]:
    insight = analysis.insight
    if len(insight.importance) < 2 or not insight.importance.max() > 0:
        return []
    pairs = insight.pairs
    share = pairs.strength[0] / insight.importance.max() if len(pairs) else 0.0
    if share < NOTABLE_PAIR:
        return ["No two inputs interact much: their effects add up."]
    return [
        f"{pairs['first'][0]!r} and {pairs['second'][0]!r} interact most: the effect of one depends on the other, by "
        f"{percent(share)} of the strongest input's effect."
    ]


def _selection(analysis: Analysis) -> list[str]:
    final, table = analysis.validation.final, analysis.stability
    if final.selector is None:
        return []
    if final.selection_.fell_back:
        return ["The selector chose no input, so all of them were kept."]
    kept = f"The selector kept {len(final.encoder_.columns):,} of {analysis.data.X.shape[1]:,} inputs"
    if table is None:
        return [f"{kept}; one split cannot say how steady that choice is."]
    chosen = table[table.selected]
    shaky = chosen[chosen.share_of_folds < STEADY]
    steady = len(chosen) - len(shaky) if len(shaky) else "all"
    sentences = [f"{kept}, and chose {steady} of those again in at least {percent(STEADY)} of the folds."]
    swapped = shaky[shaky.share_with_stand_ins > shaky.share_of_folds].head(2)
    swaps = [f"{_commonest(row.stand_ins, table)!r} for {row.input!r}" for row in swapped.itertuples()]
    if swaps:
        sentences.append(f"Near-duplicates can stand in for one another, such as {series(swaps)}.")
    return sentences


def _commonest(stand_ins: str, table: pd.DataFrame) -> str:
    """The one that most folds chose."""
    return next(name for name in table.input if f"; {name}; " in f"; {stand_ins}; ")
