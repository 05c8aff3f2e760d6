"""A self-contained page for one piece of advice, to be mailed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from millsight.advise.contours import Contours
from millsight.advise.goals.goal import trial_caution
from millsight.bundle.bundle import Bundle
from millsight.evaluation.metrics import METRIC_TITLES
from millsight.findings import Finding
from millsight.report.figures.advice import Course, TradeOff, contour_maps, course_chart, trade_off_curve
from millsight.report.figures.drawing import render
from millsight.report.pages.grid import Grid, grid
from millsight.report.pages.rendering import render_page
from millsight.wording import number

CONTOURS_FILE = "figures/contours.png"
TRADE_OFF_FILE = "figures/trade_off.png"
COURSE_FILE = "figures/course.png"
MAX_COLUMNS = 9
MAX_SHOWN_ROWS = 100
SAID_ON_EVERY_PAGE = ("needs_trial",)  # The kinds of findings that the template has its own words for.


@dataclass(frozen=True, kw_only=True)
class Advice:
    """What a page says."""

    command: str  # Such as "design best".
    title: str
    answer: str  # In a sentence or two.
    is_met: bool  # Whether what was asked for was found.
    table: pd.DataFrame  # The result, which the run keeps.
    shown: pd.DataFrame | None = None  # The result as people read it, where that has fewer rows or columns.
    asked: Mapping[str, object] = field(default_factory=dict)  # The request, which is also the run's parameters.
    figures: Mapping[str, float] = field(default_factory=dict)  # The run's metrics.
    findings: Sequence[Finding] = ()
    grounds: Sequence[str] = ()  # What it assumes, such as the totals that were kept.
    contours: Contours | None = None
    contours_note: str = "Every other input is at its advised value, unless a total or a constraint moves it."
    trade_off: TradeOff | None = None
    near_misses: pd.DataFrame | None = None
    course: Course | None = None


@dataclass(frozen=True, kw_only=True)
class Basis:
    """A model that advice rests on."""

    bundle: Bundle
    name: str = ""  # NAME/VERSION, if it is registered.
    data: str = ""
    verdict: str = ""
    simulated: bool = False


def advice_figures(advice: Advice) -> dict[str, bytes]:
    """PNGs, by their paths among a run's files."""
    images = {}
    if advice.contours and any(np.isfinite(one.heights).any() for one in advice.contours.maps):
        images[CONTOURS_FILE] = render(contour_maps, advice.contours)
    if advice.trade_off is not None and len(advice.trade_off.x):
        images[TRADE_OFF_FILE] = render(trade_off_curve, advice.trade_off)
    if advice.course is not None:
        images[COURSE_FILE] = render(course_chart, advice.course)
    return images


def advice_page(advice: Advice, images: dict[str, bytes], models: Sequence[Basis], *, versions: str) -> str:
    """`images` are those of `advice_figures`."""
    return render_page(
        "advice.html",
        images,
        advice=advice,
        shown=_fitted(advice.table if advice.shown is None else advice.shown),
        near_misses=_fitted(advice.near_misses) if advice.near_misses is not None and len(advice.near_misses) else None,
        findings=[finding for finding in advice.findings if finding.kind not in SAID_ON_EVERY_PAGE],
        models=pd.DataFrame([_model_row(model) for model in models]).dropna(axis=1, how="all"),
        simulated=any(model.simulated for model in models),
        is_of_experiments=bool(models) and all(model.bundle.is_of_an_experiment for model in models),
        caution=trial_caution(model.bundle for model in models),
        versions=versions,
    )


def _fitted(table: pd.DataFrame) -> Grid:
    """A table of few rows that is too wide for the page is turned on its side, with its rows numbered."""
    upright = grid(table, most=MAX_SHOWN_ROWS, verbatim=True)
    if len(upright.headings) <= MAX_COLUMNS or not 0 < len(table) < MAX_COLUMNS:
        return upright
    return Grid(
        headings=["", *(str(k + 1) for k in range(len(table)))],
        is_numeric=[False, *[True] * len(table)],
        rows=list(zip(upright.headings, *upright.rows, strict=True)),
        n_more_rows=0,
    )


def _model_row(model: Basis) -> dict[str, object]:
    bundle = model.bundle
    metric = bundle.task.primary_metric
    own_score = number(bundle.metrics[f"cv_{metric}"])
    baseline_score = number(bundle.metrics[f"baseline_{metric}"])
    n_rows = len(bundle.training_rows.results if bundle.training_rows else bundle.trained_on)
    return {
        "Outcome": bundle.target,
        "Model": model.name or None,
        "Trained on": f"{n_rows:,} rows of {model.data}" if model.data else f"{n_rows:,} rows",
        "Error on unseen rows": f"{METRIC_TITLES[metric]} {own_score}, against {baseline_score} with no model",
        "Verdict": model.verdict or ("Better than the baseline" if bundle.beats_baseline else "Not shown to work"),
    }
