"""The figures of an advice page: contour maps, and what a looser limit would buy."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from millsight.advise.contours import Contours, Map
from millsight.report.figures import canvas
from millsight.report.figures.style import BLANK_GREY, BLUE, INK, MUTED, ORANGE, SKY, TEXT_POINTS
from millsight.wording import compact

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAP_SCALE = ("#ffffff", "#cfe8f7", SKY)  # Light throughout, so that lines and their numbers can be read on it.
MAP_HEIGHT = 3.3
MAX_BANDS = 8
PERCENT = 100


@dataclass(frozen=True, kw_only=True)
class TradeOff:
    """The best that can be had (`y`) as a limit, a chance or a price (`x`) is eased."""

    x_label: str
    y_label: str
    x: np.ndarray
    y: np.ndarray
    advised: tuple[float, float] | None = None  # Where the advice stands.


@dataclass(frozen=True, kw_only=True)
class Course:
    """A campaign's finished runs, in order, as a `round` of it begins."""

    target: str
    results: np.ndarray
    is_within_limits: np.ndarray
    best: np.ndarray  # After each run. NaN until one is within the limits.
    round: int


def course_chart(course: Course) -> Figure:
    """Each result, and the best so far as steps."""
    axes = canvas.plot("The campaign so far", x_label="Run", y_label=course.target)
    runs = np.arange(1, len(course.results) + 1)
    within = course.is_within_limits
    axes.plot(runs[within], course.results[within], "o", color=INK, markersize=4)
    axes.plot(runs[~within], course.results[~within], "x", color=MUTED, markersize=5)
    axes.step(runs, course.best, where="post", color=BLUE)
    canvas.whole_x_ticks(axes)
    return canvas.figure_of(axes)


def contour_maps(contours: Contours) -> Figure:
    """The maps, on one scale."""
    maps = contours.maps
    unit = PERCENT if contours.is_share else 1
    title = f"{contours.title} (%)" if contours.is_share else contours.title
    x_labels = [one.x.name for one in maps]
    y_labels = [one.y.name if one.y else "" for one in maps]
    panels = canvas.panels(title, x_labels, y_labels=y_labels, panel_height=MAP_HEIGHT, headroom=canvas.KEY_HEIGHT)
    figure = canvas.figure_of(panels[0])
    bands = height_bands(unit * np.concatenate([one.heights.ravel() for one in maps]))
    limits = unit * np.sort(contours.limits)
    if maps[0].y is not None:
        corner = (canvas.EDGE, canvas.top_right(panels[0])[1] + 0.14)
        canvas.colour_key(figure, corner, scale=MAP_SCALE, low=compact(bands[0]), high=compact(bands[-1]))
    for axes, one in zip(panels, maps, strict=True):
        if one.y is None:
            _curve(axes, one, heights=unit * one.heights, limits=limits)
        else:
            _map(axes, one, heights=unit * one.heights, bands=bands, limits=limits)
    return figure


def trade_off_curve(curve: TradeOff) -> Figure:
    """A line through the points, with the advice marked."""
    axes = canvas.plot("The trade-off", x_label=curve.x_label, y_label=curve.y_label)
    order = np.argsort(curve.x)
    axes.plot(np.asarray(curve.x)[order], np.asarray(curve.y)[order], color=BLUE, marker="o", markersize=4)
    if curve.advised is not None:
        _mark(axes, *curve.advised)
    return canvas.figure_of(axes)


def height_bands(heights: np.ndarray) -> np.ndarray:
    """Round heights that cover them all."""
    from matplotlib.ticker import MaxNLocator

    return np.asarray(MaxNLocator(MAX_BANDS, steps=[1, 2, 5, 10]).tick_values(np.nanmin(heights), np.nanmax(heights)))


def _map(axes: Axes, one: Map, *, heights: np.ndarray, bands: np.ndarray, limits: np.ndarray) -> None:
    assert one.y is not None
    grid = (one.x.settings, one.y.settings, np.ma.masked_invalid(heights))
    axes.set_facecolor(BLANK_GREY)
    if np.isfinite(heights).any():
        axes.contourf(*grid, levels=bands, cmap=canvas.colour_map(MAP_SCALE))
        lines = axes.contour(*grid, levels=bands, colors=MUTED, linewidths=0.5, negative_linestyles="solid")
        axes.clabel(lines, bands[1::2].tolist(), fmt="%.6g", fontsize=TEXT_POINTS, colors=INK)
        if len(limits):
            axes.contour(*grid, levels=limits, colors=BLUE, linewidths=2, negative_linestyles="solid")
    if one.x.window and one.y.window:
        x = np.take(one.x.window, [0, 1, 1, 0, 0])
        y = np.take(one.y.window, [0, 0, 1, 1, 0])
        axes.plot(x, y, color=ORANGE, linewidth=1.8, clip_on=False, zorder=3)
    _mark(axes, one.x.advised, one.y.advised)
    axes.set(xlim=one.x.settings[[0, -1]], ylim=one.y.settings[[0, -1]])


def _curve(axes: Axes, one: Map, *, heights: np.ndarray, limits: np.ndarray) -> None:
    axes.grid(axis="y")
    axes.plot(one.x.settings, heights, color=INK, marker=".")
    for limit in limits:
        axes.axhline(limit, color=BLUE, linewidth=2)
    for end in one.x.window or ():
        axes.axvline(end, color=ORANGE, linewidth=1.8)
    _mark(axes, one.x.advised, float(np.interp(one.x.advised, one.x.settings, heights)))


def _mark(axes: Axes, x: float, y: float) -> None:
    axes.plot(x, y, marker="D", color=ORANGE, markeredgecolor="white", markersize=8, clip_on=False, zorder=4)
