"""The parts of a run's report that depend on whether it predicts a quantity or classes."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from millsight.analysis.analysis import Analysis
from millsight.report.figures.drawing import Drawing
from millsight.wording import number

LOSS_METRICS = ("mae", "rmse", "brier")  # These may be of any size. The others are about 0 to 1.


class Tile(NamedTuple):
    """A headline figure on the page."""

    name: str
    value: str
    context: str  # What to set it against.


class Shortfall(NamedTuple):
    """Why a model that beats its baseline is still of little use."""

    headline: str
    reason: str


class TaskReport(ABC):
    """What the verdict, the drivers, the figures and the page ask of the task. `task_report` picks the subclass."""

    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self.data = analysis.data
        self.metrics = analysis.metrics

    @property
    def baseline_name(self) -> str:
        """What the baseline predicts."""
        category = self.data.baseline
        return self.plain_guess if category is None else f"{self.plain_guess} for each {category.name!r}"

    @property
    @abstractmethod
    def plain_guess(self) -> str:
        """What the baseline predicts where it has no category."""

    @property
    @abstractmethod
    def output_name(self) -> str:
        """What the Shapley values add up to."""

    @property
    @abstractmethod
    def signal_name(self) -> str:
        """The name of the task's `signal`, as a column."""

    @property
    @abstractmethod
    def curve_name(self) -> str:
        """What an input's curve shows, as the subject of a sentence."""

    @property
    @abstractmethod
    def slope_name(self) -> str:
        """What that curve's slope is a change in."""

    @property
    def drivers_scope(self) -> str:
        """What must follow "What matters most", if that alone would be unclear."""
        return ""

    def shortfall(self) -> Shortfall | None:
        """A weakness that only this task can have, and that matters more than a small gain."""
        return None

    def fitness(self) -> str:
        """The banner's last sentence, for a model with no shortfall."""
        return "Whether that is good enough for your purpose was not tested."

    @abstractmethod
    def achievement(self) -> str:
        """How well the model does, as a clause of the banner."""

    @abstractmethod
    def score_sentences(self) -> list[str]:
        """How wrong the model is."""

    @abstractmethod
    def tiles(self) -> list[Tile]:
        """The headline scores."""

    @abstractmethod
    def score_figures(self) -> dict[str, Drawing]:
        """The figures of the held-out predictions, by name."""

    @abstractmethod
    def example_row(self, effects: np.ndarray) -> int:
        """The row most worth explaining, given the sum of each row's Shapley values."""

    def _score(self, name: str) -> str:
        """A held-out score with its standard error, to as many decimals."""
        value = self.metrics[f"cv_{name}"]
        error = self.metrics.get(f"cv_{name}_se", np.nan)
        shown = number(value) if name in LOSS_METRICS else f"{value:.3f}"
        if not np.isfinite(error):
            return shown
        if "e" in shown:
            return f"{shown} ± {error:.2g}"
        _, _, decimals = shown.partition(".")
        return f"{shown} ± {error:,.{len(decimals)}f}"
