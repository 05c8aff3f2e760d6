"""Figures of held-out predictions, and of the search."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from millsight.report.figures import canvas
from millsight.report.figures.labels import labels
from millsight.report.figures.style import (
    BLUE,
    COLUMN_WIDTH,
    GREY,
    INK,
    MUTED,
    ORANGE,
    SIZE_SCALE,
    TEXT_POINTS,
    X_AXIS_HEIGHT,
)
from millsight.sampling import evenly_spaced
from millsight.wording import number

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_DOTS = 3000
MANY_DOTS = 500  # From here they are drawn smaller.
MAX_CLASSES = 12
MAX_NAMED_COLUMNS = 3
DARK_SHADE = 0.65  # Text on a darker square is white.
ROWS_PER_CALIBRATION_BIN = 30


def thinned(table: pd.DataFrame, most: int = MAX_DOTS) -> pd.DataFrame:
    """Few enough rows to draw."""
    return table.iloc[evenly_spaced(len(table), most)]


def diagonal(axes: Axes, low: float, high: float) -> None:
    """The line of perfect agreement, on equal scales."""
    pad = 0.05 * ((high - low) or 1.0)
    limits = (low - pad, high + pad)
    axes.plot(limits, limits, color=GREY, linewidth=1, zorder=1)
    axes.set(xlim=limits, ylim=limits)


def predicted(table: pd.DataFrame, target: str) -> Figure:
    """A dot for each row, marked where the truth fell outside its interval."""
    axes = canvas.plot("Predicted against true, on unseen rows", x_label=f"True {target}", y_label="Predicted")
    points = table[["actual", "prediction"]].to_numpy()
    diagonal(axes, points.min(), points.max())
    is_outside = np.zeros(len(table), dtype=bool)
    if "lower" in table:
        # In a log, the first rows that are scored have no interval yet.
        is_outside = ((table.actual < table.lower) | (table.actual > table.upper)).to_numpy()
    size = 4.5 if len(table) < MANY_DOTS else 2.5
    draw_dots = partial(axes.plot, linestyle="", markeredgewidth=0, markersize=size, alpha=0.75)
    draw_dots(*points[~is_outside].T, marker="o", color=BLUE)
    if is_outside.any():
        draw_dots(*points[is_outside].T, marker="D", color=ORANGE, label="outside its interval")
        axes.legend(loc="upper left", handletextpad=0, borderpad=0)
    return canvas.figure_of(axes)


def errors(table: pd.DataFrame, target: str) -> Figure:
    """Histograms of the model's errors and the baseline's."""
    axes = canvas.plot("Errors of the model and the baseline", x_label=f"Predicted − true {target}", y_label="Rows")
    model_errors = table.prediction - table.actual
    baseline_errors = table.baseline - table.actual
    largest = max(model_errors.abs().max(), baseline_errors.abs().max()) or 1.0
    edges_per_side = int(np.clip(np.sqrt(len(table)), 6, 25))
    edges = np.linspace(-largest, largest, 2 * edges_per_side)
    axes.stairs(*np.histogram(model_errors, edges), fill=True, color=BLUE, alpha=0.8, label="model")
    axes.stairs(*np.histogram(baseline_errors, edges), color=ORANGE, linewidth=1.5, label="baseline")
    axes.legend(loc="upper right", borderpad=0)
    return canvas.figure_of(axes)


def confusion(counts: np.ndarray, classes: list[str]) -> Figure:
    """`counts` has a row for each true class."""
    title = "True class (rows) and predicted (columns)"
    kept = np.sort(np.argsort(-counts.sum(axis=1), kind="stable")[:MAX_CLASSES])
    if len(kept) < len(classes):
        title += f": the {MAX_CLASSES} commonest classes"
    shown = counts[np.ix_(kept, kept)]
    names = [classes[k] for k in kept]
    shades = shown / shown.sum(axis=1, keepdims=True).clip(min=1)

    is_small = len(names) <= MAX_NAMED_COLUMNS
    if is_small:
        axes = _small_heat_map(title, names, shades)
    else:
        axes = canvas.heat_map(title, names, shades, scale=SIZE_SCALE)
    for (row, column), count in np.ndenumerate(shown):
        if count or is_small:
            colour = "white" if shades[row, column] > DARK_SHADE else INK
            size = 13 if is_small else TEXT_POINTS
            axes.text(column, row, f"{count:,}", ha="center", va="center", color=colour, size=size)
    return canvas.figure_of(axes)


def precision_recall(is_defect: np.ndarray, risk: np.ndarray, is_alarm: np.ndarray, *, label: str) -> Figure:
    """The curve over all thresholds, with a mark where the model's own puts it."""
    axes = canvas.plot(
        f"Catching {label}", x_label="Share of defects caught (recall)", y_label="Real alarms (precision)"
    )
    _, rank = np.unique(-risk, return_inverse=True)
    n_defects = max(is_defect.sum(), 1)
    caught = np.bincount(rank, is_defect).cumsum()
    recall = caught / n_defects
    precision = caught / np.bincount(rank).cumsum()
    axes.step(np.r_[0, recall], np.r_[precision[0], precision], color=BLUE, where="pre")
    axes.axhline(is_defect.mean(), color=MUTED, linestyle=":", linewidth=1)
    if is_alarm.any():
        n_caught = np.sum(is_defect & is_alarm)
        axes.plot(n_caught / n_defects, n_caught / is_alarm.sum(), "D", color=ORANGE)
    axes.set(xlim=(0, 1.02), ylim=(0, 1.04))
    return canvas.figure_of(axes)


def calibration(is_defect: np.ndarray, risk: np.ndarray, *, label: str) -> Figure:
    """The share of defects in bins of like risk, with Wilson's interval for one standard error."""
    axes = canvas.plot(
        "Do the probabilities hold?", x_label=f"Predicted chance of {label}", y_label="Share that really were"
    )
    n_bins = int(np.clip(len(risk) // ROWS_PER_CALIBRATION_BIN, 3, 10))
    edges = np.quantile(risk, np.linspace(0, 1, n_bins + 1)[1:-1])
    _, bins = np.unique(np.searchsorted(edges, risk), return_inverse=True)
    n_rows = np.bincount(bins)
    expected = np.bincount(bins, risk) / n_rows
    observed = np.bincount(bins, is_defect) / n_rows
    centre = (n_rows * observed + 0.5) / (n_rows + 1)
    half_width = np.sqrt(n_rows * observed * (1 - observed) + 0.25) / (n_rows + 1)
    highest = max(expected.max(), (centre + half_width).max())
    diagonal(axes, 0, min(1.0, 1.1 * highest))
    axes.vlines(expected, centre - half_width, centre + half_width, color=BLUE, linewidth=1)
    axes.plot(expected, observed, "o-", color=BLUE, markersize=4.5, linewidth=1)
    return canvas.figure_of(axes)


def tuning(trials: pd.DataFrame, loss: str) -> Figure:
    """Each trial's loss and the best so far. Trials far worse than the rest are only counted."""
    names = ["a trial", "the best so far"]
    title = "The search (its scores are optimistic)"
    axes = canvas.plot(title, x_label="Trial", y_label=f"Inner folds' {loss}", legend=names)
    axes.plot(trials.trial, trials.loss, "o", color=GREY, markersize=3.5, markeredgewidth=0)
    axes.step(trials.trial, trials.best, where="post", color=BLUE)
    best = trials.loss.min()
    worst = trials.loss.max()
    upper_quartile = trials.loss.quantile(0.75)
    top = upper_quartile + 3 * (upper_quartile - best)
    if best < top < worst:
        axes.set_ylim(best - 0.05 * (top - best), top)
        text = f"{(trials.loss > top).sum()} above, up to {number(worst)}"
        axes.text(1, 1, text, ha="right", va="top", color=MUTED, transform=axes.transAxes)
    canvas.whole_x_ticks(axes)
    canvas.add_legend(axes, names)
    return canvas.figure_of(axes)


def _small_heat_map(title: str, classes: list[str], shades: np.ndarray) -> Axes:
    """With the columns named too."""
    names = labels(classes, most=10)
    left = canvas.margin(names)
    box = canvas.Box(left=left, bottom=X_AXIS_HEIGHT, width=COLUMN_WIDTH - left - 0.3, height=2.5)
    axes = canvas.place(canvas.sheet(title, box.bottom + box.height), box)
    canvas.fill(axes, shades, SIZE_SCALE)
    canvas.name_rows(axes, names)
    canvas.name_columns(axes, names, gap_share=0.03)
    return axes
