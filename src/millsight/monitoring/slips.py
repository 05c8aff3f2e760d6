"""Lone values far from all the others, as after a slipped decimal mark. One of them can outweigh a period's mean."""

import numpy as np

MIN_VALUES = 12  # Fewer do not show what is usual.
VALUES_PER_SLIP = 20  # At each end. More than that are the process's own.
MIN_DISTANCE_IN_RANGES = 3.0  # Beyond the range of the others.


def are_slips(values: np.ndarray) -> np.ndarray:
    """Which of them are such. A blank is not.

    >>> are_slips(np.r_[np.linspace(78, 82, 20), 8000, np.nan]).nonzero()[0].tolist()
    [20]
    """
    known = np.sort(values[np.isfinite(values)])
    if len(known) < MIN_VALUES:
        return np.zeros(len(values), dtype=bool)
    most = max(1, len(known) // VALUES_PER_SLIP)
    low, high = known[[most, -most - 1]]
    margin = MIN_DISTANCE_IN_RANGES * (high - low) if low < high else np.inf
    return (values < low - margin) | (values > high + margin)
