"""The parts of a column's range that production has visited."""

import numpy as np

MAX_LEVELS = 20
MIN_ROWS_PER_LEVEL = 3  # On average.
MIN_GAP_SHARE = 0.1  # Of the range that the gap splits.
MIN_TAIL_GAP_SHARE = 0.2  # Where few rows lie beyond it, since a tail is always sparse.
TAIL_SHARE = 0.05  # Of the rows.
GAP_ALPHA = 0.01  # The chance that evenly scattered rows leave a gap that counts.
MAX_STRAY_ROWS = 2
MAX_STRAY_SHARE = 0.03  # Of the rows.
MIN_STRAY_LEVEL_GAP_SHARE = 0.75  # A level that was seldom used is a stray only if it is this far from the others.


def visited_pieces(values: np.ndarray) -> np.ndarray:
    """(pieces, 2): the low and high end of each, in rising order. A level is a piece of no width.

    A stray reading or two, far from all the others, are in no piece.

    >>> visited_pieces(np.r_[0, np.tile([0.5, 0.6], 30)]).tolist()
    [[0.5, 0.5], [0.6, 0.6]]
    >>> visited_pieces(np.r_[np.full(20, 30), np.arange(825, 900)]).tolist()
    [[30.0, 30.0], [825.0, 899.0]]
    """
    ordered = np.sort(values[np.isfinite(values)]).astype(float)
    max_stray_rows = min(MAX_STRAY_ROWS, MAX_STRAY_SHARE * len(ordered))
    distinct = np.unique(ordered)
    if len(distinct) <= min(MAX_LEVELS, len(ordered) / MIN_ROWS_PER_LEVEL):
        levels = np.unique(_without_far_strays(ordered, max_stray_rows))
        return np.column_stack([levels, levels])
    runs = [run for part in _split_at_wide_gaps(ordered) for run in _split_at_gaps(part)]
    common_runs = [run for run in runs if len(run) > max_stray_rows] or runs
    return np.array([(run[0], run[-1]) for run in common_runs])


def piece_of(values: np.ndarray, pieces: np.ndarray) -> np.ndarray:
    """The position of the piece that is nearest to each value."""
    middles_of_gaps = (pieces[:-1, 1] + pieces[1:, 0]) / 2
    return np.searchsorted(middles_of_gaps, values)


def _without_far_strays(ordered: np.ndarray, max_stray_rows: float) -> np.ndarray:
    if len(np.unique(ordered)) <= 2:
        return ordered
    spacings = np.diff(ordered)
    fewer, more = sorted(np.split(ordered, [spacings.argmax() + 1]), key=len)
    is_far = spacings.max() >= MIN_STRAY_LEVEL_GAP_SHARE * np.ptp(ordered)
    return more if is_far and len(fewer) <= max_stray_rows else ordered


def _split_at_wide_gaps(ordered: np.ndarray) -> list[np.ndarray]:
    """At once, since the few rows beyond one such gap could not show the next."""
    shares = np.diff(ordered) / (np.ptp(ordered) or 1)
    is_gap = (shares >= MIN_TAIL_GAP_SHARE) & (_chance_of_gap(shares, len(ordered)) <= GAP_ALPHA)
    return np.split(ordered, np.flatnonzero(is_gap) + 1)


def _split_at_gaps(ordered: np.ndarray) -> list[np.ndarray]:
    """Split at the widest gap, and then each side by its own range."""
    n_rows = len(ordered)
    if ordered[0] == ordered[-1]:
        return [ordered]
    shares = np.diff(ordered) / np.ptp(ordered)
    rows_below = np.arange(1, n_rows)
    is_in_tail = np.minimum(rows_below, n_rows - rows_below) < TAIL_SHARE * n_rows
    is_wide = shares >= np.where(is_in_tail, MIN_TAIL_GAP_SHARE, MIN_GAP_SHARE)
    widest = int(np.argmax(np.where(is_wide, shares, 0)))
    if not is_wide[widest] or _chance_of_gap(shares[widest], n_rows) > GAP_ALPHA:
        return [ordered]
    below, above = np.split(ordered, [widest + 1])
    return _split_at_gaps(below) + _split_at_gaps(above)


def _chance_of_gap(share: np.ndarray, n_rows: int) -> np.ndarray:
    """An upper bound on the chance that evenly scattered rows leave this share of their range empty."""
    return (n_rows - 1) * (1 - share) ** (n_rows - 2)
