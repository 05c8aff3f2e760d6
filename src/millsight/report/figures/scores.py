"""Figures of held-out predictions, and of the search."""

import numpy as np
import pandas as pd

from millsight.report.figures import canvas
from millsight.report.figures.canvas import BLUE, DEPTH, GREY, HALF, HEAD, INK, MUTED, ORANGE, WIDE, Axes, Figure
from millsight.report.wording import labels
from millsight.wording import number

DOTS = 3000
CLASSES = 12


def thinned(table: pd.DataFrame, most: int = DOTS) -> pd.DataFrame:
    return table.iloc[:: -(-len(table) // most)]


def diagonal(axes: Axes, low: float, high: float) -> None:
    """The line of perfect agreement, on equal scales."""
    pad = 0.05 * ((high - low) or 1.0)
    limits = (low - pad, high + pad)
    axes.plot(limits, limits, color=GREY, linewidth=1, zorder=1)
    axes.set(xlim=limits, ylim=limits)


def predicted(table: pd.DataFrame, target: str) -> Figure:
    axes = canvas.plot("Predicted against true, on unseen rows", f"True {target}", "Predicted")
    both = table[["actual", "prediction"]].to_numpy()
    diagonal(axes, both.min(), both.max())
    dots = {"linestyle": "", "markeredgewidth": 0, "markersize": 4.5 if len(table) < 500 else 2.5, "alpha": 0.75}
    outside = ~table.actual.between(table.lower, table.upper) if "lower" in table else np.zeros(len(table), bool)
    axes.plot(*both[~outside].T, marker="o", color=BLUE, **dots)
    if outside.any():
        axes.plot(*both[outside].T, marker="D", color=ORANGE, label="outside its interval", **dots)
        axes.legend(loc="upper left", handletextpad=0, borderpad=0)
    return axes.figure


def errors(table: pd.DataFrame, target: str) -> Figure:
    axes = canvas.plot("Errors of the model and the baseline", f"Predicted − true {target}", "Rows")
    own, other = table.prediction - table.actual, table.baseline - table.actual
    reach = max(own.abs().max(), other.abs().max()) or 1.0
    edges = np.linspace(-reach, reach, 2 * int(np.clip(np.sqrt(len(table)), 6, 25)))
    axes.stairs(np.histogram(own, edges)[0], edges, fill=True, color=BLUE, alpha=0.8, label="model")
    axes.stairs(np.histogram(other, edges)[0], edges, color=ORANGE, linewidth=1.5, label="baseline")
    axes.legend(loc="upper right", borderpad=0)
    return axes.figure


def confusion(counts: np.ndarray, classes: list[str]) -> Figure:
    """`counts` has a row for each true class."""
    title, size = "True class (rows) and predicted (columns)", len(classes)
    if size > CLASSES:
        kept = np.sort(np.argsort(-counts.sum(axis=1), kind="stable")[:CLASSES])
        title, size = f"{title}: the {CLASSES} commonest classes", CLASSES
        counts, classes = counts[np.ix_(kept, kept)], [classes[k] for k in kept]
    shades = counts / counts.sum(axis=1, keepdims=True).clip(1)
    if size > 3:
        axes = canvas.heat_map(title, classes, shades, DEPTH, 0.3)
    else:
        names = labels(classes, 10)
        left = canvas.margin(names)
        axes = canvas.place(canvas.sheet(title, HALF, 3.5), (left, 0.55, HALF - left - 0.3, 2.95 - HEAD))
        canvas.fill(axes, shades, DEPTH)
        canvas.name_rows(axes, names)
        for k, name in enumerate(names):
            axes.text(k, -0.03, name, ha="center", va="top", transform=axes.get_xaxis_transform())
    for (row, column), count in np.ndenumerate(counts):
        if count or size <= 3:
            style = {"color": "white" if shades[row, column] > 0.65 else INK, "size": 13 if size <= 3 else 8}
            axes.text(column, row, f"{count:,}", ha="center", va="center", **style)
    return axes.figure


def precision_recall(real: np.ndarray, share: np.ndarray, called: np.ndarray, label: str) -> Figure:
    axes = canvas.plot(f"Catching {label}", "Share of defects caught (recall)", "Real alarms (precision)")
    level = np.unique(-share, return_inverse=True)[1]
    hits, alarms, defects = np.bincount(level, real).cumsum(), np.bincount(level).cumsum(), max(real.sum(), 1)
    axes.step(np.r_[0, hits / defects], np.r_[hits[0] / alarms[0], hits / alarms], color=BLUE, where="pre")
    axes.axhline(real.mean(), color=MUTED, linestyle=":", linewidth=1)
    if called.any():
        caught = np.sum(real & called)
        axes.plot(caught / defects, caught / called.sum(), "D", color=ORANGE)
    axes.set(xlim=(0, 1.02), ylim=(0, 1.04))
    return axes.figure


def calibration(real: np.ndarray, share: np.ndarray, label: str) -> Figure:
    axes = canvas.plot("Do the probabilities hold?", f"Predicted chance of {label}", "Share that really were")
    edges = np.quantile(share, np.linspace(0, 1, int(np.clip(len(share) // 30, 3, 10)) + 1)[1:-1])
    bins = np.unique(np.searchsorted(edges, share), return_inverse=True)[1]
    rows = np.bincount(bins)
    said, found = np.bincount(bins, share) / rows, np.bincount(bins, real) / rows
    centre, half = (rows * found + 0.5) / (rows + 1), np.sqrt(rows * found * (1 - found) + 0.25) / (rows + 1)  # Wilson.
    diagonal(axes, 0, min(1.0, 1.1 * max(said.max(), (centre + half).max())))
    axes.vlines(said, centre - half, centre + half, color=BLUE, linewidth=1)
    axes.plot(said, found, "o-", color=BLUE, markersize=4.5, linewidth=1)
    return axes.figure


def tuning(trials: pd.DataFrame, loss: str) -> Figure:
    axes = canvas.plot("The search (its scores are optimistic)", "Trial", f"Inner folds' {loss}", WIDE, 3.0)
    axes.plot(trials.trial, trials.loss, "o", color=GREY, markersize=3.5, markeredgewidth=0, label="a trial")
    axes.step(trials.trial, trials.best, where="post", color=BLUE, label="the best so far")
    best, usual = trials.loss.min(), trials.loss.quantile(0.75)
    if trials.loss.max() > (top := usual + 3 * (usual - best)) > best:
        axes.set_ylim(best - 0.05 * (top - best), top)
        axes.plot([], [], " ", label=f"{(trials.loss > top).sum()} above, up to {number(trials.loss.max())}")
    axes.xaxis.get_major_locator().set_params(integer=True)
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, borderpad=0)
    return axes.figure
