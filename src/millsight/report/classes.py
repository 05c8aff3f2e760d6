"""What a run's report says and shows of classes."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from millsight.analysis.analysis import Analysis
from millsight.analysis.scores import ClassAssessment
from millsight.report.figures import scores as figures
from millsight.report.figures.drawing import Drawing, drawing
from millsight.report.task_report import Shortfall, TaskReport, Tile
from millsight.wording import cell, number, percent

MIN_SHARE_CAUGHT = 0.5
MIN_SHARE_OF_REAL_ALARMS = 0.25
SCALE_NAMES = {"probability": "the raw probability", "log-odds": "the log-odds"}


@dataclass(frozen=True, kw_only=True)
class Tally:
    """How the alarms on some rows went."""

    defects: int
    others: int
    caught: int
    false_alarms: int

    @classmethod
    def of(cls, is_defect: np.ndarray, is_alarm: np.ndarray) -> Self:
        """From whether each row is a defect, and whether the model called it one."""
        return cls(
            defects=int(is_defect.sum()),
            others=int(np.sum(~is_defect)),
            caught=int(np.sum(is_defect & is_alarm)),
            false_alarms=int(np.sum(~is_defect & is_alarm)),
        )

    @property
    def alarms(self) -> int:
        """Both real and false."""
        return self.caught + self.false_alarms

    @property
    def catches_in_words(self) -> str:
        """Such as "3 of 4 defects (75%)"."""
        return _out_of(self.caught, self.defects, "defects")

    @property
    def false_alarms_in_words(self) -> str:
        """Such as "1 of 10 other rows (10%)"."""
        return _out_of(self.false_alarms, self.others, "other rows")


class ClassReport(TaskReport):
    """Defects caught, false alarms and probabilities."""

    def __init__(self, analysis: Analysis, assessment: ClassAssessment) -> None:
        super().__init__(analysis)
        self.assessment = assessment
        self.task = assessment.task
        self.label = cell(self.task.explained_label)
        self.y = self.data.y[analysis.validation.rows]
        self.is_defect = self.y == self.task.defect
        self.is_alarm = assessment.decided == self.task.defect
        self.tally = Tally.of(self.is_defect, self.is_alarm)

    @property
    def plain_guess(self) -> str:
        """The classes' shares."""
        return "the usual class shares"

    @property
    def output_name(self) -> str:
        """The defect's score before calibration."""
        scale = SCALE_NAMES.get(self.analysis.insight.output_scale, "the score")
        return f"{scale} of {self.label!r}"

    @property
    def signal_name(self) -> str:
        """Whether the target is the defect."""
        return f"{self.data.target} = {self.label}"

    @property
    def curve_name(self) -> str:
        """The defect's probability."""
        return f"the chance of {self.label!r}"

    @property
    def slope_name(self) -> str:
        """The defect's probability."""
        return f"the chance of {self.label}"

    @property
    def drivers_scope(self) -> str:
        """Of more than two classes, the one that is explained."""
        return "" if self.task.is_binary else f" for {self.label!r}"

    def shortfall(self) -> Shortfall | None:
        """Too few of the defects are caught, or too few of the alarms are real."""
        if not self.task.has_defect:
            return None
        tally = self.tally
        if tally.caught < MIN_SHARE_CAUGHT * tally.defects:
            reason = f"it catches only {tally.caught:,} of {tally.defects:,} rows of {self.label!r}"
            return Shortfall("Misses most defects", reason)
        if tally.caught < MIN_SHARE_OF_REAL_ALARMS * tally.alarms:
            reason = f"only {tally.caught:,} of its {tally.alarms:,} alarms for {self.label!r} are real"
            return Shortfall("Mostly false alarms", reason)
        return None

    def achievement(self) -> str:
        """The defects caught or, where no class is a defect, the accuracy."""
        if not self.task.has_defect:
            return f"names the right class for {percent(self.metrics['cv_accuracy'])} of rows"
        tally = self.tally
        return f"catches {tally.caught:,} of {tally.defects:,} defects, with {tally.false_alarms:,} false alarms"

    def score_sentences(self) -> list[str]:
        """The alarms, the accuracy, the alarms of late, and the scores of the probabilities."""
        validation = self.analysis.validation
        sentences = []
        if self.task.has_defect:
            share = percent(np.mean(self.data.y == self.task.defect))
            sentences += [f"{self.label!r} counts as the defect: {share} of the rows.", self._alarms()]
        if not self.task.is_binary:
            sentences.append(self._accuracy())
        if self.task.has_defect and validation.kind == "forward" and len(validation.splits) > 1:
            sentences += self._latest_alarms(validation.fold)
        return [*sentences, self._probability_scores()]

    def tiles(self) -> list[Tile]:
        """Catches and false alarms for two classes, or accuracy and F1 for more; then ROC AUC."""
        metrics = self.metrics
        if self.task.is_binary:
            real = f"{percent(metrics['cv_precision'])} of alarms are real"
            tiles = [
                Tile("Defects caught", percent(metrics["cv_recall"]), real),
                Tile("False alarms", percent(metrics["cv_false_positive_rate"]), "of the good rows"),
            ]
        else:
            baseline = f"baseline: {percent(metrics['baseline_accuracy'])}"
            tiles = [Tile("Right class", percent(metrics["cv_accuracy"]), baseline), self._decimal_tile("F1", "f1")]
        return [*tiles, self._decimal_tile("ROC AUC", "roc_auc")]

    def score_figures(self) -> dict[str, Drawing]:
        """The confusion matrix, and the defect's precision–recall and calibration curves."""
        counts = np.zeros((self.task.n_classes, self.task.n_classes), dtype=int)
        np.add.at(counts, (self.y, self.assessment.decided), 1)
        risk = self.task.predicted_signal(self.assessment.predicted)
        quoted = repr(self.label)
        return {
            "confusion": drawing(figures.confusion, counts, [cell(label) for label in self.task.labels]),
            "precision_recall": drawing(figures.precision_recall, self.is_defect, risk, self.is_alarm, label=quoted),
            "calibration": drawing(figures.calibration, self.is_defect, risk, label=quoted),
        }

    def example_row(self, effects: np.ndarray) -> int:
        """The likeliest defect."""
        return int(effects.argmax())

    def _decimal_tile(self, title: str, name: str) -> Tile:
        return Tile(title, f"{self.metrics[f'cv_{name}']:.2f}", f"baseline: {self.metrics[f'baseline_{name}']:.2f}")

    def _alarms(self) -> str:
        tally = self.tally
        outcome = (
            f"the model catches {tally.catches_in_words}, and raises a false alarm on {tally.false_alarms_in_words}."
        )
        if not self.task.is_binary:
            return f"By the likeliest class, {outcome}"
        sentence = f"With the alarm at a probability of about {self.metrics['threshold']:.2g}, {outcome}"
        if not tally.alarms:
            return sentence
        return f"{sentence} Of its alarms, {percent(tally.caught / tally.alarms)} are real."

    def _accuracy(self) -> str:
        return (
            f"It names the right one of {self.task.n_classes} classes for {percent(self.metrics['cv_accuracy'])} of "
            f"rows, against {percent(self.metrics['baseline_accuracy'])} for the baseline."
        )

    def _latest_alarms(self, span: np.ndarray) -> list[str]:
        """Catches pooled over time can all be early ones, while the saved model is most like the last span's."""
        if not self.tally.alarms:
            return []
        is_silent = span > span[self.is_alarm].max()
        n_missed = self.is_defect[is_silent].sum()
        if n_missed:
            n_spans = len(np.unique(span[is_silent]))
            spans = f"{n_spans} spans" if n_spans > 1 else "span"
            return [
                f"Do not count on that: it raised no alarm at all in the latest {spans}, and missed every defect "
                f"there ({n_missed:,})."
            ]
        is_latest = span == span.max()
        latest = Tally.of(self.is_defect[is_latest], self.is_alarm[is_latest])
        if not latest.defects:
            return []
        return [
            f"In the latest span alone it catches {latest.catches_in_words}, with a false alarm on "
            f"{latest.false_alarms_in_words}."
        ]

    def _probability_scores(self) -> str:
        return (
            f"ROC AUC is {self._score('roc_auc')} against the baseline's {self.metrics['baseline_roc_auc']:.3f}, and "
            f"the Brier score (lower is better) {self._score('brier')} against "
            f"{number(self.metrics['baseline_brier'])} (± is one standard error)."
        )


def _out_of(count: int, total: int, noun: str) -> str:
    counted = f"{count:,} of {total:,} {noun}"
    return f"{counted} ({percent(count / total)})" if total else counted
