"""What a model says of one batch, in words."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from millsight.bundle.bundle import Bundle
from millsight.dataset.spec import Spec
from millsight.report.batch.fields import PERCENT, Field, target_field
from millsight.report.predictions import SURE_CHANCE
from millsight.report.task_report import Tile
from millsight.tables.presentation import result_decimals
from millsight.wording import cell, compact, number, percent

MAX_REASONS = 5
PERCENT_DIGITS = 2  # That a share gains before its point, as a percentage.


@dataclass(frozen=True, kw_only=True)
class Reason:
    """One input's part in the prediction."""

    input: str
    value: str
    effect: str
    share: float  # Of the largest effect, with its own sign.


@dataclass(frozen=True, kw_only=True)
class Answer:
    """`tone` is a verdict's: "tested", "weak" or "failed"."""

    headline: str
    tone: str
    tiles: list[Tile]
    reasons: list[Reason]
    cautions: list[str]


def answer_for(bundle: Bundle, batch: pd.DataFrame, *, spec: Spec | None) -> Answer:
    """`batch` is one assembled row."""
    predictions = bundle.evaluate(batch, spec=spec)
    row = predictions.iloc[0]
    tiles = _class_tiles(bundle, predictions) if bundle.classes else _quantity_tiles(bundle, predictions, spec)
    cautions = []
    if row.out_of_range:
        [why] = bundle.domain.explain_novelty(bundle.encoder_, bundle.encoder_.codes(batch))
        cautions.append(f"This batch is unlike those that the model learned from, so the answer may be wrong: {why}.")
    if not bundle.beats_baseline:
        cautions.append("In validation, this model did no better than a guess that uses no model.")
    headline, tone = _headline(bundle, predictions, predicted=tiles[0].value)
    if cautions:
        headline, tone = (f"{headline}; do not rely on this", "failed" if tone == "failed" else "weak")
    return Answer(headline=headline, tone=tone, tiles=tiles, reasons=_reasons(bundle, batch), cautions=cautions)


def warm_up(bundle: Bundle) -> None:
    """Load what the first answer would otherwise wait for."""
    answer_for(bundle, bundle.encoder_.typical_row(), spec=None)


def _chance_of_passing(bundle: Bundle, predictions: pd.DataFrame) -> float | None:
    """Of two classes, the first is the one that passes."""
    if "probability_in_spec" in predictions and not bundle.classes:
        return float(predictions.probability_in_spec.iloc[0])
    return float(predictions.iloc[0, 1]) if len(bundle.classes) == 2 else None


def _headline(bundle: Bundle, predictions: pd.DataFrame, *, predicted: str) -> tuple[str, str]:
    chance = _chance_of_passing(bundle, predictions)
    if chance is None:
        return f"Expect {predicted}", "tested"
    if chance <= 1 - SURE_CHANCE:
        return "Likely to fail", "failed"
    if bundle.classes and predictions.prediction.iloc[0] == bundle.classes[1]:  # A rare defect is called early.
        return "At risk of failing", "failed"
    return ("Likely to pass", "tested") if chance >= SURE_CHANCE else ("In doubt", "weak")


def _quantity_tiles(bundle: Bundle, predictions: pd.DataFrame, spec: Spec | None) -> list[Tile]:
    assert bundle.intervals is not None
    field = target_field(bundle)
    decimals = result_decimals(predictions).get("prediction")

    def shown(value: float) -> str:
        scaled = PERCENT * value if field.is_share else value
        if decimals is None:
            return compact(scaled)
        return f"{scaled:z.{max(0, decimals - PERCENT_DIGITS) if field.is_share else decimals}f}"

    row = predictions.iloc[0]
    coverage = f"holds the result {PERCENT * bundle.intervals.level:g}% of the time"
    tiles = [
        Tile("Prediction", f"{shown(row.prediction)} {field.unit}".strip(), bundle.target),
        Tile("Interval", f"{shown(row.lower)} to {shown(row.upper)}", coverage),
    ]
    if spec is not None:
        limits = Spec(*(None if end is None else PERCENT * end for end in (spec.low, spec.high)))
        context = f"{limits if field.is_share else spec} {field.unit}".strip()
        tiles.append(Tile("Chance of passing", percent(row.probability_in_spec), context))
    return tiles


def _class_tiles(bundle: Bundle, predictions: pd.DataFrame) -> list[Tile]:
    chances = predictions.iloc[0, 1 : 1 + len(bundle.classes)].to_numpy(dtype=float)
    tiles = [Tile("Prediction", cell(predictions.prediction.iloc[0]), bundle.target)]
    if len(bundle.classes) == 2:
        return [
            *tiles,
            Tile("Chance of passing", percent(chances[0]), f"that {bundle.target} is “{cell(bundle.classes[0])}”"),
        ]
    likeliest = np.argsort(-chances, kind="stable")[:MAX_REASONS]
    return tiles + [Tile(f"Chance of {cell(bundle.classes[k])}", percent(chances[k]), "") for k in likeliest]


def _reasons(bundle: Bundle, batch: pd.DataFrame) -> list[Reason]:
    values, cells, _ = bundle.predictor.breakdown(batch)
    strongest = values[values.abs().sort_values(ascending=False, kind="stable").index[:MAX_REASONS]]
    scale = PERCENT if target_field(bundle).is_share else 1
    label = _explained_class(bundle, batch)
    reasons = []
    for name, effect in strongest[strongest != 0].items():
        if label is None:
            words = f"{'+' if effect > 0 else '−'}{number(scale * abs(effect))}"
        else:
            words = f"{'towards' if effect > 0 else 'away from'} {label}"
        share = effect / abs(strongest.iloc[0])
        reasons.append(Reason(input=str(name), value=_value(bundle, str(name), cells[name]), effect=words, share=share))
    return reasons


def _explained_class(bundle: Bundle, batch: pd.DataFrame) -> str | None:
    """The one whose score `breakdown` splits."""
    if not bundle.classes:
        return None
    seen = bundle.predictor.seen_classes
    position = 1 if len(seen) == 2 else int(bundle.form_(bundle.encoder_(batch))[0].argmax())
    return cell(bundle.classes[seen[position]])


def _value(bundle: Bundle, name: str, value: object) -> str:
    if name not in bundle.formats or not isinstance(value, float) or np.isnan(value):
        return cell(value) or "blank"
    field = Field(name=name, format=bundle.formats[name])
    return f"{field.as_typed(value)} {field.unit}".strip()
