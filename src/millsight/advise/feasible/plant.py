"""What some trained models know of their plant: the columns, their ranges, and how they have been run."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from millsight.advise.controls import Control, make_control, training_ranges
from millsight.advise.feasible.describing import describe, visited_by_all
from millsight.advise.feasible.feasible import Feasible
from millsight.bundle.bundle import Bundle
from millsight.bundle.practice.practice import Practice, learn_practice
from millsight.bundle.ranges import CategoryRange, NumberRange, Range
from millsight.errors import UserError
from millsight.preparation.encoder import BLANK, text_of
from millsight.uncertainty.region import MAX_DEVIATIONS

RECOVERED_DIGITS = 5  # Of a column's spread, that survive in single precision.


@dataclass(frozen=True)
class Plant:
    """The raw inputs of all the models, and the other columns of their totals and recipes."""

    bundles: Sequence[Bundle]

    @cached_property
    def practices(self) -> list[Practice]:
        """One for each model."""
        return [practice_of(bundle) for bundle in self.bundles]

    @cached_property
    def ranges(self) -> dict[str, Range]:
        """What all the models that know a column saw of it."""
        ranges: dict[str, Range] = {}
        for bundle, practice in zip(self.bundles, self.practices, strict=True):
            for name, own in (practice.ranges | training_ranges(bundle)).items():
                ranges[name] = _overlap(name, ranges[name], own) if name in ranges else own
        return ranges

    def control(self, name: str, spec: object = None) -> Control:
        """A column's control, which keeps to its levels and out of its gaps."""
        return make_control(name, spec, self.ranges[name], visited_by_all(name, self.practices))

    def feasible(
        self,
        specs: Mapping[str, object],
        constraints: str | Iterable[str] = (),
        more_ranges: Mapping[str, Range] | None = None,
    ) -> Feasible:
        """`specs` has each column that may move, with what the user said of it."""
        controls = [self.control(name, spec) for name, spec in specs.items()]
        ranges = dict(more_ranges or {}) | self.ranges
        return describe(controls, self.practices, constraints=constraints, ranges=ranges)


def practice_of(bundle: Bundle) -> Practice:
    """A model of format 1 saved none, so it is learned now from the rows that the model's domain keeps."""
    if bundle.practice is not None:
        return bundle.practice
    rows = _recovered_rows(bundle)
    if bundle.key or not rows.shape[1]:  # A batch's summaries say nothing of its components.
        return Practice()
    practice = learn_practice(rows)
    ranges = {name: seen if "levels" in seen else bundle.ranges[name] for name, seen in practice.ranges.items()}
    return replace(practice, ranges=ranges)


def _recovered_rows(bundle: Bundle) -> pd.DataFrame:
    """The raw inputs, back in the user's units. Values that the domain clipped go to the end of their range."""
    encoder = bundle.encoder_
    neighbours = bundle.domain.region.neighbours
    matrix = neighbours.matrix
    rows = {}
    for j, (name, levels) in enumerate(zip(encoder.columns, encoder.levels, strict=True)):
        seen = bundle.ranges.get(name)
        columns = np.flatnonzero(encoder.input_of_column == j)
        if seen is not None and levels:
            rows[name] = pd.Series(np.array(levels)[matrix[:, columns].argmax(axis=1)]).replace(BLANK, np.nan)
        elif seen is not None and "low" in seen:
            values = matrix[:, columns[0]] * encoder.scale[j] + encoder.offset[j]
            z = neighbours.rows[:, columns[0]]
            values = np.where(np.abs(z) >= MAX_DEVIATIONS, np.where(z > 0, seen["high"], seen["low"]), values)
            decimals = RECOVERED_DIGITS - int(np.ceil(np.log10(max(values.std(), np.abs(values).max() / 10) or 1)))
            rows[name] = values.round(decimals).clip(seen["low"], seen["high"])
    return pd.DataFrame(rows)


def _overlap(name: str, first: Range, second: Range) -> Range:
    if "levels" in first and "levels" in second:
        texts = set(map(text_of, second["levels"]))
        return CategoryRange(levels=tuple(level for level in first["levels"] if text_of(level) in texts))
    if "levels" in first or "levels" in second:
        raise UserError(f"{name!r} is a category in one model and a number in another. Train both the same way.")
    low = max(first["low"], second["low"])
    high = min(first["high"], second["high"])
    if low > high:
        raise UserError(f"The models saw no common range of {name!r}, so no design suits them all.")
    return NumberRange(low=low, high=high, whole=first["whole"] and second["whole"])
