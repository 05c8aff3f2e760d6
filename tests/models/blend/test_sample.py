import numpy as np
import pytest
from sklearn.model_selection import TimeSeriesSplit

from millsight.errors import UserError
from millsight.models.blend.sample import Sample


def sample(rows, groups=None):
    return Sample.of_quantity(np.zeros((rows, 1)), np.arange(rows, dtype=float), seed=0, groups=groups)


def test_folds_keep_groups_whole_and_test_every_row_once():
    groups = np.array(list("abcdefg") * 5)
    folds = sample(35, groups).folds()
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(35))
    assert not any(set(groups[train]) & set(groups[test]) for train, test in folds)


def test_one_group_is_no_grouping():
    assert len(sample(20, ["lot"] * 20).folds()) == 5


def test_a_large_table_keeps_the_last_folds_that_it_needs():
    assert [test[0] for _, test in sample(1500).folds(TimeSeriesSplit(5))] == [1000, 1250]


def test_groups_of_the_wrong_length_are_refused():
    with pytest.raises(UserError, match="10 rows but 3 group labels"):
        sample(10, [1, 2, 3])
