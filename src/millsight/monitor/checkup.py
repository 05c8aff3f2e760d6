"""Whether a model still does on new rows what validation promised."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from millsight.bundle.bundle import Bundle
from millsight.evaluation.metrics import TINY, class_metrics, regression_metrics, row_losses

MIN_ROWS = 10
MATERIAL_LOSS_RATIO = 1.4  # The rise in mean loss that matters: about a fifth more RMSE.
STALE_STANDARD_ERRORS = 2.5
MIN_LOSS_VARIATION = np.sqrt(2)  # A loss's standard deviation over its mean, where errors are normal.


class Score(NamedTuple):
    """A metric on the new rows, and in validation. The second is NaN if validation did not measure it."""

    now: float
    promised: float


@dataclass(frozen=True, kw_only=True)
class Checkup:
    """How a model does on rows that have a result and that it was not trained on.

    Parameters
    ----------
    rows : int
        How many such rows there are.
    scores : dict of str to Score
        Each metric, as the pair of its value `now` and what validation `promised`.
    stale : bool or None
        Whether the loss is both materially higher than promised and higher beyond chance. None when the rows are too
        few to tell.

    Examples
    --------
    >>> y = np.arange(20.0)
    >>> checkup = check_quantities(y, y + 3, covered=np.zeros(20), promised={"cv_rmse": 1.0})
    >>> checkup.scores["rmse"], checkup.stale
    (Score(now=3.0, promised=1.0), True)
    """

    rows: int
    scores: dict[str, Score]
    stale: bool | None


def check_model(bundle: Bundle, table: pd.DataFrame) -> Checkup | None:
    """On the assembled rows that have a result and are new to the model. None if there are none."""
    if bundle.target not in table:
        return None
    new = table[bundle.unseen(table)]
    if new.empty:
        return None
    y, predicted = bundle.against_truth(new)
    if bundle.calibration is not None:
        return check_classes(y, predicted, decided=bundle.calibration.decide(predicted), promised=bundle.metrics)

    codes = bundle.encoder_.codes(new)
    forecast = bundle.forecast(codes, bundle.encoder_.expand(codes))
    lower, upper = forecast.interval()
    promised = _allowing_for(forecast.added_variance, bundle.metrics)
    return check_quantities(y, predicted, covered=(lower <= y) & (y <= upper), promised=promised)


def check_quantities(
    y: np.ndarray, predicted: np.ndarray, *, covered: np.ndarray, promised: dict[str, float]
) -> Checkup:
    """`covered` says whether each result lay in its interval, and `promised` holds validation's metrics."""
    now = regression_metrics(y, predicted)
    now["coverage"] = float(np.mean(covered))
    rmse = promised["cv_rmse"]
    stale = _is_stale(row_losses(y, predicted), promised=rmse**2, promised_se=2 * rmse * promised.get("cv_rmse_se", 0))
    return Checkup(rows=len(y), scores=_paired(("rmse", "mae", "coverage"), now, promised), stale=stale)


def check_classes(y: np.ndarray, proba: np.ndarray, *, decided: np.ndarray, promised: dict[str, float]) -> Checkup:
    """`decided` gives the class that each row was called, and `promised` holds validation's metrics."""
    now = class_metrics(y, proba, decided=decided)
    stale = _is_stale(row_losses(y, proba), promised=promised["cv_brier"], promised_se=promised.get("cv_brier_se", 0))
    return Checkup(rows=len(y), scores=_paired(("brier", "recall", "precision"), now, promised), stale=stale)


def _allowing_for(added_variance: np.ndarray | None, metrics: dict[str, float]) -> dict[str, float]:
    """Blanks and new categories make errors larger without making the model stale, so the promise is eased."""
    if added_variance is None:
        return metrics
    growth = np.sqrt(1 + added_variance.mean() / max(metrics["cv_rmse"] ** 2, TINY))
    return metrics | {name: growth * metrics[name] for name in ("cv_rmse", "cv_mae")}


def _paired(names: tuple[str, ...], now: dict[str, float], promised: dict[str, float]) -> dict[str, Score]:
    return {name: Score(now=now[name], promised=promised.get(f"cv_{name}", np.nan)) for name in names}


def _is_stale(losses: np.ndarray, *, promised: float, promised_se: float) -> bool | None:
    if len(losses) < MIN_ROWS:
        return None
    # This is the noise that a model as good as promised would show, so a few gross errors cannot excuse themselves.
    variation = max(losses.std() / max(losses.mean(), TINY), MIN_LOSS_VARIATION)
    sampling_se = promised * variation / np.sqrt(len(losses))
    beyond_chance = promised + STALE_STANDARD_ERRORS * np.hypot(sampling_se, promised_se)
    return bool(losses.mean() > max(MATERIAL_LOSS_RATIO * promised, beyond_chance))
