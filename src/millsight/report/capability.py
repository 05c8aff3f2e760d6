"""What a run's report says of a specification: how the process meets it, and whether the model can tell."""

import numpy as np

from millsight.analysis.analysis import Analysis
from millsight.dataset.spec import Spec
from millsight.report.figures import capability as figures
from millsight.report.figures.drawing import Drawing, drawing
from millsight.report.quantities import QuantityReport
from millsight.report.task_report import Shortfall, Tile
from millsight.wording import number, percent

CAPABLE_PPK = 1.33
MIN_SKILL_TO_SORT = 0.5
MIN_SKILL_TO_SORT_ROUGHLY = 0.15
MIN_CAUGHT_TO_SORT_ROUGHLY = 1 / 3  # Of the bad rows.
ERROR_SHARE = 0.9  # Of the held-out rows, which stay within the error that is set against the tolerance.


class SpecifiedReport(QuantityReport):
    """Of a quantity that has a specification."""

    def __init__(self, analysis: Analysis, spec: Spec) -> None:
        super().__init__(analysis)
        self.spec = spec

    def shortfall(self) -> Shortfall | None:
        """Where the held-out rows show that the model's errors are too large for this tolerance."""
        skill = self.metrics.get("spec_skill")
        if skill is None or skill >= MIN_SKILL_TO_SORT:
            return None
        caught_share = self.metrics["spec_caught"] / self.metrics["spec_bad_rows"]
        if skill >= MIN_SKILL_TO_SORT_ROUGHLY and caught_share >= MIN_CAUGHT_TO_SORT_ROUGHLY:
            return Shortfall("Sorts good from bad only roughly", self._calls())
        return Shortfall("Cannot sort good from bad", self._calls())

    def fitness(self) -> str:
        """That it sorts good batches from bad, or why that was not tested."""
        if "spec_skill" in self.metrics:
            return f"It can sort good batches from bad: {self._calls()}."
        return f"Whether it can sort good batches from bad was not tested, as {self._scarcity()}."

    def score_sentences(self) -> list[str]:
        """The capability and the model's error against the tolerance, then the usual scores."""
        return [self._capability(), self._error_against_tolerance(), *super().score_sentences()]

    def tiles(self) -> list[Tile]:
        """The usual ones, and Ppk with the share out of specification."""
        outside = f"{percent(self.metrics['share_out_of_spec'])} out of specification"
        return [*super().tiles(), Tile("Capability (Ppk)", f"{self.metrics['ppk']:z.2f}", outside)]

    def score_figures(self) -> dict[str, Drawing]:
        """Also the results against the limits, and the chances that good and bad rows were given."""
        scored = self.analysis.assessment.predictions.dropna(subset="probability_in_spec")
        drawn = {"capability": drawing(figures.capability, self.data.y, self.spec, self.data.target)}
        if len(scored):
            is_good = self.spec.holds(scored.actual.to_numpy())
            drawn["sorting"] = drawing(figures.sorting, scored.probability_in_spec.to_numpy(), is_good)
        return super().score_figures() | drawn

    def _capability(self) -> str:
        ppk = self.metrics["ppk"]
        n_rows = len(self.data.y)
        n_outside = np.count_nonzero(~self.spec.holds(self.data.y))
        return (
            f"The specification of {self.data.target!r} is {self.spec}, and {n_outside:,} of the {n_rows:,} rows "
            f"({percent(n_outside / n_rows)}) are outside it. Ppk is {ppk:z.2f}, where {CAPABLE_PPK} or more is "
            "usually called capable."
        )

    def _error_against_tolerance(self) -> str:
        error = np.sqrt(self.analysis.assessment.predictions.loss).quantile(ERROR_SHARE)
        within = f"Nine predictions in ten are within ±{number(error)}"
        low, high = self.spec.ends
        if np.isfinite(high - low):
            share = percent(2 * error / (high - low))
            return f"{within}, a band that takes {share} of the tolerance of {number(high - low)}."
        limit = low if np.isfinite(low) else high
        distance = abs(self.data.y.mean() - limit)
        return f"{within}, and the limit is {number(distance)} from the mean result."

    def _calls(self) -> str:
        metrics = self.metrics
        caught = f"{metrics['spec_caught']:,.0f} of the {metrics['spec_bad_rows']:,.0f}"
        false_alarms = f"{metrics['spec_false_alarms']:,.0f} of the {metrics['spec_good_rows']:,.0f}"
        return f"it caught {caught} rows out of specification, and wrongly failed {false_alarms} within it"

    def _scarcity(self) -> str:
        side = "out of" if self.metrics["spec_bad_rows"] <= self.metrics["spec_good_rows"] else "in"
        return f"too few unseen rows were {side} specification"
