"""The figures of a designed experiment: its effects, maps of its model, and its residuals."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import ndtri

from millsight.report.figures import canvas
from millsight.report.figures.advice import MAP_SCALE, height_bands
from millsight.report.figures.labels import shorten
from millsight.report.figures.style import BLUE, GREY, INK, MUTED, ORANGE, TEXT_POINTS

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_EFFECTS = 20
MAX_CORNER_LETTERS = 19
TRIANGLE = np.array([[0.0, 0.0], [1.0, 0.0], [0.5, np.sqrt(3) / 2]])
UNUSUAL_RESIDUAL = 2  # Standard deviations.


@dataclass(frozen=True, kw_only=True)
class Surface:
    """Predictions over two factors, or over the shares of three parts."""

    labels: tuple[str, ...]
    points: np.ndarray  # (points, labels)
    heights: np.ndarray  # NaN where nothing is to be drawn.
    runs: np.ndarray  # (runs, labels)

    @property
    def is_triangle(self) -> bool:
        """Whether it is of a mixture."""
        return len(self.labels) == len(TRIANGLE)


def effects(table: pd.DataFrame, target: str) -> Figure:
    """The clearest effects first, each with its interval."""
    shown = table.sort_values("t", key=abs, ascending=False).head(MAX_EFFECTS)
    names = shown.term + np.where(shown.aliases != "", " *", "")
    note = "* has aliases" if shown.aliases.any() else ""
    axes = canvas.named_rows("Effects, with 95% intervals", names, x_label=f"effect on {target}", note=note)
    rows = np.arange(len(shown))
    colours = np.where((shown.lower > 0) | (shown.upper < 0), BLUE, GREY)
    axes.axvline(0, color=MUTED, linewidth=0.8)
    axes.hlines(rows, shown.lower, shown.upper, colors=colours, linewidth=2)
    axes.scatter(shown.effect, rows, c=colours, s=36, zorder=3)
    return canvas.figure_of(axes)


def contours(surfaces: list[Surface], target: str) -> Figure:
    """The maps, on one scale, with the runs as dots."""
    x_labels = ["" if surface.is_triangle else surface.labels[0] for surface in surfaces]
    y_labels = ["" if surface.is_triangle else surface.labels[1] for surface in surfaces]
    panels = canvas.panels(f"Predicted {target}", x_labels, y_labels=y_labels, panel_height=3.3, headroom=0.2)
    bands = height_bands(np.concatenate([surface.heights for surface in surfaces]))
    for axes, surface in zip(panels, surfaces, strict=True):
        _map(axes, surface, bands)
    return canvas.figure_of(panels[0])


def residuals(table: pd.DataFrame) -> Figure:
    """Against the fitted value, against the row, and against what normal noise would give."""
    standardised = table.standardised.to_numpy()
    expected = ndtri((table.standardised.rank(method="first") - 0.5) / len(table))
    x_labels = ["fitted value", "row of the table", "normal quantile"]
    panels = canvas.panels("Residuals", x_labels, y_label="standard deviations", panel_height=2.2)
    colours = np.where(np.abs(standardised) > UNUSUAL_RESIDUAL, ORANGE, BLUE)
    for axes, x in zip(panels, (table.fitted, table.row, expected), strict=True):
        axes.scatter(x, standardised, c=colours, s=18, zorder=3)
    for axes in panels[:2]:
        axes.axhline(0, color=GREY)
    panels[2].axline((0, 0), slope=1, color=GREY)
    canvas.whole_x_ticks(panels[1])
    return canvas.figure_of(panels[0])


def _map(axes: Axes, surface: Surface, bands: np.ndarray) -> None:
    from matplotlib.tri import Triangulation

    placing = TRIANGLE if surface.is_triangle else np.eye(2)
    points = surface.points @ placing
    unit_points = (points - points.min(axis=0)) / np.ptp(points, axis=0)
    triangles = Triangulation(*unit_points.T).triangles
    mesh = Triangulation(*points.T, triangles, mask=np.isnan(surface.heights)[triangles].any(axis=1))
    heights = np.nan_to_num(surface.heights)
    if len(mesh.get_masked_triangles()) and bands[0] < bands[-1]:
        axes.tricontourf(mesh, heights, levels=bands, cmap=canvas.colour_map(MAP_SCALE))
        lines = axes.tricontour(mesh, heights, levels=bands, colors=MUTED, linewidths=0.5, linestyles="solid")
        axes.clabel(lines, fmt="%.6g", fontsize=TEXT_POINTS, colors=INK)
    runs = surface.runs @ placing
    axes.scatter(runs[:, 0], runs[:, 1], c=ORANGE, s=14, clip_on=False, zorder=3)
    if not surface.is_triangle:
        return
    axes.fill(*TRIANGLE.T, fill=False, edgecolor=GREY)
    axes.set(aspect="equal")
    axes.set_axis_off()
    for (x, y), label, side in zip(TRIANGLE, surface.labels, ("left", "right", "center"), strict=True):
        axes.text(x, y + 0.03 if y else -0.08, shorten(label, MAX_CORNER_LETTERS), ha=side)
