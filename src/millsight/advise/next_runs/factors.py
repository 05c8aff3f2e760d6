"""Which columns of a campaign's sheet are its factors, and what settings they may take."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from millsight.advise.controls import Control, make_control
from millsight.advise.feasible.constraints import parse_constraints
from millsight.advise.feasible.describing import describe
from millsight.advise.feasible.feasible import Feasible
from millsight.advise.next_runs.axes import Axes, Axis
from millsight.advise.parsing import parse_range, parse_values
from millsight.bundle.practice.practice import Practice
from millsight.bundle.practice.totals import Total, find_totals
from millsight.bundle.ranges import CategoryRange, NumberRange, ranges_of
from millsight.dataset.designed import bookkeeping_columns
from millsight.dataset.identity import counts_rows
from millsight.dataset.kinds import Kind, kind_of
from millsight.errors import UserError
from millsight.findings import Remedy
from millsight.names import column_remedies, fitting
from millsight.preparation.encoder import BLANK, text_of
from millsight.preparation.mixtures import MIN_ROWS as MIN_MIXTURE_ROWS
from millsight.tables.vocabulary import names_a_lot, names_a_row, names_a_serial
from millsight.wording import compact, series

MAX_COORDINATES = 300  # A number has one, and a category one for each level.
MAX_DISTINCT_LEVELS = 8  # Texts that all differ name the rows, if there are more than this.
MIN_FILLED_SHARE = 0.5  # Of a text column. One with fewer is a column of remarks.
MIN_WHOLE_STEPS = 3  # In a stated range. With fewer, the whole settings of a factorial do not make a factor whole.
USUAL_TOTALS = (1, 100)
LOG_KNOTS = 33


@dataclass(frozen=True, kw_only=True)
class Factors:
    """What is feasible, and how to read runs that were made outside it."""

    feasible: Feasible
    readers: Sequence[Control]  # The controls, with the levels that are not allowed after those that are.
    blanks: np.ndarray  # What a blank setting is taken for.

    def read(self, table: pd.DataFrame) -> np.ndarray:
        """Rows as settings, with their blanks filled in."""
        settings = np.column_stack([reader.read(table[reader.name]) for reader in self.readers])
        return np.where(np.isnan(settings), self.blanks, settings)

    def axes(self, settings: np.ndarray, *, is_listed: bool) -> Axes:
        """Listed values are spaced by their rank, and a range of positive numbers by their logarithm."""
        axes = []
        for j, reader in enumerate(self.readers):
            values = np.unique(np.r_[settings[:, j], () if is_listed else reader.choices or reader.bounds])
            if len(values) < 2:
                continue
            if reader.is_category:
                axes.append(Axis(column=j, n_levels=len(reader.levels)))
            elif is_listed or reader.choices:
                axes.append(Axis(column=j, knots=values))
            else:
                low, high = values[0], values[-1]
                axes.append(Axis(column=j, knots=np.geomspace(low, high, LOG_KNOTS) if low > 0 else values[[0, -1]]))
        if not axes:
            remedy = Remedy("To give one a range", "--control", placeholder="COLUMN=LOW:HIGH")
            raise UserError("Every run has the same settings, so no factor has a range to choose from.", [remedy])
        return Axes(axes)

    @property
    def in_words(self) -> list[str]:
        """A phrase for each factor."""
        return [_in_words(control) for control in self.feasible.controls]


def find_factors(table: pd.DataFrame, *, named: Collection[str]) -> list[str]:
    """All that are `named`, and the other columns that are no names, dates, remarks or bookkeeping."""
    inputs = [name for name, column in table.items() if name in named or _could_be_factor(column)]
    bookkeeping = bookkeeping_columns(table[inputs])
    factors = [name for name in inputs if name in named or name not in bookkeeping]
    if not factors:
        remedies = column_remedies("To vary a column all the same", "--control", table.columns)
        raise UserError("The table has no column of settings beside its results.", remedies)
    return factors


def describe_factors(
    rows: pd.DataFrame, specs: Mapping[str, object], *, constraints: str | Iterable[str], is_listed: bool
) -> Factors:
    """`rows` are the runs and any candidates. A factor without bounds in `specs` keeps to the range that they span."""
    ranges = ranges_of(rows)
    readers = []
    controls = []
    for name, seen in ranges.items():
        if "levels" in seen:
            control = _category(name, specs.get(name), seen)
            readers.append(replace(control, levels=tuple(dict.fromkeys([*control.levels, *seen["levels"]]))))
        else:
            control = _number(name, specs.get(name), seen)
            readers.append(control)
        controls.append(control)
    _check_width(readers)

    texts = [constraints] if isinstance(constraints, str) else list(constraints)
    numbers = rows[[control.name for control in controls if not control.is_category]]
    totals = () if is_listed and not numbers.isna().any(axis=None) else _fixed_totals(numbers)
    parts = {part for total in totals for part in total.parts}
    blanks = [0 if name in parts else numbers[name].median() if name in numbers else -1 for name in ranges]
    equations = [constraint for constraint in parse_constraints(texts) if constraint.is_equation]
    stated = [set(equation.columns_among(ranges).values()) for equation in equations]
    kept = () if is_listed else tuple(total for total in totals if set(total.parts) not in stated)
    feasible = describe(controls, [Practice(ranges=ranges, totals=kept)], constraints=texts)
    return Factors(feasible=feasible, readers=readers, blanks=np.array(blanks, dtype=float))


def _could_be_factor(column: pd.Series) -> bool:
    """A few runs often differ in every row, as an identifier does, so that alone leaves no column out."""
    kind = kind_of(column)
    name = str(column.name)
    if kind is Kind.IDENTIFIER and not (names_a_lot(name) or names_a_row(name) or names_a_serial(name)):
        return not counts_rows(column) if column.dtype == float else column.count() <= MAX_DISTINCT_LEVELS
    return kind is Kind.INPUT and (column.dtype == float or column.notna().mean() >= MIN_FILLED_SHARE)


def _category(name: str, spec: object, seen: CategoryRange) -> Control:
    """The user may list levels that were never tried."""
    levels = [text_of(level) for level in seen["levels"]]
    if spec is not None and spec not in levels:
        listed = [text_of(value) for value in parse_values(spec)]
        levels += [text for text in listed if text != BLANK and not fitting(text, levels)]
    return make_control(name, spec, CategoryRange(levels=tuple(levels)))


def _number(name: str, spec: object, seen: NumberRange) -> Control:
    """The search covers all of the stated range, however little of it was tried."""
    stated = parse_range(name, spec)
    if stated is None or (stated.low is None and stated.high is None):
        return make_control(name, spec, seen)
    low = seen["low"] if stated.low is None else stated.low
    high = seen["high"] if stated.high is None else stated.high
    is_whole = seen["whole"] and low % 1 == 0 and high % 1 == 0 and high - low >= MIN_WHOLE_STEPS
    return make_control(name, spec, NumberRange(low=low, high=high, whole=is_whole))


def _fixed_totals(numbers: pd.DataFrame) -> tuple[Total, ...]:
    """A total that is only nearly fixed is not kept, since runs that follow a ridge look like one.

    Among very few rows, only a total of exactly 1 or 100 is beyond chance.
    """
    is_few = len(numbers) < MIN_MIXTURE_ROWS
    values = np.tile(numbers.to_numpy(float), (2 if is_few else 1, 1))
    totals = [total for total in find_totals(values, list(numbers)) if total.exact is not None] if values.size else []
    return tuple(total for total in totals if not is_few or total.exact in USUAL_TOTALS)


def _check_width(readers: Sequence[Control]) -> None:
    widths = {reader.name: len(reader.levels) or 1 for reader in readers}
    if sum(widths.values()) > MAX_COORDINATES:
        raise UserError(
            f"The factors have {sum(widths.values()):,} numbers and levels, and the limit is {MAX_COORDINATES}.",
            [Remedy("To leave one out", "--ignore", max(widths, key=lambda name: widths[name]))],
        )


def _in_words(control: Control) -> str:
    if control.choices:
        values = [text_of(level) for level in control.levels] or [compact(choice) for choice in control.choices]
        return f"{control.name} {'among' if len(values) > 1 else 'at'} {series(values, most=8)}"
    low, high = control.bounds
    if low == high:
        return f"{control.name} at {compact(low)}"
    steps = "" if control.is_continuous else f" in steps of {compact(control.step)}"
    return f"{control.name} from {compact(low)} to {compact(high)}{steps}"
