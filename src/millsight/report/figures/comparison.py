"""Figures that set runs side by side. Dictionaries are keyed by the run's label, best first."""

import numpy as np
import pandas as pd

from millsight.report.figures import canvas
from millsight.report.figures.canvas import BLUE, DASHES, DPI, GREY, INK, MUTED, ORANGE, PALETTE, WIDE, Axes, Figure
from millsight.report.figures.scores import diagonal
from millsight.report.figures.selection import size_axis
from millsight.report.wording import METRICS, labels
from millsight.wording import number

DENSITY = ("#8fd0f0", BLUE, "#001f33")


def leaderboard(board: pd.DataFrame, primary: str, title: str) -> Figure:
    note = "Lines: one standard error either way. Blue dots tie for first; grey squares are beaten."
    axes = canvas.ladder(title, board.run, f"{METRICS[primary]} on unseen rows (lower is better)", note=note)
    score, error = board[primary].to_numpy(), board.get(f"{primary}_se", 0 * board[primary]).fillna(0).to_numpy()
    tied, y, baseline = board.ties_for_first.to_numpy(), np.arange(len(board)), board.baseline.iloc[0]
    canvas.bars(axes, score - error, score + error, np.where(tied, BLUE, GREY).tolist(), 2)
    axes.plot(score[tied], y[tied], "o", color=BLUE)
    axes.plot(score[~tied], y[~tied], "s", color=GREY)
    canvas.tag(axes, score + error, [number(value) for value in score])
    low, high = (score - error).min(), (score + error).max()
    shown = baseline < high + 2 * (high - low)
    if shown:
        low, high = min(low, baseline), max(high, baseline)
        axes.axvline(baseline, color=ORANGE, linestyle="--", linewidth=1)
    text = f"baseline{' (dashed)' if shown else ''}: {number(baseline)}"
    axes.text(1, 1.01, text, color=ORANGE, ha="right", va="bottom", size=8.5, transform=axes.transAxes)
    reach = (high - low) or high or 1.0
    axes.set_xlim(low - 0.05 * reach, high + 0.15 * reach)
    return axes.figure


def convergence(trials: dict[str, pd.DataFrame], loss: str) -> Figure:
    axes = _with_legend("How each search converged (its scores are optimistic)", "Trial", f"Best inner {loss}", trials)
    for k, table in enumerate(trials.values()):
        axes.step(table.trial, table.best, where="post", **_line(k))
    best = np.concatenate([table.best for table in trials.values()])
    low, high = np.nanmin(best), max(table.best.quantile(0.9) for table in trials.values())
    if np.nanmax(best) > (top := low + 1.5 * (high - low)) > low:
        axes.set_ylim(low - 0.05 * (top - low), top)
    axes.xaxis.get_major_locator().set_params(integer=True)
    return _legend(axes, trials)


def selection_curves(curves: dict[str, pd.DataFrame], loss: str) -> Figure:
    axes = _with_legend("Error against the number of inputs kept", "Inputs kept", f"Inner {loss}", curves)
    for k, curve in enumerate(curves.values()):
        axes.plot(curve["size"], curve.error, marker="o", markevery=[int(curve.error.argmin())], **_line(k))
    size_axis(axes, max(curve["size"].max() for curve in curves.values()))
    return _legend(axes, curves)


def predicted_lines(table: pd.DataFrame, target: str) -> Figure:
    """The first column is the truth."""
    names = dict.fromkeys(["true", *table.columns[1:]])
    axes = _with_legend(f"Predictions for {len(table)} unseen rows", "Rows, in the file's order", target, names)
    x, lines = np.arange(1, len(table) + 1), table.to_numpy(dtype=float).T
    axes.plot(x, lines[0], "o-", color=INK, markersize=4, linewidth=1.6)
    for k, line in enumerate(lines[1:]):
        axes.plot(x, line, marker="s^vD"[k % 4], markersize=3.5, **_line(k) | {"linewidth": 1})
    axes.xaxis.get_major_locator().set_params(integer=True)
    return _legend(axes, names)


def density_scatter(predictions: dict[str, pd.DataFrame], scores: dict[str, float], target: str) -> Figure:
    title = f"Predicted against true {target}; darker dots have more neighbours"
    panels = canvas.panels(title, [("True", "Predicted")] * len(predictions), head=0.38, high=2.75)
    pairs = [table[["actual", "prediction"]].to_numpy() for table in predictions.values()]
    low, high = min(both.min() for both in pairs), max(both.max() for both in pairs)
    for axes, both, label, name in zip(panels, pairs, predictions, labels(predictions, 30), strict=True):
        near = both / (0.06 * ((high - low) or 1.0))
        density = np.exp(-np.square(near[:, None] - near[:: -(-len(near) // 200)]).sum(axis=2) / 2).sum(axis=1)
        order = np.argsort(density)
        diagonal(axes, low, high)
        axes.scatter(*both[order].T, 14, canvas.colours(DENSITY)(density[order] / density.max()), linewidths=0)
        axes.text(0, 1.03, name, size=8.5, va="bottom", transform=axes.transAxes)
        axes.text(0.04, 0.9, f"R² {scores[label]:.3f}", size=8.5, color=MUTED, transform=axes.transAxes)
    return panels[0].figure


def error_distributions(errors: dict[str, np.ndarray], target: str) -> Figure:
    note = "The shape is the errors' density; the bar is their middle half, and the dot their median."
    axes = canvas.ladder("How the errors are spread", list(errors), f"Predicted − true {target}", note=note)
    quantiles = np.array([np.percentile(error, [0.5, 25, 50, 75, 99.5]) for error in errors.values()])
    reach = 1.15 * np.abs(quantiles).max() or 1.0
    x = np.linspace(-reach, reach, 160)
    for k, error in enumerate(errors.values()):
        smoothing = max(0.9 * (quantiles[k, 3] - quantiles[k, 1]) / 1.34 * len(error) ** -0.2, reach / 80)
        density = np.exp(-np.square((x[:, None] - error) / smoothing) / 2).sum(axis=1)
        half = 0.45 * density / density.max()
        axes.fill(np.r_[x, x[::-1]], k + np.r_[half, -half[::-1]], color="#a9d6f0", linewidth=0)
    axes.axvline(0, color=MUTED, linewidth=1)
    canvas.bars(axes, quantiles[:, 1], quantiles[:, 3], BLUE, 3)
    axes.plot(quantiles[:, 2], np.arange(len(errors)), "o", color=INK, markersize=4)
    axes.set_xlim(-reach, reach)
    return axes.figure


def rose(board: pd.DataFrame) -> Figure:
    """A petal for each run's R² and WIA. The centre is a round number below the lowest, and no lower than zero."""
    scores = board[["r2", "wia"]].fillna(0).to_numpy()
    centre = max([0.0, *(edge for edge in (0.5, 0.8, 0.9, 0.95, 0.99) if 1 - edge > 1.15 * (1 - scores.min()))])
    figure = canvas.sheet(f"R² and Willmott's index (WIA), from {centre:g} at the centre to 1 at the rim", WIDE, 4.1)
    axes = canvas.place(figure, (0.1, 0.1, 3.6, 3.6))
    axes.set(xlim=(-1.2, 1.2), ylim=(-1.2, 1.2))
    axes.set_axis_off()
    circle, sector = np.linspace(0, 2 * np.pi, 90), 2 * np.pi / len(board)
    for radius in (0.5, 1):
        axes.plot(radius * np.sin(circle), radius * np.cos(circle), color=GREY, linewidth=0.6, zorder=0)
    for k, radii in enumerate(((scores - centre) / (1 - centre)).clip(0)):
        for radius, side, colour in zip(radii, (-1, 1), (BLUE, ORANGE), strict=True):
            arc = k * sector + side * np.linspace(0, min(0.42 * sector, 0.5), 10)
            axes.fill(np.r_[0, radius * np.sin(arc)], np.r_[0, radius * np.cos(arc)], color=colour, linewidth=0)
        axes.text(1.11 * np.sin(k * sector), 1.11 * np.cos(k * sector), str(k + 1), ha="center", va="center")
    names = [f"{k}  {name}" for k, name in enumerate(labels(board.run, 44, 1), 1)]
    columns = [(3.9, INK, ["", *names])]
    for x, colour, name, column in zip((7.45, 8.1), (BLUE, ORANGE), ("R²", "WIA"), scores.T, strict=True):
        columns.append((x, colour, [f"■ {name}", *(f"{score:.3f}" for score in column)]))
    for x, colour, lines in columns:
        canvas.write(figure, x, 3.5, "\n".join(lines), color=colour, va="top", linespacing=1.7)
    return figure


def _line(k: int) -> dict[str, object]:
    return {"color": PALETTE[k % len(PALETTE)], "linestyle": DASHES[k // len(PALETTE) % 2], "linewidth": 1.5}


def _with_legend(title: str, x: str, y: str, runs: dict) -> Axes:
    shown = labels(runs, 30)
    high = max(3.3, 1.0 + sum(0.2 + 0.13 * ("\n" in name) for name in shown))
    return canvas.plot(title, x, y, WIDE, high, right=canvas.margin(shown) + 0.3)


def _legend(axes: Axes, runs: dict) -> Figure:
    axes.legend(axes.lines, labels(runs, 30), loc="upper left", bbox_to_anchor=(1 + 0.05 * DPI / axes.bbox.width, 1))
    return axes.figure
