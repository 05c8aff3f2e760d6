import numpy as np
import pandas as pd

from millsight.dataset.dataset import Dataset
from millsight.dataset.task import Classification
from millsight.evaluation.shared_folds import shared_splits
from millsight.evaluation.splits import Folds

ROWS = np.arange(120)


def dataset(rows, **fields):
    fields = {"y": np.sin(rows), "groups": rows} | fields
    return Dataset(X=pd.DataFrame({"x": rows}), target="y", rows=rows, **fields)


def fold_of_row(data, splits):
    return {row: fold for fold, (_, test) in enumerate(splits) for row in data.rows[test]}


def test_a_row_has_one_fold_with_every_targets_groups_whole_and_defects_spread():
    paired = dataset(ROWS[:100], groups=ROWS[:100] // 2)
    graded = dataset(ROWS[10:], y=(ROWS[10:] % 11 == 0).astype(int), task=Classification(labels=("ok", "bad")))
    first, second = shared_splits([paired, graded], Folds(), min_rows=5)
    ours = fold_of_row(paired, first)
    theirs = fold_of_row(graded, second)
    assert len(ours) == 100 and len(theirs) == 110
    assert all(ours[row] == theirs[row] for row in range(10, 100))
    assert all(ours[row] == ours[row + 1] for row in range(0, 100, 2))
    assert all(graded.y[test].any() and not set(train) & set(test) for train, test in second)


def test_in_time_each_learns_from_earlier_rows_and_a_late_target_is_left_to_itself():
    datasets = [dataset(rows, times=np.arange(len(rows), dtype=float)) for rows in (ROWS, ROWS[::2], ROWS[95:])]
    whole, half, late = shared_splits(datasets, Folds("forward"), min_rows=5)
    assert fold_of_row(datasets[1], half).items() <= fold_of_row(datasets[0], whole).items()
    assert len(half) == 5 and all(train.max() < test.min() for train, test in half)
    assert late is None
