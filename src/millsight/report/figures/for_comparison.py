"""Which tables and figures a comparison gets."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import islice
from typing import TypeVar

import pandas as pd

from millsight.analysis.insight import strongest_partners
from millsight.dataset.task import Classification, Regression
from millsight.evaluation.comparison import Comparison
from millsight.evaluation.metrics import METRIC_TITLES
from millsight.report.figures import comparison as figures
from millsight.report.figures.dependence import dependence
from millsight.report.figures.drawing import Drawing, drawing
from millsight.report.figures.scores import thinned
from millsight.report.figures.selection import has_curve
from millsight.report.figures.shap import beeswarm
from millsight.report.methods import label_in_words

MAX_RUNS = 12  # That are set side by side.
MAX_LINE_RUNS = 4
MAX_LINE_ROWS = 40
MAX_SCATTER_RUNS = 6
MAX_SCATTER_ROWS = 1000
MAX_FOLDER_LETTERS = 40
SELECTOR_SCORES = ("over_shadow", "weight", "correlation", "chi2")  # Higher is better.

Artifact = TypeVar("Artifact")


def comparison_tables(comparisons: list[Comparison]) -> dict[str, pd.DataFrame]:
    """By artifact path. No table has an index worth saving."""
    return _by_path(comparisons, _tables, suffix="csv")


def comparison_figures(comparisons: list[Comparison]) -> dict[str, Drawing]:
    """By artifact path. Calling a drawing, in any process, gives its PNG."""
    return _by_path([_in_words(one) for one in comparisons], _figures, suffix="png")


def folders(comparisons: list[Comparison]) -> list[str]:
    """Where each comparison's artifacts go. The number keeps names apart on any file system."""
    if len(comparisons) == 1:
        return ["comparison"]
    paths = []
    for position, comparison in enumerate(comparisons, start=1):
        name = re.sub(r"[^A-Za-z0-9]+", "_", comparison.target)[:MAX_FOLDER_LETTERS].strip("_")
        paths.append(f"comparison/{position}_{name or 'target'}")
    return paths


def _in_words(comparison: Comparison) -> Comparison:
    """With its runs named for a reader. The saved tables keep the labels, which are settings to type."""
    board = comparison.leaderboard
    entries = {label_in_words(label): entry for label, entry in comparison.entries.items()}
    if len(entries) < len(comparison.entries):  # A run was renamed to another's words.
        return comparison
    return replace(comparison, entries=entries, leaderboard=board.assign(run=board.run.map(label_in_words)))


def _by_path(
    comparisons: list[Comparison], make: Callable[[Comparison], dict[str, Artifact]], *, suffix: str
) -> dict[str, Artifact]:
    return {
        f"{folder}/{name}.{suffix}": artifact
        for folder, comparison in zip(folders(comparisons), comparisons, strict=True)
        for name, artifact in make(comparison).items()
    }


def _by_run(comparison: Comparison, name: str, runs: Iterable[str]) -> dict[str, pd.DataFrame]:
    """One table from each of the first of these runs that has it."""
    tables = {run: comparison.entries[run].table(name) for run in islice(runs, MAX_RUNS)}
    return {run: table for run, table in tables.items() if table is not None}


def _by_selector(comparison: Comparison, name: str) -> dict[str, pd.DataFrame]:
    """One table from each selector's best run."""
    best = comparison.leaderboard.drop_duplicates("selector")
    selector_of = {run: selector for run, selector in zip(best.run, best.selector, strict=True) if selector != "none"}
    return {selector_of[run]: table for run, table in _by_run(comparison, name, selector_of).items()}


def _tables(comparison: Comparison) -> dict[str, pd.DataFrame]:
    board = comparison.leaderboard
    predictions = _by_run(comparison, "predictions", comparison.entries)
    tables = {
        "leaderboard": board,
        "selector_by_model": comparison.grid.rename_axis(columns=None).reset_index(),
        "paired_tests": comparison.tests,
        "selected_inputs": _selected_inputs(comparison),
        "predictions": _side_by_side(predictions).reset_index(allow_duplicates=True),
    }
    if comparison.primary == Classification.primary_metric:
        best = board.drop_duplicates(["model", "selector"]).sort_values(["model", "selector"], ignore_index=True)
        tables["class_scores"] = best[["model", "selector", "precision", "recall", "f1", "run"]]
    return {name: table for name, table in tables.items() if len(table)}


def _selected_inputs(comparison: Comparison) -> pd.DataFrame:
    """A column for each selector."""
    selections = _by_selector(comparison, "selection")
    table = pd.DataFrame({selector: _chosen_in_order(selection) for selector, selection in selections.items()})
    places = pd.RangeIndex(1, len(table) + 1, name="place")
    return table.set_axis(places).reset_index(allow_duplicates=True)


def _chosen_in_order(selection: pd.DataFrame) -> pd.Series:
    """A selector's inputs, in its own order where it has one."""
    chosen = selection[selection.selected]
    scores = [name for name in SELECTOR_SCORES if name in chosen]
    if "rank" in chosen:
        chosen = chosen.sort_values("rank")
    elif scores:
        chosen = chosen.sort_values(scores, ascending=False)
    return pd.Series(chosen.input.astype(str).tolist())


def _side_by_side(predictions: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """The leader's held-out rows: the truth, then each run's prediction where it held the row out too."""
    by_row = {run: table.set_index("row") for run, table in predictions.items()}
    truth = next(iter(by_row.values())).actual
    columns = [table.prediction.rename(run).reindex(truth.index) for run, table in by_row.items()]
    return pd.concat([truth, *columns], axis=1)


def _figures(comparison: Comparison) -> dict[str, Drawing]:
    if comparison.primary == Classification.primary_metric:
        return _common_figures(comparison, output="the defect's score", loss=Classification.tuning_loss_title)
    quantity_figures = _quantity_figures(comparison)
    return quantity_figures | _common_figures(comparison, output=comparison.target, loss=Regression.tuning_loss_title)


def _common_figures(comparison: Comparison, *, output: str, loss: str) -> dict[str, Drawing]:
    """`output` names what the Shapley values add up to, and `loss` what searches and selectors minimise."""
    board = comparison.leaderboard
    title = f"{METRIC_TITLES[comparison.primary]} for {comparison.target}"
    if len(board) > MAX_RUNS:
        title += f": the best {MAX_RUNS} of {len(board)} runs"
    drawings = _leader_figures(comparison, effect=f"effect on {output}")
    drawings["leaderboard"] = drawing(figures.leaderboard, board.head(MAX_RUNS), comparison.primary, title)

    searches = _by_run(comparison, "trials", comparison.entries)
    if searches:
        trials = {run: table[["trial", "best"]] for run, table in searches.items()}
        drawings["convergence"] = drawing(figures.convergence, trials, loss)
    curves = {name: curve for name, curve in _by_selector(comparison, "selection_curve").items() if has_curve(curve)}
    if curves:
        drawings["selection_curves"] = drawing(figures.selection_curves, curves, loss)
    return drawings


def _quantity_figures(comparison: Comparison) -> dict[str, Drawing]:
    target = comparison.target
    predictions = _by_run(comparison, "predictions", comparison.entries)
    lines = thinned(_side_by_side(_first(predictions, MAX_LINE_RUNS)), MAX_LINE_ROWS)
    samples = {run: thinned(table[["actual", "prediction"]], MAX_SCATTER_ROWS) for run, table in predictions.items()}
    errors = {run: (table.prediction - table.actual).to_numpy() for run, table in samples.items()}
    r2 = {run: comparison.entries[run].metrics["cv_r2"] for run in samples}
    return {
        "density_scatter": drawing(figures.density_scatter, _first(samples, MAX_SCATTER_RUNS), r2, target),
        "predicted_lines": drawing(figures.predicted_lines, lines, target),
        "error_distributions": drawing(figures.error_distributions, errors, target),
        "rose": drawing(figures.rose, comparison.leaderboard.head(MAX_RUNS)),
    }


def _leader_figures(comparison: Comparison, *, effect: str) -> dict[str, Drawing]:
    values = comparison.leader.table("shap_values")
    cells = comparison.leader.table("shap_inputs")
    pairs = comparison.leader.table("shap_pairs")
    if values is None or cells is None:
        return {}
    values = values.iloc[:, 1:]  # The first column numbers the rows.
    cells = cells.iloc[:, 1:]
    partners = {}
    if pairs is not None:
        names = pairs[["first", "second"]].astype(str)
        partners = strongest_partners(names[names.isin(list(cells)).all(axis=1)])
    return {
        "shap_dependence": drawing(dependence, values, cells, partners=partners, bends={}, effect=effect),
        "shap_beeswarm": drawing(beeswarm, values, cells, effect),
    }


def _first(tables: dict[str, pd.DataFrame], count: int) -> dict[str, pd.DataFrame]:
    return dict(islice(tables.items(), count))
