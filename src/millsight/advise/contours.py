"""Maps of what a model expects over pairs of controls, around advised settings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations, compress

import numpy as np
import pandas as pd
from scipy.special import expit

from millsight.advise.controls import Control
from millsight.advise.feasible.feasible import Feasible
from millsight.advise.goals.goal import Goal

MAX_MAPPED_CONTROLS = 3  # Which makes three pairs.
GRID_POINTS = 21
RANKING_POINTS = 7
MIN_DRAWN_SHARE = 0.1  # Two controls that must keep their sum leave only a line of their map.

# Gives a number for each row of settings, which has a column for each control. NaN leaves the place blank.
Height = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True, kw_only=True)
class Axis:
    """One control along a side of a map."""

    name: str
    settings: np.ndarray
    advised: float
    window: tuple[float, float] | None = None


@dataclass(frozen=True, kw_only=True)
class Map:
    """Heights with a row for each of `y` and a column for each of `x`. With no `y`, they are a curve along `x`."""

    x: Axis
    y: Axis | None
    heights: np.ndarray


@dataclass(frozen=True, kw_only=True)
class Contours:
    """The maps of one figure."""

    title: str  # What the heights are.
    maps: list[Map]
    limits: tuple[float, ...] = ()  # The heights that get a heavy line.
    is_share: bool = False


def map_heights(
    height: Height,
    controls: Sequence[Control],
    advised: np.ndarray,
    *,
    windows: np.ndarray | None = None,
    points: int = GRID_POINTS,
) -> list[Map]:
    """Over each pair of the numeric controls that matter most, or else along one of them.

    `windows` has each control's low and high.
    """
    axes = {}
    for j in _strongest(height, controls, advised):
        window = None if windows is None else (windows[j, 0], windows[j, 1])
        settings = controls[j].scan(points)
        axes[j] = Axis(name=controls[j].name, settings=settings, advised=advised[j], window=window)
    maps = []
    for j, k in combinations(axes, 2):
        x, y = np.meshgrid(axes[j].settings, axes[k].settings)
        heights = height(_varied(advised, {j: x.ravel(), k: y.ravel()}))
        if np.isfinite(heights).mean() >= MIN_DRAWN_SHARE:
            maps.append(Map(x=axes[j], y=axes[k], heights=heights.reshape(x.shape)))
    if maps or not axes:
        return maps
    j, strongest = next(iter(axes.items()))
    return [Map(x=strongest, y=None, heights=height(_varied(advised, {j: strongest.settings})))]


def prediction_contours(goal: Goal, feasible: Feasible, row: pd.DataFrame) -> Contours | None:
    """A model's prediction, or its risk, around one raw row that holds the advised settings. None for a batch.

    Where a total or a constraint asks for it, the other controls make up for those that are mapped.
    """
    if goal.bundle.key:
        return None
    is_risk = goal.bundle.task.is_classification
    settings = feasible.read(row)
    context = feasible.context(row)
    is_numeric = ~np.isnan(settings[0]) & [not control.is_category for control in feasible.controls]
    numeric = list(compress(feasible.controls, is_numeric))
    advised = settings[0, is_numeric]

    def height(x: np.ndarray) -> np.ndarray:
        wanted = np.repeat(settings, len(x), axis=0)
        wanted[:, is_numeric] = x
        is_varied = np.ptp(wanted, axis=0) > 0
        is_one_map = is_varied.sum() <= 2
        is_mapped = (np.abs(wanted - settings) > 0) | (is_varied & is_one_map)
        repaired = feasible.repair(wanted, context, settings, held=is_mapped)
        is_feasible = feasible.allows(repaired, context, settings) & ((repaired == wanted) | ~is_mapped).all(axis=1)
        moved = {control.name: column for control, column in zip(numeric, repaired.T[is_numeric], strict=True)}
        outlook = goal.raw_outlook(row.iloc[np.zeros(len(x), dtype=int)].reset_index(drop=True).assign(**moved))
        return np.where(
            is_feasible & (outlook.novelty <= 1), expit(outlook.value) if is_risk else outlook.value, np.nan
        )

    limits = [limit for limit in (goal.low, goal.high) if np.isfinite(limit)]
    return Contours(
        title=f"Risk of failing, by {goal.bundle.target}" if is_risk else f"Predicted {goal.bundle.target}",
        maps=map_heights(height, numeric, advised),
        limits=tuple(expit(limits) if is_risk else limits),
        is_share=is_risk,
    )


def _strongest(height: Height, controls: Sequence[Control], advised: np.ndarray) -> list[int]:
    """The positions of the controls along which the height changes most."""
    scans = {j: control.scan(RANKING_POINTS) for j, control in enumerate(controls) if not control.is_category}
    scans = {j: scan for j, scan in scans.items() if len(scan) > 1}
    if len(scans) <= 1:
        return list(scans)
    heights = pd.Series(height(np.vstack([_varied(advised, {j: scan}) for j, scan in scans.items()])))
    by_control = heights.groupby(np.repeat(list(scans), [len(scan) for scan in scans.values()]))
    changes = (by_control.max() - by_control.min()).fillna(0)
    return changes.nlargest(MAX_MAPPED_CONTROLS).index.tolist()


def _varied(advised: np.ndarray, settings: dict[int, np.ndarray]) -> np.ndarray:
    """Copies of the advised settings, with others at some positions."""
    x = np.tile(advised.astype(float), (max(map(len, settings.values())), 1))
    x[:, list(settings)] = np.column_stack(list(settings.values()))
    return x
