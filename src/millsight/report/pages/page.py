"""Self-contained HTML pages for a run and for a comparison. Every value is escaped by the templates."""

import base64
import struct
from dataclasses import dataclass
from functools import cache, partial
from typing import Self

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from millsight.analysis.analysis import Analysis
from millsight.evaluation.comparison import Comparison
from millsight.evaluation.metrics import METRIC_TITLES
from millsight.report.banner import banner
from millsight.report.drivers import drivers
from millsight.report.figures.for_comparison import folders
from millsight.report.figures.style import DPI, HALF_WIDTH
from millsight.report.pages.font import embedded_font
from millsight.report.pages.grid import grid
from millsight.report.task_report import Tile
from millsight.report.tasks import task_report
from millsight.report.verdict import verdict
from millsight.wording import cell, number

MAX_IMAGE_BYTES = 1_900_000  # As text they grow by a third, which keeps a page under 3 MB.
PNG_SIZE_OFFSET = 16  # Where a PNG's header gives its width and height.
ROUND_OFF_SHARE = 1e-9  # Of the model's score: a smaller one for the baseline, such as an average's bias, is zero.


@dataclass(frozen=True, kw_only=True)
class About:
    """What a run knows of itself beyond its analysis."""

    model_name: str
    source: str
    simulated: bool
    command: str
    settings: dict[str, str]


@dataclass(frozen=True, kw_only=True)
class Picture:
    """An image as a page embeds it. Its size is in pixels."""

    data: str
    width: int
    height: int

    @classmethod
    def of(cls, png: bytes) -> Self:
        """From a PNG file's bytes."""
        width, height = struct.unpack_from(">II", png, PNG_SIZE_OFFSET)
        return cls(data=base64.b64encode(png).decode(), width=width, height=height)

    @property
    def is_half_width(self) -> bool:
        """Whether two such fit side by side."""
        return self.width <= HALF_WIDTH * DPI + 1


def run_page(analysis: Analysis, images: dict[str, bytes], about: About) -> str:
    """`images` are the PNGs of `run_figures`, by the same paths. Those that are missing are left out."""
    report = task_report(analysis)
    metrics = analysis.metrics
    validation = analysis.validation
    inputs_used = Tile("Inputs used", f"{metrics['inputs_selected']:,.0f}", f"of {metrics['inputs_offered']:,.0f}")
    offered = set(validation.final.selection_.inputs.input)
    return _render(
        "run.html",
        images,
        about=about,
        data=analysis.data,
        task=analysis.data.task,
        insight=analysis.insight,
        banner=banner(analysis),
        verdict=verdict(analysis)[1:],  # The first sentence is the banner.
        tiles=[*report.tiles(), inputs_used],
        drivers=drivers(analysis),
        output=report.output_name,
        slope_of=report.slope_name,
        rules=analysis.rules,
        has_folds=len(validation.splits) > 1,
        scores=_score_table(metrics),
        baseline=report.baseline_name,
        dropped=[name for name in analysis.data.X if name not in offered],
        preparation=validation.final.preparation,
        parameters=validation.tuned.params_,
    )


def comparison_page(
    *,
    title: str,
    simulated: bool,
    comparisons: list[Comparison],
    tables: dict[str, pd.DataFrame],
    images: dict[str, bytes],
    command: str,
) -> str:
    """`tables` and `images` are keyed as `comparison_tables` and `comparison_figures` key them."""
    return _render(
        "comparison.html",
        images,
        title=title,
        simulated=simulated,
        rankings=list(zip(folders(comparisons), comparisons, strict=True)),
        tables=tables,
        metric_titles=METRIC_TITLES,
        command=command,
    )


def _score_table(metrics: dict[str, float]) -> pd.DataFrame:
    table = pd.DataFrame(
        {
            "score": title,
            "model": metrics[f"cv_{name}"],
            "standard error": metrics.get(f"cv_{name}_se"),
            "baseline": metrics.get(f"baseline_{name}"),
        }
        for name, title in METRIC_TITLES.items()
        if f"cv_{name}" in metrics
    )
    is_round_off = table.baseline.abs() < ROUND_OFF_SHARE * table.model.abs()
    table.loc[is_round_off, "baseline"] = 0.0
    return table


def _render(template: str, images: dict[str, bytes], **context: object) -> str:
    pictures = _pictures(images)
    left_out = [path for path in images if path not in pictures]
    fill = partial(_environment().get_template(template).render, pictures=pictures, left_out=left_out, **context)
    page = fill(font="")
    font = embedded_font(page)  # Only the filled page shows which characters it needs.
    return fill(font=font) if font else page


def _pictures(images: dict[str, bytes]) -> dict[str, Picture]:
    """As many as a page has room for: the leaderboards, then the others from the lightest up."""
    pictures = {}
    total_bytes = 0
    for path in sorted(images, key=lambda path: (not path.endswith("leaderboard.png"), len(images[path]))):
        total_bytes += len(images[path])
        if total_bytes > MAX_IMAGE_BYTES:
            break
        pictures[path] = Picture.of(images[path])
    return pictures


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("millsight.report.pages"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"grid": grid, "number": number, "cell": cell}
    return environment
