"""From the charts that sound, to what changed, since when, by how much, and what to do."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from millsight.analysis.routine import defects_of
from millsight.bundle.bundle import Bundle
from millsight.findings import Finding, Remedy
from millsight.monitoring.charts import INPUT_KINDS, Chart
from millsight.monitoring.rows import INPUT, are_most, chances_of, inputs_of, routine_of
from millsight.wording import cell, number, percent, told_apart

ERROR_KINDS = ("bias", "spread", "coverage")
STALE_KINDS = (*ERROR_KINDS, "calibration")  # The model is wrong. Other alarms say that the process has moved.
CLEAR_BIAS_STANDARD_ERRORS = 2.5
MIN_BIAS_SCORE = 0.5
CLEAR_SPREAD_RATIO = 1.5
RETRAIN = Remedy("If it is here to stay, retrain on the new rows", "millsight retrain", placeholder="NAME FILE")
WHY = Remedy("To see which inputs explain it", "millsight why", placeholder="NAME")
LOOK_FOR_A_CAUSE = "Look for what changed then that the table does not hold, such as a material, a tool or the gauge."
CHECK_THE_INPUT = "Check that this was meant, and measure some results, since only they show whether the model holds."


@dataclass(frozen=True, kw_only=True)
class Alarm:
    """A finding, and the positions of the rows that it is about."""

    finding: Finding
    rows: np.ndarray

    @property
    def is_stale(self) -> bool:
        """Whether the model itself is wrong."""
        return self.finding.kind in STALE_KINDS


def raise_alarms(bundle: Bundle, rows: pd.DataFrame, charts: list[Chart], is_fresh: np.ndarray) -> list[Alarm]:
    """One for each thing that changed, however many charts show it. Inputs alarm only at rows with no result."""
    is_waiting = is_fresh & rows.result.isna().to_numpy()
    sounding: dict[tuple[str, str], _Episode] = {}
    for chart in charts:
        found = chart.episode(is_waiting if chart.kind in INPUT_KINDS else is_fresh)
        subject = ("errors" if chart.kind in ERROR_KINDS else chart.kind, chart.column)
        if found is not None and (subject not in sounding or len(found) > len(sounding[subject].rows)):
            sounding[subject] = _Episode(bundle=bundle, chart=chart, positions=found, rows=rows.iloc[found])
    if any(kind == "input" for kind, _ in sounding):
        sounding.pop(("out_of_range", ""), None)
    return [Alarm(finding=finding, rows=one.positions) for one in sounding.values() for finding in one.findings()]


def naming(alarm: Finding, model: str | None) -> Finding:
    """With the registered model's name in the commands that it offers, where it has one."""
    if model is None:
        return alarm
    arguments = {RETRAIN: (model, "FILE"), WHY: (model,)}
    return replace(alarm, remedies=tuple(replace(one, value=arguments[one]) for one in alarm.remedies))


@dataclass(frozen=True, kw_only=True)
class _Episode:
    """The rows that made one chart sound."""

    bundle: Bundle
    chart: Chart
    positions: np.ndarray
    rows: pd.DataFrame

    def findings(self) -> list[Finding]:
        if self.chart.kind in ERROR_KINDS:
            return self._of_errors()
        worders = {
            "calibration": self._calibration,
            "defect_rate": self._defect_rate,
            "input": self._input,
            "out_of_range": self._out_of_range,
        }
        return [worders[self.chart.kind]()]

    @property
    def _when(self) -> str:
        names = self.rows["name"]
        if self.positions[-1] == self.chart.rows[-1]:
            return f"Since {names.iloc[0]} ({len(names):,} rows)"
        return f"From {names.iloc[0]} to {names.iloc[-1]} ({len(names):,} rows)"

    def _of_errors(self) -> list[Finding]:
        """A large bias also sounds the spread's chart, and the reverse, so the rows themselves decide which it is."""
        rows = self.rows
        errors = rows.result - rows.expected
        offset = abs(rows.score.mean())
        scatter = rows.score.std(ddof=0)
        is_biased = offset >= max(MIN_BIAS_SCORE, CLEAR_BIAS_STANDARD_ERRORS * scatter / np.sqrt(len(rows)))
        is_wider = scatter >= CLEAR_SPREAD_RATIO
        kinds = [kind for kind, holds in (("bias", is_biased), ("spread", is_wider)) if holds] or [self.chart.kind]

        target = repr(self.bundle.target)
        usual = f"where validation promised a typical error of {number(self.bundle.metrics['cv_rmse'])}"
        held = f"The intervals held {percent(rows.result.between(rows.lower, rows.upper).mean())} of those results"
        side = "above" if errors.mean() > 0 else "below"
        centred = errors - errors.mean() if is_biased else errors
        spread = number(np.sqrt(np.mean(centred**2)))
        messages = {
            "bias": f"{target} has run {number(abs(errors.mean()))} {side} its predictions: a bias, {usual}. {held}.",
            "spread": f"the spread of the errors in {target} is {spread}, {usual}. {held}.",
            "coverage": f"{target} has often missed its interval. {held}, which is too low a coverage.",
        }
        return [self._stale(kind, messages[kind]) for kind in kinds]

    def _calibration(self) -> Finding:
        chances = chances_of(self.rows)
        results = self.rows.result.to_numpy().astype(int)
        if self.chart.level is None:
            given = percent(chances[np.arange(len(results)), results].mean())
            promised = percent(np.square(chances).sum(axis=1).mean())
            message = f"the model gave the class that came true a chance of {given} on average, and not {promised}."
            return self._stale("calibration", message)
        position = 1 if self.bundle.task.has_defect else int(self.chart.level)
        seen = f"{percent(np.mean(results == position))} of rows were {cell(self.bundle.classes[position])!r}"
        return self._stale("calibration", f"{seen}, where the model expected {percent(chances[:, position].mean())}.")

    def _stale(self, kind: str, message: str) -> Finding:
        advice = LOOK_FOR_A_CAUSE
        if are_most(self.rows.out_of_range):
            advice = f"Most of those rows are unlike the training rows, so check them first: {self._novelty()}."
        return Finding(kind, f"{self._when}, {message}", advice, (self.bundle.target,), remedies=(RETRAIN,))

    def _defect_rate(self) -> Finding:
        bundle = self.bundle
        usual = routine_of(bundle).defects
        defects = defects_of(self.rows.result.to_numpy(), bundle.task, bundle.spec)
        assert usual is not None and defects is not None
        what = f"were {cell(bundle.classes[1])!r}" if bundle.classes else f"missed the specification ({bundle.spec})"
        message = (
            f"{self._when}, {percent(defects.mean())} of results {what}. "
            f"In training, the defect rate was {percent(usual.share)}."
        )
        return Finding("defect_rate", message, "Check the process from then on.", (bundle.target,), remedies=(WHY,))

    def _input(self) -> Finding:
        name = self.chart.column
        routine = routine_of(self.bundle)
        cells = self.rows[INPUT + name]
        if self.chart.level is None:
            change = "has averaged {}, against {}".format(*told_apart(cells.mean(), routine.numbers[name].mean))
        else:
            level = str(self.chart.level)
            usual = percent(routine.levels[name][level].share)
            change = f"has been {level!r} in {percent((cells == level).mean())} of rows, against {usual}"
        message = f"{self._when}, {name!r} {change} in training. The model relies on it."
        return Finding("input", message, CHECK_THE_INPUT, (name,))

    def _out_of_range(self) -> Finding:
        share = percent(self.rows.out_of_range.mean())
        message = f"{self._when}, {share} of rows are unlike the training rows, as in: {self._novelty()}."
        return Finding("out_of_range", message, CHECK_THE_INPUT)

    def _novelty(self) -> str:
        """Why the latest such row is out of range."""
        encoder = self.bundle.encoder_
        latest = inputs_of(self.rows[self.rows.out_of_range].tail(1))
        return str(self.bundle.domain.explain_novelty(encoder, encoder.codes(latest))[0]).rstrip(".")
