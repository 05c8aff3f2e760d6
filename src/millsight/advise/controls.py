"""The inputs that may move, and the settings that each may take."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from millsight.advise.parsing import StatedRange, parse_number, parse_range, parse_values
from millsight.bundle.bundle import Bundle
from millsight.bundle.practice.pieces import piece_of
from millsight.bundle.ranges import CategoryRange, NumberRange, Range
from millsight.errors import UserError
from millsight.findings import Finding
from millsight.names import fitting, match_column
from millsight.preparation.encoder import BLANK, text_of
from millsight.wording import compact, listing, series

MIN_STEPS = 100  # Without a stated step, a range is cut into at least this many, each a power of ten.
STEP_DIGITS = 9  # A setting is exact to this many decimals of its step. What lies beyond is round-off.
NO_LEVEL = -1  # The setting of a category whose value is not among its control's levels.
MAX_LISTED_LEVELS = 12
MIN_PIECE_SHARE = 0.25  # A search spends this much as long on a narrow piece of a range as on the widest.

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
    pieces: tuple[tuple[float, float], ...] = ()  # If there are any, the parts of the bounds that are not gaps.
    is_continuous: bool = False  # Whether its step is only for tidiness, so that it may be left to meet a total.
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

    @property
    def bounds_in_words(self) -> str:
        """With its name."""
        if self.is_category:
            return f"{self.name} among {series(map(str, self.levels))}"
        low, high = map(compact, self.bounds)
        return f"{self.name} at {low}" if low == high else f"{self.name} from {low} to {high}"

    def snap(self, values: np.ndarray) -> np.ndarray:
        """The nearest settings that are allowed."""
        if self.choices:
            choices = np.array(self.choices)
            midpoints = (choices[1:] + choices[:-1]) / 2
            return choices[np.searchsorted(midpoints, values)]
        steps = np.rint((values - self.anchor) / self.step).clip(*self.step_range)
        decimals = STEP_DIGITS - math.floor(math.log10(self.step))
        stepped = np.round(self.anchor + steps * self.step, decimals).clip(*self.bounds)
        if not self.pieces:
            return stepped
        pieces = np.array(self.pieces)
        return stepped.clip(*pieces.T[:, piece_of(values, pieces)])

    def allows(self, values: np.ndarray) -> np.ndarray:
        """Whether present settings may stay. One between two steps may."""
        if self.choices:
            return np.isin(values, self.choices)
        pieces = np.array(self.pieces or [self.bounds])
        low, high = pieces.T[:, piece_of(values, pieces)]
        return (low <= values) & (values <= high)

    def spread(self, shares: np.ndarray) -> np.ndarray:
        """Settings for numbers from 0 to 1, evenly over the choices or the usual range."""
        if self.choices:
            positions = np.minimum(shares * len(self.choices), len(self.choices) - 1).astype(int)
            return np.array(self.choices)[positions]
        pieces = np.array(self.pieces or [self.usual]).clip(*self.usual)
        widths = np.ptp(pieces, axis=1)
        weights = np.maximum(widths, MIN_PIECE_SHARE * widths.max() or 1)
        ends = np.r_[0, weights.cumsum()] / weights.sum()
        piece = np.searchsorted(ends[1:-1], shares)
        share_of_piece = (shares - ends[piece]) / np.diff(ends)[piece]
        return self.snap(pieces[piece, 0] + share_of_piece * widths[piece])

    def scan(self, points: int) -> np.ndarray:
        """Every choice, or settings evenly over the usual range and at the ends of each piece."""
        if self.choices:
            return np.array(self.choices)
        return np.union1d(self.spread(np.linspace(0, 1, points)), self.snap(np.ravel(self.pieces or self.bounds)))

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


def make_control(name: str, spec: object, training_range: Range, visited: np.ndarray | None = None) -> Control:
    """The control for a column, from what the user said of it and what training saw.

    It keeps to the `visited` pieces of its range, unless the user lists its values or steps between its levels.
    """
    if "levels" in training_range:
        return _category_control(name, spec, [level for level in training_range["levels"] if level != BLANK])
    stated = parse_range(name, spec)
    if stated is None:
        return _listed_control(name, spec, training_range)
    control = _range_control(name, stated, training_range)
    if visited is None:
        return control
    has_levels = not np.ptp(visited, axis=1).any()
    if has_levels and stated.step is not None:
        return control
    return _on_pieces(control, visited, training_range, has_step=stated.step is not None)


def _on_pieces(control: Control, visited: np.ndarray, training_range: NumberRange, *, has_step: bool) -> Control:
    """Bounds that hold no visited value are the user's own decision, and stand."""
    low, high = control.bounds
    pieces = np.column_stack([np.maximum(visited[:, 0], low), np.minimum(visited[:, 1], high)])
    if has_step:
        steps = ((pieces - control.anchor) / control.step).round(STEP_DIGITS)
        pieces = control.anchor + control.step * np.column_stack([np.ceil(steps[:, 0]), np.floor(steps[:, 1])])
    pieces = pieces[pieces[:, 0] <= pieces[:, 1]]
    if not len(pieces):
        message = f"Production never ran {control.name!r} within its bounds, so the model can only guess there."
        in_gap = Finding("bounds_in_gap", message, columns=(control.name,))
        return replace(control, findings=control.findings or (in_gap,))
    if has_step:
        pieces = control.snap(pieces)

    usual = (float(pieces[0, 0]), float(pieces[-1, 1]))
    control = replace(control, usual=usual, span=float(np.ptp(visited)) or control.span)
    widest = np.ptp(pieces, axis=1).max()
    if not widest:
        return replace(control, bounds=usual, choices=tuple(pieces[:, 0].tolist()), is_continuous=False)
    if control.is_continuous:
        control = replace(control, step=_round_step(widest))
    if low < training_range["low"] == visited[0, 0] < visited[0, 1]:
        pieces[0, 0] = control.snap(np.array([low]))[0]
    if high > training_range["high"] == visited[-1, 1] > visited[-1, 0]:
        pieces[-1, 1] = control.snap(np.array([high]))[0]
    bounds = (float(pieces[0, 0]), float(pieces[-1, 1]))
    return replace(control, bounds=bounds, pieces=tuple(map(tuple, pieces.tolist())))


def _round_step(width: float) -> float:
    return 10.0 ** math.floor(math.log10(width / MIN_STEPS))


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
        is_continuous=stated.step is None and not training_range["whole"],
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
        step = 1.0 if training_range["whole"] else _round_step(width)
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
