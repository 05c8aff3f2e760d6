"""Zeros that a sensor wrote when it had no reading.

Most zeros are true: an ingredient left out, a step not done, a batch that failed. So a zero is a dropout only if it
is rare, far from every other value, and nothing else in the table shows that its rows were really different.
"""

from collections.abc import Collection
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from millsight.data.names import words
from millsight.data.sentinels import CLEAR_GAP_DEVIATIONS, MAX_SETTING_LEVELS

MAX_DROPOUT_SHARE = 0.1
MAX_OUTAGE_SHARE = 0.3  # For zeros that are in the same rows of `OUTAGE_COLUMNS` columns.
OUTAGE_COLUMNS = 3
MIN_ROWS_FOR_A_SETTING = 30  # In fewer, a setting's one zero may be a planned run.
MIN_ROWS_FOR_A_PATTERN = 3
CHANCE_OF_SEEMING_DIFFERENT = 0.01
REFERENCE_ROWS = 2000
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


@dataclass(frozen=True)
class Zeros:
    """The columns in which a rare zero is far from every other value."""

    dropouts: list[str]
    kept: list[str]  # Those whose zeros may be true.


def find_dropouts(
    numbers: dict[str, np.ndarray], *, labels: Collection[np.ndarray] = (), results: Collection[str] = ()
) -> Zeros:
    """Sort the columns with stray zeros into those whose zeros are blanks and those that keep them.

    Parameters
    ----------
    numbers : dict of str to ndarray
        The table's columns of numbers, without their codes.
    labels : collection of ndarray
        Its categories, each as whole numbers.
    results : collection of str
        Columns in which a zero may be what happened, such as the target.
    """
    zeros = {name: values == 0 for name, values in numbers.items()}
    stray = [name for name in numbers if _are_stray(numbers[name], zeros[name])]
    if not stray:
        return Zeros(dropouts=[], kept=[])
    reference = _Reference(numbers, labels)
    sensors = [name for name in stray if not _may_be_none(name, results)]
    dropouts = []
    for name in sensors:
        together = sum(np.array_equal(zeros[name], zeros[other]) for other in sensors)
        limit = MAX_OUTAGE_SHARE if together >= OUTAGE_COLUMNS else MAX_DROPOUT_SHARE
        if zeros[name].mean() <= limit and not reference.sets_apart(zeros[name]):
            dropouts.append(name)
    dropouts += _in_the_same_outages(numbers, zeros, dropouts, results)
    kept = [name for name in stray if name not in dropouts and zeros[name].mean() <= MAX_DROPOUT_SHARE]
    return Zeros(dropouts=[name for name in numbers if name in dropouts], kept=kept)


def _may_be_none(name: str, results: Collection[str]) -> bool:
    named = set(words(name))
    return bool(named & AMOUNT_WORDS) or (name in results and not named & PROPERTY_WORDS)


def _are_stray(values: np.ndarray, zeros: np.ndarray, *, deviations: float = CLEAR_GAP_DEVIATIONS) -> bool:
    """Whether the zeros are a minority, and this many standard deviations beyond every other value."""
    if not zeros.any() or zeros.mean() > MAX_OUTAGE_SHARE:
        return False
    rest = values[np.isfinite(values) & ~zeros]
    if not len(rest) or rest.min() < 0 < rest.max():
        return False
    sizes = np.abs(rest)
    spread = np.minimum(sizes, np.quantile(sizes, 0.99, method="lower")).std()  # One spike must not hide them.
    if sizes.min() <= deviations * spread:
        return False
    levels, counts = np.unique(sizes, return_counts=True)
    if len(levels) == 1 or levels[0] <= 2 * np.diff(levels).min():  # Off or on, or the next step of a scale.
        return False
    if counts[0] == counts.max() > 1 and levels[-1] > 2 * levels[0]:  # Traces, with zero for less than can be seen.
        return False
    if len(levels) > MAX_SETTING_LEVELS:
        return True
    is_planned = len(rest) < MIN_ROWS_FOR_A_SETTING or zeros.sum() >= np.median(counts) / 2
    return not is_planned and bool(levels[-1] < 2 * levels[0])


def _in_the_same_outages(
    numbers: dict[str, np.ndarray], zeros: dict[str, np.ndarray], dropouts: list[str], results: Collection[str]
) -> list[str]:
    """Other columns that are zero only when a sensor dropped out. A result needs two such sensors to vouch for it."""
    if not dropouts:
        return []
    silent = np.sum([zeros[name] for name in dropouts], axis=0)
    return [
        name
        for name, values in numbers.items()
        if name not in dropouts
        and (silent[zeros[name]] >= (2 if _may_be_none(name, results) else 1)).all()
        and _are_stray(values, zeros[name], deviations=1)
    ]


class _Reference:
    """What the table's rows are usually like."""

    def __init__(self, numbers: dict[str, np.ndarray], labels: Collection[np.ndarray]) -> None:
        self.labels = labels
        self.columns = []
        for values in numbers.values():
            known = values[np.isfinite(values) & (values != 0)]
            steps = np.diff(known)
            if len(known) > 1 and (steps < 0).any() and (steps > 0).any():  # A counter says only where a row is.
                usual = np.sort(known[:: len(known) // REFERENCE_ROWS + 1])
                self.columns.append((values, usual))

    def sets_apart(self, marked: np.ndarray) -> bool:
        """Whether another column shows the marked rows to be of another kind."""
        rows = np.flatnonzero(marked)
        if len(rows) < MIN_ROWS_FOR_A_PATTERN:
            return False
        if any(_has_own_level(codes, marked) for codes in self.labels):
            return True
        spells = 1 + int(np.count_nonzero(np.diff(rows) > 1))  # Neighbouring rows are alike anyway.
        return any(self._is_unusual(values[rows], usual, spells, share=marked.mean()) for values, usual in self.columns)

    def _is_unusual(self, values: np.ndarray, usual: np.ndarray, spells: int, *, share: float) -> bool:
        """Whether these values rank too high or too low among the usual ones to be chance."""
        values = values[np.isfinite(values) & (values != 0)]
        if len(values) < MIN_ROWS_FOR_A_PATTERN:
            return False
        ranks = (np.searchsorted(usual, values, "left") + np.searchsorted(usual, values, "right")) / (2 * len(usual))
        from_the_end = min(ranks.mean(), 1 - ranks.mean())
        if from_the_end <= share:  # They have one end of the range almost to themselves.
            return True
        standard_error = np.sqrt(1 / (12 * spells))  # Of a mean of uniform ranks.
        chance = 2 * NormalDist().cdf((from_the_end - 0.5) / standard_error)
        return chance * len(self.columns) < CHANCE_OF_SEEMING_DIFFERENT


def _has_own_level(codes: np.ndarray, marked: np.ndarray) -> bool:
    """Whether the marked rows are exactly those of one category."""
    return np.array_equal(codes == codes[marked][0], marked)
