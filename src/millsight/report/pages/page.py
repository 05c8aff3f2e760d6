"""Self-contained HTML pages for a run and for a comparison."""

from dataclasses import dataclass

import pandas as pd

from millsight.analysis.analysis import Analysis
from millsight.evaluation.comparison import Comparison
from millsight.evaluation.metrics import METRIC_TITLES
from millsight.report.banner import banner
from millsight.report.drivers import blend_sentences, drivers
from millsight.report.experiments import ExperimentReport
from millsight.report.figures.for_comparison import folders
from millsight.report.methods import label_in_words
from millsight.report.movements import run_movements
from millsight.report.pages.rendering import render_page
from millsight.report.task_report import Tile
from millsight.report.tasks import task_report
from millsight.report.verdict import verdict

ROUND_OFF_SHARE = 1e-9  # Of the model's score: a smaller one for the baseline, such as an average's bias, is zero.


@dataclass(frozen=True, kw_only=True)
class About:
    """What a run knows of itself beyond its analysis."""

    model_name: str
    source: str
    simulated: bool
    command: str
    settings: dict[str, str]


def run_page(analysis: Analysis, images: dict[str, bytes], about: About) -> str:
    """`images` are the PNGs of `run_figures`, by the same paths. Those that are missing are left out."""
    report = task_report(analysis)
    metrics = analysis.metrics
    validation = analysis.validation
    inputs_used = Tile("Inputs used", f"{metrics['inputs_selected']:,.0f}", f"of {metrics['inputs_offered']:,.0f}")
    offered = set(validation.final.selection_.inputs.input)
    return render_page(
        "run.html",
        images,
        about=about,
        data=analysis.data,
        task=analysis.data.task,
        insight=analysis.insight,
        experiment=report if isinstance(report, ExperimentReport) else None,
        banner=banner(analysis),
        verdict=verdict(analysis)[1:],  # The first sentence is the banner.
        tiles=[*report.tiles(), inputs_used],
        drivers=drivers(analysis),
        moved=run_movements(analysis),
        blend=blend_sentences(analysis),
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
    return render_page(
        "comparison.html",
        images,
        title=title,
        simulated=simulated,
        rankings=list(zip(folders(comparisons), comparisons, strict=True)),
        tables={path: _runs_in_words(table) for path, table in tables.items()},
        in_words=label_in_words,
        metric_titles=METRIC_TITLES,
        command=command,
    )


def _runs_in_words(table: pd.DataFrame) -> pd.DataFrame:
    """Runs are named in the column `run`, or in the headings."""
    if "run" in table:
        return table.assign(run=table.run.map(label_in_words))
    return table.rename(columns=label_in_words)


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
