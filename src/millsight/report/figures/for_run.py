"""Which figures a run gets. Each carries only the small tables that it shows."""

import numpy as np
import pandas as pd

from millsight.analysis.analysis import Analysis
from millsight.analysis.held_out_bends import DRAWN_INPUTS
from millsight.analysis.insight import Insight, strongest_partners
from millsight.analysis.stability import correlations
from millsight.monitoring.timelines import run_timeline
from millsight.report.figures import selection as selection_figures
from millsight.report.figures import shap as shap_figures
from millsight.report.figures.dependence import dependence
from millsight.report.figures.drawing import Drawing, drawing, render
from millsight.report.figures.scores import thinned, tuning
from millsight.report.figures.watch import movement_figures
from millsight.report.task_report import TaskReport
from millsight.report.tasks import task_report

MAX_CORRELATED_INPUTS = 19  # Beside the target.


def run_figures(analysis: Analysis) -> dict[str, Drawing]:
    """By artifact path. Calling a drawing, in any process, gives its PNG."""
    report = task_report(analysis)
    figures = _shapley_figures(analysis.insight, report) | report.score_figures() | _recipe_figures(analysis)
    if timeline := run_timeline(analysis):
        changes = timeline.changes()
        figures |= movement_figures(timeline, changes, timeline.explain_changes(changes))
    matrix = _correlations(analysis, target_name=report.signal_name)
    if len(matrix) > 2:
        figures["correlation"] = drawing(selection_figures.correlation, matrix)
    return {f"figures/{name}.png": figure for name, figure in figures.items()}


def waterfall(values: pd.Series, cells: pd.Series, base: float, title: str) -> bytes:
    """One row's Shapley values, as steps from `base` to its output. Both series are indexed by input."""
    return render(shap_figures.waterfall, values, cells, base=base, title=title)


def _shapley_figures(insight: Insight, report: TaskReport) -> dict[str, Drawing]:
    values = insight.values
    pairs = insight.pairs
    shown_cells = insight.cells.iloc[:, : shap_figures.MAX_INPUTS]
    effect = f"effect on {report.output_name}"
    row = report.example_row(values.sum(axis=1).to_numpy())
    figures = {
        "shap_dependence": drawing(
            dependence,
            values.iloc[:, :DRAWN_INPUTS],
            shown_cells,
            partners=strongest_partners(pairs),
            bends=insight.bends,
            effect=effect,
        ),
        "shap_beeswarm": drawing(shap_figures.beeswarm, values, shown_cells, effect),
        "shap_bar": drawing(shap_figures.bar, insight.importance, effect),
        "shap_waterfall": drawing(
            shap_figures.waterfall,
            values.iloc[row],
            insight.cells.iloc[row],
            base=insight.base,
            title=f"Row {values.index[row]}: how the model arrives at {report.output_name}",
        ),
    }
    if len(pairs):
        figures["shap_interactions"] = drawing(shap_figures.interactions, insight.interactions, pairs, effect)
    return figures


def _recipe_figures(analysis: Analysis) -> dict[str, Drawing]:
    """Of the search and the selection, where the recipe has them."""
    final = analysis.validation.final
    trials = analysis.validation.tuned.trials_
    selection = final.selection_
    loss = analysis.data.task.tuning_loss_title
    figures = {}
    if len(trials):
        figures["tuning_curve"] = drawing(tuning, trials[["trial", "loss", "best"]], loss)
    if selection_figures.has_curve(selection.curve):
        figures["selection_curve"] = drawing(selection_figures.selection_curve, selection.curve, loss)
    if final.selector is not None and analysis.stability is not None:
        figures["stability"] = drawing(selection_figures.stability, analysis.stability)
    if "over_shadow" in selection.inputs:
        figures["boruta"] = drawing(selection_figures.boruta, selection.inputs)
    return figures


def _correlations(analysis: Analysis, *, target_name: str) -> pd.DataFrame:
    """Among the target, the model's strongest numeric inputs, and those others that follow the target most."""
    data = analysis.data
    target = thinned(pd.Series(data.task.signal(data.y), dtype=float, name=target_name))
    numbers = thinned(data.X.select_dtypes("number").reset_index(drop=True))
    centred = np.nan_to_num(numbers.to_numpy() - numbers.mean().to_numpy())
    spread = np.linalg.norm(centred, axis=0)
    closeness = np.abs(target.to_numpy() @ centred) / np.where(spread > 0, spread, np.inf)
    closest_first = numbers.columns[np.argsort(-closeness, kind="stable")]

    ranked = analysis.insight.values.columns.append(closest_first).unique()
    varying = ranked[ranked.isin(numbers.columns[spread > 0])]
    table = pd.concat([target, numbers[varying[:MAX_CORRELATED_INPUTS]]], axis=1)
    return pd.DataFrame(correlations(table), index=table.columns, columns=table.columns)
