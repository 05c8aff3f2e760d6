"""The compiled part of the rule search: count a set's rows, and propose its best test from its histograms.

Sets of rows are bitsets. One pass over a set's histograms compares every column and threshold.
"""

import math

import numpy as np
from numba import njit

from millsight.explain.bits import WORD_BITS, count_ones

N_BINS = 128  # Bin 0 holds blank numbers, and categories that are too rare to name.
MAX_SCANNED_ROWS = 3000  # A test is proposed from about this many rows of a set, and judged on all of them.
AT_MOST, ABOVE, EQUAL, UNEQUAL = range(4)  # The kinds of test.
NEGATIVE, POSITIVE = range(2)


def as_bitset(flags: np.ndarray) -> np.ndarray:
    """From a flag for each row to a bit for each row."""
    words = np.zeros(math.ceil(len(flags) / WORD_BITS), np.uint64)
    packed = np.packbits(flags, bitorder="little")
    words.view(np.uint8)[: len(packed)] = packed
    return words


def members(rows: np.ndarray) -> np.ndarray:
    """The positions of the rows in a bitset.

    >>> members(as_bitset(np.array([True, False, True]))).tolist()
    [0, 2]
    """
    flags = np.unpackbits(rows.view(np.uint8), bitorder="little")
    return np.flatnonzero(flags.view(bool))


@njit(cache=True, nogil=True)
def count_rows(rows: np.ndarray, positive: np.ndarray) -> tuple[int, int]:
    """The numbers of a set's positive and negative rows."""
    n_positive = 0
    n_rows = 0
    for k in range(len(rows)):
        n_positive += count_ones(rows[k] & positive[k])
        n_rows += count_ones(rows[k])
    return n_positive, n_rows - n_positive


@njit(cache=True, nogil=True)
def histograms(bins: np.ndarray, rows: np.ndarray, positive: np.ndarray) -> np.ndarray:
    """Counts of shape (negative or positive, columns, bins) over the first rows of a set."""
    counts = np.zeros((2, bins.shape[1], N_BINS), np.uint16)
    one = np.uint64(1)
    n_scanned = 0
    for k in range(len(rows)):
        word = rows[k]
        while word:
            lowest_bit = word & (~word + one)
            word ^= lowest_bit
            row = bins[WORD_BITS * k + count_ones(lowest_bit - one)]
            class_counts = counts[POSITIVE if positive[k] & lowest_bit else NEGATIVE]
            for j in range(len(row)):
                class_counts[j, row[j]] += 1
            n_scanned += 1
        if n_scanned >= MAX_SCANNED_ROWS:
            break
    return counts


@njit(cache=True, nogil=True)
def best_test(
    counts: np.ndarray, n_bins: np.ndarray, is_category: np.ndarray, cost: float
) -> tuple[int, int, int, bool]:
    """The column, kind and bin of the test whose rows are worth most, and whether blanks should pass it.

    A positive row is worth 1 and a negative one −`cost`. Only each column's first `n_bins` bins are tried.
    """
    total = counts[POSITIVE, 0].sum() - cost * counts[NEGATIVE, 0].sum()
    best = (0, ABOVE, 0, True)
    best_worth = -np.inf
    for j in range(len(n_bins)):
        blanks = counts[POSITIVE, j, 0] - cost * counts[NEGATIVE, j, 0]
        kept_blanks = max(blanks, 0.0)
        below = -blanks  # Bin 0 is added next, and blanks are not below any number.
        for b in range(1 if is_category[j] else 0, n_bins[j]):
            in_bin = counts[POSITIVE, j, b] - cost * counts[NEGATIVE, j, b]
            below += in_bin
            if is_category[j]:
                kind, opposite_kind = EQUAL, UNEQUAL
                worth = in_bin
                opposite_worth = total - in_bin
            else:
                kind, opposite_kind = AT_MOST, ABOVE
                worth = below + kept_blanks
                opposite_worth = total - blanks - below + kept_blanks
            if max(worth, opposite_worth) > best_worth:
                best_worth = max(worth, opposite_worth)
                or_blank = blanks > 0 and not is_category[j]
                best = (j, opposite_kind if opposite_worth > worth else kind, b, or_blank)
    return best
