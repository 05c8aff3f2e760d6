"""Self-contained HTML pages for a run and for a comparison. Every value is escaped by the templates."""

import base64
import struct
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from millsight.analysis.analysis import Analysis
from millsight.evaluation.comparison import Comparison
from millsight.report.banner import banner, baseline_name
from millsight.report.figures.canvas import DPI, HALF
from millsight.report.figures.for_comparison import folders
from millsight.report.figures.for_run import output_name
from millsight.report.pages.font import embedded_font
from millsight.report.verdict import drivers, verdict
from millsight.report.wording import METRICS
from millsight.wording import cell, number, percent

ROWS = 40  # Of a long table. The artifacts hold the rest.
IMAGE_BYTES = 1_900_000  # As text they grow by a third, which keeps a page under 3 MB.
HEADINGS = METRICS | {
    "rmse_se": "±",
    "brier_se": "±",
    "p_plain_t_test": "p, plain t-test",
    "p_corrected": "p, corrected",
    "p_holm": "p, Holm",
}
SHARES = ("precision", "coverage", "share of folds", "rate")  # The endings of the rule tables' columns of shares.


@dataclass(frozen=True)
class About:
    """What a run knows of itself beyond its analysis."""

    model_name: str
    source: str
    simulated: bool
    command: str
    settings: dict[str, str]


def run_page(analysis: Analysis, images: dict[str, bytes], about: About) -> str:
    """`images` are the PNGs of `run_figures`, by the same paths. Those that are missing are left out."""
    data, metrics, insight = analysis.data, analysis.metrics, analysis.insight
    sentences = verdict(analysis)[1:]
    scores = [
        (title, metrics[f"cv_{name}"], metrics.get(f"cv_{name}_se"), metrics.get(f"baseline_{name}"))
        for name, title in METRICS.items()
        if f"cv_{name}" in metrics
    ]
    table = pd.DataFrame(scores, columns=["score", "model", "standard error", "baseline"])
    table.loc[table.baseline.abs() < 1e-9 * table.model.abs(), "baseline"] = 0.0  # The average's bias is round-off.
    offered = set(analysis.validation.final.selection_.inputs.input)
    return _render(
        "run.html",
        images,
        about=about,
        data=data,
        insight=insight,
        banner=banner(analysis),
        verdict=sentences,
        tiles=_tiles(analysis),
        drivers=drivers(analysis),
        output=output_name(analysis),
        rules=analysis.rules,
        folded=len(analysis.validation.splits) > 1,
        scores=table,
        baseline=baseline_name(analysis),
        dropped=[name for name in data.X if name not in offered],
        preparation=analysis.validation.final.preparation,
        parameters=analysis.validation.tuned.params_,
    )


def comparison_page(
    title: str,
    simulated: bool,
    comparisons: list[Comparison],
    tables: dict[str, pd.DataFrame],
    images: dict[str, bytes],
    command: str,
) -> str:
    """`tables` and `images` are keyed as `comparison_tables` and `comparison_figures` key them."""
    arenas = list(zip(folders(comparisons), comparisons, strict=True))
    return _render(
        "comparison.html", images, title=title, simulated=simulated, arenas=arenas, tables=tables, command=command
    )


def _tiles(analysis: Analysis) -> list[tuple[str, str, str]]:
    """The headline figures: a name, a value and what to set it against."""
    metrics = analysis.metrics
    if len(analysis.data.task.labels) == 2:
        first = [
            ("Defects caught", percent(metrics["cv_recall"]), f"{percent(metrics['cv_precision'])} of alarms are real"),
            ("False alarms", percent(metrics["cv_false_positive_rate"]), "of the good rows"),
        ]
    elif analysis.data.task.labels:
        first = [
            ("Right class", percent(metrics["cv_accuracy"]), f"baseline: {percent(metrics['baseline_accuracy'])}"),
            ("F1", f"{metrics['cv_f1']:.2f}", f"baseline: {metrics['baseline_f1']:.2f}"),
        ]
    else:
        first = [
            ("Typical error", number(metrics["cv_mae"]), f"baseline: {number(metrics['baseline_mae'])}"),
            ("Variation explained (R²)", f"{metrics['cv_r2']:.2f}", f"baseline: {metrics['baseline_r2']:z.2f}"),
        ]
    if analysis.data.task.labels:
        first.append(("ROC AUC", f"{metrics['cv_roc_auc']:.2f}", f"baseline: {metrics['baseline_roc_auc']:.2f}"))
    elif "cv_coverage" in metrics:
        held = f"held {percent(metrics['cv_coverage'])} of unseen rows"
        first.append(("Interval's width", number(metrics["cv_interval_width"]), held))
    return [*first, ("Inputs used", f"{metrics['inputs_selected']:,.0f}", f"of {metrics['inputs_offered']:,.0f}")]


def _render(template: str, images: dict[str, bytes], **context: Any) -> str:
    """If the figures are too heavy, leaderboards stay and the heaviest of the others are only named."""
    pictures, room = {}, IMAGE_BYTES
    for path in sorted(images, key=lambda path: (not path.endswith("leaderboard.png"), len(images[path]))):
        if (room := room - len(images[path])) >= 0:
            across, high = struct.unpack(">II", images[path][16:24])
            text = base64.b64encode(images[path]).decode()
            pictures[path] = {"data": text, "width": across, "height": high, "half": across <= HALF * DPI + 1}
    left_out = [path for path in images if path not in pictures]
    fill = partial(_environment().get_template(template).render, pictures=pictures, left_out=left_out, **context)
    page = fill(font="")
    return fill(font=font) if (font := embedded_font(page)) else page


def _grid(table: pd.DataFrame, most: int = ROWS, typed: bool = False) -> dict[str, Any]:
    """A table as text. With `typed`, its headings are the user's names and its numbers keep more digits."""
    columns = [column for _, column in table.head(most).items()]
    return {
        "headings": [name if typed else HEADINGS.get(name, name.replace("_", " ").capitalize()) for name in table],
        "numeric": [column.dtype.kind in "fiu" for column in columns],
        "rows": list(zip(*(_texts(column, typed) for column in columns), strict=True)),
        "more": max(0, len(table) - most),
    }


def _texts(column: pd.Series, typed: bool) -> list[str]:
    shares = not typed and str(column.name).endswith(SHARES) and " " in str(column.name)
    whole = column.dtype.kind == "f" and bool((column.dropna() % 1 == 0).all())

    def text(value: Any) -> str:
        if pd.isna(value):
            return "–"
        if isinstance(value, bool | np.bool_) and not typed and column.name not in ("actual", "prediction"):
            return "yes" if value else "no"
        if not isinstance(value, float):
            return str(value)
        precise = typed or column.name in ("actual", "prediction")
        return percent(value) if shares else f"{value:.0f}" if whole else number(value, 4 if precise else 3)

    return [text(value) for value in column.tolist()]


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("millsight.report.pages"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"grid": _grid, "number": number, "cell": cell}
    return environment
