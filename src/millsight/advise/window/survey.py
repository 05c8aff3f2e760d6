"""What a window's page shows beyond its table: the chance at each edge, and maps of the chance around it."""

from itertools import product

import numpy as np
import pandas as pd

from millsight.advise.contours import Contours, map_heights
from millsight.advise.window.window import Window

EDGE_BATCHES = 2000  # Over all the edges.
MIN_BATCHES_PER_EDGE = 64
MAX_CORNERED_CONTROLS = 6
CORNER_RANKING_ROWS = 12
CORNER_ROWS = 256
MAP_POINTS = 15
MAP_PREDICTIONS = 36  # At each point of a map, shared among the models.
MIN_MAP_ROWS = 12
MIN_SUPPORTED_SHARE = 0.5  # Of a point's batches, for it to be drawn.


def edge_chances(window: Window) -> pd.DataFrame:
    """By free control: the chance with it at its `low` and at its `high`, and the others anywhere in their ranges."""
    boxes = window.boxes
    production = boxes.production
    n_controls = len(window.box)
    count = max(EDGE_BATCHES // (2 * n_controls), MIN_BATCHES_PER_EDGE)
    rungs = np.tile(boxes.draw(window.box, count), (n_controls, 2, 1, 1))
    for j, ends in enumerate(window.box):
        rungs[j, :, :, j] = ends[:, None]
    rows = np.tile(production.draw_rows(count, boxes.rng), 2 * n_controls)
    chances = production.chances(boxes.settings(rungs.reshape(-1, n_controls)), rows).joint
    names = [control.name for control in production.controls]
    return pd.DataFrame(chances.reshape(n_controls, 2, count).mean(axis=2), index=names, columns=["low", "high"])


def worst_corner_chance(window: Window, edges: pd.DataFrame) -> float:
    """Of the corners in the controls whose `edge_chances` are lowest, with any others at their riskier ends."""
    boxes = window.boxes
    production = boxes.production
    riskiest = np.argsort(edges.min(axis=1).to_numpy())[:MAX_CORNERED_CONTROLS]
    corners = np.tile(np.where(edges.low <= edges.high, *window.box.T), (2 ** len(riskiest), 1))
    corners[:, riskiest] = list(product(*window.box[riskiest]))
    x = boxes.settings(corners)
    worst = production.mean_chances(x, production.draw_rows(CORNER_RANKING_ROWS, boxes.rng)).argmin()
    return float(production.mean_chances(x[[worst]], production.draw_rows(CORNER_ROWS, boxes.rng))[0])


def chance_contours(window: Window) -> Contours:
    """The chance of passing as the other inputs vary, with the controls that are not mapped at their targets."""
    production = window.boxes.production
    rows = production.draw_rows(max(MAP_PREDICTIONS // len(window.goals), MIN_MAP_ROWS), window.boxes.rng)

    def height(x: np.ndarray) -> np.ndarray:
        chances = production.chances(np.repeat(x, len(rows), axis=0), np.tile(rows, len(x)))
        is_drawn = chances.is_supported.reshape(len(x), -1).mean(axis=1) >= MIN_SUPPORTED_SHARE
        return np.where(is_drawn, chances.joint.reshape(len(x), -1).mean(axis=1), np.nan)

    ranges = window.boxes.settings(window.box.T).T if window.exists else None
    maps = map_heights(height, production.controls, window.setpoint, windows=ranges, points=MAP_POINTS)
    return Contours(title="Chance of meeting the limits", maps=maps, limits=(window.level,), is_share=True)
