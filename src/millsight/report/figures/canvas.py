"""Blank figures with margins worked out in advance, so that each is drawn once. Lengths are in inches."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple, TypedDict, Unpack, cast

import numpy as np
from numpy.typing import ArrayLike

from millsight.report.figures.labels import labels, shorten, width, wrapped
from millsight.report.figures.style import (
    BLANK_GREY,
    BLUE,
    COLUMN_WIDTH,
    DPI,
    LETTER_WIDTH,
    LINE_HEIGHT,
    MUTED,
    TITLE_HEIGHT,
    TITLE_POINTS,
    X_AXIS_HEIGHT,
    Y_AXIS_WIDTH,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.colors import Colormap
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

TICKS_PER_INCH = 1.4
Y_TICK_DENSITY = 1.6  # Relative to x, whose numbers need more room.
KEY_WIDTH = 0.5
KEY_HEIGHT = 0.22  # Of a line of a key or a legend.
EDGE = 0.1  # Left free at each side.
TITLE_LETTERS = 48  # To a line, as for the next three.
NOTE_LETTERS = 58
NAME_LETTERS = 22
LEGEND_LETTERS = 48
LEGEND_HANDLE_LETTERS = 7
MAX_TITLE_LINES = 2


class Box(NamedTuple):
    """A place on a figure, from its lower left corner."""

    left: float
    bottom: float
    width: float
    height: float


class TextStyle(TypedDict, total=False):
    """The properties of matplotlib's text that figures set."""

    size: float
    color: str
    ha: str
    va: str
    rotation: float
    linespacing: float


def sheet(title: str, height: float, *, note: str = "", n_columns: int = 1) -> Figure:
    """An empty figure with its title and note, which are in the first column and add to the `height`."""
    from matplotlib.figure import Figure

    title_lines = wrapped(shorten(title, MAX_TITLE_LINES * TITLE_LETTERS), TITLE_LETTERS)
    note_lines = wrapped(note, NOTE_LETTERS)
    note_top = height + LINE_HEIGHT * len(note_lines)
    top = note_top + TITLE_HEIGHT + LINE_HEIGHT * (len(title_lines) - 1)
    figure = Figure((n_columns * COLUMN_WIDTH, top), dpi=DPI)
    write(figure, (EDGE, top - EDGE), "\n".join(title_lines), size=TITLE_POINTS, va="top")
    if note:
        write(figure, (EDGE, note_top + EDGE), "\n".join(note_lines), color=MUTED, va="top")
    return figure


def write(figure: Figure, at: tuple[float, float], text: str, **style: Unpack[TextStyle]) -> None:
    """Text at a place on the figure."""
    figure.text(*at, text, transform=figure.dpi_scale_trans, **style)


def place(figure: Figure, box: Box, *, x_label: str = "", y_label: str = "") -> Axes:
    """Axes with their labels and few ticks."""
    axes = figure.add_axes(np.divide(box, np.tile(figure.get_size_inches(), 2)))
    for axis, length in ((axes.xaxis, box.width), (axes.yaxis, Y_TICK_DENSITY * box.height)):
        axis.set_label_coords(0, 0)  # A fixed position spares measuring every tick.
        n_bins = int(np.clip(length * TICKS_PER_INCH, 4, 7))
        tick_locator(axis).set_params(nbins=n_bins, steps=[1, 2, 5, 10])
    if x_label:
        text = x_label if "\n" in x_label else _fitted(x_label, box.width)
        write(figure, (box.left + box.width / 2, box.bottom - 0.29), text, ha="center", va="top")
    if y_label:
        middle = (box.left - 0.68, box.bottom + box.height / 2)
        write(figure, middle, _fitted(y_label, box.height), rotation=90, ha="center", va="center")
    return axes


def plot(title: str, *, x_label: str, y_label: str, height: float = 2.5, legend: Iterable[object] = ()) -> Axes:
    """One panel of this height, with room above it for a `legend` of these names."""
    names, n_columns = _legend_layout(legend)
    foot = X_AXIS_HEIGHT if x_label else X_AXIS_HEIGHT - LINE_HEIGHT
    box = Box(left=Y_AXIS_WIDTH, bottom=foot, width=COLUMN_WIDTH - Y_AXIS_WIDTH - 2 * EDGE, height=height)
    legend_height = KEY_HEIGHT * math.ceil(len(names) / n_columns)
    axes = place(sheet(title, foot + height + legend_height), box, x_label=x_label, y_label=y_label)
    axes.grid(axis="y")
    return axes


def add_legend(axes: Axes, names: Iterable[object]) -> None:
    """For the panel's first lines, in the room that `plot` left for these names."""
    shown, n_columns = _legend_layout(names)
    corner = ((EDGE - Y_AXIS_WIDTH) * DPI / axes.bbox.width, 1)
    lines = axes.lines[: len(shown)]
    axes.legend(lines, shown, loc="lower left", bbox_to_anchor=corner, ncols=n_columns, borderpad=0, columnspacing=1)


def panels(
    title: str,
    x_labels: Sequence[str],
    *,
    y_label: str = "",
    y_labels: Sequence[str] = (),
    panel_height: float,
    headroom: float = 0.1,
) -> list[Axes]:
    """A panel for each of the `x_labels`, down one column and then the other, with `headroom` free above each.

    They share `y_label`, unless each has one of `y_labels`. Nothing crosses from one column to the other.
    """
    n_columns = min(len(x_labels), 2)
    n_rows = math.ceil(len(x_labels) / n_columns)
    foot = X_AXIS_HEIGHT + LINE_HEIGHT if _has_two_lines(x_labels) else X_AXIS_HEIGHT
    figure = sheet(title, n_rows * panel_height, n_columns=n_columns)
    placed = []
    for k, x_label in enumerate(x_labels):
        column, row = divmod(k, n_rows)
        box = Box(
            left=column * COLUMN_WIDTH + Y_AXIS_WIDTH,
            bottom=(n_rows - 1 - row) * panel_height + foot,
            width=COLUMN_WIDTH - Y_AXIS_WIDTH - 3 * EDGE,
            height=panel_height - foot - headroom,
        )
        placed.append(place(figure, box, x_label=x_label, y_label=y_labels[k] if y_labels else y_label))
    return placed


def named_rows(
    title: str,
    names: Iterable[object],
    *,
    x_label: str,
    note: str = "",
    right_margin: float = 0.3,
    headroom: float = 0.0,
) -> Axes:
    """One panel with a named row for each item, the first on top at y = 0."""
    shown = labels(names, most=NAME_LETTERS)
    row_height = 0.35 if _has_two_lines(shown) else 0.25
    height = max(row_height * len(shown), 0.6)
    figure = sheet(title, X_AXIS_HEIGHT + height + headroom, note=note)
    left = margin(shown)
    box = Box(left=left, bottom=X_AXIS_HEIGHT, width=COLUMN_WIDTH - left - right_margin, height=height)
    axes = place(figure, box)
    label = shorten(x_label, NOTE_LETTERS - 4)
    middle = min(left + box.width / 2, COLUMN_WIDTH - EDGE - LETTER_WIDTH * width(label) / 2)
    write(figure, (middle, X_AXIS_HEIGHT - 0.29), label, ha="center", va="top")
    tick_locator(axes.xaxis).set_params(nbins=max(3, int(box.width * TICKS_PER_INCH)))
    name_rows(axes, shown)
    axes.grid(axis="x")
    axes.spines["left"].set_visible(False)
    return axes


def heat_map(
    title: str, names: Iterable[object], shades: np.ndarray, *, scale: tuple[str, ...], footroom: float = 0.0
) -> Axes:
    """A table of shades from 0 to 1, with `footroom` free under it.

    Its rows are named and numbered, and its columns numbered: every second one, if they are narrow.
    """
    shown = [f"{name}  {k}" for k, name in enumerate(labels(names, most=NAME_LETTERS, lines=1), start=1)]
    left = margin(shown)
    side = min(COLUMN_WIDTH - left - EDGE, 0.42 * len(shown))
    box = Box(left=left, bottom=footroom + 0.3, width=side, height=max(side, LINE_HEIGHT * len(shown)))
    axes = place(sheet(title, box.bottom + box.height), box)
    fill(axes, shades, scale)
    name_rows(axes, shown)
    step = 1 if side / len(shown) > len(str(len(shown))) * LETTER_WIDTH * 1.4 else 2
    name_columns(axes, ["" if k % step else str(k + 1) for k in range(len(shown))], gap_share=0.06 / box.height)
    return axes


def margin(names: Sequence[str]) -> float:
    """The room that these names need beside a panel. Capitals are a quarter wider."""
    lines = [line for name in names for line in name.split("\n")]
    n_capitals = max(sum(map(str.isupper, line)) for line in lines)
    return 0.25 + LETTER_WIDTH * (max(map(width, names)) + n_capitals / 4)


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    """Names at y = 0, 1 and so on, from the top. Plain text costs a third of what ticks do."""
    axes.set_yticks([])
    axes.set_ylim(len(names) - 0.5, -0.5)
    x = -0.08 * DPI / axes.bbox.width
    for y, name in enumerate(names):
        axes.text(x, y, name, ha="right", va="center", transform=axes.get_yaxis_transform())


def name_columns(axes: Axes, names: Sequence[str], *, gap_share: float) -> None:
    """Names at x = 0, 1 and so on, under the panel by this share of its height."""
    for x, name in enumerate(names):
        axes.text(x, -gap_share, name, ha="center", va="top", transform=axes.get_xaxis_transform())


def bars(
    axes: Axes, start: ArrayLike, end: ArrayLike, *, colour: str | list[str] = BLUE, thickness: float = 11
) -> None:
    """A bar in each named row. Its thickness is in points."""
    axes.hlines(np.arange(np.size(end)), start, end, colors=colour, linewidth=thickness, capstyle="butt")


def annotate_rows(axes: Axes, x: Iterable[float], texts: Sequence[str]) -> None:
    """Text to the right of `x` in each named row."""
    for y, (at, text) in enumerate(zip(x, texts, strict=True)):
        axes.text(at, y, f"  {text}", va="center", color=MUTED)


def colour_key(figure: Figure, corner: tuple[float, float], *, scale: tuple[str, ...], low: str, high: str) -> None:
    """A small colour scale between two texts, with its lower left at `corner`."""
    left, y = corner
    strip_start = left + LETTER_WIDTH * width(low) + EDGE
    shades = np.tile(np.linspace(0, 1, int(KEY_WIDTH * DPI)), (DPI // 12, 1))
    strip = colour_map(scale)(shades, bytes=True)
    figure.figimage(strip, strip_start * DPI, y * DPI)  # type: ignore[arg-type]  # It takes fractions.
    write(figure, (strip_start - 0.05, y), low, ha="right", color=MUTED)
    write(figure, (strip_start + KEY_WIDTH + 0.05, y), high, color=MUTED)


def fill(axes: Axes, shades: np.ndarray, scale: tuple[str, ...]) -> None:
    """Cover the panel with a square of shades from 0 to 1."""
    edges = np.arange(len(shades) + 1) - 0.5
    axes.pcolormesh(edges, edges, shades, cmap=colour_map(scale), vmin=0, vmax=1, edgecolors="white", linewidth=1)
    axes.set_axis_off()


def tick_locator(axis: Axis) -> MaxNLocator:
    """What chooses the ticks of an axis that is still linear."""
    return cast("MaxNLocator", axis.get_major_locator())


def whole_x_ticks(axes: Axes) -> None:
    """For an axis that counts."""
    tick_locator(axes.xaxis).set_params(integer=True)


def figure_of(axes: Axes) -> Figure:
    """The figure that a panel is on. No panel here is on a subfigure."""
    return cast("Figure", axes.figure)


def top_right(axes: Axes) -> tuple[float, float]:
    """That corner of the panel, on its figure."""
    return axes.bbox.x1 / DPI, axes.bbox.y1 / DPI


@cache
def colour_map(scale: tuple[str, ...]) -> Colormap:
    """Turns shades from 0 to 1 into colours, and NaN into grey."""
    from matplotlib.colors import LinearSegmentedColormap

    return LinearSegmentedColormap.from_list("", scale).with_extremes(bad=BLANK_GREY)


def _legend_layout(names: Iterable[object]) -> tuple[list[str], int]:
    """The names as they are shown, and how many fit on a line."""
    shown = labels(names, most=LEGEND_LETTERS, lines=1)
    widest = max(map(width, shown), default=0) + LEGEND_HANDLE_LETTERS
    return shown, max(1, (LEGEND_LETTERS + LEGEND_HANDLE_LETTERS) // widest)


def _fitted(label: str, length: float) -> str:
    """An axis's label may be a few letters longer than the axis."""
    return shorten(label, int(length / LETTER_WIDTH) + 2)


def _has_two_lines(texts: Sequence[str]) -> bool:
    return any("\n" in text for text in texts)
