"""Numbers such as -999 that an instrument writes in place of a blank."""

import re
from collections import Counter

import numpy as np

USUAL = (-999.0, -9999.0)
OVERFLOW = 1e30  # Meters write 9.9e37 for a reading beyond their range.


def find_sentinels(columns: dict[str, np.ndarray]) -> dict[str, list[float]]:
    """For each column, the codes that are blanks in it, including those that only later files may hold.

    A code is an extreme far from the column's other values, and either all nines or the same negative whole number
    in three columns.
    """
    ranges = {name: (np.fmin.reduce(values), np.fmax.reduce(values)) for name, values in columns.items()}
    minima = Counter(low for low, _ in ranges.values())
    found: dict[str, list[float]] = {name: [] for name in columns}
    for name, values in columns.items():
        low, high = ranges[name]
        shared = low < 0 and low % 1 == 0 and minima[low] >= 3
        for code in (low, high):
            nines = bool(re.fullmatch(r"-99+\.(0|9+|25)|999+\.(0|9+)", str(code))) or abs(code) >= OVERFLOW
            if (nines or (shared and code == low)) and _stands_apart(code, values, nines):
                found[name].append(float(code))
        if found[name]:
            rest = values[~np.isin(values, found[name])]
            ranges[name] = np.fmin.reduce(rest, initial=np.inf), np.fmax.reduce(rest, initial=-np.inf)
    codes = {*USUAL, *(code for own in found.values() for code in own if code <= -99)}
    return {name: sorted({*own, *(c for c in codes if c < ranges[name][0] * 5)}) for name, own in found.items()}


def _stands_apart(code: float, values: np.ndarray, nines: bool) -> bool:
    rest = values[np.isfinite(values) & (values != code)]
    if not len(rest):
        return code in USUAL
    gap = np.abs(rest - code).min()
    if code > 0:
        return bool(gap > 5 * np.ptp(rest) and code > 3 * rest.max() and np.ptp(rest) > 0)
    if nines:
        return bool((rest.min() >= 0 and (code <= -999 or gap > rest.std())) or gap > np.ptp(rest))
    return bool(len(np.unique(rest)) > 10 and gap > (1 if rest.min() >= 0 else 5) * max(rest.std(), 1))
