import numpy as np
import pytest

from millsight.explain.bends import find_bend

FOLDS = np.arange(200) % 5


def test_a_planted_bend_is_found_with_its_slopes():
    rng = np.random.default_rng(0)
    x = rng.uniform(30, 50, 200)
    bend = find_bend(x, -2 * np.maximum(x - 43, 0), rng.normal(size=200), FOLDS)
    assert bend.low <= bend.at <= bend.high
    assert (bend.at, bend.slope_below, bend.slope_above) == pytest.approx((43, 0, -2), abs=0.4)


def test_a_model_that_curves_a_straight_law_does_not_make_a_bend():
    claimed = 0
    for seed in range(100):
        rng = np.random.default_rng(seed)
        x = rng.uniform(-2, 2, 200)
        claimed += find_bend(x, np.tanh(x), x - np.tanh(x) + rng.normal(size=200), FOLDS) is not None
    assert claimed <= 1


def test_few_distinct_values_have_no_bend():
    x = np.arange(200.0) % 3
    assert find_bend(x, x**2, np.zeros(200), FOLDS) is None


def test_errors_that_grow_with_the_input_do_not_make_a_bend():
    claimed = 0
    for seed in range(100):
        rng = np.random.default_rng(seed)
        x = rng.lognormal(0, 0.5, 200)
        claimed += find_bend(x, 0.1 * x, x * rng.normal(size=200), FOLDS) is not None
    assert claimed <= 2


def test_one_far_value_does_not_hide_a_bend():
    rng = np.random.default_rng(0)
    x = np.r_[rng.uniform(0, 200, 199), 18_000]
    assert find_bend(x, -np.minimum(x, 60) / 20, rng.normal(0, 0.5, 200), FOLDS).at == pytest.approx(60, abs=15)


def test_a_jump_is_found_where_it_is_and_a_smooth_rise_is_no_jump():
    rng = np.random.default_rng(0)
    x, noise = rng.uniform(190, 210, 200), rng.normal(size=200)
    step = find_bend(x, 6.0 * (x > 202), noise, FOLDS)
    assert (step.at, step.jump) == pytest.approx((202, 6), abs=0.5)
    smooth = find_bend(x, 6 * np.tanh((x - 200) / 4), noise, FOLDS)
    assert smooth is None or not smooth.jump
