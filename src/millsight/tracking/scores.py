"""The scores among a run's metrics. They are all that tells a recorded run's task."""

from collections.abc import Mapping
from dataclasses import dataclass

from millsight.dataset.task import Classification, Regression

HEADLINE_METRICS = ("rmse", "r2", "mae", "brier", "roc_auc", "f1")


@dataclass(frozen=True)
class Scores:
    """A run's validated scores, read from its metrics."""

    metrics: Mapping[str, float]

    @property
    def exist(self) -> bool:
        """Whether Millsight validated the run. The other properties need that, but for `headlines`."""
        return "beats_baseline" in self.metrics

    @property
    def is_regression(self) -> bool:
        """Whether the target is a quantity."""
        return f"cv_{Regression.primary_metric}" in self.metrics

    @property
    def primary_metric(self) -> str:
        """The name of the metric that ranks runs."""
        return Regression.primary_metric if self.is_regression else Classification.primary_metric

    @property
    def title(self) -> str:
        """That metric's name in a sentence."""
        return "RMSE" if self.is_regression else "Brier score"

    @property
    def primary(self) -> float:
        """The model's primary score."""
        return self.metrics[f"cv_{self.primary_metric}"]

    @property
    def baseline(self) -> float:
        """The baseline's primary score."""
        return self.metrics[f"baseline_{self.primary_metric}"]

    @property
    def beats_baseline(self) -> bool:
        """Whether it does so beyond chance."""
        return bool(self.metrics["beats_baseline"])

    @property
    def headlines(self) -> dict[str, float]:
        """Those that a version carries as tags."""
        wanted = [*(f"cv_{name}" for name in HEADLINE_METRICS), f"baseline_{self.primary_metric}", "beats_baseline"]
        return {key: self.metrics[key] for key in wanted if key in self.metrics}

    def primary_of(self, mean_loss: float) -> float:
        """The primary score of rows with this mean squared error or Brier score."""
        return mean_loss**0.5 if self.is_regression else mean_loss
