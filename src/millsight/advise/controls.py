"""The inputs that may move, and the settings that each may take."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from millsight.advise.parsing import StatedRange, parse_number, parse_range, parse_values
from millsight.bundle.bundle import Bundle
from millsight.bundle.ranges import CategoryRange, NumberRange, Range
from millsight.errors import UserError
from millsight.findings import Finding
from millsight.names import fitting, match_column
from millsight.preparation.encoder import BLANK, text_of
from millsight.wording import listing

MIN_STEPS = 100  # Without a stated step, a range is cut into at least this many, each a power of ten.
STEP_DIGITS = 9  # A setting is exact to this many decimals of its step. What lies beyond is round-off.
NO_LEVEL = -1  # The setting of a category whose value is not among its control's levels.
MAX_LISTED_LEVELS = 12

# How the searches scan one control.
SCAN_POINTS = 17
NUDGE_SHARES = np.array([-0.03, -0.01, 0.01, 0.03])  # Of its span, from the present setting.


@dataclass(frozen=True, kw_only=True)
class Control:
    """An input that may move. Every setting is handled as a number, and a category's is its position in `levels`."""

    name: str
    bounds: tuple[float, float]
    usual: tuple[float, float]  # The part of the bounds that training saw, where most of a search is spent.
    span: float  # The unit of distance: the range seen in training.
    step: float = 1.0
    anchor: float = 0.0  # Settings are `anchor` plus whole steps.
    choices: tuple[float, ...] = ()  # If there are any, the only settings, in rising order.
    levels: tuple[str | float, ...] = ()
    findings: tuple[Finding, ...] = ()  # What the user should know about the bounds that they gave.

    @property
    def is_category(self) -> bool:
        """Whether its settings stand for levels."""
        return bool(self.levels)

    @property
    def step_range(self) -> tuple[float, float]:
        """The least and most steps from the anchor that stay within the bounds."""
        low, high = self.bounds
        round_off = 10.0**-STEP_DIGITS
        least = np.ceil((low - self.anchor) / self.step - round_off)
        most = np.floor((high - self.anchor) / self.step + round_off)
        return least, most

    def snap(self, values: np.ndarray) -> np.ndarray:
        """The nearest settings that are allowed."""
        if self.choices:
            choices = np.array(self.choices)
            midpoints = (choices[1:] + choices[:-1]) / 2
            return choices[np.searchsorted(midpoints, values)]
        steps = np.rint((values - self.anchor) / self.step).clip(*self.step_range)
        decimals = STEP_DIGITS - math.floor(math.log10(self.step))
        return np.round(self.anchor + steps * self.step, decimals).clip(*self.bounds)

    def allows(self, values: np.ndarray) -> np.ndarray:
        """Whether present settings may stay. One between two steps may."""
        if self.choices:
            return np.isin(values, self.choices)
        low, high = self.bounds
        return (low <= values) & (values <= high)

    def spread(self, shares: np.ndarray) -> np.ndarray:
        """Settings for numbers from 0 to 1, evenly over the choices or the usual range."""
        if self.choices:
            positions = np.minimum(shares * len(self.choices), len(self.choices) - 1).astype(int)
            return np.array(self.choices)[positions]
        low, high = self.usual
        return self.snap(low + shares * (high - low))

    def scan(self, points: int) -> np.ndarray:
        """Every choice, or settings evenly over the usual range and at both bounds."""
        if self.choices:
            return np.array(self.choices)
        return np.union1d(self.spread(np.linspace(0, 1, points)), self.snap(np.array(self.bounds)))

    def read(self, cells: pd.Series) -> np.ndarray:
        """Cells as settings: NaN for a blank, and `NO_LEVEL` for a category that is not allowed."""
        if not self.is_category:
            return cells.to_numpy(dtype=float, na_value=np.nan)
        positions = {BLANK: np.nan} | {text_of(level): k for k, level in enumerate(self.levels)}
        return np.array([positions.get(text_of(cell), NO_LEVEL) for cell in cells.tolist()], dtype=float)

    def cells(self, values: np.ndarray) -> np.ndarray:
        """Settings as cells of the user's table."""
        if not self.is_category:
            return values
        return np.array(self.levels, dtype=object)[values.astype(int)]


def training_ranges(bundle: Bundle) -> dict[str, Range]:
    """What training saw of each raw input. Numbers that the model takes as names are categories here too."""
    ranges = dict(bundle.ranges)
    for name, levels in zip(bundle.inputs, bundle.encoder_.levels, strict=True):
        if levels is None or name not in ranges:
            continue
        known = [level for level in levels if level != BLANK]
        if bundle.formats[name]["kind"] == "number":
            ranges[name] = CategoryRange(levels=tuple(sorted(map(float, known))))
        else:
            ranges[name] = CategoryRange(levels=tuple(sorted(known)))
    return ranges


def make_control(name: str, spec: object, training_range: Range) -> Control:
    """The control for a column, from what the user said of it and what training saw."""
    if "levels" in training_range:
        return _category_control(name, spec, [level for level in training_range["levels"] if level != BLANK])
    stated = parse_range(name, spec)
    if stated is None:
        return _listed_control(name, spec, training_range)
    return _range_control(name, stated, training_range)


def _span(training_range: NumberRange) -> float:
    return (training_range["high"] - training_range["low"]) or 1.0


def _listed_control(name: str, spec: object, training_range: NumberRange) -> Control:
    choices = sorted({parse_number(value, f"A value of {name!r}") for value in parse_values(spec)})
    if not choices:
        raise UserError(f"The list of values for {name!r} is empty.")
    ends = (choices[0], choices[-1])
    return Control(name=name, bounds=ends, usual=ends, span=_span(training_range), choices=tuple(choices))


def _range_control(name: str, stated: StatedRange, training_range: NumberRange) -> Control:
    training_low = training_range["low"]
    training_high = training_range["high"]
    low = training_low if stated.low is None else stated.low
    high = training_high if stated.high is None else stated.high
    trained = f"{training_low:g}:{training_high:g}"
    if low > high:
        # A sampling plan has no training rows, and passes these same crossed bounds as their range.
        hint = f"; training saw {trained}" if training_low <= training_high else ""
        raise UserError(f"The bounds of {name!r} are empty: {low:g} is above {high:g}. Write LOW:HIGH{hint}.")
    if stated.step is not None and stated.step <= 0:
        raise UserError(f"The step of {name!r} must be above zero, not {stated.step:g}.")

    findings = []
    if low > training_high or high < training_low:
        message = f"The bounds of {name!r} are wholly outside what training saw, {trained}."
        findings.append(Finding("bounds_outside_training", message, columns=(name,)))
    usual_low = max(low, training_low)
    usual_high = min(high, training_high)
    step, anchor = _step_and_anchor(stated, (low, high), training_range)
    control = Control(
        name=name,
        bounds=(low, high),
        usual=(usual_low, usual_high) if usual_low < usual_high else (low, high),
        span=_span(training_range),
        step=step,
        anchor=anchor,
        findings=tuple(findings),
    )
    least, most = control.step_range
    if least > most:
        kind = "whole number" if step == 1 else f"multiple of {step:g}"
        raise UserError(f"The bounds of {name!r} are empty: there is no {kind} from {low:g} to {high:g}. Widen them.")
    return control


def _step_and_anchor(
    stated: StatedRange, bounds: tuple[float, float], training_range: NumberRange
) -> tuple[float, float]:
    """A stated step counts from the stated lower bound. Otherwise settings are round numbers, unless there is one."""
    low, high = bounds
    if stated.step is not None:
        step = stated.step
        anchor = stated.low or 0.0
    else:
        span = _span(training_range)
        width = min(span, high - low) or span
        step = 1.0 if training_range["whole"] else 10.0 ** math.floor(math.log10(width / MIN_STEPS))
        anchor = low if low == high else 0.0
    if training_range["whole"] and step % 1 == 0:
        anchor = math.ceil(anchor)
    return step, anchor


def _category_control(name: str, spec: object, training_levels: list[str | float]) -> Control:
    levels = training_levels if spec is None else _named_levels(name, spec, training_levels)
    if not levels:
        raise UserError(f"There is no value that {name!r} may take. Name some, or leave it out.")
    choices = tuple(float(position) for position in range(len(levels)))
    ends = (choices[0], choices[-1])
    return Control(name=name, bounds=ends, usual=ends, span=1.0, choices=choices, levels=tuple(levels))


def _named_levels(name: str, spec: object, training_levels: list[str | float]) -> list[str | float]:
    """The levels that a spec lists, once each. One level's name may hold a comma."""
    known = {text_of(level): level for level in training_levels}
    if isinstance(spec, str) and spec in known:
        return [known[spec]]
    wanted = [text_of(value) for value in parse_values(spec)]
    unknown = [text for text in wanted if len(fitting(text, known)) != 1]
    if unknown:
        raise UserError(
            f"{name!r} is a category, and training never saw {listing(unknown)} in it. List some of "
            f"{listing(known, most=MAX_LISTED_LEVELS)}, with commas between."
        )
    return list(dict.fromkeys(known[match_column(text, known)] for text in wanted))
