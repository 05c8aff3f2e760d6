"""Figures that set runs side by side. Dictionaries are keyed by the run's label, best first."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypedDict

import numpy as np
import pandas as pd

from millsight.evaluation.metrics import METRIC_TITLES
from millsight.report.figures import canvas
from millsight.report.figures.labels import labels
from millsight.report.figures.scores import diagonal
from millsight.report.figures.selection import size_axis
from millsight.report.figures.style import BLUE, DENSITY_SCALE, GREY, INK, LINE_HEIGHT, MUTED, ORANGE, PALETTE
from millsight.sampling import evenly_spaced
from millsight.wording import number

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

LINE_STYLES = ("-", "--")  # The second is for when the colours run out.
MARKERS = "s^vD"
RUN_LETTERS = 40
ROSE_SIDE = 3.2
DENSITY_ROWS = 200  # The neighbours that a dot's density is estimated from.
DENSITY_BANDWIDTH_SHARE = 0.06  # Of the axes' range.
ROSE_CENTRES = (0.5, 0.8, 0.9, 0.95, 0.99)


class _LineStyle(TypedDict):
    color: str
    linestyle: str
    linewidth: float


def leaderboard(board: pd.DataFrame, primary: str, title: str) -> Figure:
    """Each run's score with its standard error, and the baseline's if it is near enough to draw."""
    axes = canvas.named_rows(
        title,
        board.run,
        x_label=f"{METRIC_TITLES[primary]} on unseen rows (lower is better)",
        note="Lines: one standard error either way. Blue dots tie for first; grey squares are beaten.",
        right_margin=0.5,
        headroom=LINE_HEIGHT,
    )
    scores = board[primary].to_numpy()
    errors = board[f"{primary}_se"].fillna(0).to_numpy() if f"{primary}_se" in board else 0
    is_tied = board.ties_for_first.to_numpy()
    rows = np.arange(len(board))
    canvas.bars(axes, scores - errors, scores + errors, colour=np.where(is_tied, BLUE, GREY).tolist(), thickness=2)
    axes.plot(scores[is_tied], rows[is_tied], "o", color=BLUE)
    axes.plot(scores[~is_tied], rows[~is_tied], "s", color=GREY)
    canvas.annotate_rows(axes, scores + errors, [number(score) for score in scores])

    low = (scores - errors).min()
    high = (scores + errors).max()
    baseline = board.baseline.iloc[0]
    name = "baseline"
    if baseline < high + 2 * (high - low):
        low = min(low, baseline)
        high = max(high, baseline)
        axes.axvline(baseline, color=ORANGE, linestyle="--", linewidth=1)
        name = "baseline (dashed)"
    text = f"{name}: {number(baseline)}"
    axes.text(1, 1.01, text, color=ORANGE, ha="right", va="bottom", transform=axes.transAxes)
    span = (high - low) or high or 1.0
    axes.set_xlim(low - 0.05 * span, high + 0.08 * span)
    return canvas.figure_of(axes)


def convergence(trials: dict[str, pd.DataFrame], loss: str) -> Figure:
    """Each search's best loss so far. Poor first trials may run off the top."""
    title = "How each search converged (its scores are optimistic)"
    axes = canvas.plot(title, x_label="Trial", y_label=f"Best inner {loss}", legend=trials)
    for k, table in enumerate(trials.values()):
        axes.step(table.trial, table.best, where="post", **_line_style(k))
    losses = np.concatenate([table.best for table in trials.values()])
    best = np.nanmin(losses)
    early = max(table.best.quantile(0.9) for table in trials.values())
    top = best + 1.5 * (early - best)
    if best < top < np.nanmax(losses):
        axes.set_ylim(best - 0.05 * (top - best), top)
    canvas.whole_x_ticks(axes)
    canvas.add_legend(axes, trials)
    return canvas.figure_of(axes)


def selection_curves(curves: dict[str, pd.DataFrame], loss: str) -> Figure:
    """Each selector's error by the number of inputs, with a dot at the least."""
    title = "Error against the number of inputs kept"
    axes = canvas.plot(title, x_label="Inputs kept", y_label=f"Inner {loss}", legend=curves)
    for k, curve in enumerate(curves.values()):
        axes.plot(curve["size"], curve.error, marker="o", markevery=[int(curve.error.argmin())], **_line_style(k))
    size_axis(axes, max(curve["size"].max() for curve in curves.values()))
    canvas.add_legend(axes, curves)
    return canvas.figure_of(axes)


def predicted_lines(table: pd.DataFrame, target: str) -> Figure:
    """A line for each column. The first is the truth."""
    names = ["true", *table.columns[1:]]
    title = f"Predictions for {len(table)} unseen rows"
    axes = canvas.plot(title, x_label="Rows, in the file's order", y_label=target, legend=names)
    x = np.arange(1, len(table) + 1)
    truth, *predictions = table.to_numpy(dtype=float).T
    axes.plot(x, truth, "o-", color=INK, markersize=4, linewidth=1.6)
    for k, predicted in enumerate(predictions):
        axes.plot(x, predicted, marker=MARKERS[k % len(MARKERS)], markersize=3.5, **_line_style(k, linewidth=1))
    canvas.whole_x_ticks(axes)
    canvas.add_legend(axes, names)
    return canvas.figure_of(axes)


def density_scatter(predictions: dict[str, pd.DataFrame], r2: dict[str, float], target: str) -> Figure:
    """A panel of predicted against true for each run, all on one scale."""
    title = f"Predicted against true {target}; darker dots have more neighbours"
    panels = canvas.panels(title, ["True"] * len(predictions), y_label="Predicted", panel_height=2.9, headroom=0.42)
    points_of = {run: table[["actual", "prediction"]].to_numpy() for run, table in predictions.items()}
    low = min(points.min() for points in points_of.values())
    high = max(points.max() for points in points_of.values())
    bandwidth = DENSITY_BANDWIDTH_SHARE * ((high - low) or 1.0)
    for axes, run, name in zip(panels, predictions, labels(predictions, most=RUN_LETTERS), strict=True):
        density = _relative_density(points_of[run] / bandwidth)
        densest_last = np.argsort(density)
        colours = canvas.colour_map(DENSITY_SCALE)(density[densest_last])
        diagonal(axes, low, high)
        actual, predicted = points_of[run][densest_last].T
        axes.scatter(actual, predicted, s=14, c=colours, linewidths=0)
        axes.text(0, 1.03, name, va="bottom", transform=axes.transAxes)
        axes.text(0.04, 0.9, f"R² {r2[run]:.3f}", color=MUTED, transform=axes.transAxes)
    return canvas.figure_of(panels[0])


def error_distributions(errors: dict[str, np.ndarray], target: str) -> Figure:
    """A violin of each run's errors."""
    axes = canvas.named_rows(
        "How the errors are spread",
        errors,
        x_label=f"Predicted − true {target}",
        note="The shape is the errors' density; the bar is their middle half, and the dot their median.",
    )
    percentiles = np.array([np.percentile(run_errors, [0.5, 25, 50, 75, 99.5]) for run_errors in errors.values()])
    lower_quartiles, medians, upper_quartiles = percentiles.T[1:-1]
    limit = 1.15 * np.abs(percentiles).max() or 1.0
    x = np.linspace(-limit, limit, 160)
    for row, run_errors in enumerate(errors.values()):
        silverman = 0.9 * (upper_quartiles[row] - lower_quartiles[row]) / 1.34 * len(run_errors) ** -0.2
        bandwidth = max(silverman, limit / 80)
        density = np.exp(-np.square((x[:, None] - run_errors) / bandwidth) / 2).sum(axis=1)
        half_height = 0.45 * density / density.max()
        axes.fill(np.r_[x, x[::-1]], row + np.r_[half_height, -half_height[::-1]], color="#a9d6f0", linewidth=0)
    axes.axvline(0, color=MUTED, linewidth=1)
    canvas.bars(axes, lower_quartiles, upper_quartiles, thickness=3)
    axes.plot(medians, np.arange(len(errors)), "o", color=INK, markersize=4)
    axes.set_xlim(-limit, limit)
    return canvas.figure_of(axes)


def rose(board: pd.DataFrame) -> Figure:
    """A petal for each run's R² and WIA. The centre is a round number below the lowest, and no lower than zero."""
    scores = board[["r2", "wia"]].fillna(0).to_numpy()
    room_needed = 1.15 * (1 - scores.min())
    centre = max((value for value in ROSE_CENTRES if 1 - value > room_needed), default=0.0)
    title = f"R² and Willmott's index (WIA), from {centre:g} at the centre to 1 at the rim"
    table_top = LINE_HEIGHT * (len(board) + 1) + canvas.EDGE
    figure = canvas.sheet(title, table_top + ROSE_SIDE)
    axes = canvas.place(figure, canvas.Box(left=0.55, bottom=table_top, width=ROSE_SIDE, height=ROSE_SIDE))
    _draw_petals(axes, radii=((scores - centre) / (1 - centre)).clip(min=0))

    def write_column(x: float, lines: list[str], colour: str) -> None:
        for k, line in enumerate(lines, start=1):
            canvas.write(figure, (x, table_top - k * LINE_HEIGHT), line, color=colour)

    names = labels(board.run, most=RUN_LETTERS - 4, lines=1)
    r2, wia = scores.T
    write_column(canvas.EDGE, ["", *(f"{place}  {name}" for place, name in enumerate(names, start=1))], INK)
    write_column(3.1, ["■ R²", *(f"{score:.3f}" for score in r2)], BLUE)
    write_column(3.7, ["■ WIA", *(f"{score:.3f}" for score in wia)], ORANGE)
    return figure


def _draw_petals(axes: Axes, radii: np.ndarray) -> None:
    """A numbered pair for each row of radii, clockwise from the top."""
    axes.set(xlim=(-1.2, 1.2), ylim=(-1.2, 1.2))
    axes.set_axis_off()
    circle = np.linspace(0, 2 * np.pi, 90)
    for radius in (0.5, 1):
        axes.plot(radius * np.sin(circle), radius * np.cos(circle), color=GREY, linewidth=0.6, zorder=0)
    sector = 2 * np.pi / len(radii)
    petal = np.linspace(0, min(0.42 * sector, 0.5), 10)
    for k, (first, second) in enumerate(radii):
        angle = k * sector
        for radius, arc, colour in ((first, angle - petal, BLUE), (second, angle + petal, ORANGE)):
            axes.fill(np.r_[0, radius * np.sin(arc)], np.r_[0, radius * np.cos(arc)], color=colour, linewidth=0)
        axes.text(1.11 * np.sin(angle), 1.11 * np.cos(angle), str(k + 1), ha="center", va="center")


def _relative_density(points: np.ndarray) -> np.ndarray:
    """At each point, by a Gaussian kernel of unit width. The densest has 1."""
    neighbours = points[evenly_spaced(len(points), most=DENSITY_ROWS)]
    squared_distances = np.square(points[:, None] - neighbours).sum(axis=2)
    density = np.exp(-squared_distances / 2).sum(axis=1)
    return density / density.max()


def _line_style(position: int, linewidth: float = 1.5) -> _LineStyle:
    cycle, colour = divmod(position, len(PALETTE))
    return _LineStyle(color=PALETTE[colour], linestyle=LINE_STYLES[cycle % len(LINE_STYLES)], linewidth=linewidth)
