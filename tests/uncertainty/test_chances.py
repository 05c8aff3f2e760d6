import numpy as np
import pytest
from scipy import stats

from millsight.dataset.bounds import Bounds
from millsight.uncertainty.error_shapes import HeldOut, learn_intervals
from millsight.uncertainty.intervals import Forecast, Intervals
from millsight.uncertainty.joint import Band, joint_probability, nearest_correlation

SHARES = np.arange(1, 2000) / 2000
NORMAL = stats.norm.ppf(SHARES)


def forecast(errors=NORMAL, prediction=(10.0,), skew=0.0, **fields):
    intervals = Intervals(level=0.9, scores=np.sort(np.abs(errors)), signed_scores=np.sort(errors), skew=skew)
    fields.setdefault("difficulty", np.ones(len(prediction)))
    return Forecast(prediction=np.array(prediction), intervals=intervals, **fields)


def test_normal_errors_give_normal_chances_for_each_rows_own_spread():
    rows = forecast(prediction=(10.0, 10.0, 12.0), difficulty=np.array([1, 2, 3.0]), added_variance=np.array([0, 0, 7]))
    truth = stats.norm([10, 10, 12], [1, 2, 4])
    np.testing.assert_allclose(rows.probability_within(9, 13), truth.cdf(13) - truth.cdf(9), atol=0.002)
    np.testing.assert_allclose(rows.probability_within(low=11), truth.sf(11), atol=0.002)


def test_skewed_errors_keep_their_long_tail():
    rows = forecast(stats.expon.ppf(SHARES) - 1, skew=1.0)
    assert rows.probability_within(high=12) == pytest.approx(stats.expon.cdf(3), abs=0.002)
    assert rows.probability_within(high=8.5) < 0.001


def test_a_lean_that_only_the_middle_shows_moves_chances_and_not_the_usual_interval():
    errors = np.random.default_rng(0).permutation(stats.expon.ppf(np.arange(0.5, 100) / 100) - 1)
    nothing = np.zeros((100, 1))
    rows = HeldOut(
        codes=nothing,
        matrix=nothing,
        predicted=nothing[:, 0],
        errors=errors,
        folds=np.arange(100) % 5,
        groups=np.arange(100),
    )
    intervals = learn_intervals(rows, level=0.9)
    learned = Forecast(prediction=np.zeros(1), intervals=intervals, difficulty=np.ones(1))
    assert intervals.skew == 0
    assert learned.probability_within(high=0) == pytest.approx(stats.expon.cdf(1), abs=0.02)
    np.testing.assert_allclose(learned.interval(), forecast(errors, prediction=(0.0,)).interval())


@pytest.mark.parametrize("n_errors", [12, 50, 400])
def test_an_interval_has_its_level_as_its_chance(n_errors):
    rows = forecast(np.random.default_rng(0).standard_t(4, n_errors), added_variance=np.array([0.5]))
    lower, upper = rows.interval(0.8)
    assert 0.795 <= rows.probability_within(lower[0], upper[0])[0] <= 0.805 + 1 / n_errors


def test_far_beyond_every_error_the_chance_still_falls_and_is_not_none():
    chances = forecast(NORMAL[50::100], prediction=(-5.0, -10.0, -50.0)).probability_within(low=0)
    assert 0.01 > chances[0] > chances[1] > chances[2] > 0


def test_a_rounded_result_on_a_limit_passes():
    errors_with_rounding = np.sqrt(0.5**2 + 1 / 12) * NORMAL
    grades = forecast(errors_with_rounding, prediction=(3.0,), step=1.0)
    for low, high in [(3, 3.2), (2.1, 3.9)]:
        assert grades.probability_within(low, high) == pytest.approx(0.683, abs=0.002)
    assert grades.probability_within(3.1, 3.9) == 0


def test_bounds_settle_the_limits_that_lie_beyond_them():
    share = forecast(prediction=(0.0, 100.0), bounds=Bounds(0, 100))
    assert share.probability_within(0, 100).tolist() == [1, 1]
    assert share.probability_within(low=100.5).tolist() == [0, 0]


def test_a_model_with_no_error_is_sure():
    exact = forecast(np.zeros(30), prediction=(1.0, 3.0))
    np.testing.assert_allclose(exact.probability_within(high=2), [1, 0], atol=1e-9)


@pytest.mark.parametrize("n_results", [2, 3, 4])
def test_joint_chances_are_those_of_scipys_multivariate_normal(n_results):
    rng = np.random.default_rng(n_results)
    correlation = np.corrcoef(rng.normal(size=(n_results, 7)))
    lows = rng.uniform(-3, 0, (12, n_results))
    highs = rng.uniform(0.3, 4, (12, n_results))
    found = joint_probability([Band(*ends) for ends in zip(lows.T, highs.T, strict=True)], correlation)
    oracle = stats.multivariate_normal(cov=correlation, seed=0)
    oracle.abseps = 1e-4  # SciPy 1.15 takes no such argument.
    expected = [oracle.cdf(high, lower_limit=low) for low, high in zip(lows, highs, strict=True)]
    np.testing.assert_allclose(found, expected, atol=0.01)


def test_certain_and_impossible_outcomes_in_a_joint_chance():
    bands = [Band.of_probability(np.array([0.0, 1.0, 1.0])), Band.of_probability(np.array([0.7, 0.7, 1.0]))]
    np.testing.assert_allclose(joint_probability(bands, np.array([[1, 0.9], [0.9, 1]])), [0, 0.7, 1])


def test_contradictory_pairs_are_made_a_correlation_matrix():
    mended = nearest_correlation(np.array([[1, 0.9, 0.9], [0.9, 1, -0.9], [0.9, -0.9, 1]]))
    assert np.linalg.eigvalsh(mended).min() > 0
    np.testing.assert_allclose(np.diag(mended), 1)
