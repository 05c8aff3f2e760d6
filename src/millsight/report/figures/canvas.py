"""Blank figures with margins worked out in advance, so that each is drawn once. Lengths are in inches."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple, TypedDict, Unpack, cast

import numpy as np
from numpy.typing import ArrayLike

from millsight.report.figures.labels import labels, shorten, width
from millsight.report.figures.style import (
    BLANK_GREY,
    BLUE,
    DPI,
    FULL_WIDTH,
    HALF_WIDTH,
    KEY_POINTS,
    LETTER_WIDTH,
    MUTED,
    NOTE_POINTS,
    TITLE_HEIGHT,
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
NOTE_HEIGHT = 0.2
KEY_WIDTH = 0.5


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


def sheet(title: str, size: tuple[float, float]) -> Figure:
    """An empty figure of this width and height, with its title."""
    from matplotlib.figure import Figure

    figure_width, figure_height = size
    figure = Figure(size, dpi=DPI)
    n_letters = int(figure_width / LETTER_WIDTH / 1.2)  # A title's are larger.
    write(figure, (0.1, figure_height - 0.24), shorten(title, n_letters), size=10.5)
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


def plot(
    title: str, *, x_label: str, y_label: str, size: tuple[float, float] = (HALF_WIDTH, 3.5), right_margin: float = 0.2
) -> Axes:
    """One panel."""
    figure_width, figure_height = size
    box = Box(
        left=Y_AXIS_WIDTH,
        bottom=X_AXIS_HEIGHT,
        width=figure_width - Y_AXIS_WIDTH - right_margin,
        height=figure_height - X_AXIS_HEIGHT - TITLE_HEIGHT,
    )
    axes = place(sheet(title, size), box, x_label=x_label, y_label=y_label)
    axes.grid(axis="y")
    return axes


def panels(
    title: str,
    x_labels: Sequence[str],
    *,
    y_label: str = "",
    y_labels: Sequence[str] = (),
    panel_height: float,
    headroom: float = 0.3,
) -> list[Axes]:
    """A panel for each of the `x_labels`, in rows of up to three, with `headroom` free above each.

    They share `y_label`, unless each has one of `y_labels`.
    """
    n_columns = 2 if len(x_labels) in (1, 2, 4) else 3
    n_rows = math.ceil(len(x_labels) / n_columns)
    panel_width = FULL_WIDTH / n_columns
    foot = 0.72 if _has_two_lines(x_labels) else 0.58
    figure = sheet(title, (FULL_WIDTH, n_rows * panel_height + TITLE_HEIGHT))
    placed = []
    for k, x_label in enumerate(x_labels):
        row, column = divmod(k, n_columns)
        shared_y_label = y_label if column == 0 else ""
        own_y_label = y_labels[k] if y_labels else shared_y_label
        indent = Y_AXIS_WIDTH if own_y_label else 0.62
        box = Box(
            left=column * panel_width + indent,
            bottom=(n_rows - 1 - row) * panel_height + foot,
            width=panel_width - indent - 0.15,
            height=panel_height - foot - headroom,
        )
        placed.append(place(figure, box, x_label=x_label, y_label=own_y_label))
    return placed


def named_rows(title: str, names: Iterable[object], *, x_label: str, note: str = "", right_margin: float = 0.3) -> Axes:
    """One panel with a named row for each item, the first on top at y = 0."""
    shown = labels(names, most=42)
    row_height = 0.35 if _has_two_lines(shown) else 0.25
    height = max(row_height * len(shown), 0.6)
    top = height + X_AXIS_HEIGHT + TITLE_HEIGHT
    figure = sheet(title, (FULL_WIDTH, top + NOTE_HEIGHT if note else top))
    if note:
        write(figure, (0.1, top - 0.25), note, color=MUTED, size=NOTE_POINTS)
    left = margin(shown)
    box = Box(left=left, bottom=X_AXIS_HEIGHT, width=FULL_WIDTH - left - right_margin, height=height)
    axes = place(figure, box, x_label=x_label)
    name_rows(axes, shown)
    axes.grid(axis="x")
    axes.spines["left"].set_visible(False)
    return axes


def heat_map(
    title: str, names: Iterable[object], shades: np.ndarray, *, scale: tuple[str, ...], right_margin: float
) -> Axes:
    """A square of shades from 0 to 1. Its rows are named and numbered, and its columns numbered."""
    short = labels(names, most=44 if right_margin < 2 else 36, lines=1)
    shown = [f"{name}  {number}" for number, name in enumerate(short, start=1)]
    left = margin(shown)
    side = min(FULL_WIDTH - left - right_margin, 0.42 * len(shown), 4.6)
    box = Box(left=left, bottom=0.35, width=side, height=side)
    axes = place(sheet(title, (FULL_WIDTH, side + box.bottom + TITLE_HEIGHT)), box)
    fill(axes, shades, scale)
    name_rows(axes, shown)
    name_columns(axes, [str(k + 1) for k in range(len(shown))], gap_share=0.06 / side, size=KEY_POINTS)
    return axes


def margin(names: Sequence[str]) -> float:
    """The room that these names need beside a panel. Capitals are a quarter wider."""
    lines = [line for name in names for line in name.split("\n")]
    n_capitals = max(sum(map(str.isupper, line)) for line in lines)
    return 0.3 + LETTER_WIDTH * (max(map(width, names)) + n_capitals / 4)


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    """Names at y = 0, 1 and so on, from the top. Plain text costs a third of what ticks do."""
    axes.set_yticks([])
    axes.set_ylim(len(names) - 0.5, -0.5)
    x = -0.08 * DPI / axes.bbox.width
    for y, name in enumerate(names):
        axes.text(x, y, name, ha="right", va="center", transform=axes.get_yaxis_transform())


def name_columns(axes: Axes, names: Sequence[str], *, gap_share: float, size: float | None = None) -> None:
    """Names at x = 0, 1 and so on, under the panel by this share of its height."""
    for x, name in enumerate(names):
        axes.text(x, -gap_share, name, ha="center", va="top", size=size, transform=axes.get_xaxis_transform())


def bars(
    axes: Axes, start: ArrayLike, end: ArrayLike, *, colour: str | list[str] = BLUE, thickness: float = 11
) -> None:
    """A bar in each named row. Its thickness is in points."""
    axes.hlines(np.arange(np.size(end)), start, end, colors=colour, linewidth=thickness, capstyle="butt")


def annotate_rows(axes: Axes, x: Iterable[float], texts: Sequence[str]) -> None:
    """Text to the right of `x` in each named row."""
    for y, (at, text) in enumerate(zip(x, texts, strict=True)):
        axes.text(at, y, f"  {text}", va="center", size=NOTE_POINTS, color=MUTED)


def colour_key(figure: Figure, corner: tuple[float, float], *, scale: tuple[str, ...], low: str, high: str) -> None:
    """A small colour scale between two texts, with its lower right at `corner`."""
    right, y = corner
    strip_end = right - LETTER_WIDTH * width(high) - 0.05
    shades = np.tile(np.linspace(0, 1, int(KEY_WIDTH * DPI)), (DPI // 12, 1))
    strip = colour_map(scale)(shades, bytes=True)
    figure.figimage(strip, (strip_end - KEY_WIDTH) * DPI, y * DPI)  # type: ignore[arg-type]  # It takes fractions.
    write(figure, (strip_end - 0.55, y), low, ha="right", size=KEY_POINTS, color=MUTED)
    write(figure, (strip_end + 0.05, y), high, size=KEY_POINTS, color=MUTED)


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


def _fitted(label: str, length: float) -> str:
    """An axis's label may be a few letters longer than the axis."""
    return shorten(label, int(length / LETTER_WIDTH) + 6)


def _has_two_lines(texts: Sequence[str]) -> bool:
    return any("\n" in text for text in texts)
