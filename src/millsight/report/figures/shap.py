"""Figures of Shapley values. Tables have the strongest input first, and `effect` names the values' scale."""

import numpy as np
import pandas as pd

from millsight.analysis.insight import DRAWN
from millsight.explain.bends import Bend
from millsight.report.figures import canvas
from millsight.report.figures.canvas import (
    BLUE,
    DEPTH,
    DPI,
    GREY,
    INK,
    MUTED,
    ORANGE,
    PALETTE,
    RAMP,
    WIDE,
    Axes,
    Figure,
)
from millsight.report.wording import labels, shorten, width
from millsight.wording import cell, number

LINES = 15
PANELS = DRAWN
STEPS = 10
LEVELS = 6


def bar(importance: pd.Series, effect: str) -> Figure:
    shown = importance.head(LINES)
    axes = canvas.ladder(f"Which inputs matter most{_among(len(importance))}", shown.index, f"Mean size of {effect}")
    canvas.bars(axes, 0, shown)
    canvas.tag(axes, shown, [number(value) for value in shown])
    axes.set_xlim(0, 1.15 * shown.max() or 1)
    return axes.figure


def beeswarm(values: pd.DataFrame, cells: pd.DataFrame, effect: str) -> Figure:
    title, names = f"How each input moves the prediction{_among(values.shape[1])}", values.columns[:LINES]
    axes = canvas.ladder(title, names, _capital(effect), note="A dot is a row. Pale grey: a category or a blank.")
    x = values[names].to_numpy(dtype=float)
    bins = np.round(120 * x / (np.ptp(x) or 1.0))
    y = np.column_stack([k + _swarm(column) for k, column in enumerate(bins.T)])
    shades = np.column_stack([canvas.scaled(_numbers(cells[name]))[0] for name in names])
    axes.axvline(0, color=GREY, linewidth=1)
    axes.scatter(x.ravel(), y.ravel(), 9, canvas.colours(RAMP)(shades.ravel()), linewidths=0)
    canvas.key(axes.figure, WIDE - 0.3, axes.bbox.y1 / DPI + 0.2, RAMP, "Input: low", "high")
    return axes.figure


def dependence(
    values: pd.DataFrame, cells: pd.DataFrame, partners: dict[str, str], bends: dict[str, Bend | None], effect: str
) -> Figure:
    names, short = values.columns[:PANELS], dict(zip(cells, labels(cells, 36, 1), strict=True))
    axis_labels = [  # A category's ticks take two lines.
        (label if cells[name].dtype.kind in "fiu" else f"\n{short[name]}", "Effect")
        for name, label in zip(names, labels(names, 32), strict=True)
    ]
    panels = canvas.panels(f"The {effect}, by each input's value", axis_labels, head=0.5, high=2.9)
    for axes, name in zip(panels, names, strict=True):
        x, partner = _positions(axes, cells[name]), partners.get(name)
        colour = _colour_by(axes, cells[partner], short[partner]) if partner else BLUE
        axes.axhline(0, color=GREY, linewidth=0.8)
        axes.scatter(x, values[name], 11, colour, linewidths=0, alpha=0.85)
        if bend := bends.get(name):
            axes.axvspan(bend.low, bend.high, color=INK, alpha=0.08, linewidth=0)
            axes.axvline(bend.at, color=INK, linestyle="--", linewidth=1)
            side, (low, high) = "left" if bend.at < np.mean(axes.get_xlim()) else "right", axes.get_ylim()
            axes.set_ylim(low - 0.12 * (high - low), high)
            axes.text(
                bend.at,
                low - 0.08 * (high - low),
                f" {'step' if bend.jump else 'bend'} at {number(bend.at, 4)} ",
                size=8.5,
                ha=side,
            )
    return panels[0].figure


def interactions(matrix: pd.DataFrame, pairs: pd.DataFrame, effect: str) -> Figure:
    strength = 2 * matrix.to_numpy()
    np.fill_diagonal(strength, np.nan)
    top = pairs.strength.max()
    axes = canvas.heat_map(f"Pairs that act together: joint {effect}", matrix.columns, strength / top, DEPTH, 2.9)
    figure, left, high = axes.figure, axes.bbox.x1 / DPI + 0.35, axes.bbox.y1 / DPI
    canvas.key(figure, left + 0.75 + canvas.LETTER * len(number(top)), 0.14, DEPTH, "0", number(top))
    room = int((WIDE - left) / canvas.LETTER) - 4
    short = dict(zip(matrix.columns, labels(matrix.columns, room - 2, 1), strict=True))
    for k, (first, second, size) in enumerate(pairs.head(min(5, int((high - 0.3) / 0.52))).to_numpy()):
        row, column = matrix.columns.get_loc(first), matrix.columns.get_loc(second)
        colour = "white" if size > 0.6 * top else INK
        axes.text(column, row, "ABCDE"[k], ha="center", va="center", color=colour)
        text = f"{'ABCDE'[k]}: {number(size)}\n{short[first]}\n× {short[second]}"
        canvas.write(figure, left, high - 0.55 * k, text, va="top", size=8.5)
    return figure


def waterfall(values: pd.Series, cells: pd.Series, base: float, title: str) -> Figure:
    order = np.argsort(-values.abs().to_numpy(), kind="stable")
    shown = values.iloc[order[: STEPS if len(order) > STEPS + 1 else None]]
    names = [
        f"{short} = {shorten(cell(cells[name]), 20)}"
        for name, short in zip(shown.index, labels(shown.index, 60, 1), strict=True)
    ]
    steps = shown.to_numpy(dtype=float)
    if len(shown) < len(values):
        names, steps = [*names, f"{len(values) - len(shown)} other inputs"], np.r_[steps, values.sum() - shown.sum()]
    ends = base + steps.cumsum()
    starts = ends - steps
    note = f"From the typical {number(base, 4)} (dotted) to this row's {number(ends[-1], 4)} (solid)."
    axes = canvas.ladder(title, names, "The model's output", 0.9, note)
    axes.axvline(base, color=MUTED, linestyle=":", linewidth=1)
    axes.axvline(ends[-1], color=INK, linewidth=1, zorder=1)
    axes.vlines(ends[:-1], np.arange(len(ends) - 1), np.arange(1, len(ends)), color=GREY, linewidth=0.8)
    canvas.bars(axes, starts, ends, np.where(steps > 0, ORANGE, BLUE).tolist())
    low, high = min(base, ends.min()), max(base, ends.max())
    pad = 0.04 * ((high - low) or abs(base) or 1.0)
    axes.set_xlim(low - pad, high + pad)
    texts = [f"{'+' if step >= 0 else '−'}{number(abs(step))}" for step in steps]
    canvas.tag(axes, [high + pad] * len(steps), texts)
    return axes.figure


def _among(count: int) -> str:
    return f": the top {LINES} of {count}" if count > LINES else ""


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]


def _numbers(column: pd.Series) -> np.ndarray:
    return column.to_numpy(dtype=float) if column.dtype.kind in "fiu" else np.full(len(column), np.nan)


def _swarm(bins: np.ndarray) -> np.ndarray:
    """Offsets that stack the dots of one bin to either side of their line."""
    place = pd.Series(bins).groupby(bins).cumcount().to_numpy()
    layer = (place + 1) // 2 * np.where(place % 2, 1, -1)
    return 0.38 * layer / max(np.abs(layer).max(), 4)


def _levels(column: pd.Series, most: int) -> tuple[np.ndarray, list[str]]:
    """Each cell's position among the commonest levels, with the rest together."""
    text = column.map(cell).astype(str)
    common = text.value_counts().index
    names = sorted(common if len(common) <= most else common[: most - 1])
    position = pd.Index(names).get_indexer(text)
    return np.where(position < 0, len(names), position), names + ["others"] * bool((position < 0).any())


def _positions(axes: Axes, column: pd.Series) -> np.ndarray:
    """Where each cell goes along the axis. Categories and blanks get ticks of their own."""
    x, jitter = _numbers(column), np.random.default_rng(0).uniform(-1, 1, len(column))
    if np.isnan(x).all():
        position, names = _levels(column, LEVELS)
        staggered = len(names) > 2
        room = int((1 + staggered) * axes.bbox.width / DPI / canvas.LETTER / len(names))
        ticks = ["\n" * (k % 2 * staggered) + name for k, name in enumerate(labels(names, room, 1))]
        axes.set_xticks(range(len(names)), ticks, size=7.5)
        return position + 0.22 * jitter
    if np.isnan(x).any():
        low, reach = np.nanmin(x), (np.nanmax(x) - np.nanmin(x)) or 1.0
        marks = axes.xaxis.get_major_locator().tick_values(low, low + reach)
        marks = marks[(marks >= low + 0.05 * reach) & (marks <= low + reach)]
        axes.set_xticks([low - 0.18 * reach, *marks], ["blank", *map(cell, marks)])
        return np.where(np.isnan(x), low - reach * (0.18 + 0.03 * jitter), x)
    return x


def _colour_by(axes: Axes, partner: pd.Series, name: str) -> np.ndarray:
    """The dots' colours, with their key above the panel."""
    figure, (left, _, right, top) = axes.figure, axes.bbox.extents / DPI
    left -= 0.4
    room = int((right - left) / canvas.LETTER) + 2
    canvas.write(figure, left, top + 0.26, f"by {name}", size=8, color=MUTED)
    if partner.dtype.kind in "fiu":
        shades, low, high = canvas.scaled(_numbers(partner))
        low_text, high_text = number(low), number(high)
        canvas.key(figure, left + 0.6 + canvas.LETTER * len(low_text + high_text), top + 0.1, RAMP, low_text, high_text)
        return canvas.colours(RAMP)(shades)
    position, names = _levels(partner, 4)
    for level, colour in zip(labels(names, max(5, room // len(names) - 2), 1), PALETTE, strict=False):
        canvas.write(figure, left, top + 0.1, f"●{level}", size=8, color=colour)
        left += 0.065 * (width(level) + 3)
    return np.array(PALETTE)[position]
