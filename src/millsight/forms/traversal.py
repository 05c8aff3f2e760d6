"""The compiled walk from a tree's root to a row's leaf."""

import numpy as np
from numba import njit


@njit(cache=True, inline="always")
def side(cell: float, threshold: float, blank_left: bool) -> int:
    """0 for the left child and 1 for the right."""
    return int(cell > threshold) | int((cell != cell) & (not blank_left))


@njit(cache=True, nogil=True)
def lay_out(roots: np.ndarray, feature: np.ndarray, children: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each tree's depth, and each node's column and children. A leaf leads to itself, so the walk needs no branch."""
    depths, links = np.zeros(len(roots), dtype=np.int64), np.zeros((len(feature), 3), dtype=np.uint32)
    for tree in range(len(roots)):
        stack = [(np.int64(roots[tree]), 0)]
        while stack:
            node, depth = stack.pop()
            depths[tree], links[node, :2] = max(depths[tree], depth), node
            if feature[node] >= 0:
                links[node, :2], links[node, 2] = children[node], feature[node]
                stack.append((np.int64(children[node, 0]), depth + 1))
                stack.append((np.int64(children[node, 1]), depth + 1))
    return depths, links


@njit(cache=True, nogil=True)
def sum_leaves(
    X: np.ndarray,
    roots: np.ndarray,
    depths: np.ndarray,
    links: np.ndarray,
    threshold: np.ndarray,
    blank_left: np.ndarray,
    value: np.ndarray,
) -> np.ndarray:
    total, at = np.zeros((value.shape[1], len(X))), np.empty(64, dtype=np.uint32)
    # A block of rows descends together, so that the processor overlaps their memory reads.
    for start in range(0, len(X), len(at)):
        block = X[start : start + len(at)]
        blanks = np.isnan(block).any()
        for tree in range(len(roots)):
            at[: len(block)] = roots[tree]
            for _ in range(depths[tree]):
                moved = np.uint32(0)
                for i in range(len(block)):
                    node = at[i]
                    cell = block[i, links[node, 2]]
                    right = side(cell, threshold[node], blank_left[node]) if blanks else cell > threshold[node]
                    at[i] = links[node, np.uint8(right)]
                    moved |= at[i] ^ node
                if not moved:
                    break
            for k in range(len(total)):
                sums = total[k, start : start + len(at)]
                for i in range(len(block)):
                    sums[i] += value[at[i], k]
    return total.T
