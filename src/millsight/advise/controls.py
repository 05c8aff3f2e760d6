"""The settings that may move, as the user names them, and the values that each may take."""

import logging
import math
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from millsight.bundle.bundle import Bundle
from millsight.errors import UserError
from millsight.names import fitting, match_column, nearest
from millsight.preparation.encoder import BLANK, level_of
from millsight.wording import listing

log = logging.getLogger(__name__)

Settings = str | Iterable[str] | Mapping[str, Any]
Range = dict[str, Any]  # `low`, `high` and `whole`, or `levels`.
DASHED = r"\s*-?[\d.]+\s*(-|–|\.\.|to)\s*-?[\d.]+\s*"  # A range, as people write one elsewhere.
LEAST_STEPS = 100  # Without a step, a range is cut into at least this many, each a power of ten.


@dataclass(frozen=True)
class Control:
    """Every setting is handled as a number. A category's is its position in `levels`."""

    name: str
    bounds: tuple[float, float]
    usual: tuple[float, float]  # The part of the bounds that training saw, where most of a search is spent.
    span: float  # The unit of distance: the range seen in training.
    step: float = 1.0
    anchor: float = 0.0  # Settings are `anchor` plus whole steps.
    choices: tuple[float, ...] = ()  # If there are any, the only settings, in rising order.
    levels: tuple[Any, ...] = ()

    @property
    def steps(self) -> tuple[float, float]:
        """The least and most steps from the anchor that stay within the bounds."""
        low, high = ((bound - self.anchor) / self.step for bound in self.bounds)
        return np.ceil(low - 1e-9), np.floor(high + 1e-9)

    def snap(self, values: np.ndarray) -> np.ndarray:
        """The nearest settings that are allowed."""
        if self.choices:
            choices = np.array(self.choices)
            return choices[np.searchsorted((choices[1:] + choices[:-1]) / 2, values)]
        steps = np.rint((values - self.anchor) / self.step).clip(*self.steps)
        return np.round(self.anchor + steps * self.step, 9 - math.floor(math.log10(self.step))).clip(*self.bounds)

    def allows(self, values: np.ndarray) -> np.ndarray:
        """Whether present settings may stay. One between two steps may."""
        return (
            np.isin(values, self.choices) if self.choices else (self.bounds[0] <= values) & (values <= self.bounds[1])
        )

    def spread(self, shares: np.ndarray) -> np.ndarray:
        """Settings for numbers from 0 to 1."""
        if self.choices:
            return np.array(self.choices)[np.minimum(shares * len(self.choices), len(self.choices) - 1).astype(int)]
        return self.snap(self.usual[0] + shares * (self.usual[1] - self.usual[0]))

    def scan(self, points: int) -> np.ndarray:
        """Every choice, or settings evenly over the usual range and at both bounds."""
        return np.unique(
            self.choices or np.r_[self.spread(np.linspace(0, 1, points)), self.snap(np.array(self.bounds))]
        )

    def read(self, cells: pd.Series) -> np.ndarray:
        """Cells as settings: NaN for a blank, and −1 for a category that is not allowed."""
        if not self.levels:
            return cells.to_numpy(dtype=float, na_value=np.nan)
        positions = {BLANK: np.nan} | {level_of(level): k for k, level in enumerate(self.levels)}
        return np.array([positions.get(level_of(cell), -1) for cell in cells.tolist()], dtype=float)

    def cells(self, values: np.ndarray) -> np.ndarray:
        return np.array(self.levels, dtype=object)[values.astype(int)] if self.levels else values


def inputs_of(bundle: Bundle) -> dict[str, Range]:
    """What training saw of each raw input. Numbers that the model takes as names are categories here too."""
    ranges = dict(bundle.ranges)
    for name, levels in zip(bundle.encoder_.columns, bundle.encoder_.levels, strict=True):
        if levels is not None and name in ranges:
            kind = float if bundle.formats[name]["kind"] == "number" else str
            ranges[name] = {"levels": tuple(sorted(kind(level) for level in levels if level != BLANK))}
    return ranges


def named(settings: Settings, columns: Collection[str] | None = None) -> dict[str, Any]:
    """Each column with what was said of it. Names may hold `=`, so known `columns` decide where a name ends.

    >>> named(["a=b", "a=b c=-1:2"], ["a=b", "a=b c"])
    {'a=b': None, 'a=b c': '-1:2'}
    """
    if isinstance(settings, Mapping):
        pairs = [(str(name), said) for name, said in settings.items()]
    else:
        pairs = [_split(str(text), columns or ()) for text in ([settings] if isinstance(settings, str) else settings)]
    found: dict[str, Any] = {}
    for name, said in pairs:
        if columns is not None:
            if not fitting(name, columns):
                raise UserError(
                    f"The model does not use {name!r}, so it cannot change a prediction. {nearest(name, columns)}"
                )
            name = match_column(name, columns)
        if name in found:
            raise UserError(f"{name!r} is named twice. Name it once.")
        found[name] = said
    return found


def _split(text: str, columns: Collection[str]) -> tuple[str, str | None]:
    cuts = [(text[:at].strip(), text[at + 1 :]) for at in reversed(range(len(text))) if text[at] == "="]
    readings: list[tuple[str, str | None]] = [(text, None), *cuts]
    return next((pair for pair in readings if fitting(pair[0], columns)), readings[bool(cuts)])


def number(value: Any, meaning: str) -> float:
    try:
        if math.isfinite(parsed := float(value)):
            return parsed
    except (TypeError, ValueError):
        pass
    raise UserError(f"{meaning} must be a number, such as 2.5 or -40, not {value!r}.")


def bounds_of(name: str, said: Any) -> tuple[float | None, ...] | None:
    """Low, high and step from `LOW:HIGH[:STEP]` or a sequence, with None where one is left out. None for choices."""
    if said is None or (isinstance(said, str) and not said.strip()):
        return None, None, None
    if isinstance(said, str) and re.fullmatch(DASHED, said):
        raise UserError(f"Write the range of {name!r} with a colon, as LOW:HIGH, not {said!r}.")
    if isinstance(said, str) and ":" in said:
        said = [part.strip() or None for part in said.split(":")]
    elif not isinstance(said, tuple | list):
        return None
    if len(said) not in (2, 3):
        raise UserError(f"Give {name!r} as LOW:HIGH or LOW:HIGH:STEP, or list its values as A,B,C (a set in Python).")
    return tuple(None if part is None else number(part, f"A bound or step of {name!r}") for part in [*said, None][:3])


def listed(said: Any) -> list[Any]:
    """The values in `A,B,C`, in a collection, or on their own."""
    if isinstance(said, str):
        return [part.strip() for part in said.split(",")]
    return sorted(said, key=str) if isinstance(said, set) else list(said) if isinstance(said, Iterable) else [said]


def control(name: str, said: Any, seen: Range) -> Control:
    """The control for a column, from what the user said of it and what training saw."""
    if "levels" in seen:
        return _category(name, said, [level for level in seen["levels"] if level != BLANK])
    span = seen["high"] - seen["low"] or 1.0
    if (parts := bounds_of(name, said)) is None:
        choices = tuple(sorted({number(value, f"A value of {name!r}") for value in listed(said)}))
        if not choices:
            raise UserError(f"The list of values for {name!r} is empty.")
        return Control(name, (choices[0], choices[-1]), (choices[0], choices[-1]), span, choices=choices)
    low, high, step = (
        seen["low"] if parts[0] is None else parts[0],
        seen["high"] if parts[1] is None else parts[1],
        parts[2],
    )
    if low > high:
        hint = f"; training saw {seen['low']:g}:{seen['high']:g}" * (span > 0)
        raise UserError(f"The bounds of {name!r} are empty: {low:g} is above {high:g}. Write LOW:HIGH{hint}.")
    if step is not None and step <= 0:
        raise UserError(f"The step of {name!r} must be above zero, not {step:g}.")
    anchor = low if (step and parts[0] is not None) or (low == high and not step) else 0.0
    if step is None:
        step = 1.0 if seen["whole"] else 10.0 ** math.floor(math.log10((min(span, high - low) or span) / LEAST_STEPS))
    if seen["whole"] and step % 1 == 0:
        anchor = math.ceil(anchor)
    if low > seen["high"] or high < seen["low"]:
        log.warning("The bounds of %r are wholly outside what training saw, %g:%g.", name, seen["low"], seen["high"])
    usual = max(low, seen["low"]), min(high, seen["high"])
    made = Control(name, (low, high), usual if usual[0] < usual[1] else (low, high), span, step, anchor)
    if made.steps[0] > made.steps[1]:
        kind = "whole number" if step == 1 else f"multiple of {step:g}"
        raise UserError(f"The bounds of {name!r} are empty: there is no {kind} from {low:g} to {high:g}. Widen them.")
    return made


def _category(name: str, said: Any, levels: list[Any]) -> Control:
    known = {level_of(level): level for level in levels}
    if said is not None:
        wanted = [said] if isinstance(said, str) and said in known else [level_of(value) for value in listed(said)]
        if unknown := [level for level in wanted if len(fitting(level, known)) != 1]:
            raise UserError(
                f"{name!r} is a category, and training never saw {listing(unknown)} in it. List some of "
                f"{listing(known, 12)}, with commas between."
            )
        levels = list(dict.fromkeys(known[match_column(level, known)] for level in wanted))
    if not levels:
        raise UserError(f"There is no value that {name!r} may take. Name some, or leave it out.")
    ends = (0.0, len(levels) - 1.0)
    return Control(name, ends, ends, 1.0, choices=tuple(map(float, range(len(levels)))), levels=tuple(levels))
