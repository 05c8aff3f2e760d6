"""Columns that follow another: the amounts of a named recipe, or the time of a step that is sometimes skipped."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from millsight.portable import Portable

LINK_ALPHA = 1e-5  # The chance that one state's rows lie so close together in a column that does not follow it.
MAX_NAMED_WIDTH_SHARE = 0.5  # Of a column's range, that a named state's rows may cover.
MAX_UNNAMED_WIDTH_SHARE = 0.1  # The same where the states are the pieces of a number.
MIN_UNNAMED_STATE_SHARE = 0.1  # Of the rows. A rarer piece of a number is a campaign of trials, and not a step.
MIN_RANGE_ROWS = 10  # Fewer rows do not show a state's range, unless the states all but settle the column.
MAX_UNSETTLED_SHARE = 0.1  # Of a column's variance, that is left within the states that settle it.
MIN_SPARE_ROWS = 5  # Beyond one for each state.


@dataclass(frozen=True, eq=False, kw_only=True)
class Link(Portable, tag="link"):
    """In each state of the `key`, the other `columns` keep a range. A state is a category's level or a number's piece.

    Where a column is a category, its range is one level's position, or is unbounded.
    """

    key: str
    columns: tuple[str, ...]
    low: np.ndarray  # (states, columns)
    high: np.ndarray


def find_link(
    key: str, states: np.ndarray, others: pd.DataFrame, *, categories: set[str], n_states: int
) -> Link | None:
    """`states` numbers the key's state in each row, and `others` holds categories as positions. NaN is a blank."""
    by_state = others.groupby(states)
    every_state = np.arange(n_states, dtype=float)
    low = by_state.min().reindex(every_state).to_numpy(float)
    high = by_state.max().reindex(every_state).to_numpy(float)
    counts = by_state.count().reindex(every_state, fill_value=0).to_numpy()
    values = others.to_numpy(float)

    is_category = others.columns.isin(categories)
    width_share = MAX_NAMED_WIDTH_SHARE if key in categories else MAX_UNNAMED_WIDTH_SHARE
    max_widths = np.where(is_category, 0, width_share * (others.max() - others.min()))
    is_narrow = high - low <= max_widths
    is_common = counts >= (2 if key in categories else MIN_UNNAMED_STATE_SHARE * len(others))
    is_pinned = np.zeros(low.shape, dtype=bool)
    for state in np.flatnonzero((is_narrow & is_common).any(axis=1)):
        covered = ((values >= low[state]) & (values <= high[state])).sum(axis=0) / np.maximum(counts.sum(axis=0), 1)
        by_chance = counts[state] * np.minimum(covered, 1) ** np.maximum(counts[state] - 1, 0)
        is_pinned[state] = is_narrow[state] & is_common[state] & (by_chance < LINK_ALPHA)

    spare_rows = np.maximum(counts - 1, 0).sum(axis=0)
    within = np.square(others - by_state.transform("mean")).sum().to_numpy() / np.maximum(spare_rows, 1)
    is_settled = (spare_rows >= MIN_SPARE_ROWS) & (within < MAX_UNSETTLED_SHARE * others.var().to_numpy())
    is_shown = is_pinned.any(axis=0) & (counts >= MIN_RANGE_ROWS)
    is_kept = (is_pinned | is_shown | (is_settled & (counts > 0))) & (is_narrow | ~is_category)
    follows = is_kept.any(axis=0)
    if not follows.any():
        return None
    return Link(
        key=key,
        columns=tuple(others.columns[follows]),
        low=np.where(is_kept, low, -np.inf)[:, follows],
        high=np.where(is_kept, high, np.inf)[:, follows],
    )
