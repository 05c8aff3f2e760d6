import numpy as np
import pytest

from millsight.evaluation.changes import find_changes
from millsight.evaluation.dependence import Dependence
from tests.lines import LOT_ROWS, Line


def test_the_filter_and_the_variance_agree_with_the_full_covariance():
    rng = np.random.default_rng(0)
    lots = np.repeat(np.arange(8), rng.integers(1, 6, 8))
    positions = np.arange(len(lots))
    covariance = (
        0.3 * (lots[:, None] == lots) + 0.5 * 0.7 ** abs(positions[:, None] - positions) + 0.2 * np.eye(len(lots))
    )
    dependence = Dependence(lot_share=0.3, streak_share=0.5, memory=0.7)
    series = rng.normal(size=len(lots))
    root = np.linalg.cholesky(covariance)
    surprises, gains = dependence.whiten(series, lots)
    np.testing.assert_allclose(surprises, np.linalg.solve(root, series))
    np.testing.assert_allclose(gains, np.linalg.solve(root, np.ones(len(lots))))
    assert dependence.variance_of(series, lots) == pytest.approx(series @ covariance @ series)


def test_planted_lots_and_streaks_are_learned():
    errors = Line(lot_share=0.3, memory=0.5).errors(4000, np.random.default_rng(0))
    learned = Dependence.learn(errors, np.arange(4000) // LOT_ROWS)
    assert (learned.lot_share, learned.streak_share, learned.memory) == pytest.approx((0.3, 0.7, 0.5), abs=0.1)


@pytest.mark.parametrize("line", [Line(), Line(memory=0.6), Line(lot_share=0.5), Line(heavy_tails=True)])
def test_steady_series_are_seldom_given_a_change(line):
    lots = np.arange(200) // LOT_ROWS if line.lot_share else None
    assert sum(bool(find_changes(line.errors(200, np.random.default_rng(seed)), lots)) for seed in range(100)) <= 6


def test_a_change_that_was_undone_is_found_twice():
    series = np.repeat([0.0, 2.0, 0.0], [100, 60, 100]) + np.random.default_rng(0).normal(size=260)
    assert find_changes(series) == pytest.approx([100, 160], abs=3)
