"""Cumulative-sum charts: each adds up, row by row, the log-likelihood ratio of one kind of change against none.

The limits were set on simulated processes, so that together they alarm on under 5% of healthy files.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Literal

import numpy as np
import pandas as pd

from millsight.analysis.routine import defects_of
from millsight.bundle.bundle import Bundle
from millsight.bundle.routine import UsualRate
from millsight.monitoring.rows import INPUT, chances_of, lots_of, routine_of

Kind = Literal["bias", "spread", "coverage", "calibration", "defect_rate", "input", "out_of_range"]
INPUT_KINDS = ("input", "out_of_range")

LIMITS: dict[Kind, float] = {
    "bias": 5.4,
    "spread": 5.9,
    "coverage": 8.5,
    "calibration": 5.2,
    "defect_rate": 4.4,
    "input": 6.3,
    "out_of_range": 8.0,
}
USUAL_FILE_ROWS = 25  # A longer file has more chances of a false alarm, so its limits are higher.
DEFECT_FILE_ROWS = 50  # Defects are rare, so it takes more rows to have as many chances.
LONG_FILE_SLOPE = 1.2  # For each factor of e in its length.
DOUBT_ROWS = 6.0  # A model that was validated on this many independent rows has its limits doubled.
MAX_DOUBT = 0.5
CEILING = 1.5  # Times the limit. Evidence stops there, so that an alarm ends soon after its cause does.
MIN_CLEARING = 0.3  # Of the limit. A table's rows must speak this much against an earlier alarm to clear it.
MAX_LULL = 0.7  # Of the limit. A change goes on until the rows since its peak speak this much against it.
MAX_SCORE = 3.3  # So that one typing error cannot raise an alarm.
MAX_ROW_EVIDENCE = 2.0  # The same for a class.

# The changes that the charts are most alert to.
SHIFT = 1.2  # In standard deviations. Above 1, since a model's own small bias then raises fewer alarms.
SPREAD_RATIO = 2.0
DEFECT_ODDS_RATIO = 3.0
CLASS_ODDS_RATIO = 3.0
MISS_ODDS_RATIO = 6.0
LEVEL_ODDS_RATIO = 8.0
MIN_RATE_RISE = 0.05
LOST_SKILL = 0.7  # The share of each row's probabilities that gives way to the classes' usual shares.

# What is usual was learned from few rows, so a healthy process is allowed to differ from it by this much.
RATE_STANDARD_ERRORS = 0.6
CHANCE_STANDARD_ERRORS = 1.6
TOLERATED_LOST_SKILL = 0.1
USUAL_OUT_OF_RANGE = 0.1


@dataclass(frozen=True, kw_only=True)
class Chart:
    """The evidence for one kind of change, after each of the rows that it watches."""

    kind: Kind
    rows: np.ndarray  # Positions among all the rows.
    steps: np.ndarray  # Each row's evidence, as a share of the limit.
    column: str = ""  # For an input.
    level: str | int | None = None  # A category's value, or a class's position, that became more common.

    @cached_property
    def evidence(self) -> np.ndarray:
        """After each row. An alarm is from 1 up."""
        return cusum(self.steps)

    def episode(self, is_fresh: np.ndarray) -> np.ndarray | None:
        """The positions of the rows that raised an alarm, if it sounds at a fresh row or still sounds at the last."""
        counts = is_fresh[self.rows]
        if self.kind not in INPUT_KINDS:
            first_fresh = int(counts.argmax())
            if self._is_cleared(first_fresh):  # Then the fresh rows sound only on evidence of their own.
                counts[first_fresh:] &= cusum(self.steps[first_fresh:]) >= 1
            counts[-1] = True
        sounding = np.flatnonzero(counts & (self.evidence >= 1))
        if not len(sounding):
            return None
        last = sounding[-1]
        quiet = np.flatnonzero(self.evidence[:last] == 0)
        start = quiet[-1] + 1 if len(quiet) else 0
        sums = self.steps[start:].cumsum()
        if sums.max() - sums[-1] < MAX_LULL:
            return self.rows[start:]
        return self.rows[start : max(start + sums.argmax(), sounding[sounding >= start][0]) + 1]

    def _is_cleared(self, first_fresh: int) -> bool:
        """Whether an alarm sounded just before the fresh rows, which speak against it and have ended it."""
        if first_fresh == 0 or self.evidence[first_fresh - 1] < 1:
            return False
        return bool(self.evidence[-1] < 1 and self.steps[first_fresh:].sum() <= -MIN_CLEARING)


def draw_up(bundle: Bundle, rows: pd.DataFrame, is_fresh: np.ndarray) -> list[Chart]:
    """The charts of the results. Where a fresh row has no result yet, those of the main inputs too."""
    has_result = rows.result.notna().to_numpy()
    charts = []
    if has_result.any():
        plotter = _Plotter(bundle, rows, has_result, n_fresh=int((is_fresh & has_result).sum()))
        charts += plotter.of_classes() if bundle.classes else plotter.of_errors()
        charts += plotter.of_defects()
    if (is_fresh & ~has_result).any():
        charts += _Plotter(bundle, rows, np.ones(len(rows), dtype=bool), n_fresh=int(is_fresh.sum())).of_inputs()
    return charts


class _Plotter:
    """Makes the charts of some of the rows."""

    def __init__(self, bundle: Bundle, rows: pd.DataFrame, watched: np.ndarray, *, n_fresh: int) -> None:
        self.bundle = bundle
        self.routine = routine_of(bundle)
        self.positions = np.flatnonzero(watched)
        self.rows = rows if watched.all() else rows[watched]
        self.lots = lots_of(self.rows)
        self.n_fresh = n_fresh

    def of_errors(self) -> list[Chart]:
        assert self.bundle.intervals is not None
        errors = self.routine.errors
        rows = self.rows
        surprises, gains = errors.whiten(rows.score.to_numpy().clip(-MAX_SCORE, MAX_SCORE), self.lots)
        squares = np.minimum(surprises**2, MAX_SCORE**2)
        wider = squares * (1 - SPREAD_RATIO**-2) / 2 - np.log(SPREAD_RATIO)
        is_missed = ((rows.result < rows.lower) | (rows.result > rows.upper)).to_numpy()
        misses = UsualRate(
            share=1 - self.bundle.intervals.level, rows=self.routine.rows, dependence=errors.of_extremes()
        )
        return [
            *(self._chart("bias", steps, errors.inflation) for steps in _shift_steps(surprises, gains)),
            self._chart("spread", wider, misses.dependence.inflation),
            self._chart("coverage", self._rate_steps(is_missed, misses, MISS_ODDS_RATIO), errors.inflation),
        ]

    def of_classes(self) -> list[Chart]:
        """Each class against its predicted chance, and then whether the chances still tell the rows apart."""
        errors = self.routine.errors
        chances = chances_of(self.rows)
        results = self.rows.result.to_numpy().astype(int)
        weights = errors.weights(len(results), self.lots)
        usual = _usual_chances(self.bundle)
        information = self.routine.rows / errors.inflation * (usual * (1 - usual)).mean(axis=0)
        tolerated = np.exp(CHANCE_STANDARD_ERRORS / np.sqrt(information + 1))  # As a ratio of odds.
        among = chances.shape[1] - 1
        charts = []
        for position, ratio in enumerate(tolerated):
            chance = chances[:, position]
            steps = (results == position) * np.log(CLASS_ODDS_RATIO)
            steps += np.log1p((ratio - 1) * chance) - np.log1p((CLASS_ODDS_RATIO * ratio - 1) * chance)
            charts.append(self._chart("calibration", weights * steps, errors.inflation, level=position, among=among))
        given = chances[np.arange(len(results)), results]
        guessed = usual.mean(axis=0)[results] + np.finfo(float).eps
        lost, kept = (np.log(given + share * (guessed - given)) for share in (LOST_SKILL, TOLERATED_LOST_SKILL))
        return [
            *charts,
            self._chart("calibration", weights * np.minimum(lost - kept, MAX_ROW_EVIDENCE), errors.inflation),
        ]

    def of_defects(self) -> list[Chart]:
        usual = self.routine.defects
        defects = defects_of(self.rows.result.to_numpy(), self.bundle.task, self.bundle.spec)
        if usual is None or defects is None:
            return []
        steps = self._rate_steps(defects, usual, DEFECT_ODDS_RATIO)
        among = 1 if self.bundle.classes else 2  # The charts of a quantity's errors leave it less room.
        return [self._chart("defect_rate", steps, usual.dependence.inflation, among=among)]

    def of_inputs(self) -> list[Chart]:
        routine = self.routine
        among = len(routine.numbers) + len(routine.levels)
        charts = []
        for name, usual in routine.numbers.items():
            scores = usual.scores(self.rows[INPUT + name].to_numpy())
            surprises, gains = usual.dependence.whiten(np.nan_to_num(scores), self.lots)
            for steps in _shift_steps(surprises, gains):
                charts.append(self._chart("input", steps, usual.dependence.inflation, column=name, among=among))
        for name, levels in routine.levels.items():
            for level, rate in levels.items():
                steps = self._rate_steps((self.rows[INPUT + name] == level).to_numpy(bool), rate, LEVEL_ODDS_RATIO)
                charts.append(
                    self._chart("input", steps, rate.dependence.inflation, column=name, level=level, among=among)
                )
        rates = [rate for levels in routine.levels.values() for rate in levels.values()]
        dependences = [routine.errors, *(usual.dependence for usual in routine.numbers.values())]
        dependences += [rate.dependence for rate in rates]
        slowest = max(dependences, key=lambda dependence: dependence.inflation)
        novel = UsualRate(share=USUAL_OUT_OF_RANGE, rows=routine.rows, dependence=slowest.of_extremes())
        steps = self._rate_steps(self.rows.out_of_range.to_numpy(bool), novel, LEVEL_ODDS_RATIO)
        return [*charts, self._chart("out_of_range", steps, slowest.inflation)]

    def _rate_steps(self, happened: np.ndarray, usual: UsualRate, odds_ratio: float) -> np.ndarray:
        independent_rows = usual.rows / usual.dependence.inflation
        seen = (usual.share * independent_rows + 0.5) / (independent_rows + 1)
        rate = seen + RATE_STANDARD_ERRORS * np.sqrt(seen * (1 - seen) / (independent_rows + 1))
        raised = odds_ratio * rate / (1 + (odds_ratio - 1) * rate)
        raised = max(raised, rate + MIN_RATE_RISE * (1 - rate))
        steps = np.where(happened, min(np.log(raised / rate), MAX_ROW_EVIDENCE), np.log((1 - raised) / (1 - rate)))
        return steps * usual.dependence.weights(len(happened), self.lots)

    def _chart(
        self,
        kind: Kind,
        steps: np.ndarray,
        inflation: float,
        *,
        column: str = "",
        level: str | int | None = None,
        among: int = 1,
    ) -> Chart:
        """`among` is how many like charts share the chance of a false alarm."""
        doubt = min(DOUBT_ROWS * inflation / max(self.routine.rows, 1), MAX_DOUBT)
        usual_rows = DEFECT_FILE_ROWS if kind == "defect_rate" else USUAL_FILE_ROWS
        for_length = LONG_FILE_SLOPE * np.log(max(self.n_fresh / usual_rows, 1))
        limit = (LIMITS[kind] + for_length + np.log(among)) * (1 + doubt)
        return Chart(kind=kind, rows=self.positions, steps=steps / limit, column=column, level=level)


def cusum(steps: np.ndarray) -> np.ndarray:
    """The running sum, held between zero and the ceiling.

    >>> cusum(np.array([-1, 0.5, 2, -1])).tolist()
    [0.0, 0.5, 1.5, 0.5]
    """
    sums = accumulate(steps.tolist(), lambda total, step: min(max(total + step, 0.0), CEILING), initial=0.0)
    return np.fromiter(sums, dtype=float)[1:]


def _shift_steps(surprises: np.ndarray, gains: np.ndarray) -> list[np.ndarray]:
    """For a lasting shift up, and for one down."""
    return [SHIFT * gains * (sign * surprises - SHIFT * gains / 2) for sign in (1, -1)]


def _usual_chances(bundle: Bundle) -> np.ndarray:
    """(rows, classes), for a sample of the training rows."""
    assert bundle.calibration is not None
    predictor = bundle.predictor
    return bundle.calibration.probabilities(predictor(predictor.encoder.expand(predictor.background)))
