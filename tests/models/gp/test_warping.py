import numpy as np
import pytest

from millsight.models.gp.warping import learn_warp

X = np.random.default_rng(0).lognormal(size=(200, 2))


def test_without_ranks_it_standardises_and_levels_off_beyond_the_margin():
    warp = learn_warp(X, 0.0)
    edge = X.max(axis=0) + 0.25 * np.ptp(X, axis=0)
    np.testing.assert_allclose(warp(np.vstack([X, [1e9, 1e9]])), (np.vstack([X, edge]) - X.mean(0)) / X.std(0))


def test_ranks_keep_the_order_and_shorten_the_tail():
    warped = learn_warp(X, 0.6)(X)
    np.testing.assert_array_equal(warped.argsort(axis=0), X.argsort(axis=0))
    assert (warped.max(axis=0) < 0.7 * learn_warp(X, 0.0)(X).max(axis=0)).all()


@pytest.mark.parametrize("rank_share", [0.0, 0.6])
def test_a_rare_level_is_one_away_and_a_constant_is_ignored(rank_share):
    warp = learn_warp(np.column_stack([np.arange(100) == 0, np.full(100, 0.1)]), rank_share)
    np.testing.assert_allclose(np.diff(warp(np.array([[0.0, 0.1], [1.0, 9.0]])), axis=0), [[1, 0]])
