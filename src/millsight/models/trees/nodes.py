"""What the two tree growers share: how a node's rows are divided, and how the nodes become a form.

They differ in how a cut is found. `bagging` scans histograms for the best one, and `random_trees` draws a few.
"""

import numpy as np
from numba import njit

from millsight.forms import Trees


@njit(cache=True, inline="always")
def partition(rows: np.ndarray, column: np.ndarray, limit: float) -> int:
    """Move the rows whose value is at most `limit` to the front, without a branch, and give their number."""
    n_below = 0
    for position in range(len(rows)):
        row = rows[position]
        rows[position] = rows[n_below]
        rows[n_below] = row
        n_below += column[row] <= limit
    return n_below


def as_form(
    *, roots: np.ndarray, feature: np.ndarray, threshold: np.ndarray, left: np.ndarray, value: np.ndarray
) -> Trees:
    """The form of nodes whose right child follows their `left` one, and that were grown on rows without blanks."""
    return Trees(
        roots=roots,
        feature=feature,
        threshold=threshold,
        children=np.column_stack([left, left + 1]),
        blank_left=np.zeros(len(left), dtype=bool),
        value=value,
        intercept=np.zeros(value.shape[1]),
    )
