"""What a run's report says and shows of a quantity."""

import numpy as np

from millsight.report.figures import scores as figures
from millsight.report.figures.drawing import Drawing, drawing
from millsight.report.task_report import TaskReport, Tile
from millsight.wording import number, percent


class QuantityReport(TaskReport):
    """Errors in the target's units, and intervals."""

    @property
    def plain_guess(self) -> str:
        """The average, which in time follows the drift."""
        follows_drift = self.analysis.validation.kind != "kfold" and self.data.times is not None
        return "the recent average" if follows_drift else "the average"

    @property
    def output_name(self) -> str:
        """The target."""
        return self.data.target

    @property
    def signal_name(self) -> str:
        """The target."""
        return self.data.target

    @property
    def curve_name(self) -> str:
        """The prediction."""
        return "the prediction"

    @property
    def slope_name(self) -> str:
        """The target."""
        return self.data.target

    def achievement(self) -> str:
        """The error that most rows stay within."""
        errors = np.sqrt(self.analysis.assessment.predictions.loss)
        return f"nine predictions in ten are within {number(errors.quantile(0.9))} of the truth"

    def score_sentences(self) -> list[str]:
        """The typical error, the other scores, and how the intervals held."""
        return [self._typical_error(), *self._other_scores(), self._intervals()]

    def tiles(self) -> list[Tile]:
        """The typical error, R², and the intervals' width if it was checked."""
        metrics = self.metrics
        tiles = [
            Tile("Typical error", number(metrics["cv_mae"]), f"baseline: {number(metrics['baseline_mae'])}"),
            Tile("Variation explained (R²)", f"{metrics['cv_r2']:.2f}", f"baseline: {metrics['baseline_r2']:z.2f}"),
        ]
        if "cv_coverage" in metrics:
            held = f"held {percent(metrics['cv_coverage'])} of unseen rows"
            tiles.append(Tile("Interval's width", number(metrics["cv_interval_width"]), held))
        return tiles

    def score_figures(self) -> dict[str, Drawing]:
        """Predictions against the truth, and a histogram of errors."""
        table = self.analysis.assessment.predictions
        return {
            "predicted_against_true": drawing(figures.predicted, figures.thinned(table), self.data.target),
            "errors": drawing(figures.errors, table[["actual", "prediction", "baseline"]], self.data.target),
        }

    def example_row(self, effects: np.ndarray) -> int:
        """The one predicted farthest from the usual, either way."""
        return int(np.abs(effects).argmax())

    def _typical_error(self) -> str:
        own = self.metrics["cv_mae"]
        baseline = self.metrics["baseline_mae"]
        sentence = (
            f"A prediction of {self.data.target!r} is typically off by {self._score('mae')}, against "
            f"{number(baseline)} for the baseline"
        )
        if not baseline:
            return f"{sentence}."
        direction = "less" if own < baseline else "more"
        return f"{sentence}: {percent(abs(1 - own / baseline))} {direction} error."

    def _other_scores(self) -> list[str]:
        r2 = self._score("r2")
        rmse = self._score("rmse")
        if "cv_mape" in self.metrics:
            return [f"R² is {r2}, RMSE {rmse} and MAPE {number(self.metrics['cv_mape'])}% (± is one standard error)."]
        return [
            f"R² is {r2} and RMSE {rmse} (± is one standard error).",
            "MAPE is left out: the target touches or crosses zero, where percentage errors mean nothing.",
        ]

    def _intervals(self) -> str:
        intervals = self.analysis.assessment.intervals
        assert intervals is not None
        subject = f"The {100 * intervals.level:g}% intervals"
        if "cv_coverage" not in self.metrics:
            return f"{subject} were set on the one test set, so their coverage is unchecked."
        return (
            f"{subject} held the true value in {percent(self.metrics['cv_coverage'])} of unseen rows, and are "
            f"{number(self.metrics['cv_interval_width'])} wide on average."
        )
