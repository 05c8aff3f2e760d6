"""The compiled walk from a tree's root to a row's leaf."""

import numpy as np
from numba import njit

LEFT, RIGHT, COLUMN = range(3)  # The entries of a node's links.
ROWS_PER_BLOCK = 64  # These descend together, so that the processor overlaps their memory reads.


@njit(cache=True, inline="always")
def side(cell: float, threshold: float, blank_left: bool) -> int:
    """`LEFT` or `RIGHT`, computed without a branch."""
    is_blank = cell != cell
    return int(cell > threshold) | int(is_blank & (not blank_left))


@njit(cache=True, nogil=True)
def lay_out(roots: np.ndarray, feature: np.ndarray, children: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each tree's depth, and each node's links. A leaf leads to itself, so the walk needs no branch."""
    depths = np.zeros(len(roots), dtype=np.int64)
    links = np.zeros((len(feature), 3), dtype=np.uint32)
    for tree in range(len(roots)):
        pending = [(np.int64(roots[tree]), 0)]
        while pending:
            node, depth = pending.pop()
            depths[tree] = max(depths[tree], depth)
            if feature[node] < 0:
                links[node, LEFT] = node
                links[node, RIGHT] = node
                continue
            links[node, COLUMN] = feature[node]
            for way in range(2):
                links[node, way] = children[node, way]
                pending.append((np.int64(children[node, way]), depth + 1))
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
    """For each row, the sum of the values of the leaves that it reaches, of shape (rows, outputs)."""
    totals = np.zeros((value.shape[1], len(X)))
    node_of_row = np.empty(ROWS_PER_BLOCK, dtype=np.uint32)
    for start in range(0, len(X), ROWS_PER_BLOCK):
        block = X[start : start + ROWS_PER_BLOCK]
        has_blanks = np.isnan(block).any()
        for tree in range(len(roots)):
            node_of_row[: len(block)] = roots[tree]
            for _ in range(depths[tree]):
                moved = np.uint32(0)  # Stays zero once every row is at a leaf.
                for i in range(len(block)):
                    node = node_of_row[i]
                    cell = block[i, links[node, COLUMN]]
                    way = side(cell, threshold[node], blank_left[node]) if has_blanks else cell > threshold[node]
                    node_of_row[i] = links[node, np.uint8(way)]
                    moved |= node_of_row[i] ^ node
                if not moved:
                    break
            for output in range(len(totals)):
                block_totals = totals[output, start : start + ROWS_PER_BLOCK]
                for i in range(len(block)):
                    block_totals[i] += value[node_of_row[i], output]
    return totals.T
