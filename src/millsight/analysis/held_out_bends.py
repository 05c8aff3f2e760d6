"""Where an input's effect bends, by the held-out rows and by the final model's own curve."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from millsight.analysis.scores import Assessment
from millsight.bundle.predictor import Predictor
from millsight.dataset.dataset import Dataset
from millsight.explain.bends import Bend, curvature, find_bend
from millsight.recipe.validation import Validation
from millsight.sampling import evenly_spaced

DRAWN_INPUTS = 6  # The strongest, whose curves a report draws.
MIN_BENT_SHARE = 0.005  # Of an effect's variance: a model whose curve bends less than this is straight.
MIN_VISIBLE_SHARE = 0.06  # A bend of this size is plain to see in a figure.
GRID_POINTS = 41
BACKGROUND_ROWS = 20


@dataclass(frozen=True, kw_only=True)
class Bends:
    """Each is by input."""

    agreed: dict[str, Bend | None]  # For every input examined; None unless the model and unseen rows both bend.
    missed: dict[str, float]  # Where unseen rows bend and the model's curve does not.
    unconfirmed: dict[str, float]  # The reverse.


def compare_bends(measured: dict[str, Bend | None], *, cells: pd.DataFrame, values: pd.DataFrame) -> Bends:
    """Set the `measured` bends against the curves of the final model's Shapley `values`, strongest input first."""
    bends = Bends(agreed={}, missed={}, unconfirmed={})
    for name, bend in measured.items():
        at, bent_share = curvature(cells[name].to_numpy(), values[name].to_numpy())
        is_drawn = name in values.columns[:DRAWN_INPUTS]
        bends.agreed[name] = bend if bent_share >= MIN_BENT_SHARE else None
        if bend is not None and bent_share < MIN_BENT_SHARE:
            bends.missed[name] = bend.at
        elif bend is None and bent_share >= MIN_VISIBLE_SHARE and is_drawn:
            bends.unconfirmed[name] = at
    return bends


def measured_bend(name: str, *, data: Dataset, validation: Validation, assessment: Assessment) -> Bend | None:
    """From each fold model's partial dependence, read at its own held-out rows; for classes, of the probability."""
    task = data.task
    x = data.X[name].to_numpy()[validation.rows]
    if not np.isfinite(x).any():
        return None
    grid = np.unique(np.nanquantile(x, np.linspace(0, 1, GRID_POINTS)))
    effect = np.zeros(len(x))
    for fold, fit in enumerate(validation.folds):
        if name not in fit.encoder_.columns:
            continue
        predicted = assessment.calibrated(fold, _outputs_along(fit.predictor_, name, grid))
        curve = task.predicted_signal(predicted).reshape(len(grid), -1).mean(axis=1)
        in_fold = validation.fold == fold
        effect[in_fold] = np.interp(x[in_fold], grid, curve - curve.mean())
    residual = task.signal(data.y[validation.rows]) - task.predicted_signal(assessment.predicted)
    return find_bend(x, effect, residual=residual, folds=validation.fold)


def _outputs_along(predictor: Predictor, name: str, grid: np.ndarray) -> np.ndarray:
    """For some background rows with one input set to the grid's first value, then to its second, and so on."""
    background = predictor.background[evenly_spaced(len(predictor.background), most=BACKGROUND_ROWS)]
    codes = np.tile(background, (len(grid), 1))
    codes[:, predictor.encoder.columns.index(name)] = np.repeat(grid, len(background))
    return predictor(predictor.encoder.expand(codes))
