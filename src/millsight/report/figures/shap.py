"""Figures of Shapley values. Tables have the strongest input first, and `effect` names the values' scale."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from millsight.report.figures import canvas
from millsight.report.figures.input_cells import as_numbers, shading
from millsight.report.figures.labels import labels, shorten, width
from millsight.report.figures.style import BLUE, GREY, INK, LINE_HEIGHT, MUTED, ORANGE, SIZE_SCALE, VALUE_SCALE
from millsight.wording import cell, number

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_INPUTS = 15
MAX_WATERFALL_STEPS = 10
MAX_CELL_LETTERS = 12
SWARM_BINS = 70
PAIR_LETTERS = "ABCDE"
DARK_SHADE = 0.6  # A letter on a darker square is white.


def bar(importance: pd.Series, effect: str) -> Figure:
    """Each input's mean absolute value."""
    shown = importance.head(MAX_INPUTS)
    title = f"Which inputs matter most{_top_of(len(importance))}"
    axes = canvas.named_rows(title, shown.index, x_label=f"Mean size of {effect}", right_margin=0.55)
    canvas.bars(axes, 0, shown)
    canvas.annotate_rows(axes, shown, [number(value) for value in shown])
    axes.set_xlim(0, 1.05 * shown.max() or 1)
    return canvas.figure_of(axes)


def beeswarm(values: pd.DataFrame, cells: pd.DataFrame, effect: str) -> Figure:
    """A dot for each row and input, coloured by the input's cell."""
    names = values.columns[:MAX_INPUTS]
    axes = canvas.named_rows(
        f"How each input moves the prediction{_top_of(values.shape[1])}",
        names,
        x_label=effect[0].upper() + effect[1:],
        note="A dot is a row. Pale grey: a category or a blank.",
        headroom=canvas.KEY_HEIGHT,
    )
    x = values[names].to_numpy(dtype=float)
    bins = np.round(SWARM_BINS * x / (np.ptp(x) or 1.0))
    y = np.column_stack([row + _swarm_offsets(row_bins) for row, row_bins in enumerate(bins.T)])
    shades = np.column_stack([shading(as_numbers(cells[name])).shades for name in names])
    axes.axvline(0, color=GREY, linewidth=1)
    axes.scatter(x.ravel(), y.ravel(), s=9, c=canvas.colour_map(VALUE_SCALE)(shades.ravel()), linewidths=0)
    _, top = canvas.top_right(axes)
    canvas.colour_key(
        canvas.figure_of(axes), (canvas.EDGE, top + 0.12), scale=VALUE_SCALE, low="Input: low", high="high"
    )
    return canvas.figure_of(axes)


def interactions(matrix: pd.DataFrame, pairs: pd.DataFrame, effect: str) -> Figure:
    """A heat map of the pairs' interactions, with the strongest lettered and listed under it."""
    strengths = 2 * matrix.to_numpy()
    np.fill_diagonal(strengths, np.nan)
    largest = pairs.strength.max()
    title = f"Pairs that act together: joint {effect}"
    listed = pairs.head(len(PAIR_LETTERS))
    short = dict(zip(matrix.columns, labels(matrix.columns, most=canvas.NAME_LETTERS, lines=1), strict=True))
    key_y = LINE_HEIGHT * len(listed) + 2 * canvas.EDGE
    axes = canvas.heat_map(title, matrix.columns, strengths / largest, scale=SIZE_SCALE, footroom=key_y + LINE_HEIGHT)
    figure = canvas.figure_of(axes)
    canvas.colour_key(figure, (canvas.EDGE, key_y), scale=SIZE_SCALE, low="0", high=number(largest))
    for k, (first, second, strength) in enumerate(listed.to_numpy()):
        letter = PAIR_LETTERS[k]
        square = (matrix.columns.get_loc(second), matrix.columns.get_loc(first))
        axes.text(*square, letter, ha="center", va="center", color="white" if strength > DARK_SHADE * largest else INK)
        text = f"{letter}: {short[first]} × {short[second]}, {number(strength)}"
        canvas.write(figure, (canvas.EDGE, key_y - LINE_HEIGHT * (k + 1.3)), text)
    return canvas.figure_of(axes)


def waterfall(values: pd.Series, cells: pd.Series, *, base: float, title: str) -> Figure:
    """One row's values, as steps from `base` to its output. Both series are indexed by input."""
    names, steps = _waterfall_steps(values, cells)
    ends = base + steps.cumsum()
    output = ends[-1]
    note = f"From the typical {number(base, digits=4)} (dotted) to this row's {number(output, digits=4)} (solid)."
    axes = canvas.named_rows(title, names, x_label="The model's output", note=note, right_margin=0.8)
    axes.axvline(base, color=MUTED, linestyle=":", linewidth=1)
    axes.axvline(output, color=INK, linewidth=1, zorder=1)
    rows = np.arange(len(steps))
    axes.vlines(ends[:-1], rows[:-1], rows[1:], color=GREY, linewidth=0.8)
    canvas.bars(axes, ends - steps, ends, colour=np.where(steps > 0, ORANGE, BLUE).tolist())

    low = min(base, ends.min())
    high = max(base, ends.max())
    pad = 0.04 * ((high - low) or abs(base) or 1.0)
    axes.set_xlim(low - pad, high + pad)
    texts = [f"+{number(step)}" if step >= 0 else f"−{number(-step)}" for step in steps]
    canvas.annotate_rows(axes, [high + pad] * len(steps), texts)
    return canvas.figure_of(axes)


def _waterfall_steps(values: pd.Series, cells: pd.Series) -> tuple[list[str], np.ndarray]:
    """The names and sizes of the steps, largest first. If two or more are left over, they make one last step."""
    shown = values.iloc[np.argsort(-values.abs().to_numpy(), kind="stable")]
    if len(shown) > MAX_WATERFALL_STEPS + 1:
        shown = shown.head(MAX_WATERFALL_STEPS)
    values_shown = [f" = {shorten(cell(cells[name]), MAX_CELL_LETTERS)}" for name in shown.index]
    short = labels(shown.index, most=2 * canvas.NAME_LETTERS - max(map(width, values_shown)), lines=1)
    names = [label + value for label, value in zip(short, values_shown, strict=True)]
    steps = shown.to_numpy(dtype=float)
    n_others = len(values) - len(shown)
    if n_others:
        names.append(f"{n_others} other inputs")
        steps = np.r_[steps, values.sum() - shown.sum()]
    return names, steps


def _top_of(n_inputs: int) -> str:
    return f": the top {MAX_INPUTS} of {n_inputs}" if n_inputs > MAX_INPUTS else ""


def _swarm_offsets(bins: np.ndarray) -> np.ndarray:
    """Offsets that stack the dots of one bin to either side of their line."""
    n_before = pd.Series(bins).groupby(bins).cumcount().to_numpy()
    side = np.where(n_before % 2, 1, -1)
    layer = side * ((n_before + 1) // 2)
    return 0.38 * layer / max(np.abs(layer).max(), 4)
