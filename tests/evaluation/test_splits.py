import numpy as np
import pytest
from sklearn.model_selection import KFold

from millsight.errors import UserError
from millsight.evaluation.splits import Folds


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("kind", ["kfold", "forward", "holdout"])
@pytest.mark.parametrize("classes", [False, True])
def test_groups_stay_whole_and_time_runs_forward(kind, classes, seed):
    rng = np.random.default_rng(seed)
    groups = rng.integers(0, 40, 200)
    times, y = groups + rng.integers(0, 6, 200).astype(float), rng.integers(0, 2, 200)
    splits = Folds(kind, 5, seed).split(y, is_classification=classes, groups=groups, times=times)
    tested = np.concatenate([test for _, test in splits])
    assert len(splits) == (1 if kind == "holdout" else 5)
    assert len(set(tested)) == len(tested) and (kind != "kfold" or len(tested) == 200)
    assert sum(len(set(groups[test])) for _, test in splits) == len(set(groups[tested]))
    for train, test in splits:
        assert not set(groups[train]) & set(groups[test])
        assert kind == "kfold" or times[train].max() < times[test].min()


def test_folds_are_stratified_and_seeded():
    y = np.arange(100) < 10
    first, again, other = (
        Folds(seed=seed).split(y, is_classification=True, groups=None, times=None) for seed in (0, 0, 1)
    )
    assert [y[test].sum() for _, test in first] == [2] * 5
    assert first[0][1].tolist() == again[0][1].tolist() != other[0][1].tolist()


def test_holdout_is_seven_to_one_to_two():
    [(rest, test)] = Folds("holdout", 5).split(np.zeros(110), is_classification=False, groups=None, times=None)
    [(train, tune)] = Folds("holdout", 8).split(np.zeros(len(rest)), is_classification=False, groups=None, times=None)
    assert (len(train), len(tune), len(test)) == (77, 11, 22)


def test_one_group_cannot_be_split():
    with pytest.raises(UserError, match="too few") as caught:
        Folds().split(np.arange(20.0), is_classification=False, groups=np.zeros(20), times=None)
    assert [remedy.setting for remedy in caught.value.remedies] == ["data.group", "data.time"]


@pytest.mark.parametrize(("n_rows", "seed"), [(7, 0), (23, 1), (100, 12345)])
def test_plain_folds_are_scikit_learns(n_rows, seed):
    y = np.arange(n_rows, dtype=float)
    ours = Folds(seed=seed).split(y, is_classification=False)
    theirs = KFold(5, shuffle=True, random_state=seed).split(y)
    assert [test.tolist() for _, test in ours] == [test.tolist() for _, test in theirs]
