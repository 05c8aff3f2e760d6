"""Self-contained pages for a model's history, and for why quality moved."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from millsight.findings import Finding
from millsight.monitoring.alarms import STALE_KINDS
from millsight.monitoring.charts import INPUT_KINDS
from millsight.monitoring.movement import Movement, Timeline
from millsight.monitoring.review import Review
from millsight.report.figures import watch as figures
from millsight.report.figures.drawing import Drawing, drawing
from millsight.report.movements import movement_sentence, signal_name, steady_sentence
from millsight.report.pages.rendering import render_page

MAX_CHARTED_ROWS = 600  # The latest.


@dataclass(frozen=True, kw_only=True)
class Heading:
    """Whose page it is."""

    model: str
    source: str
    simulated: bool


def monitor_verdict(review: Review, alarms: Sequence[Finding]) -> str:
    """The answer, in a sentence."""
    kinds = {alarm.kind for alarm in alarms}
    if "misread" in kinds:
        return "Alarm: the table looks misread."
    if kinds.intersection(STALE_KINDS):
        return "Alarm: the model no longer fits the process."
    if kinds:
        return "Alarm: the defect rate has risen." if "defect_rate" in kinds else "Alarm: the inputs have changed."
    if review.rows.empty:
        return "No alarm: there are no rows to test yet."
    if review.rows.result[review.is_fresh].isna().all():
        return "No alarm: the main inputs are as usual. These rows have no results yet, so the errors were not tested."
    if review.is_in_doubt:
        return "No alarm, but it takes more results to show that the model still holds."
    return "No alarm: the model still holds."


def monitor_figures(review: Review) -> dict[str, bytes]:
    """PNGs, by their paths among a run's files."""
    drawings = _result_figures(review) | _evidence_figures(review)
    if review.rows.result.notna().any():
        drawings |= figures.movement_figures(review.timeline, review.changes, review.movements)
    return _drawn(drawings)


def monitor_page(
    review: Review,
    images: dict[str, bytes],
    heading: Heading,
    *,
    alarms: Sequence[Finding],
    notes: Sequence[Finding],
    counts: Mapping[str, int],
) -> str:
    """`images` are those of `monitor_figures`."""
    return render_page(
        "monitor.html",
        images,
        heading=heading,
        target=review.timeline.bundle.target,
        verdict=monitor_verdict(review, alarms),
        alarms=alarms,
        notes=notes,
        counts=counts,
        moved=_sentences(review.timeline, review.movements) if review.rows.result.notna().any() else [],
    )


def why_page(timeline: Timeline, changes: list[int] | None, movements: list[Movement], heading: Heading) -> str:
    """Without a list of `changes`, it compares two named sets of rows."""
    images = _drawn(figures.movement_figures(timeline, changes, movements))
    moved = _sentences(timeline, movements)
    return render_page("why.html", images, heading=heading, target=timeline.bundle.target, moved=moved)


def _sentences(timeline: Timeline, movements: list[Movement]) -> list[str]:
    bundle = timeline.bundle
    return [movement_sentence(movement, bundle) for movement in movements] or [steady_sentence(bundle)]


def _drawn(drawings: dict[str, Drawing]) -> dict[str, bytes]:
    return {f"figures/{name}.png": draw() for name, draw in drawings.items()}


def _result_figures(review: Review) -> dict[str, Drawing]:
    bundle = review.timeline.bundle
    rows = review.rows[review.rows.result.notna()].tail(MAX_CHARTED_ROWS)
    if rows.empty:
        return {}
    if bundle.classes:
        seen = pd.Series(bundle.task.signal(rows.result.to_numpy()), name=signal_name(bundle))
        return {"rates": drawing(figures.rates, seen, rows.expected, names=rows["name"].to_numpy())}
    is_alarmed = np.zeros(len(rows), dtype=bool)
    for alarm in review.alarms:
        if alarm.is_stale:
            is_alarmed |= rows.index.isin(alarm.rows)
    return {"errors": drawing(figures.errors, rows, target=bundle.target, is_alarmed=is_alarmed)}


def _evidence_figures(review: Review) -> dict[str, Drawing]:
    """A line for each kind of test, and for each input: the highest of its charts."""
    drawings = {}
    for name, title, of_inputs in (("tests", "Tests of the results", False), ("inputs", "Tests of the inputs", True)):
        charts = [chart for chart in review.charts if (chart.kind in INPUT_KINDS) == of_inputs]
        curves: dict[str, np.ndarray] = {}
        for chart in charts:
            label = chart.column or chart.kind.replace("_", " ")
            curves[label] = np.maximum(curves.get(label, 0), chart.evidence[-MAX_CHARTED_ROWS:])
        if charts:
            names = review.rows["name"].iloc[charts[0].rows[-MAX_CHARTED_ROWS:]].to_numpy()
            drawings[name] = drawing(figures.evidence, pd.DataFrame(curves), title=title, names=names)
    return drawings
