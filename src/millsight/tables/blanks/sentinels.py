"""Numbers such as -999 that an instrument writes in place of a blank."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

USUAL = (-999.0, -9999.0)
NINES = re.compile(r"-99+\.(0|9+|25)|999+\.(0|9+)")
FULL_REGISTERS = (-32768.0, -32767.0, 32767.0, 65535.0, -3276.8, 3276.7, 6553.5)  # The ends of 16 bits.
OVERFLOW = 1e30  # Meters write 9.9e37 for a reading beyond their range.
SMALL_CODES = (-1.0, -9.0)
HIGHEST_LARGE_CODE = -99.0  # From here down, a code is too far below zero to be a slightly negative reading.
MAX_SETTING_LEVELS = 10  # A column with more distinct values is a measurement.
CLEAR_GAP_STEPS = 5  # A clear gap is this many times the widest step among the nearest values.
LIKELY_GAP_STEPS = 2  # Enough for a number that another column has shown to be a code.
CLEAR_GAP_DEVIATIONS = 3
GAP_DEVIATIONS_AMONG_NEGATIVES = 5
HIGH_NINES_GAP_RANGES = 5  # 999 may be a true value, so it must lie this many ranges above the others.
HIGH_NINES_RATIO = 3  # And be this many times the greatest of them.
LARGE_CODE_RATIO = 5  # A later file's code must be this many times as far below zero as any true value.
SHARING_COLUMNS = 3  # So many with one minimum suggest a code.
SHARING_LONE_COLUMNS = 2  # Enough where it is each one's only negative value.


def find_sentinels(
    columns: dict[str, np.ndarray], *, levels: Mapping[str, Collection[float]] | None = None
) -> dict[str, list[float]]:
    """For each column, the codes that are blanks in it, including those that only later files may hold.

    A code is an extreme that is far from the column's other values, and that has a code's look or is the same in
    several columns. Once one column has shown it to be a code, less is asked of it in the others. `levels` are, by
    column, the numbers that are known to be true.
    """
    true_levels = levels or {}
    by_name = {name: _Column(values, true_levels.get(name, ())) for name, values in columns.items()}
    suspects = [column for column in by_name.values() if column.low not in column.levels]
    minima = Counter(column.low for column in suspects)
    lone_minima = Counter(column.low for column in suspects if _has_lone_negative(column))
    for column in by_name.values():
        column.remove_codes(partial(_is_code, minima=minima, lone_minima=lone_minima))
    known = {code for column in by_name.values() for code in column.codes}
    sentinels = {}
    for name, column in by_name.items():
        column.remove_codes(partial(_is_known_code, known=known))
        in_later_files = [code for code in (*USUAL, *known) if _could_only_be_a_code(code, column.low)]
        sentinels[name] = sorted({*column.codes, *in_later_files})
    return sentinels


def is_never_set(value: float) -> bool:
    """Whether it is all nines, a full register or an overflow, which nobody chooses as a setting."""
    return bool(NINES.fullmatch(str(value))) or value in FULL_REGISTERS or abs(value) >= OVERFLOW


def is_usual_code(value: float) -> bool:
    """Of a negative whole number. -196 may be liquid nitrogen, and -20 a freezer."""
    return value in SMALL_CODES or value % 100 == 0


@dataclass(frozen=True, eq=False)
class _Extreme:
    """A column's least or greatest value, beside its others."""

    value: float
    column: np.ndarray

    @cached_property
    def rest(self) -> np.ndarray:
        return self.column[np.isfinite(self.column) & (self.column != self.value)]

    @cached_property
    def distances(self) -> np.ndarray:
        """To each other distinct value, nearest first."""
        return np.unique(np.abs(self.rest - self.value))

    @property
    def gap(self) -> float:
        return float(self.distances[0])

    @property
    def is_repeated(self) -> bool:
        return bool(np.count_nonzero(self.column == self.value) > 1)

    @property
    def is_only_negative(self) -> bool:
        return bool(self.value < 0 and len(self.rest) and self.rest.min() >= 0)

    @property
    def is_among_measurements(self) -> bool:
        return len(self.distances) > MAX_SETTING_LEVELS

    def is_steps_away(self, steps: int) -> bool:
        """Whether the gap is over this many times any step between the nearest other values."""
        widest_step = np.diff(self.distances[:MAX_SETTING_LEVELS]).max(initial=0)
        return bool(self.gap > steps * widest_step)


class _Column:
    """A column's values, less the codes that were found so far."""

    def __init__(self, values: np.ndarray, levels: Collection[float]) -> None:
        self.levels = set(levels)
        self.codes: list[float] = []
        self._keep(values)

    def remove_codes(self, is_code: Callable[[_Extreme], bool]) -> None:
        """Work inwards, since one code may hide another."""
        while len(self.values):
            found = [end for end in {self.low, self.high} - self.levels if is_code(_Extreme(end, self.values))]
            if not found:
                return
            self.codes += found
            self._keep(self.values[~np.isin(self.values, found)])

    def _keep(self, values: np.ndarray) -> None:
        self.values = values
        self.low = float(np.fmin.reduce(values, initial=np.inf))
        self.high = float(np.fmax.reduce(values, initial=-np.inf))


def _is_negative_whole(value: float) -> bool:
    return value < 0 and value.is_integer()


def _has_lone_negative(column: _Column) -> bool:
    return _is_negative_whole(column.low) and _is_lone_negative(_Extreme(column.low, column.values))


def _is_lone_negative(extreme: _Extreme) -> bool:
    """Whether it is the only negative value, and neither a setting's level nor the tail of a measurement."""
    if not extreme.is_only_negative:
        return False
    if not extreme.is_among_measurements:
        return extreme.value in SMALL_CODES and bool(extreme.rest.min() >= MAX_SETTING_LEVELS * -extreme.value)
    if extreme.gap > CLEAR_GAP_DEVIATIONS * extreme.rest.std():
        return True
    return extreme.is_repeated and extreme.is_steps_away(CLEAR_GAP_STEPS)


def _is_code(extreme: _Extreme, *, minima: Counter[float], lone_minima: Counter[float]) -> bool:
    """Whether it is a code on its own evidence, or with that of the columns that have the same minimum."""
    value = extreme.value
    if np.isinf(value):  # The column is blank.
        return False
    if is_never_set(value):
        return _is_far_for_nines(extreme)
    if not _is_negative_whole(value):
        return False
    if minima[value] >= SHARING_COLUMNS and _is_far_for_a_shared_minimum(extreme):
        return True
    return (is_usual_code(value) or lone_minima[value] >= SHARING_LONE_COLUMNS) and _is_lone_negative(extreme)


def _is_far_for_nines(extreme: _Extreme) -> bool:
    rest = extreme.rest
    if not len(rest):
        return extreme.value in USUAL
    width = np.ptp(rest)
    if extreme.value > 0:
        is_apart = width > 0 and extreme.gap > HIGH_NINES_GAP_RANGES * width
        return bool(is_apart and extreme.value > HIGH_NINES_RATIO * rest.max())
    if extreme.is_only_negative and (extreme.value <= max(USUAL) or extreme.gap > rest.std()):
        return True
    return bool(extreme.gap > width)


def _is_far_for_a_shared_minimum(extreme: _Extreme) -> bool:
    if not extreme.is_among_measurements:
        return False
    deviations = 1 if extreme.is_only_negative else GAP_DEVIATIONS_AMONG_NEGATIVES
    return bool(extreme.gap > deviations * max(extreme.rest.std(), 1))


def _is_known_code(extreme: _Extreme, *, known: set[float]) -> bool:
    """Whether another column's code stands apart in this one too."""
    if extreme.value not in known:
        return False
    if not len(extreme.rest):
        return extreme.value <= HIGHEST_LARGE_CODE  # A sensor that never answered.
    if not extreme.is_among_measurements and -extreme.value in extreme.rest:
        return False  # A factor at -1 and +1.
    if extreme.is_only_negative and extreme.value <= HIGHEST_LARGE_CODE:
        return True
    if len(extreme.distances) == 1:  # With no steps to compare, only sizes can tell.
        return _could_only_be_a_code(extreme.value, float(extreme.rest[0]))
    conspicuous = extreme.is_repeated or extreme.is_only_negative or extreme.gap > extreme.rest.std()
    return conspicuous and extreme.is_steps_away(LIKELY_GAP_STEPS)


def _could_only_be_a_code(code: float, low: float) -> bool:
    """Whether a column whose true values reach down to `low` could not come to hold this number."""
    if code <= HIGHEST_LARGE_CODE:
        return code < LARGE_CODE_RATIO * low
    return code < 0 and low > -code
