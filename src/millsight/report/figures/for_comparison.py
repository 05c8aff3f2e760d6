"""Which tables and figures a comparison gets."""

import re
from collections.abc import Callable
from itertools import islice
from typing import TypeVar

import pandas as pd

from millsight.evaluation.comparison import Comparison
from millsight.report.figures import comparison as figures
from millsight.report.figures import shap as shap_figures
from millsight.report.figures.canvas import Drawing, drawing
from millsight.report.figures.scores import thinned
from millsight.report.wording import METRICS

BEST = 12  # The runs that are set side by side.
LINES, LINE_ROWS = 4, 40
PANELS = 6
Item = TypeVar("Item")


def comparison_tables(comparisons: list[Comparison]) -> dict[str, pd.DataFrame]:
    """By artifact path. No table has an index worth saving."""
    return _by_path(comparisons, _tables, "csv")


def comparison_figures(comparisons: list[Comparison]) -> dict[str, Drawing]:
    """By artifact path. Calling a drawing, in any process, gives its PNG."""
    return _by_path(comparisons, _figures, "png")


def folders(comparisons: list[Comparison]) -> list[str]:
    """Where each arena's artifacts go. The number keeps names apart on any file system."""
    if len(comparisons) == 1:
        return ["comparison"]
    names = (re.sub(r"[^A-Za-z0-9]+", "_", comparison.target)[:40].strip("_") for comparison in comparisons)
    return [f"comparison/{k}_{name or 'target'}" for k, name in enumerate(names, 1)]


def _by_path(comparisons: list[Comparison], make: Callable[[Comparison], dict[str, Item]], end: str) -> dict[str, Item]:
    return {
        f"{folder}/{name}.{end}": item
        for folder, comparison in zip(folders(comparisons), comparisons, strict=True)
        for name, item in make(comparison).items()
    }


def _read(comparison: Comparison, name: str, runs: list[str] | None = None) -> dict[str, pd.DataFrame]:
    """One table from each of these runs, or of the best, that has it."""
    tables = {run: comparison.entries[run].table(name) for run in (runs or list(comparison.entries))[:BEST]}
    return {run: table for run, table in tables.items() if table is not None}


def _selectors(comparison: Comparison) -> dict[str, str]:
    """Each selector's best run."""
    best = comparison.leaderboard.drop_duplicates("selector")
    return {run: selector for run, selector in zip(best.run, best.selector, strict=True) if selector != "none"}


def _tables(comparison: Comparison) -> dict[str, pd.DataFrame]:
    board = comparison.leaderboard
    tables = {
        "leaderboard": board,
        "selector_by_model": comparison.grid.rename_axis(columns=None).reset_index(),
        "paired_tests": comparison.tests,
        "selected_inputs": _selected(comparison),
        "predictions": _side_by_side(_read(comparison, "predictions")).reset_index(allow_duplicates=True),
    }
    if comparison.primary == "brier":
        best = board.drop_duplicates(["model", "selector"]).sort_values(["model", "selector"], ignore_index=True)
        tables["class_scores"] = best[["model", "selector", "precision", "recall", "f1", "run"]]
    return {name: table for name, table in tables.items() if len(table)}


def _selected(comparison: Comparison) -> pd.DataFrame:
    """A column a selector: its inputs, in its own order where it has one."""
    selectors, columns = _selectors(comparison), {}
    for run, table in (_read(comparison, "selection", list(selectors)) if selectors else {}).items():
        chosen = table[table.selected]
        if "rank" in chosen:
            chosen = chosen.sort_values("rank")
        elif scores := [name for name in ("over_shadow", "weight", "correlation", "chi2") if name in chosen]:
            chosen = chosen.sort_values(scores, ascending=False)
        columns[selectors[run]] = pd.Series(chosen.input.astype(str).tolist())
    table = pd.DataFrame(columns)
    return table.set_axis(pd.RangeIndex(1, len(table) + 1, name="place")).reset_index(allow_duplicates=True)


def _side_by_side(predictions: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """The leader's held-out rows: the truth, then each run's prediction where it held the row out too."""
    indexed = {run: table.set_index("row") for run, table in predictions.items()}
    actual = next(iter(indexed.values())).actual
    others = (table.prediction.rename(run).reindex(actual.index) for run, table in indexed.items())
    return pd.concat([actual, *others], axis=1)


def _figures(comparison: Comparison) -> dict[str, Drawing]:
    board, primary, target = comparison.leaderboard.head(BEST), comparison.primary, comparison.target
    loss, runs = "RMSE" if primary == "rmse" else "1 − ROC AUC", len(comparison.leaderboard)
    title = f"{METRICS[primary]} for {target}" + (f": the best {BEST} of {runs} runs" if runs > BEST else "")
    found = _quantities(comparison) if primary == "rmse" else {}
    found |= _leader(comparison) | {"leaderboard": drawing(figures.leaderboard, board, primary, title)}
    if trials := {run: table[["trial", "best"]] for run, table in _read(comparison, "trials").items()}:
        found["convergence"] = drawing(figures.convergence, trials, loss)
    selectors = _selectors(comparison)
    curves = _read(comparison, "selection_curve", list(selectors)) if selectors else {}
    if curves := {selectors[run]: curve for run, curve in curves.items() if {"size", "error"} <= set(curve)}:
        found["selection_curves"] = drawing(figures.selection_curves, curves, loss)
    return found


def _quantities(comparison: Comparison) -> dict[str, Drawing]:
    predictions, target = _read(comparison, "predictions"), comparison.target
    lines = thinned(_side_by_side(dict(islice(predictions.items(), LINES))), LINE_ROWS)
    few = {run: thinned(table[["actual", "prediction"]], 1000) for run, table in predictions.items()}
    errors = {run: (table.prediction - table.actual).to_numpy() for run, table in few.items()}
    scores = {run: comparison.entries[run].metrics["cv_r2"] for run in few}
    return {
        "density_scatter": drawing(figures.density_scatter, dict(islice(few.items(), PANELS)), scores, target),
        "predicted_lines": drawing(figures.predicted_lines, lines, target),
        "error_distributions": drawing(figures.error_distributions, errors, target),
        "rose": drawing(figures.rose, comparison.leaderboard.head(BEST)),
    }


def _leader(comparison: Comparison) -> dict[str, Drawing]:
    leader = comparison.leader
    values, cells, pairs = (leader.table(name) for name in ("shap_values", "shap_inputs", "shap_pairs"))
    if values is None or cells is None:
        return {}
    values, cells = values.iloc[:, 1:], cells.iloc[:, 1:]
    partners: dict[str, str] = {}
    for first, second in [] if pairs is None else pairs[["first", "second"]].astype(str).to_numpy()[::-1]:
        if first in cells and second in cells:
            partners |= {first: second, second: first}  # The strongest pairs come last, and stay.
    effect = f"effect on {comparison.target}" if comparison.primary == "rmse" else "effect on the defect's score"
    return {
        "shap_dependence": drawing(shap_figures.dependence, values, cells, partners, {}, effect),
        "shap_beeswarm": drawing(shap_figures.beeswarm, values, cells, effect),
    }
