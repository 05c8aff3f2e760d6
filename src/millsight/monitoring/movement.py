"""Why quality differs between two sets of rows: the part of each input, by its Shapley values, and the remainder."""

from dataclasses import asdict, dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from millsight.bundle.bundle import Bundle
from millsight.bundle.predictor import COALITIONS
from millsight.evaluation.changes import find_changes
from millsight.evaluation.dependence import Dependence
from millsight.explain.shapley.dispatch import cost
from millsight.monitoring.credit import Sample, confirmed_effects, has_moved
from millsight.monitoring.rows import are_most, routine_of
from millsight.monitoring.slips import are_slips
from millsight.preparation.encoder import as_category
from millsight.sampling import sample_rows
from millsight.wording import compact

SHAPLEY_BUDGET = 3e8  # For each side, in the units of `cost`.
MIN_EXPLAINED_ROWS = 40
MAX_EXPLAINED_ROWS = 2000
ENOUGH_KNOWN_ROWS = 100
MAX_EXPLAINED_CHANGES = 3
MAX_MISPLACED_ROWS = 20
MIN_SCORE_GAP = 1e-9
MIN_SCORE_SHARE = 1e-4  # Of the scores' main direction. A weaker one is only their fixed total.
MAX_SLOPE_QUANTILE = 0.99


@dataclass(frozen=True, kw_only=True)
class Cause:
    """One input's part in a difference.

    Parameters
    ----------
    input : str
        Its name.
    effect : float
        How much of the difference it explains, in the target's units or as a share of rows.
    before, after : float
        Its mean on each side or, for a category, the share of rows that have `level`.
    level : str or None
        The category's value whose share changed most.
    unconfirmed : float
        What the model credits it with beyond `effect`, which the rows within each side do not bear out.

    Examples
    --------
    >>> Cause(input="temperature", effect=-0.9, before=163.0, after=154.0).effect
    -0.9
    """

    input: str
    effect: float
    before: float
    after: float
    level: str | None = None
    unconfirmed: float = 0.0


@dataclass(frozen=True, kw_only=True)
class Movement:
    """A difference in quality, split between the inputs.

    Parameters
    ----------
    names : tuple of str
        What the two sides are called. For a change in time, the first row of each.
    rows : tuple of int
        How many rows each has.
    before, after : float
        The target's mean on each side, or the share of defects.
    standard_error : float
        Of the difference, allowing for lots and streaks.
    causes : tuple of Cause
        The inputs, from the one that explains most of the difference.
    start : int or None
        For a change in time, the position of the first row after it.
    left_out : tuple of str
        Each lone wild result or main input whose row is on neither side, such as "'yield' is 8000 in batch 7".

    Attributes
    ----------
    change : float
        `after` less `before`.
    remainder : float
        What no input explains.

    Examples
    --------
    >>> cause = Cause(input="temperature", effect=-1.0, before=163.0, after=154.0)
    >>> Movement(names=("A", "B"), rows=(9, 9), before=90, after=87, standard_error=0.2, causes=(cause,)).remainder
    -2.0
    """

    names: tuple[str, str]
    rows: tuple[int, int]
    before: float
    after: float
    standard_error: float
    causes: tuple[Cause, ...]
    start: int | None = None
    left_out: tuple[str, ...] = ()

    @property
    def change(self) -> float:
        """The second side's mean less the first's."""
        return self.after - self.before

    @property
    def remainder(self) -> float:
        """What no input explains."""
        return self.change - sum(cause.effect for cause in self.causes)

    def as_record(self) -> dict[str, object]:
        """As plain values, for JSON."""
        return asdict(self) | {"change": self.change, "remainder": self.remainder}


@dataclass(frozen=True, kw_only=True)
class Timeline:
    """Rows with results, oldest first."""

    bundle: Bundle
    inputs: pd.DataFrame
    signal: np.ndarray  # The target, or whether each row is a defect.
    names: np.ndarray
    lots: np.ndarray | None
    n_trained: int  # The model learned from this many of them, which come first.
    known_values: pd.DataFrame | None = None  # Shapley values that are already computed, by position.

    def changes(self) -> list[int]:
        """The position at which each new level starts."""
        found = find_changes(self.signal, self.lots)
        if routine_of(self.bundle).is_ordered:
            return found
        # Training rows with no order hold no change, so one that seems to be among their last is at their end.
        moved = {max(change, self.n_trained) for change in found if change >= self.n_trained - MAX_MISPLACED_ROWS}
        return sorted(change for change in moved if change < len(self.signal))

    def explain_changes(self, changes: list[int], *, since: int = 0) -> list[Movement]:
        """The latest few of them from a position on, each as the period after it against the one before."""
        periods = [np.arange(start, stop) for start, stop in pairwise([0, *changes, len(self.signal)])]
        pairs = [(before, after) for before, after in pairwise(periods) if after[0] >= since]
        return [
            self.compare(before, after, names=(self.names[before[0]], self.names[after[0]]), start=int(after[0]))
            for before, after in pairs[-MAX_EXPLAINED_CHANGES:]
        ]

    def compare(
        self, before: np.ndarray, after: np.ndarray, *, names: tuple[str, str], start: int | None = None
    ) -> Movement:
        """Between the rows at two sets of positions, less those with a slip."""
        slips = self.slips(before) | self.slips(after)
        before, after = (side[~np.isin(side, list(slips))] for side in (before, after))
        first = self._sample(before)
        second = self._sample(after)
        credited = second.values.mean() - first.values.mean()
        effects = unconfirmed = 0 * credited
        if are_most(before >= self.n_trained) or are_most(after >= self.n_trained):
            effects = credited
        else:  # The model has learned this very difference, and may have pinned it on any input.
            moved = [name for name in credited.index if has_moved(*self._cells(name, before, after))]
            effects = confirmed_effects(first, second, credited[moved]).reindex(credited.index, fill_value=0.0)
            unconfirmed = (credited - effects).where(credited.index.isin(moved), 0.0)

        means = [float(self.signal[side].mean()) for side in (before, after)]
        ranked = (effects * (1 if means[1] >= means[0] else -1)).sort_values(ascending=False, kind="stable").index
        causes = [_cause(*self._cells(name, before, after), effects[name], unconfirmed[name]) for name in ranked]
        return Movement(
            names=names,
            rows=(len(before), len(after)),
            before=means[0],
            after=means[1],
            standard_error=self._standard_error(before, after),
            causes=tuple(causes),
            start=start,
            left_out=tuple(slips.values()),
        )

    def slips(self, positions: np.ndarray) -> dict[int, str]:
        """Those of these rows whose result, or a main input, is far from that of all the others, each in words."""
        main_inputs = self.inputs.columns.intersection(list(routine_of(self.bundle).numbers))
        columns = {name: self.inputs[name].to_numpy(dtype=float) for name in main_inputs}
        if not self.bundle.classes:
            columns[self.bundle.target] = self.signal
        return {
            int(position): f"{name!r} is {compact(cells[position])} in {self.names[position]}"
            for name, cells in columns.items()
            for position in positions[are_slips(cells[positions])]
        }

    def _cells(self, name: str, before: np.ndarray, after: np.ndarray) -> tuple[pd.Series, pd.Series]:
        column = self.inputs[name]
        return column.iloc[before], column.iloc[after]

    def _standard_error(self, before: np.ndarray, after: np.ndarray) -> float:
        """Lots and streaks add to it where the sides are periods, and cancel where their rows alternate."""
        positions = np.union1d(before, after)
        is_after = np.isin(positions, after)
        left = self.signal[positions] - np.where(is_after, self.signal[after].mean(), self.signal[before].mean())
        lots = None if self.lots is None else self.lots[positions]
        contrast = np.where(is_after, 1 / len(after), -1 / len(before))
        variance = np.square(left).sum() / (len(left) - 2)
        return float(np.sqrt(variance * Dependence.learn(left, lots).variance_of(contrast, lots)))

    def _sample(self, positions: np.ndarray) -> Sample:
        """As many of the rows as the budget explains, or those that are explained already if they are enough."""
        predictor = self.bundle.predictor
        n_columns = len(predictor.encoder.input_of_column)
        row_cost = 1 + cost(predictor.exact_form(), n_columns, COALITIONS) * len(predictor.background)
        most = int(np.clip(SHAPLEY_BUDGET / row_cost, MIN_EXPLAINED_ROWS, MAX_EXPLAINED_ROWS))
        chosen = positions[sample_rows(len(positions), most)]
        known = self.known_values
        if len(self.bundle.classes) > 2:
            values = predictor.attribute(self.inputs.iloc[chosen]).values @ _chance_slopes(self.bundle)
        elif known is not None and np.isin(positions, known.index).sum() >= min(len(chosen), ENOUGH_KNOWN_ROWS):
            chosen = np.intersect1d(positions, known.index)
            values = known.loc[chosen, list(self.bundle.inputs)].to_numpy()
        else:
            values = predictor.attribute(self.inputs.iloc[chosen]).values[..., self.bundle.task.explained_output]
        cells = self.inputs.iloc[chosen].reset_index(drop=True)
        if len(self.bundle.classes) == 2:
            values = _as_chances(self.bundle, cells, values)
        return Sample(cells=cells, values=pd.DataFrame(values, columns=self.bundle.inputs), signal=self.signal[chosen])


def expected_signal(bundle: Bundle, codes: np.ndarray) -> np.ndarray:
    """The predicted quantity, or the calibrated chance of the defect."""
    output = bundle.predictor(bundle.encoder_.expand(codes))
    if bundle.calibration is None:
        return output
    return bundle.task.predicted_signal(bundle.calibration.probabilities(output))


def _chance_slopes(bundle: Bundle) -> np.ndarray:
    """Of several classes, one's chance depends on every score. This is the best straight line, by least squares."""
    background = bundle.predictor.background
    scores = bundle.form_(bundle.encoder_.expand(background))
    return np.linalg.lstsq(scores - scores.mean(axis=0), expected_signal(bundle, background), rcond=MIN_SCORE_SHARE)[0]


def _as_chances(bundle: Bundle, cells: pd.DataFrame, values: np.ndarray) -> np.ndarray:
    """Each row's values, scaled to add up to its chance of a defect less that of a row with the usual score."""
    background = bundle.predictor.background
    usual_scores = bundle.form_(bundle.encoder_.expand(background))[:, bundle.task.explained_output]
    order = np.argsort(usual_scores)
    usual_chance = np.interp(usual_scores.mean(), usual_scores[order], expected_signal(bundle, background)[order])
    gaps = values.sum(axis=1)
    rises = expected_signal(bundle, bundle.encoder_.codes(cells)) - usual_chance
    slopes = np.maximum(rises * gaps / np.maximum(gaps**2, MIN_SCORE_GAP), 0)
    return values * np.minimum(slopes, np.quantile(slopes, MAX_SLOPE_QUANTILE, method="lower"))[:, None]


def _cause(before: pd.Series, after: pd.Series, effect: float, unconfirmed: float) -> Cause:
    level = None
    if not pd.api.types.is_numeric_dtype(before):
        before, after = (as_category(side).fillna("blank") for side in (before, after))
        rises = after.value_counts(normalize=True).sub(before.value_counts(normalize=True), fill_value=0)
        level = str(rises.idxmax())
        before, after = before == level, after == level
    return Cause(
        input=str(before.name),
        effect=float(effect),
        before=float(before.mean()),
        after=float(after.mean()),
        level=level,
        unconfirmed=float(unconfirmed),
    )
