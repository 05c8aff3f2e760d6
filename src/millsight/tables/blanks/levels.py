"""Negative numbers that stand apart as a code does, but are true: a bias of -200 V, a test at -40 °C.

To blank a true setting is worse than to miss a code, so a number stays wherever the table suggests that it is true.
"""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from millsight.tables.blanks.blanking import without
from millsight.tables.blanks.effects import CHANCE_OF_A_SHIFT, Effects
from millsight.tables.blanks.sentinels import (
    MAX_SETTING_LEVELS,
    SMALL_CODES,
    find_sentinels,
    is_never_set,
    is_usual_code,
)

MIN_FREQUENT_SHARE = 0.05
MIN_FREQUENT_ROWS = 3
MIN_OUTAGE_OVERLAP = 0.8  # Of the rows in which either of two columns holds the number, the share in which both do.
PROVING_COLUMNS = 3  # A number that so many hold at different times is a code.
CHANCE_FOR_A_RARE_LEVEL = 0.001
DEVIATIONS_AGAINST_A_PROVEN_CODE = 1.5  # Outages come at certain hours or seasons, which shift a result a little.
SAMPLE_ROWS = 200
REPEATED_DIGIT = re.compile(r"-(\d)\1\1+\.0")


@dataclass(frozen=True)
class Codes:
    """By column, the numbers that are blanks, and those that only looked so."""

    blanks: dict[str, list[float]]
    kept: dict[str, list[float]]


def find_codes(numbers: dict[str, np.ndarray], *, labels: Mapping[str, np.ndarray], results: Collection[str]) -> Codes:
    """Sort the numbers that stand apart into codes and true levels.

    Parameters
    ----------
    numbers : dict of str to ndarray
        The table's columns of numbers.
    labels : mapping of str to ndarray
        Its categories, each as whole numbers.
    results : collection of str
        The columns that a true setting would move, such as the target.
    """
    suspected = find_sentinels(numbers)
    holders = _suspects_by_value(numbers, suspected)
    if not holders:
        return Codes(blanks=suspected, kept={})
    effects = Effects({name: without(numbers[name], suspected[name]) for name in numbers}, labels, results)
    levels: dict[str, list[float]] = {}
    for suspects in holders.values():
        for level in _levels_among(suspects, effects):
            levels.setdefault(level.name, []).append(level.value)
    if not levels:
        return Codes(blanks=suspected, kept={})
    blanks = find_sentinels(numbers, levels=levels)  # A level is no evidence of a code in another column.
    kept: dict[str, list[float]] = {}
    for suspects in holders.values():
        for suspect in suspects:
            if suspect.value not in blanks[suspect.name]:
                kept.setdefault(suspect.name, []).append(suspect.value)
    return Codes(blanks=blanks, kept=kept)


@dataclass(frozen=True, eq=False, kw_only=True)
class _Suspect:
    """A number that may be a code, in one column."""

    name: str
    value: float
    rows: np.ndarray
    column: np.ndarray

    @cached_property
    def count(self) -> int:
        return int(np.count_nonzero(self.rows))

    @property
    def is_frequent(self) -> bool:
        return self.count >= max(MIN_FREQUENT_ROWS, MIN_FREQUENT_SHARE * len(self.rows))

    @cached_property
    def is_setting(self) -> bool:
        """Whether it is one of a few values that the column keeps coming back to, and not a rare stray among them."""
        rest = self.column[~self.rows & np.isfinite(self.column)]
        if not len(rest) or len(np.unique(rest[:SAMPLE_ROWS])) > MAX_SETTING_LEVELS:
            return False
        counts = np.unique(rest, return_counts=True)[1]
        if len(counts) > MAX_SETTING_LEVELS or len(rest) < 2 * len(counts):
            return False
        return len(counts) == 1 or self.is_frequent or bool(self.count >= np.median(counts) / 2)

    def shares_rows_with(self, other: "_Suspect") -> bool:
        both = int(np.count_nonzero(self.rows & other.rows))
        either = self.count + other.count - both
        return both >= MIN_OUTAGE_OVERLAP * either


def _suspects_by_value(
    numbers: dict[str, np.ndarray], suspected: dict[str, list[float]]
) -> dict[float, list[_Suspect]]:
    """For each suspected code that could also be a setting, the columns that hold it."""
    holders: dict[float, list[_Suspect]] = {}
    for name, codes in suspected.items():
        for code in codes:
            if is_never_set(code):
                continue
            rows = numbers[name] == code
            if rows.any():
                holders.setdefault(code, []).append(_Suspect(name=name, value=code, rows=rows, column=numbers[name]))
    return holders


def _levels_among(suspects: list[_Suspect], effects: Effects) -> list[_Suspect]:
    """Of the columns that hold one number, those in which it is true."""
    measured = [suspect for suspect in suspects if not suspect.is_setting]
    is_proven = _is_proven(measured, effects.results)
    levels = [suspect for suspect in measured if _is_level(suspect, measured, effects, is_proven=is_proven)]
    outages = [suspect for suspect in measured if suspect not in levels]
    settings = [suspect for suspect in suspects if suspect.is_setting]
    return levels + [setting for setting in settings if not any(map(setting.shares_rows_with, outages))]


def _is_proven(measured: list[_Suspect], results: Collection[str]) -> bool:
    """Whether a result holds the number, which nobody can set, or several sensors do at different times."""
    if any(suspect.name in results for suspect in measured):
        return True
    return len(measured) >= PROVING_COLUMNS and not all(map(measured[0].shares_rows_with, measured))


def _is_level(suspect: _Suspect, measured: list[_Suspect], effects: Effects, *, is_proven: bool) -> bool:
    """Of a number among measurements: whether it moves a result, or is frequent with little to make it a code."""
    if suspect.name in effects.results:
        return False
    effect = effects.of(suspect.name, suspect.rows)
    chance = CHANCE_OF_A_SHIFT if suspect.is_frequent else CHANCE_FOR_A_RARE_LEVEL
    if is_proven:
        return effect.is_shown(chance=chance, deviations=DEVIATIONS_AGAINST_A_PROVEN_CODE)
    if effect.is_shown(chance=chance):
        return True
    if suspect.value in SMALL_CODES or effect.is_ruled_out() or not all(other.is_frequent for other in measured):
        return False
    if is_usual_code(suspect.value) or REPEATED_DIGIT.fullmatch(str(suspect.value)):
        return len(measured) == 1 and not effect.shifts
    return True
