"""Which figures a run gets. Each carries only the small tables that it shows."""

import numpy as np
import pandas as pd

from millsight.analysis.analysis import Analysis
from millsight.analysis.stability import correlations
from millsight.report.figures import scores as score_figures
from millsight.report.figures import selection as selection_figures
from millsight.report.figures import shap as shap_figures
from millsight.report.figures.canvas import Drawing, drawing, render
from millsight.wording import cell

CORRELATED = 20
SCALES = {"probability": "the raw probability", "log-odds": "the log-odds", "margin": "the score"}


def run_figures(analysis: Analysis) -> dict[str, Drawing]:
    """By artifact path. Calling a drawing, in any process, gives its PNG."""
    scores = _classes(analysis) if analysis.data.task.labels else _quantities(analysis)
    figures = _shapley(analysis) | scores | _choices(analysis)
    return {f"figures/{name}.png": figure for name, figure in figures.items()}


def waterfall(values: pd.Series, cells: pd.Series, base: float, title: str) -> bytes:
    """One row's Shapley values, as steps from `base` to its output. Both series are indexed by input."""
    return render(shap_figures.waterfall, values, cells, base, title)


def output_name(analysis: Analysis) -> str:
    """What the Shapley values add up to."""
    insight = analysis.insight
    if not analysis.data.task.labels:
        return analysis.data.target
    return f"{SCALES.get(insight.output_scale, 'the score')} of {cell(insight.label)!r}"


def _shapley(analysis: Analysis) -> dict[str, Drawing]:
    insight, output = analysis.insight, output_name(analysis)
    values, cells, pairs, effect = insight.values, insight.cells, insight.pairs, f"effect on {output}"
    top = values.columns[: shap_figures.PANELS]
    partners = {name: partner for name in top if (partner := insight.partner(name))}
    totals = values.sum(axis=1).to_numpy()
    row = int(totals.argmax() if analysis.data.task.labels else np.abs(totals).argmax())
    title = f"Row {values.index[row]}: how the model arrives at {output}"
    strongest = cells.iloc[:, : shap_figures.LINES]
    figures = {
        "shap_dependence": drawing(shap_figures.dependence, values[top], strongest, partners, insight.bends, effect),
        "shap_beeswarm": drawing(shap_figures.beeswarm, values, strongest, effect),
        "shap_bar": drawing(shap_figures.bar, insight.importance, effect),
        "shap_waterfall": drawing(shap_figures.waterfall, values.iloc[row], cells.iloc[row], insight.base, title),
    }
    if len(pairs):
        figures["shap_interactions"] = drawing(shap_figures.interactions, insight.interactions, pairs, effect)
    return figures


def _quantities(analysis: Analysis) -> dict[str, Drawing]:
    table, target = analysis.assessment.predictions, analysis.data.target
    return {
        "predicted_against_true": drawing(score_figures.predicted, score_figures.thinned(table), target),
        "errors": drawing(score_figures.errors, table[["actual", "prediction", "baseline"]], target),
    }


def _classes(analysis: Analysis) -> dict[str, Drawing]:
    classes, assessment = analysis.data.task.labels, analysis.assessment
    y, label = analysis.data.y[analysis.validation.rows], classes.index(analysis.insight.label)
    counts = np.bincount(y * len(classes) + assessment.decided, minlength=len(classes) ** 2).reshape(len(classes), -1)
    real, share, name = y == label, assessment.predicted[:, label], repr(cell(classes[label]))
    return {
        "confusion": drawing(score_figures.confusion, counts, [cell(one) for one in classes]),
        "precision_recall": drawing(score_figures.precision_recall, real, share, assessment.decided == label, name),
        "calibration": drawing(score_figures.calibration, real, share, name),
    }


def _choices(analysis: Analysis) -> dict[str, Drawing]:
    final, trials = analysis.validation.final, analysis.validation.tuned.trials_
    selection, loss, figures = final.selection_, "1 − ROC AUC" if analysis.data.task.labels else "RMSE", {}
    if len(trials):
        figures["tuning_curve"] = drawing(score_figures.tuning, trials[["trial", "loss", "best"]], loss)
    if {"size", "error"} <= set(selection.curve):
        figures["selection_curve"] = drawing(selection_figures.selection_curve, selection.curve, loss)
    if final.selector is not None and analysis.stability is not None:
        figures["stability"] = drawing(selection_figures.stability, analysis.stability)
    if "over_shadow" in selection.inputs:
        figures["boruta"] = drawing(selection_figures.boruta, selection.inputs)
    if len(matrix := _correlations(analysis)) > 2:
        figures["correlation"] = drawing(selection_figures.correlation, matrix)
    return figures


def _correlations(analysis: Analysis) -> pd.DataFrame:
    """Among the target, the model's strongest numeric inputs, and those others that follow the target most."""
    data, label = analysis.data, analysis.insight.label
    target = pd.Series(data.y, dtype=float, name=data.target)
    if data.task.labels:
        target = (target == data.task.labels.index(label)).astype(float).rename(f"{data.target} = {cell(label)}")
    numbers = score_figures.thinned(data.X.select_dtypes("number").reset_index(drop=True))
    target = score_figures.thinned(target)
    centred = np.nan_to_num(numbers.to_numpy() - numbers.mean().to_numpy())
    spread = np.linalg.norm(centred, axis=0)
    closest = np.argsort(-np.abs(target.to_numpy() @ centred) / np.where(spread > 0, spread, np.inf), kind="stable")
    ranked = analysis.insight.values.columns.append(numbers.columns[closest]).unique()
    table = pd.concat([target, numbers[ranked[ranked.isin(numbers.columns[spread > 0])][: CORRELATED - 1]]], axis=1)
    return pd.DataFrame(correlations(table), table.columns, table.columns)
