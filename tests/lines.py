"""Simulated production lines, with a known law, whose errors may come in lots and run in streaks."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import ndtri

from millsight.analysis.analysis import analyse
from millsight.analysis.plan import Plan
from millsight.dataset.dataset import Roles
from millsight.dataset.roles import examine
from millsight.evaluation.splits import Folds
from millsight.monitoring.alarms import raise_alarms
from millsight.monitoring.charts import draw_up
from millsight.monitoring.rows import describe_rows, with_forecasts
from millsight.recipe.recipe import Recipe
from millsight.tables.reading import source_from_frame

SLOPES = {"heat": 1.5, "speed": -1.0, "water": 0.7, "dust": 0.0}  # For one standard deviation of each.
MEANS = {"heat": 160.0, "speed": 40.0, "water": 12.0, "dust": 5.0}
LOT_ROWS = 5


@dataclass(frozen=True)
class Line:
    """The errors have variance 1, of which lots take `lot_share`. The rest has `memory` from row to row."""

    lot_share: float = 0.0
    memory: float = 0.0
    heavy_tails: bool = False
    defect_rate: float | None = None  # Then the result is pass or fail.

    def errors(self, rows, rng):
        noise = rng.standard_t(4, rows + 50) / np.sqrt(2) if self.heavy_tails else rng.normal(size=rows + 50)
        streaks = lfilter([np.sqrt(1 - self.memory**2)], [1, -self.memory], noise)[50:]
        lots = rng.normal(size=rows)[np.arange(rows) // LOT_ROWS]
        return np.sqrt(self.lot_share) * lots + np.sqrt(1 - self.lot_share) * streaks

    def table(self, rows, seed, *, first=0, shift=0.0, spread=1.0, moved=None, defect_rate=None):
        """`shift` and `spread` change the errors, and `moved` the inputs. Each may be one value, or one a row."""
        rng = np.random.default_rng(seed)
        X = pd.DataFrame({name: rng.normal(size=rows) + (moved or {}).get(name, 0) for name in SLOPES})
        y = X @ pd.Series(SLOPES) + shift + spread * self.errors(rows, rng)
        table = (X + pd.Series(MEANS)).round(3)
        numbers = first + np.arange(rows)
        table.insert(0, "batch", 1001.0 + numbers)
        if self.lot_share:
            table["lot"] = [f"L{number // LOT_ROWS}" for number in numbers]
        if self.defect_rate is None:
            return table.assign(y=(80 + y).round(3))
        return table.assign(y=np.where(y > self.limit(defect_rate or self.defect_rate), "fail", "pass"))

    def limit(self, rate):
        """The departure from the mean that this share of results exceed."""
        return -ndtri(rate) * np.sqrt(1 + sum(slope**2 for slope in SLOPES.values()))

    def trained(self, table, model, time="rows", spec=None):
        """The whole analysis, as `train` makes it, with no store."""
        source = source_from_frame(table)
        data = examine(source.table, Roles("y", time=time, group="lot" if self.lot_share else None))
        folds = Folds("kfold" if data.times is None else "forward")
        return analyse(
            source, None, data, Recipe(model, cv=folds, bounds_rule=data.bounds_rule), Plan(folds, spec=spec)
        )


def scored(bundle, table):
    return with_forecasts(bundle, describe_rows(bundle, table))


def alarms(bundle, rows, n_fresh):
    """Those that `monitor` raises when the last of the scored rows are new."""
    is_fresh = np.arange(len(rows)) >= len(rows) - n_fresh
    return [alarm.finding for alarm in raise_alarms(bundle, rows, draw_up(bundle, rows, is_fresh), is_fresh)]
