import numpy as np
import pytest

from millsight.models.blend.sample import Sample
from millsight.models.gp.surface import learn_surface


def predictions(X, y, new):
    return learn_surface(Sample.of_quantity(X, y, seed=0))[0](new)[:, 0] * y.std() + y.mean()


def test_a_curved_effect_of_a_faint_direction_is_found():
    rng = np.random.default_rng(0)
    loud, faint = rng.uniform(-1, 1, (2, 400, 1))
    X = loud + 0.01 * faint * np.linspace(-1, 1, 30) + rng.normal(0, 1e-4, (400, 30))
    truth = (faint + faint**2 + loud * faint)[:, 0]
    assert np.std(predictions(X[:100], truth[:100] + rng.normal(0, 0.05, 100), X[100:]) - truth[100:]) < 0.04


def test_twin_inputs_are_not_set_against_each_other_without_cause():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120, 1)) + rng.normal(0, 0.01, (120, 2))
    apart = predictions(X, X.mean(axis=1) + rng.normal(0, 0.3, 120), np.array([[0.5, -0.5], [-0.5, 0.5]]))
    assert np.abs(apart).max() < 0.5


@pytest.mark.parametrize("X", [np.ones((9, 2)), np.eye(3)[np.arange(9) % 3]], ids=["constant", "one-hot"])
def test_dependent_columns_give_the_groups_means(X):
    y = X[:, 0] + np.repeat([-0.01, 0, 0.01], 3)
    np.testing.assert_allclose(predictions(X, y, X), X[:, 0], atol=0.01)
