"""Figures of how the inputs were chosen."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from millsight.report.figures import canvas
from millsight.report.figures.style import BLUE, GREY, INK, ORANGE, SIGNED_SCALE, SKY

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_INPUTS = 20
MAX_LINEAR_SIZE = 80
LOG_TICKS = (1, 3, 10, 30, 100, 300, 1000, 3000)
VERDICT_COLOURS = {"confirmed": BLUE, "tentative": ORANGE, "rejected": GREY}  # Best first.
MAX_REJECTED_INPUTS = 5
MAX_BORUTA_INPUTS = 23
MAX_SHADOW_MULTIPLE = 1000


def has_curve(curve: pd.DataFrame) -> bool:
    """Whether a selector gave the error at each number of inputs."""
    return "size" in curve and "error" in curve


def selection_curve(curve: pd.DataFrame, loss: str) -> Figure:
    """A panel for each measure that the selector gave, against the number of inputs."""
    titles = {"error": f"Inner {loss}", "mean_abs_shap": "Summed mean |SHAP|"}
    measures = [name for name in titles if name in curve]
    chosen = int(curve["size"][curve.error.idxmin()])
    panels = canvas.panels(
        f"How many inputs to keep: {chosen}", ["Inputs kept"] * len(measures), panel_height=2.9, headroom=0.3
    )
    for axes, name in zip(panels, measures, strict=True):
        axes.plot(curve["size"], curve[name], "o-", color=BLUE, markersize=3)
        axes.axvline(chosen, color=ORANGE, linestyle="--", linewidth=1)
        axes.text(0, 1.04, titles[name], transform=axes.transAxes)
        axes.grid(axis="y")
        size_axis(axes, curve["size"].max())
    return canvas.figure_of(panels[0])


def size_axis(axes: Axes, largest: int) -> None:
    """Large subsets grow geometrically, so a long axis is logarithmic."""
    canvas.whole_x_ticks(axes)
    if largest > MAX_LINEAR_SIZE:
        ticks = [tick for tick in LOG_TICKS if tick <= largest]
        axes.set_xscale("log")
        axes.set_xticks(ticks, map(str, ticks))
        axes.minorticks_off()


def stability(table: pd.DataFrame) -> Figure:
    """The share of folds that chose each input, for the inputs that any fit chose."""
    ever_chosen = table[(table.share_of_folds > 0) | table.selected]
    shown = ever_chosen.head(MAX_INPUTS)
    title = "How often each input was selected"
    if len(ever_chosen) > MAX_INPUTS:
        title += f": the top {MAX_INPUTS} of {len(ever_chosen)}"
    note = "Dark: in the final model. Grey: not in it. The thin line adds the folds that chose a near-duplicate."
    axes = canvas.named_rows(title, shown.input, x_label="Folds (%)", note=note)
    canvas.bars(axes, 0, 100 * shown.share_with_stand_ins, colour=SKY, thickness=3)
    canvas.bars(axes, 0, 100 * shown.share_of_folds, colour=np.where(shown.selected, BLUE, GREY).tolist())
    axes.set_xlim(0, 100)
    return canvas.figure_of(axes)


def boruta(inputs: pd.DataFrame) -> Figure:
    """Each input's importance over the rounds, and its verdict."""
    counts = inputs.verdict.value_counts()
    tally = ", ".join(f"{counts.get(verdict, 0)} {verdict}" for verdict in VERDICT_COLOURS)
    shown = _best_by_verdict(inputs)
    axes = canvas.named_rows(
        f"Boruta: {tally}",
        shown.input,
        x_label="Importance, in multiples of the best shadow's",
        note="The median and the middle half of the rounds. The dashed line is the best shuffled copy (shadow).",
        right_margin=0.85,
    )
    colours = shown.verdict.map(VERDICT_COLOURS).tolist()
    multiples = shown[["over_shadow_low", "over_shadow", "over_shadow_high"]].clip(upper=MAX_SHADOW_MULTIPLE)
    canvas.bars(axes, multiples.over_shadow_low, multiples.over_shadow_high, colour=colours, thickness=4)
    axes.scatter(multiples.over_shadow, np.arange(len(shown)), s=40, c=colours, edgecolors="white", zorder=3)
    axes.axvline(1, color=INK, linestyle="--", linewidth=1)
    right = 1.05 * max(multiples.over_shadow_high.max(), 1.2)
    axes.set_xlim(0, right)
    canvas.annotate_rows(axes, [right] * len(shown), shown.verdict.tolist())
    return canvas.figure_of(axes)


def correlation(matrix: pd.DataFrame) -> Figure:
    """A heat map of correlations."""
    title = "Which inputs move together (Pearson's r)"
    shades = (matrix.to_numpy() + 1) / 2
    axes = canvas.heat_map(title, matrix.columns, shades, scale=SIGNED_SCALE, footroom=canvas.KEY_HEIGHT)
    canvas.colour_key(canvas.figure_of(axes), (canvas.EDGE, canvas.EDGE), scale=SIGNED_SCALE, low="−1", high="+1")
    return canvas.figure_of(axes)


def _best_by_verdict(inputs: pd.DataFrame) -> pd.DataFrame:
    """The strongest inputs that Boruta kept, the confirmed first, then a few of the strongest that it rejected."""
    standing = inputs.verdict.map({verdict: rank for rank, verdict in enumerate(VERDICT_COLOURS)})
    ranked = inputs.assign(standing=standing).sort_values(["standing", "over_shadow"], ascending=[True, False])
    is_rejected = ranked.verdict == "rejected"
    kept = ranked[~is_rejected].head(MAX_INPUTS)
    rejected = ranked[is_rejected].head(MAX_REJECTED_INPUTS)
    return pd.concat([kept, rejected]).head(MAX_BORUTA_INPUTS)
