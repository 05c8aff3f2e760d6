"""Control charts, the target over time, and the parts of a change."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from millsight.monitoring.movement import Movement, Timeline
from millsight.monitoring.slips import are_slips
from millsight.report.figures import canvas
from millsight.report.figures.drawing import Drawing, drawing
from millsight.report.figures.labels import shorten, width
from millsight.report.figures.style import BLUE, FAINT, GREY, INK, MUTED, ORANGE, PALETTE
from millsight.report.movements import signal_name
from millsight.sampling import evenly_spaced
from millsight.wording import number

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

HEIGHT = 2.0
MAX_POINTS = 1500
MAX_TICKS = 5
AXIS_LETTERS = 42
MAX_TICK_LETTERS = 19
MAX_BARS = 6
RATE_BLOCKS = 40  # A rate is drawn for about this many blocks of rows.
MIN_BLOCK_ROWS = 10
LINE_STYLES = ("-", "--")  # The second is for lines beyond the palette's colours.
OVER_TIME_FILE = "over_time"


def movement_figures(timeline: Timeline, changes: list[int] | None, movements: list[Movement]) -> dict[str, Drawing]:
    """By name. Without a list of `changes`, the rows are not drawn over time."""
    name = signal_name(timeline.bundle)
    is_rate = bool(timeline.bundle.classes)
    figures = {}
    if changes is not None and len(timeline.signal) > 1:
        series = pd.Series(timeline.signal, name=name, dtype=float, copy=True)
        if not is_rate:
            for period in np.split(series.index.to_numpy(), changes):
                series.iloc[list(timeline.slips(period))] = np.nan
        ticks = _ticks(timeline.names)
        figures[OVER_TIME_FILE] = drawing(
            over_time, series, ticks=ticks, changes=changes, n_trained=timeline.n_trained, is_rate=is_rate
        )
    for position, movement in enumerate(movements, 1):
        figures[f"change_{position}"] = drawing(parts, movement, name=name, is_rate=is_rate)
    return figures


def over_time(series: pd.Series, *, ticks: dict[int, str], changes: list[int], n_trained: int, is_rate: bool) -> Figure:
    """The results in order, with the mean of each period between changes."""
    axes = canvas.plot(f"{series.name} over time", x_label="", y_label=str(series.name), height=HEIGHT)
    shown = _block_means(series) if is_rate else series.iloc[evenly_spaced(len(series), MAX_POINTS)]
    axes.plot(shown.index, shown, ".", color=BLUE, markersize=7 if is_rate else 3.5, alpha=0.7)
    for start, stop in pairwise([0, *changes, len(series)]):
        axes.hlines(series.iloc[start:stop].mean(), start - 0.5, stop - 0.5, color=ORANGE, linewidth=2, zorder=3)
    if 0 < n_trained < len(series):
        axes.axvspan(-0.5, n_trained - 0.5, color=FAINT, alpha=0.6, zorder=0)
    return _finished(axes, ticks)


def errors(rows: pd.DataFrame, *, target: str, is_alarmed: np.ndarray) -> Figure:
    """Each result less its prediction, within the interval that the model gave. A slip is a triangle at the edge."""
    axes = canvas.plot("Errors, within their intervals", x_label="", y_label=f"{target} less prediction", height=HEIGHT)
    x = np.arange(len(rows))
    axes.fill_between(x, rows.lower - rows.expected, rows.upper - rows.expected, step="mid", color=FAINT)
    axes.axhline(0, color=GREY, linewidth=1)
    sizes = (rows.result - rows.expected).to_numpy()
    is_slip = are_slips(sizes)
    colours = np.where(is_alarmed, ORANGE, BLUE)
    axes.scatter(x[~is_slip], sizes[~is_slip], s=12, c=colours[~is_slip], linewidths=0, zorder=3)
    for edge, marker, side in zip(axes.get_ylim(), "v^", (sizes < 0, sizes > 0), strict=True):
        for position in x[is_slip & side]:
            axes.plot(position, edge, marker, color=colours[position], zorder=3)
    return _finished(axes, _ticks(rows["name"].to_numpy()))


def rates(seen: pd.Series, expected: pd.Series, *, names: np.ndarray) -> Figure:
    """The share of defects in each block of rows, beside the model's."""
    legend = ["seen", "expected"]
    axes = canvas.plot("Seen and expected", x_label="", y_label=str(seen.name), height=HEIGHT, legend=legend)
    axes.plot(_block_means(seen), "o-", color=BLUE, markersize=4)
    axes.plot(_block_means(expected), "o--", color=MUTED, markersize=3)
    canvas.add_legend(axes, legend)
    return _finished(axes, _ticks(names))


def evidence(curves: pd.DataFrame, *, title: str, names: np.ndarray) -> Figure:
    """A line for each test, against the limit that they share."""
    axes = canvas.plot(title, x_label="", y_label="Evidence (1 = alarm)", height=HEIGHT, legend=curves)
    for k, (_, curve) in enumerate(curves.items()):
        turn, colour = divmod(k, len(PALETTE))
        axes.plot(curve.to_numpy(), LINE_STYLES[turn % 2], color=PALETTE[colour], linewidth=1.3)
    axes.axhline(1, color=INK, linewidth=1, linestyle=":")
    axes.set_ylim(0, 1.6)
    canvas.add_legend(axes, curves)
    return _finished(axes, _ticks(names))


def parts(movement: Movement, *, name: str, is_rate: bool) -> Figure:
    """A bar for each input's part, the remainder and the whole."""
    largest = sorted(movement.causes, key=lambda cause: -abs(cause.effect))
    bars = [(cause.input, cause.effect, BLUE) for cause in largest[:MAX_BARS] if cause.effect]
    if others := sum(cause.effect for cause in largest[MAX_BARS:]):
        bars.append(("other inputs", others, BLUE))
    bars += [("not explained", movement.remainder, ORANGE), ("the whole", movement.change, GREY)]
    labels, sizes, colours = zip(*bars, strict=True)
    lengths = np.array(sizes) * (100 if is_rate else 1)
    first, second = movement.names
    title = f"{second} against {first}" if movement.start is None else f"The change from {second}"
    x_label = f"Difference in {name}{', in points' if is_rate else ''}"
    axes = canvas.named_rows(title, labels, x_label=x_label, right_margin=0.55)
    canvas.bars(axes, 0, lengths, colour=list(colours))
    canvas.annotate_rows(axes, np.maximum(lengths, 0), [number(length) for length in lengths])
    low, high = min(lengths.min(), 0), max(lengths.max(), 0)
    span = high - low or 1.0
    axes.set_xlim(low - 0.02 * span, high + 0.05 * span)
    return canvas.figure_of(axes)


def _block_means(series: pd.Series) -> pd.Series:
    """Indexed by each block's middle."""
    n_blocks = int(np.clip(len(series) // MIN_BLOCK_ROWS, 1, RATE_BLOCKS))
    positions = pd.Series(np.arange(len(series)))
    return (
        series.reset_index(drop=True)
        .groupby(positions.groupby(positions * n_blocks // len(series)).transform("mean"))
        .mean()
    )


def _ticks(names: np.ndarray) -> dict[int, str]:
    """As many names as fit along the axis. One that many rows share is given once, in the middle of those rows."""
    texts = np.array([str(name) for name in names])
    n_letters = min(max(map(width, texts[evenly_spaced(len(texts), MAX_POINTS)])), MAX_TICK_LETTERS)
    n_ticks = min(MAX_TICKS, AXIS_LETTERS // (n_letters + 2))
    places: dict[str, list[int]] = {}
    for share in (np.arange(n_ticks) + 0.5) / n_ticks:
        position = int(share * len(texts))
        places.setdefault(texts[position], []).append(position)
    return {int(np.mean(positions)): shorten(text, MAX_TICK_LETTERS) for text, positions in places.items()}


def _finished(axes: Axes, ticks: dict[int, str]) -> Figure:
    axes.set_xticks(list(ticks), list(ticks.values()))
    axes.margins(x=0.01)
    return canvas.figure_of(axes)
