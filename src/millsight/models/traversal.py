"""The compiled walk from a tree's root to a row's leaf."""

import numpy as np
from numba import njit


@njit(cache=True, inline="always")
def side(cell: float, threshold: float, blank_left: bool) -> int:
    """0 for the left child and 1 for the right."""
    return int(cell > threshold) | int((cell != cell) & (not blank_left))


@njit(cache=True, nogil=True)
def sum_leaves(
    X: np.ndarray,
    roots: np.ndarray,
    feature: np.ndarray,
    threshold: np.ndarray,
    children: np.ndarray,
    blank_left: np.ndarray,
    value: np.ndarray,
) -> np.ndarray:
    total = np.zeros((len(X), value.shape[1]))
    at = np.empty(64, dtype=np.int32)
    # A block of rows descends together, so that the processor overlaps their memory reads.
    for start in range(0, len(X), len(at)):
        count = min(len(at), len(X) - start)
        for root in roots:
            at[:count] = root
            moving = True
            while moving:
                moving = False
                for i in range(count):
                    node = at[i]
                    if feature[node] >= 0:
                        at[i] = children[node, side(X[start + i, feature[node]], threshold[node], blank_left[node])]
                        moving = True
            for i in range(count):
                for k in range(value.shape[1]):
                    total[start + i, k] += value[at[i], k]
    return total
