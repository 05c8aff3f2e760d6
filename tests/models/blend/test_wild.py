import numpy as np
import pytest

from millsight.models import AutoRegressor
from millsight.models.blend.sample import Sample
from millsight.models.blend.wild import wild_rows, without


def table(rows, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(0, 1, (rows, 4))
    truth = 50 + 10 * np.sin(3 * X[:, 0]) + 8 * X[:, 1]
    return X, truth + rng.normal(0, 0.5, rows), truth


def found(X, y):
    return wild_rows(Sample.of_quantity(X, y, seed=0)).tolist()


@pytest.mark.parametrize("slips", [[600.0], [6.0, 9999.0, 0.0], [85.0, 30.0, 88.0]])
def test_planted_slips_are_found_and_nothing_else(slips):
    X, y, _ = table(120)
    y[10 : 10 + len(slips)] = slips
    assert found(X, y) == list(range(10, 10 + len(slips)))


def test_slips_hardly_change_what_the_blend_learns():
    X, y, truth = table(300)
    y[[3, 40]] *= [10, 0.1]
    model = AutoRegressor(cv=3).fit(X[:80], y[:80])
    assert model.wild_rows_.tolist() == [3, 40]
    assert np.sqrt(np.mean((model.predict(X[80:]) - truth[80:]) ** 2)) < 0.4


def test_real_extremes_are_kept():
    X, y, _ = table(120)
    is_rare = np.arange(120) < 2
    assert found(np.column_stack([X, is_rare]), y + 100 * is_rare) == []  # A rare product.
    assert found(X, np.exp(4 * X[:, 0] + 3 * X[:, 1])) == []  # A steep law.
    assert found(X, np.where(np.arange(120) % 30 == 0, 7.0, 0.0)) == []  # Counts of defects, mostly zero.


def test_the_folds_keep_their_other_rows():
    sample = Sample.of_quantity(np.arange(6.0)[:, None], np.array([1.0, 99, 2, 3, 4, 5]), seed=0)
    folds = [(np.array([0, 1, 2]), np.array([3, 4])), (np.array([0, 5]), np.array([1]))]
    kept, [(train, test)] = without(np.array([1]), sample, folds)
    assert (kept.y[train].tolist(), kept.y[test].tolist()) == ([1, 2], [3, 4])
    assert kept.Y.std() == pytest.approx(1)


@pytest.mark.parametrize("is_product", [False, True])
def test_a_law_that_reaches_an_extreme_row_keeps_it_but_not_a_slip(is_product):
    X = np.random.default_rng(0).uniform(1, 2, (60, 3))
    X[0, :2] = 40
    y = X[:, 0] * X[:, 1] ** 2 if is_product else 10 + X[:, 0] - 3 * X[:, 1]
    y[5] *= 30
    assert found(X, y) == [5]


@pytest.mark.parametrize(("departure", "wild"), [(60, []), (600, [0])])
def test_the_only_run_of_a_product_is_believed_within_reason(departure, wild):
    X, y, _ = table(120)
    is_rare = np.arange(120) == 0
    assert found(np.column_stack([X, is_rare]), y + departure * is_rare) == wild


def test_alike_results_in_one_corner_are_kept():
    X, _, _ = table(150)
    X[:, 0] *= np.where(X[:, 1] > 0.85, 0.85, 1)
    X[:2] = [[0.92, 0.9, 0.1, 0.8], [0.9, 0.95, 0.8, 0.2]]
    assert found(X, 5 + X[:, 2] + 20 * (np.arange(150) < 2)) == []


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("is_count", [False, True])
def test_long_tails_and_rare_counts_are_kept_but_not_a_slip_among_them(is_count, seed):
    rng = np.random.default_rng(seed)
    X = rng.uniform(0, 1, (150, 3))
    y = (rng.random(150) < 0.2) * rng.poisson(5 + 10 * X[:, 0]) * 1.0 if is_count else rng.lognormal(X[:, 0], 1.2)
    y[7] = 5000
    assert found(X, y) == [7]
