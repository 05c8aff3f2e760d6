"""Orthogonal arrays, as each factor's level in each run, numbered from zero."""

from collections.abc import Sequence
from itertools import combinations
from string import ascii_lowercase

import numpy as np
import pydoe

MAX_FRACTION_RUNS = 256
MAX_PLACKETT_BURMAN_RUNS = 64
GENERATOR_STARTS = 12
MOMENTS = np.array([3, 4, 5, 6])  # In turn, they rank fractions as the counts of words of these lengths do.
NUMERALS = {3: "III", 4: "IV", 5: "V"}


def orthogonal_array(sizes: Sequence[int], n_runs: int) -> tuple[np.ndarray, str] | None:
    """An array for factors with these numbers of levels, and its name, if a classical one has so many runs."""
    n_factors = len(sizes)
    if set(sizes) != {2}:
        return _taguchi(sizes, n_runs)
    if n_factors >= n_runs or n_runs % 4:
        return None
    if n_runs.bit_count() == 1 and n_runs <= MAX_FRACTION_RUNS:
        signs = regular_fraction(n_factors, n_runs)
        resolution = NUMERALS.get(_resolution(signs), "VI or more")
        return _positions(signs), f"fractional factorial of resolution {resolution}"
    if n_runs > MAX_PLACKETT_BURMAN_RUNS or n_runs > 1 + n_factors * (n_factors + 1) // 2:
        return None  # With runs enough for every interaction, an optimal plan makes more of them.
    if n_runs % 8 == 0 and 2 * n_factors <= n_runs:
        half = np.column_stack([pydoe.pbdesign(n_runs // 2 - 1), np.ones(n_runs // 2)])[:, :n_factors]
        return _positions(np.vstack([half, -half])), "folded Plackett–Burman design"
    return _positions(pydoe.pbdesign(n_runs - 1)[:, :n_factors]), "Plackett–Burman design"


def regular_fraction(n_factors: int, n_runs: int) -> np.ndarray:
    """Signs. The generators are exchanged one at a time for the least aberration, from several starts."""
    n_basic = n_runs.bit_length() - 1
    letters = ascii_lowercase[:n_basic]
    words = ["".join(word) for size in range(1, n_basic + 1) for word in combinations(letters, size)]
    columns = pydoe.fracfact(" ".join(words))
    generators = np.arange(n_basic, len(words))
    odd = generators[[len(words[k]) % 2 == 1 for k in generators]]  # Any set of these has resolution IV.
    n_added = n_factors - n_basic
    rng = np.random.default_rng(0)
    found = []
    for start in range(GENERATOR_STARTS):
        pool = odd if start % 2 and len(odd) >= n_added else generators
        chosen = np.r_[np.arange(n_basic), rng.choice(pool, n_added, replace=False)]
        found.append(_least_aberration(columns, chosen, n_basic))
    return columns[:, min(found, key=lambda chosen: tuple(_moments(columns[:, chosen].sum(axis=1))))]


def _least_aberration(columns: np.ndarray, chosen: np.ndarray, n_basic: int) -> np.ndarray:
    has_changed = True
    while has_changed:
        has_changed = False
        for slot in range(n_basic, len(chosen)):
            others = np.delete(chosen, slot)
            options = np.r_[chosen[slot], np.setdiff1d(np.arange(columns.shape[1]), chosen)]
            moments = _moments(columns[:, others].sum(axis=1)[:, None] + columns[:, options])
            best = np.lexsort(moments[::-1])[0]
            chosen[slot] = options[best]
            has_changed |= bool(best)
    return np.r_[chosen[:n_basic], np.sort(chosen[n_basic:])]


def _moments(row_sums: np.ndarray) -> np.ndarray:
    return np.array([np.sum(row_sums**power, axis=0) for power in MOMENTS])


def _resolution(signs: np.ndarray) -> int:
    """The length of the shortest word: the first moment of the rows' sums that exceeds a full factorial's."""
    n_factors = signs.shape[1]
    of_full = (0, 3 * n_factors**2 - 2 * n_factors, 0)
    means = _moments(signs.sum(axis=1)) / len(signs)
    return int(next((power for power, mean, full in zip(MOMENTS, means, of_full, strict=False) if mean > full), 0))


def _taguchi(sizes: Sequence[int], n_runs: int) -> tuple[np.ndarray, str] | None:
    for name in pydoe.list_orthogonal_arrays():
        array = pydoe.get_orthogonal_array(name)
        if len(array) != n_runs:
            continue
        free = [np.unique(column, return_inverse=True)[1] for column in array.T]
        taken = []
        for size in sizes:
            position = next((k for k, column in enumerate(free) if column.max() + 1 == size), None)
            if position is not None:
                taken.append(free.pop(position))
        if len(taken) == len(sizes) and all(_is_crossed(*pair) for pair in combinations(taken, 2)):
            return np.column_stack(taken), "orthogonal array"
    return None


def _is_crossed(first: np.ndarray, second: np.ndarray) -> bool:
    counts = np.bincount(first * (second.max() + 1) + second, minlength=(first.max() + 1) * (second.max() + 1))
    return not np.ptp(counts)


def _positions(signs: np.ndarray) -> np.ndarray:
    return (signs > 0).astype(int)
