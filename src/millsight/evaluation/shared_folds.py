"""One set of folds for several targets of one table, which may each lack a result in other rows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from millsight.dataset.dataset import Dataset
from millsight.evaluation.splits import Folds, Split

MIN_KEPT_SHARE = 0.6  # Of the folds. A target that can use fewer is better scored on folds of its own.


def shared_splits(datasets: Sequence[Dataset], folds: Folds, *, min_rows: int) -> list[list[Split] | None]:
    """Each dataset's part of the same splits of the table, or None if its rows lie in too few of them.

    Rows that any of the datasets keeps together stay together. All of them have times, or none has.
    """
    rows = np.unique(np.concatenate([data.rows for data in datasets]))
    places = [np.searchsorted(rows, data.rows) for data in datasets]
    strata = _strata(datasets, places, n_rows=len(rows))
    splits = folds.split(
        strata,
        is_classification=bool(strata.any()),
        groups=_merged_groups(datasets, places, n_rows=len(rows)),
        times=_times(datasets, rows),
        min_rows=min_rows,
    )
    parts = [_own_part(splits, data, own, min_rows=min_rows) for data, own in zip(datasets, places, strict=True)]
    return [part if len(part) >= MIN_KEPT_SHARE * len(splits) else None for part in parts]


def _strata(datasets: Sequence[Dataset], places: list[np.ndarray], *, n_rows: int) -> np.ndarray:
    """The classes of the target with the rarest class, and one more for its blanks. All zero for quantities."""
    with_classes = [j for j, data in enumerate(datasets) if data.task.is_classification]
    if not with_classes:
        return np.zeros(n_rows, dtype=int)
    rarest = min(with_classes, key=lambda j: np.bincount(datasets[j].y).min())
    strata = np.full(n_rows, datasets[rarest].task.n_classes)
    strata[places[rarest]] = datasets[rarest].y
    return strata


def _merged_groups(datasets: Sequence[Dataset], places: list[np.ndarray], *, n_rows: int) -> np.ndarray:
    first_of_group = [
        pd.Series(own).groupby(data.groups).transform("first").to_numpy()
        for data, own in zip(datasets, places, strict=True)
    ]
    ends = (np.concatenate(places), np.concatenate(first_of_group))
    links = coo_array((np.ones(len(ends[0])), ends), shape=(n_rows, n_rows))
    return connected_components(links, directed=False)[1]


def _times(datasets: Sequence[Dataset], rows: np.ndarray) -> np.ndarray | None:
    """Dates mean the same in every dataset. Times from the order of the rows do not, so the longest one's serve."""
    longest = max(datasets, key=lambda data: len(data.rows))
    if longest.times is None:
        return None
    if longest.time_column is None:
        return np.interp(rows, longest.rows, longest.times)
    dated = pd.concat([pd.Series(data.times, index=data.rows) for data in datasets])
    return dated.groupby(level=0).first().to_numpy()


def _own_part(splits: list[Split], data: Dataset, places: np.ndarray, *, min_rows: int) -> list[Split]:
    """The splits as positions in the dataset, less those that leave it nothing to learn from or to test."""
    own = []
    for shared_train, shared_test in splits:
        train = np.flatnonzero(np.isin(places, shared_train))
        test = np.flatnonzero(np.isin(places, shared_test))
        if len(test) and len(train) >= min_rows and data.task.can_test(data.y[train]):
            own.append((train, test))
    return own
