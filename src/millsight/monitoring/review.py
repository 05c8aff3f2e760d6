"""All that a model's history shows once some rows have joined it: the charts, the alarms, and why quality moved."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from millsight.bundle.bundle import Bundle
from millsight.monitoring.alarms import Alarm, raise_alarms
from millsight.monitoring.charts import Chart, draw_up
from millsight.monitoring.checkup import is_in_doubt
from millsight.monitoring.movement import Movement, Timeline
from millsight.monitoring.rows import in_time_order
from millsight.monitoring.timelines import joined_timeline

ARRIVAL = "arrival"  # The history's column that numbers the file from which each row was last updated.
LOOK_BACK_ROWS = 5000  # Before the first fresh row. The charts forget older ones long before that.
JUDGED_ROWS = 50  # The latest, which must be well predicted for the model to be said to hold.
MIN_ALARM_ROWS = 4  # For an alarm's rows to be explained as a period.
MIN_MOVED_STANDARD_ERRORS = 2.0


@dataclass(frozen=True, kw_only=True)
class Review:
    """Of the latest rows, oldest first."""

    rows: pd.DataFrame
    is_fresh: np.ndarray
    charts: list[Chart]
    alarms: list[Alarm]
    is_in_doubt: bool  # Whether the results are too few, or too poorly predicted, to show that the model holds.
    timeline: Timeline
    changes: list[int]
    movements: list[Movement]


def review(bundle: Bundle, history: pd.DataFrame, training: pd.DataFrame) -> Review:
    """The fresh rows are those of the last file that added any. `training` may be empty."""
    ordered = in_time_order(history)
    is_fresh = (ordered[ARRIVAL] == ordered[ARRIVAL].max()).to_numpy()
    start = max(0, int(is_fresh.argmax()) - LOOK_BACK_ROWS) if len(ordered) else 0
    rows = ordered.iloc[start:].reset_index(drop=True)
    charts = draw_up(bundle, rows, is_fresh[start:])
    alarms = raise_alarms(bundle, rows, charts, is_fresh[start:])

    measured = rows[rows.result.notna()]
    earlier = training[training.result.notna()].tail(0 if start else LOOK_BACK_ROWS)
    timeline = joined_timeline(bundle, earlier, measured)
    changes = timeline.changes()
    since = len(earlier) - MIN_ALARM_ROWS  # A change is placed only to within a few rows.
    movements = timeline.explain_changes(changes, since=since)
    if not movements:
        movements = _from_an_alarm(timeline, changes, alarms, measured.index)
        changes += [movement.start for movement in movements if movement.start]
    return Review(
        rows=rows,
        is_fresh=is_fresh[start:],
        charts=charts,
        alarms=alarms,
        is_in_doubt=is_in_doubt(bundle, measured.tail(JUDGED_ROWS)),
        timeline=timeline,
        changes=changes,
        movements=movements,
    )


def _from_an_alarm(timeline: Timeline, changes: list[int], alarms: list[Alarm], measured: pd.Index) -> list[Movement]:
    """The charts see a shift sooner than the target alone shows it, since the inputs add nothing to their noise."""
    for alarm in alarms:
        if alarm.finding.kind in ("bias", "calibration", "defect_rate") and len(alarm.rows) >= MIN_ALARM_ROWS:
            start = timeline.n_trained + int(measured.searchsorted(alarm.rows[0]))
            if start >= MIN_ALARM_ROWS and alarm.rows[-1] == measured[-1]:
                found = timeline.explain_changes([*changes, start], since=start)
                return [one for one in found if abs(one.change) >= MIN_MOVED_STANDARD_ERRORS * one.standard_error]
    return []
