"""Blank the numbers that stand for no reading, and say which they were."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

import numpy as np

from millsight.findings import Finding, Remedy
from millsight.preparation.encoder import text_of
from millsight.wording import listing

KEEP_THEM = Remedy("To keep such numbers", "data.read.sentinels", ())
BLANK_THEM = "If they mean that nothing was measured, empty those cells."


def numbers_among(markers: Iterable[str]) -> list[float]:
    """The ways to write a blank that are numbers.

    >>> numbers_among(["n.d.", "-1", "0,5", "nan"])
    [-1.0, 0.5]
    """
    numbers = []
    for marker in markers:
        try:
            numbers.append(float(marker.replace(",", ".")))
        except ValueError:
            continue
    return [number for number in numbers if np.isfinite(number)]


def without(values: np.ndarray, codes: Collection[float]) -> np.ndarray:
    """The values, with NaN for these codes and for infinities."""
    blank = np.isinf(values)
    for code in codes:
        blank |= values == code
    return np.where(blank, np.nan, values) if blank.any() else values


@dataclass
class Blanked:
    """A tally of the cells whose numbers were read as blanks."""

    cells: dict[float, dict[str, int]] = field(default_factory=dict)  # For each code, how many in each column.
    kept_zeros: list[str] = field(default_factory=list)  # Columns whose stray zeros may be true.
    kept_levels: dict[str, list[float]] = field(default_factory=dict)  # By column, numbers that only look like codes.

    def blank(self, name: str, values: np.ndarray, codes: Collection[float]) -> np.ndarray:
        """The values without these codes, which are counted."""
        coded = np.isin(values, list(codes))
        if not coded.any():
            return values
        for code, count in zip(*np.unique(values[coded], return_counts=True), strict=True):
            self.cells.setdefault(float(code), {})[name] = int(count)
        return np.where(coded, np.nan, values)

    def findings(self) -> list[Finding]:
        """The codes that were blanked, and the numbers that looked like codes but were kept."""
        findings = []
        for code, counts in sorted(self.cells.items()):
            message = f"{text_of(code)} was read as a blank in {sum(counts.values()):,} cells: {listing(counts)}."
            findings.append(Finding("sentinels", message, columns=tuple(counts), remedies=(KEEP_THEM,)))
        for level in sorted({level for levels in self.kept_levels.values() for level in levels}):
            names = tuple(name for name, levels in self.kept_levels.items() if level in levels)
            message = f"{text_of(level)} could be a code for no reading, but was kept as a setting: {listing(names)}."
            findings.append(Finding("levels", message, BLANK_THEM, columns=names))
        if self.kept_zeros:
            message = f"Zeros, far from every other value, were kept as true: {listing(self.kept_zeros)}."
            findings.append(Finding("zeros", message, BLANK_THEM, columns=tuple(self.kept_zeros)))
        return findings
