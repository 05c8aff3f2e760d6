"""Choose some of a table's rows, where all of them would cost too much."""

import math

import numpy as np


def sample_rows(count: int, most: int, seed: int | None = 0) -> np.ndarray:
    """All positions, or a seeded sample of them, in order.

    >>> len(sample_rows(100, most=5))
    5
    """
    return np.sort(np.random.default_rng(seed).permutation(count)[:most])


def evenly_spaced(count: int, most: int) -> slice:
    """Every row, or every second, third and so on, whichever first leaves at most `most`.

    >>> "abcdefg"[evenly_spaced(7, most=3)]
    'adg'
    """
    return slice(None, None, max(1, math.ceil(count / most)))
