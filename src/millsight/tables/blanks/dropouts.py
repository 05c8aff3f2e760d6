"""Zeros that a sensor wrote when it had no reading.

Most zeros are true: an ingredient left out, a step not done, a batch that failed. So a zero is a dropout only if it
is far from the other values, and nothing else in the table shows that its rows were really different. Where it is
frequent, or the column is one that can be zero, a result must show that its rows were as usual.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from statistics import NormalDist

import numpy as np

from millsight.names import words
from millsight.tables.blanks.effects import Effect, Effects, count_spells, mid_ranks
from millsight.tables.blanks.sentinels import CLEAR_GAP_DEVIATIONS, MAX_SETTING_LEVELS, SMALL_CODES

MAX_DROPOUT_SHARE = 0.1
MAX_OUTAGE_SHARE = 0.3  # For zeros with more against them than their distance.
OUTAGE_COLUMNS = 3  # So many at zero in the same rows are an outage.
MAX_LOW_SIZE = 0.5  # Of the typical value.
MAX_FAINT_SIZE = 0.05  # Of the typical value: a dead sensor's 0.1 is as good as zero.
MAX_FAINT_VALUES = 4  # With more, the sensor was reading, and the machine perhaps idle.
MAX_BETWEEN_SHARE = 0.01  # Of the rows, for readings on the way down to zero.
CHANCE_OF_A_PROPERTY_AT_ZERO = 0.001
MIN_ROWS_FOR_A_SETTING = 30  # In fewer, a setting's one zero may be a planned run.
MIN_ROWS_FOR_A_PATTERN = 3
CHANCE_OF_SEEMING_DIFFERENT = 0.01
REFERENCE_ROWS = 2000
SPIKE_QUANTILE = 0.99
UNIFORM_VARIANCE = 1 / 12
# Quantities of which there can truly be none.
AMOUNT_WORDS = frozenset(
    {"yield", "conversion", "recovery", "efficiency", "productivity", "output", "produced", "production", "good"}
    | {"scrap", "waste", "loss", "defect", "defects", "reject", "rejects", "count", "quantity", "qty", "downtime"}
    | {"amount", "dose", "dosage", "added", "addition", "additive", "admixture", "catalyst", "filler", "loading"}
    | {"impurity", "impurities", "residue", "contamination", "porosity"}
    | {"ausbeute", "ausschuss", "menge", "rendement", "rendimiento", "收率", "产量"}
)
# Quantities of which even a failed batch has some.
PROPERTY_WORDS = frozenset(
    {"temp", "temperature", "ph", "density", "viscosity", "hardness", "diameter", "thickness", "width", "length"}
)
TEMPERATURE_WORDS = frozenset({"temp", "temperature"})
MAX_AMBIENT_TEMPERATURE = 50  # Where the others are under this, 0 may be a cold day or a cold test.
# Steps that can be left out.
DURATION_WORDS = frozenset(
    {"time", "duration", "dwell", "seconds", "minutes", "hours", "days", "zeit", "dauer", "时间"}
)
STEP_UNITS = frozenset({"s", "sec", "min", "mins", "h", "hr", "hrs", "mg", "g", "kg", "ml", "ppm", "phr"})
WEIGHT_WORDS = frozenset({"weight", "mass"})


class _Kind(Enum):
    """What a column's name and role say of a zero in it."""

    AMOUNT = auto()  # It is true, as a yield's or a result's is.
    STEP = auto()  # It may be a step that was not done.
    PROPERTY = auto()  # It cannot be a reading.
    UNKNOWN = auto()


@dataclass(frozen=True)
class Zeros:
    """The columns in which zeros are far from the other values."""

    dropouts: dict[str, list[float]]  # Zero, and any numbers beside it that are blanks as well.
    kept: list[str]  # Those whose zeros may be true.


@dataclass(frozen=True, kw_only=True)
class _Strays:
    """A column's zeros, with the few numbers that are all but zero."""

    rows: np.ndarray
    values: list[float]
    typical: float  # Of the other values.
    is_clear: bool  # False where the column also has values on the way down to zero.


def find_dropouts(
    numbers: dict[str, np.ndarray], *, labels: Mapping[str, np.ndarray], results: Collection[str] = ()
) -> Zeros:
    """Sort the columns with stray zeros into those whose zeros are blanks and those that keep them.

    Parameters
    ----------
    numbers : dict of str to ndarray
        The table's columns of numbers, without their codes.
    labels : mapping of str to ndarray
        Its categories, each as whole numbers.
    results : collection of str
        Columns in which a zero may be what happened, and which a true zero elsewhere would move.
    """
    strays = {}
    for name, values in numbers.items():
        found = _find_strays(name, values)
        if found is not None:
            strays[name] = found
    if not strays:
        return Zeros(dropouts={}, kept=[])
    kinds = {name: _kind(name, results, typical=found.typical) for name, found in strays.items()}
    sensors = [name for name in strays if kinds[name] is not _Kind.AMOUNT]
    measured = numbers | {name: np.where(strays[name].rows, np.nan, numbers[name]) for name in sensors}
    reference = _Reference(measured, labels.values())
    effects = Effects(measured, labels, results)
    dropouts = {}
    for name in sensors:
        rows = strays[name].rows
        if rows.mean() > MAX_OUTAGE_SHARE or len(strays[name].values) > MAX_FAINT_VALUES or reference.sets_apart(rows):
            continue
        together = [other for other in sensors if np.array_equal(rows, strays[other].rows)]
        if _are_dropouts(strays[name], kinds[name], effects.of(name, rows), together=len(together)):
            dropouts[name] = strays[name].values
    dropouts |= _in_the_same_outages(numbers, {name: strays[name].rows for name in dropouts}, results)
    return Zeros(dropouts=dropouts, kept=[name for name in strays if name not in dropouts])


def _are_dropouts(strays: _Strays, kind: _Kind, effect: Effect, *, together: int) -> bool:
    """`together` is how many columns are zero in just these rows."""
    if kind is _Kind.PROPERTY:
        return not effect.is_shown(chance=CHANCE_OF_A_PROPERTY_AT_ZERO)
    if effect.is_shown():
        return False
    if effect.is_ruled_out() or together >= OUTAGE_COLUMNS:
        return True
    return kind is _Kind.UNKNOWN and strays.is_clear and bool(strays.rows.mean() <= MAX_DROPOUT_SHARE)


def _kind(name: str, results: Collection[str], *, typical: float) -> _Kind:
    named = set(words(name))
    if _may_be_none(name, results):
        return _Kind.AMOUNT
    if named & DURATION_WORDS:
        return _Kind.STEP
    if named & TEMPERATURE_WORDS and typical < MAX_AMBIENT_TEMPERATURE:
        return _Kind.UNKNOWN
    if named & PROPERTY_WORDS:
        return _Kind.PROPERTY
    is_rate = "/" in name or "per" in named
    if STEP_UNITS.intersection(words(name)[-1:]) and not is_rate and not named & WEIGHT_WORDS:
        return _Kind.STEP
    return _Kind.UNKNOWN


def _may_be_none(name: str, results: Collection[str]) -> bool:
    named = set(words(name))
    return bool(named & AMOUNT_WORDS) or (name in results and not named & PROPERTY_WORDS)


def _find_strays(name: str, values: np.ndarray) -> _Strays | None:
    """The zeros, if they are far from all the other values, or from all but a few that would hide them."""
    zeros = values == 0
    count = int(np.count_nonzero(zeros))
    if not count or (count > MAX_OUTAGE_SHARE * len(values) and PROPERTY_WORDS.isdisjoint(words(name))):
        return None
    is_other = np.isfinite(values) & ~zeros
    if not is_other.any():
        return None
    typical = _quantile(values[is_other], 0.5)
    is_low = is_other & (values / typical < MAX_LOW_SIZE)
    if np.count_nonzero(is_low) > MAX_OUTAGE_SHARE * len(values):
        return None
    if _are_far(values[is_other], count):
        return _Strays(rows=zeros, values=[0.0], typical=typical, is_clear=True)
    is_faint = is_low & ((np.abs(values / typical) <= MAX_FAINT_SIZE) | np.isin(values, SMALL_CODES))
    between = np.count_nonzero(is_low & ~is_faint)
    if not is_low.any() or between > min(count, max(1, MAX_BETWEEN_SHARE * len(values))):
        return None
    rows = zeros | is_faint
    rest = values[is_other & ~is_low]
    if len(np.unique(rest)) <= MAX_SETTING_LEVELS and np.count_nonzero(is_low) > MAX_FAINT_VALUES:
        return None  # A setting has low levels too.
    if not _are_far(rest, int(np.count_nonzero(rows))):
        return None
    faint_values = np.unique(values[rows] + 0.0).tolist()  # Adding zero turns −0 into 0.
    return _Strays(rows=rows, values=faint_values, typical=typical, is_clear=between == 0)


def _are_far(rest: np.ndarray, zeros: int, *, deviations: float = CLEAR_GAP_DEVIATIONS) -> bool:
    """Whether so many zeros are strays, this many standard deviations beyond every one of the other values."""
    if not len(rest) or rest.min() < 0 < rest.max():
        return False
    sizes = np.abs(rest)
    spread = np.minimum(sizes, _quantile(sizes, SPIKE_QUANTILE)).std()  # One spike must not hide them.
    if sizes.min() <= deviations * spread:
        return False
    levels, counts = np.unique(sizes, return_counts=True)
    if len(levels) == 1 or levels[0] <= 2 * np.diff(levels).min():  # Off or on, or the next step of a scale.
        return False
    if counts[0] == counts.max() > 1 and levels[-1] > 2 * levels[0]:  # Traces, with zero for less than can be seen.
        return False
    if len(levels) > MAX_SETTING_LEVELS:
        return True
    is_planned = len(rest) < MIN_ROWS_FOR_A_SETTING or zeros >= np.median(counts) / 2
    return not is_planned and bool(levels[-1] < 2 * levels[0])


def _quantile(values: np.ndarray, share: float) -> float:
    """The lower quantile, at a fraction of `np.quantile`'s cost for each of many short columns."""
    position = int(share * (len(values) - 1))
    return float(np.partition(values, position)[position])


def _in_the_same_outages(
    numbers: dict[str, np.ndarray], outages: dict[str, np.ndarray], results: Collection[str]
) -> dict[str, list[float]]:
    """Other columns that are zero only when a sensor dropped out. For a result, two sensors must have."""
    if not outages:
        return {}
    sensors_out = np.sum(list(outages.values()), axis=0)
    followers = {}
    for name, values in numbers.items():
        zeros = values == 0
        if name in outages or not zeros.any() or zeros.mean() > MAX_OUTAGE_SHARE:
            continue
        needed = 2 if _may_be_none(name, results) else 1
        is_in_outages = (sensors_out[zeros] >= needed).all()
        if is_in_outages and _are_far(values[np.isfinite(values) & ~zeros], int(zeros.sum()), deviations=1):
            followers[name] = [0.0]
    return followers


class _Reference:
    """What the table's rows are usually like."""

    def __init__(self, numbers: dict[str, np.ndarray], labels: Collection[np.ndarray]) -> None:
        self.labels = labels
        self.columns = []
        for values in numbers.values():
            known = values[np.isfinite(values) & (values != 0)]
            if (known[1:] < known[:-1]).any() and (known[1:] > known[:-1]).any():  # A counter says only where a row is.
                step = len(known) // REFERENCE_ROWS + 1
                self.columns.append((values, np.sort(known[::step])))

    def sets_apart(self, marked: np.ndarray) -> bool:
        """Whether another column shows the marked rows to be of another kind."""
        rows = np.flatnonzero(marked)
        if len(rows) < MIN_ROWS_FOR_A_PATTERN:
            return False
        if any(_has_own_level(codes, marked) for codes in self.labels):
            return True
        spells = count_spells(rows)  # Neighbouring rows are alike anyway.
        return any(self._is_unusual(values[rows], usual, spells, share=marked.mean()) for values, usual in self.columns)

    def _is_unusual(self, values: np.ndarray, usual: np.ndarray, spells: int, *, share: float) -> bool:
        """Whether these values rank too high or too low among the usual ones to be chance."""
        known = values[np.isfinite(values) & (values != 0)]
        if len(known) < MIN_ROWS_FOR_A_PATTERN:
            return False
        ranks = mid_ranks(known, ordered=usual) / len(usual)
        from_the_end = min(ranks.mean(), 1 - ranks.mean())
        if from_the_end <= share:  # They have one end of the range almost to themselves.
            return True
        standard_error = np.sqrt(UNIFORM_VARIANCE / spells)  # Of a mean of uniform ranks.
        chance = 2 * NormalDist().cdf((from_the_end - 0.5) / standard_error)
        return chance * len(self.columns) < CHANCE_OF_SEEMING_DIFFERENT


def _has_own_level(codes: np.ndarray, marked: np.ndarray) -> bool:
    """Whether the marked rows are exactly those of one category."""
    return np.array_equal(codes == codes[marked][0], marked)
