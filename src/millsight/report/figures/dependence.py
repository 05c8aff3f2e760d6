"""The figure of each strong input's Shapley values against its own cells."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from millsight.analysis.held_out_bends import DRAWN_INPUTS
from millsight.explain.bends import Bend
from millsight.report.figures import canvas
from millsight.report.figures.input_cells import as_numbers, common_levels, is_numeric, shading
from millsight.report.figures.labels import labels, width
from millsight.report.figures.style import BLUE, DPI, GREY, INK, LETTER_WIDTH, MUTED, PALETTE, VALUE_SCALE
from millsight.wording import cell, number

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_AXIS_LEVELS = 6
MAX_COLOUR_LEVELS = 4
BLANK_GAP_SHARE = 0.18  # Of an input's range: how far to its left the blanks go.


def dependence(
    values: pd.DataFrame, cells: pd.DataFrame, *, partners: dict[str, str], bends: dict[str, Bend | None], effect: str
) -> Figure:
    """A panel for each of the first inputs, with its bend marked and its dots coloured by its partner."""
    names = values.columns[:DRAWN_INPUTS]
    one_line = dict(zip(cells, labels(cells, most=46, lines=1), strict=True))
    x_labels = [
        label if is_numeric(cells[name]) else f"\n{one_line[name]}"  # A category's ticks take two lines.
        for name, label in zip(names, labels(names, most=44), strict=True)
    ]
    title = f"The {effect}, by each input's value"
    panels = canvas.panels(title, x_labels, y_label="Effect", panel_height=2.7, headroom=0.5)
    for axes, name in zip(panels, names, strict=True):
        x = _place_along_x(axes, cells[name])
        partner = partners.get(name)
        colour = _colour_by(axes, cells[partner], one_line[partner]) if partner else BLUE
        axes.axhline(0, color=GREY, linewidth=0.8)
        axes.scatter(x, values[name], s=11, c=colour, linewidths=0, alpha=0.85)
        bend = bends.get(name)
        if bend is not None:
            _mark_bend(axes, bend)
    return canvas.figure_of(panels[0])


def _mark_bend(axes: Axes, bend: Bend) -> None:
    axes.axvspan(bend.low, bend.high, color=INK, alpha=0.08, linewidth=0)
    axes.axvline(bend.at, color=INK, linestyle="--", linewidth=1)
    alignment = "left" if bend.at < np.mean(axes.get_xlim()) else "right"
    low, high = axes.get_ylim()
    axes.set_ylim(low - 0.12 * (high - low), high)  # Room for the text.
    kind = "step" if bend.jump else "bend"
    text = f" {kind} at {number(bend.at, digits=4)} "
    axes.text(bend.at, low - 0.08 * (high - low), text, ha=alignment)


def _place_along_x(axes: Axes, column: pd.Series) -> np.ndarray:
    """Where each cell goes along the axis. Categories and blanks get ticks of their own."""
    x = as_numbers(column)
    is_blank = np.isnan(x)
    if not is_blank.any():
        return x
    jitter = np.random.default_rng(0).uniform(-1, 1, len(column))
    if is_blank.all():
        positions, names = common_levels(column, most=MAX_AXIS_LEVELS)
        _tick_levels(axes, names)
        return positions + 0.22 * jitter

    low = np.nanmin(x)
    span = (np.nanmax(x) - low) or 1.0
    ticks = axes.xaxis.get_major_locator().tick_values(low, low + span)
    ticks = ticks[(ticks >= low + 0.05 * span) & (ticks <= low + span)]
    axes.set_xticks([low - BLANK_GAP_SHARE * span, *ticks], ["blank", *map(cell, ticks)])
    return np.where(is_blank, low - span * (BLANK_GAP_SHARE + 0.03 * jitter), x)


def _tick_levels(axes: Axes, names: list[str]) -> None:
    """More than two levels take turns on two lines."""
    n_lines = 2 if len(names) > 2 else 1
    n_letters = int(n_lines * axes.bbox.width / DPI / LETTER_WIDTH / len(names))
    short = labels(names, most=n_letters, lines=1)
    ticks = [f"\n{name}" if k % n_lines else name for k, name in enumerate(short)]
    axes.set_xticks(range(len(names)), ticks)


def _colour_by(axes: Axes, partner: pd.Series, name: str) -> np.ndarray:
    """The dots' colours, with their key above the panel."""
    figure = canvas.figure_of(axes)
    left = axes.bbox.x0 / DPI - 0.4
    right, top = canvas.top_right(axes)
    canvas.write(figure, (left, top + 0.26), f"by {name}", color=MUTED)
    key_y = top + 0.1

    if is_numeric(partner):
        shaded = shading(as_numbers(partner))
        low = number(shaded.low)
        high = number(shaded.high)
        canvas.colour_key(figure, (left, key_y), scale=VALUE_SCALE, low=low, high=high)
        return canvas.colour_map(VALUE_SCALE)(shaded.shades)

    positions, levels = common_levels(partner, most=MAX_COLOUR_LEVELS)
    n_letters = int((right - left) / LETTER_WIDTH) - 2
    short = labels(levels, most=max(5, n_letters // len(levels) - 2), lines=1)
    x = left
    for level, colour in zip(short, PALETTE, strict=False):
        canvas.write(figure, (x, key_y), f"●{level}", color=colour)
        x += LETTER_WIDTH * (width(level) + 3)
    return np.array(PALETTE)[positions]
