import numpy as np
import pytest

from millsight.explain import shap_values
from millsight.forms import Linear, Sum
from millsight.models import AutoRegressor
from millsight.models.blend.repeats import with_recall
from millsight.models.blend.sample import Sample

TRUTH = Sum((Linear(np.array([[1.0], [2.0]]), np.zeros(1)),), np.ones(1), np.zeros(1))


def repeated(own_sd, noise_sd, n_settings=400):
    """Half of the settings are run twice."""
    rng = np.random.default_rng(0)
    settings = rng.normal(size=(n_settings, 2))
    own = rng.normal(0, own_sd, n_settings)
    rows = np.r_[np.arange(n_settings), np.arange(n_settings // 2)]
    y = TRUTH(settings)[rows, 0] + own[rows] + rng.normal(0, noise_sd, len(rows))
    return settings, Sample.of_quantity(settings[rows], y, seed=0)


def test_the_correction_is_the_best_linear_predictor_of_a_planted_effect():
    settings, sample = repeated(own_sd=1, noise_sd=1, n_settings=6000)
    corrections = (with_recall(TRUTH, sample)(settings) - TRUTH(settings))[:, 0]
    residuals = sample.y - TRUTH(sample.X)[:, 0]
    np.testing.assert_allclose(corrections[3000:] / residuals[3000:6000], 1 / 2, atol=0.04)
    np.testing.assert_allclose(corrections[:3000] / (residuals[:3000] + residuals[6000:]), 1 / 3, atol=0.02)


def test_new_settings_are_left_to_the_blend():
    settings, sample = repeated(own_sd=1, noise_sd=0)
    form = with_recall(TRUTH, sample)
    np.testing.assert_allclose(form(sample.X)[:, 0], sample.y, atol=1e-6)
    np.testing.assert_allclose(form(settings + 0.0031), TRUTH(settings + 0.0031), atol=0.01)


def test_repeats_that_differ_by_noise_alone_correct_nothing():
    assert with_recall(TRUTH, repeated(own_sd=0, noise_sd=1)[1]) is TRUTH


def test_shapley_values_of_a_recalled_row_are_those_of_enumeration():
    settings, sample = repeated(own_sd=1, noise_sd=0, n_settings=30)
    model = AutoRegressor(cv=2).fit(sample.X, sample.y)
    assert len(model.form_.parts) == len(model.members_) + 1
    row, background = settings[0], settings[:12]
    first, second = (model.predict(np.where(own, row, background)).mean() for own in np.eye(2, dtype=bool))
    whole = model.predict([row])[0] - model.predict(background).mean()
    expected = [(whole + first - second) / 2, (whole - first + second) / 2]
    np.testing.assert_allclose(shap_values(model, row[None], background).values[0], expected, atol=1e-5)


@pytest.mark.parametrize("options, groups", [({"recall_repeats": False}, None), ({}, np.arange(45) % 30)])
def test_nothing_is_recalled_with_groups_or_when_it_is_turned_off(options, groups):
    _, sample = repeated(own_sd=1, noise_sd=0, n_settings=30)
    model = AutoRegressor(cv=2, **options).fit(sample.X, sample.y, groups=groups)
    assert len(model.form_.parts) == len(model.members_)
