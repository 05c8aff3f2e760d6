"""Whether a model still does on one table's rows what validation promised."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from millsight.bundle.bundle import Bundle
from millsight.evaluation.metrics import TINY, class_metrics, regression_metrics
from millsight.findings import Finding
from millsight.monitoring.alarms import raise_alarms
from millsight.monitoring.charts import draw_up
from millsight.monitoring.misreads import find_misreads
from millsight.monitoring.rows import chances_of, describe_rows, file_order, with_forecasts

MIN_ROWS = 10
MAX_TESTED_ROWS = 20_000  # The latest. The scores cover all.

# With scores this poor and no alarm, the rows have not shown that the model holds.
DOUBTFUL_LOSS_RATIO = 2.0  # Of the mean squared error or the Brier score, to the promised one.
DOUBTFUL_COVERAGE_GAP = 0.25
DOUBTFUL_MEAN_SCORE = 0.75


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
        Whether its errors show a bias, a wider spread, too low a coverage or wrong probabilities, beyond chance. None
        when the rows cannot tell: they are too few, of too few lots or streaks, or misread.
    alarms : tuple of Finding
        What changed, since when and by how much. These also tell of a misread column and of more defects.

    Examples
    --------
    >>> from millsight.analysis.analysis import analyse_table
    >>> from millsight.data import nozzle
    >>> from millsight.models import LinearRegressor
    >>> model = analyse_table(nozzle.simulate(60), "flow", LinearRegressor()).bundle
    >>> new = nozzle.simulate(30, seed=1)
    >>> checkup = check_model(model, new.assign(flow=new.flow + 2 * model.metrics["cv_rmse"]))
    >>> checkup.stale, checkup.alarms[0].kind
    (True, 'bias')
    """

    rows: int
    scores: dict[str, Score]
    stale: bool | None
    alarms: tuple[Finding, ...] = ()


def check_model(bundle: Bundle, table: pd.DataFrame) -> Checkup | None:
    """On the assembled rows that have a result and are new to the model. None if there are none."""
    if bundle.target not in table:
        return None
    new = table.reset_index(drop=True)[bundle.unseen(table)]
    if new.empty:
        return None
    latest = new.iloc[file_order(bundle, new)[-MAX_TESTED_ROWS:]]
    rows = with_forecasts(bundle, describe_rows(bundle, latest))
    scores = _scores(bundle, new)
    misreads = find_misreads(bundle, rows)
    sound = rows[~misreads.is_spoilt].reset_index(drop=True)
    is_fresh = np.ones(len(sound), dtype=bool)
    alarms = raise_alarms(bundle, sound, draw_up(bundle, sound, is_fresh), is_fresh)
    stale: bool | None = any(alarm.is_stale for alarm in alarms)
    if not stale and (misreads.is_spoilt.any() or is_in_doubt(bundle, sound)):
        stale = None
    findings = (*misreads.findings, *(alarm.finding for alarm in alarms))
    return Checkup(rows=len(new), scores=scores, stale=stale, alarms=findings)


def is_in_doubt(bundle: Bundle, rows: pd.DataFrame) -> bool:
    """Whether rows with results and forecasts are too few, or too poorly predicted, to show that the model holds."""
    if len(rows) < MIN_ROWS:
        return True
    if bundle.intervals is None:
        chances = chances_of(rows)
        brier = class_metrics(rows.result.to_numpy().astype(int), chances, decided=chances.argmax(axis=1))["brier"]
        return brier > DOUBTFUL_LOSS_RATIO * bundle.metrics["cv_brier"]
    coverage = rows.result.between(rows.lower, rows.upper).mean()
    return bool(
        coverage < bundle.intervals.level - DOUBTFUL_COVERAGE_GAP
        or abs(rows.score.mean()) > DOUBTFUL_MEAN_SCORE
        or np.square(rows.score).mean() > DOUBTFUL_LOSS_RATIO
    )


def _scores(bundle: Bundle, table: pd.DataFrame) -> dict[str, Score]:
    y, predicted = bundle.against_truth(table)
    if bundle.calibration is not None:
        now = class_metrics(y, predicted, decided=bundle.calibration.decide(predicted))
        return _paired(("brier", "recall", "precision"), now, bundle.metrics)
    codes = bundle.encoder_.codes(table)
    forecast = bundle.forecast(codes, bundle.encoder_.expand(codes))
    lower, upper = forecast.interval()
    now = regression_metrics(y, predicted)
    now["coverage"] = float(np.mean((lower <= y) & (y <= upper)))
    return _paired(("rmse", "mae", "coverage"), now, _allowing_for(forecast.added_variance, bundle.metrics))


def _allowing_for(added_variance: np.ndarray | None, metrics: dict[str, float]) -> dict[str, float]:
    """Blanks and new categories make errors larger without making the model stale, so the promise is eased."""
    if added_variance is None:
        return metrics
    growth = np.sqrt(1 + added_variance.mean() / max(metrics["cv_rmse"] ** 2, TINY))
    return metrics | {name: growth * metrics[name] for name in ("cv_rmse", "cv_mae")}


def _paired(names: tuple[str, ...], now: dict[str, float], promised: dict[str, float]) -> dict[str, Score]:
    return {name: Score(now=now[name], promised=promised.get(f"cv_{name}", np.nan)) for name in names}
