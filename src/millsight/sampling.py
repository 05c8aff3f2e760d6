"""Take some of a table's rows at a time, where all of them would cost too much."""

import math

import numpy as np


def sample_rows(count: int, most: int, seed: int | None = 0) -> np.ndarray:
    """All positions, or a seeded sample of them, in order.

    >>> len(sample_rows(100, most=5))
    5
    """
    shuffled = np.random.default_rng(seed).permutation(count)
    return np.sort(shuffled[:most])


def evenly_spaced(count: int, most: int) -> slice:
    """Every row, or every second, third and so on, whichever first leaves at most `most`.

    >>> "abcdefg"[evenly_spaced(7, most=3)]
    'adg'
    """
    step = max(1, math.ceil(count / most))
    return slice(None, None, step)


def row_blocks(count: int, size: int) -> list[slice]:
    """Consecutive blocks that cover all the rows. No rows make one empty block.

    >>> ["abcdefg"[block] for block in row_blocks(7, size=3)]
    ['abc', 'def', 'g']
    """
    return [slice(start, start + size) for start in range(0, max(count, 1), size)]
