"""Whether a model still does on new rows what validation promised."""

from dataclasses import dataclass

import numpy as np

from millsight.evaluation.metrics import class_metrics, regression_metrics, row_losses

LEAST_ROWS = 10
MATERIAL = 1.4  # The rise in mean loss that matters: about a fifth more RMSE.


@dataclass(frozen=True)
class Checkup:
    rows: int
    scores: dict[str, tuple[float, float]]  # Now, and as promised.
    stale: bool | None  # None when the rows are too few to tell.


def check_up(
    y: np.ndarray,
    predicted: np.ndarray,
    covered: np.ndarray | None,
    decided: np.ndarray | None,
    promised: dict[str, float],
) -> Checkup:
    """Stale means a loss that is both materially higher than promised and higher beyond chance.

    `covered` says whether each quantity lay in its interval, and `decided` gives each row's class.
    """
    if decided is None:
        assert covered is not None
        now = regression_metrics(y, predicted) | {"coverage": float(np.mean(covered))}
        expected, doubt = promised["cv_rmse"] ** 2, 2 * promised["cv_rmse"] * promised.get("cv_rmse_se", 0)
    else:
        now = class_metrics(y, predicted, decided, np.zeros(len(y)))
        expected, doubt = promised["cv_brier"], promised.get("cv_brier_se", 0)
    shown = ("rmse", "mae", "coverage", "brier", "recall", "precision")
    scores = {name: (now[name], promised.get(f"cv_{name}", np.nan)) for name in shown if name in now}
    losses = row_losses(y, predicted)
    # The spread is what a model as good as promised would show: a few gross errors cannot hide behind their own size.
    spread = expected * max(losses.std() / max(losses.mean(), 1e-300), np.sqrt(2)) / np.sqrt(len(y))
    stale = losses.mean() > max(MATERIAL * expected, expected + 2.5 * np.hypot(spread, doubt))
    return Checkup(len(y), scores, bool(stale) if len(y) >= LEAST_ROWS else None)
