"""Figures of a specification."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from millsight.dataset.spec import Spec
from millsight.report.figures import canvas
from millsight.report.figures.style import BLUE, INK, ORANGE

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

RESULT_BINS_RANGE = (8, 40)
CHANCE_BINS = 10
HEADROOM = 1.3  # Leaves the legend clear of the bars.
MAX_LIMIT_SPANS = 3  # A limit that is farther than this many of the results' spans is not drawn.


def capability(results: np.ndarray, spec: Spec, target: str) -> Figure:
    """A histogram of the results, with the limits."""
    axes = canvas.plot("Results against the specification", x_label=target, y_label="Rows")
    reach = MAX_LIMIT_SPANS * np.ptp(results)
    limits = [limit for limit in spec.ends if results.min() - reach <= limit <= results.max() + reach]
    n_bins = int(np.clip(2 * np.sqrt(len(results)), *RESULT_BINS_RANGE))
    edges = np.linspace(results.min(), results.max(), n_bins + 1)
    _stacked_bars(axes, results, is_good=spec.holds(results), edges=edges)
    for limit in limits:
        axes.axvline(limit, ymax=1.05 / HEADROOM, color=INK, linestyle="--", linewidth=1.2)
    return canvas.figure_of(axes)


def sorting(chances: np.ndarray, is_good: np.ndarray) -> Figure:
    """A histogram of the chances that unseen rows were given, by whether they passed."""
    axes = canvas.plot("Stated chances, and what happened", x_label="Chance of being in specification", y_label="Rows")
    _stacked_bars(axes, chances, is_good=is_good, edges=np.linspace(0, 1, CHANCE_BINS + 1))
    return canvas.figure_of(axes)


def _stacked_bars(axes: Axes, values: np.ndarray, *, is_good: np.ndarray, edges: np.ndarray) -> None:
    bad, _ = np.histogram(values[~is_good], edges)
    every, _ = np.histogram(values, edges)
    axes.stairs(every, edges, baseline=bad, fill=True, color=BLUE, alpha=0.8, label="in specification")
    axes.stairs(bad, edges, fill=True, color=ORANGE, label="out")
    axes.set_ylim(0, HEADROOM * every.max())
    axes.locator_params(axis="y", integer=True)
    axes.legend(loc="upper left", ncols=2, borderpad=0)
