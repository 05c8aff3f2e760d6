"""Figures of how the inputs were chosen."""

import numpy as np
import pandas as pd

from millsight.report.figures import canvas
from millsight.report.figures.canvas import BLUE, DIVERGING, DPI, GREY, INK, ORANGE, SKY, Axes, Figure

LINES = 20


def selection_curve(curve: pd.DataFrame, loss: str) -> Figure:
    shown = {"error": f"Inner {loss}", "mean_abs_shap": "Summed mean |SHAP|"}
    columns, chosen = [name for name in shown if name in curve], int(curve["size"][curve.error.idxmin()])
    panels = canvas.panels(f"How many inputs to keep: {chosen}", [("Inputs kept", "")] * len(columns), high=2.7)
    for axes, name in zip(panels, columns, strict=True):
        axes.plot(curve["size"], curve[name], "o-", color=BLUE, markersize=3)
        axes.axvline(chosen, color=ORANGE, linestyle="--", linewidth=1)
        axes.text(0, 1.04, shown[name], transform=axes.transAxes)
        axes.grid(axis="y")
        size_axis(axes, curve["size"].max())
    return panels[0].figure


def size_axis(axes: Axes, largest: int) -> None:
    """Subset sizes grow geometrically past 30, and so does a long axis."""
    axes.xaxis.get_major_locator().set_params(integer=True)
    if largest > 80:
        ticks = [tick for tick in (1, 3, 10, 30, 100, 300, 1000, 3000) if tick <= largest]
        axes.set_xscale("log")
        axes.set_xticks(ticks, map(str, ticks))
        axes.minorticks_off()


def stability(table: pd.DataFrame) -> Figure:
    ever = table[(table.share_of_folds > 0) | table.selected]
    shown = ever.head(LINES)
    title = "How often each input was selected" + (f": the top {LINES} of {len(ever)}" if len(ever) > LINES else "")
    note = "Dark: in the final model. Grey: not in it. The thin line adds the folds that chose a near-duplicate."
    axes = canvas.ladder(title, shown.input, "Folds (%)", note=note)
    canvas.bars(axes, 0, 100 * shown.share_with_stand_ins, SKY, 3)
    canvas.bars(axes, 0, 100 * shown.share_of_folds, np.where(shown.selected, BLUE, GREY).tolist())
    axes.set_xlim(0, 100)
    return axes.figure


def boruta(inputs: pd.DataFrame) -> Figure:
    counts = inputs.verdict.value_counts()
    title = "Boruta: " + ", ".join(f"{counts.get(name, 0)} {name}" for name in ("confirmed", "tentative", "rejected"))
    ranked = inputs.sort_values(["verdict", "over_shadow"], ascending=False, key=_standing)
    shown = pd.concat([ranked[ranked.verdict != "rejected"].head(LINES), ranked[ranked.verdict == "rejected"]])
    shown = shown.head(min(LINES + 3, (shown.verdict != "rejected").sum() + 5))
    note = "The median and the middle half of the rounds. The dashed line is the best shuffled copy (shadow)."
    axes = canvas.ladder(title, shown.input, "Importance, in multiples of the best shadow's", 1.0, note)
    colours = shown.verdict.map({"confirmed": BLUE, "tentative": ORANGE, "rejected": GREY}).tolist()
    low, middle, high = (shown[f"over_shadow{part}"].clip(upper=1000) for part in ("_low", "", "_high"))
    canvas.bars(axes, low, high, colours, 4)
    axes.scatter(middle, np.arange(len(shown)), 40, colours, edgecolors="white", zorder=3)
    axes.axvline(1, color=INK, linestyle="--", linewidth=1)
    axes.set_xlim(0, right := 1.05 * max(high.max(), 1.2))
    canvas.tag(axes, [right] * len(shown), shown.verdict.tolist())
    return axes.figure


def _standing(column: pd.Series) -> pd.Series:
    return column.map({"confirmed": 2, "tentative": 1, "rejected": 0}) if column.name == "verdict" else column


def correlation(matrix: pd.DataFrame) -> Figure:
    shades = (matrix.to_numpy() + 1) / 2
    axes = canvas.heat_map("Which inputs move together (Pearson's r)", matrix.columns, shades, DIVERGING, 1.4)
    canvas.key(axes.figure, axes.bbox.x1 / DPI + 1.2, axes.bbox.y1 / DPI - 0.15, DIVERGING, "−1", "+1")
    return axes.figure
