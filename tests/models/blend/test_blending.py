import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import softmax

from millsight.forms import Kernel, Linear
from millsight.models.blend.blending import SHRINKAGE_ROWS, blend, class_weights, quantity_weights
from millsight.models.blend.sample import Sample


@pytest.mark.parametrize(("rows", "fading"), [(150, 1), (900, 1 / 36)])
def test_quantity_weights_match_a_constrained_solver(rows, fading):
    rng = np.random.default_rng(0)
    sample = Sample.of_quantity(np.zeros((rows, 1)), rng.normal(size=rows), seed=0)
    errors = rng.normal(size=(rows, 3)) * [0.5, 0.7, 1] + rng.normal(size=(rows, 1)) * [0.2, 0.3, 1]
    squares = (errors**2).sum(axis=0)

    def objective(w):
        penalty = fading * SHRINKAGE_ROWS / rows * ((w * squares / squares.min()) ** 2).sum()
        return ((errors @ w) ** 2).sum() / squares.min() + penalty

    total = {"type": "eq", "fun": lambda w: w.sum() - 1}
    expected = minimize(objective, np.ones(3) / 3, bounds=[(0, 1)] * 3, constraints=total, tol=1e-12).x
    np.testing.assert_allclose(quantity_weights((sample.Y + errors)[:, None], sample)[0], expected, atol=1e-5)


@pytest.mark.parametrize("classes", [2, 4])
def test_class_weights_undo_overconfidence_and_ignore_noise(classes):
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(8000, classes))
    y = rng.multinomial(1, softmax(logits, axis=1)).argmax(axis=1)
    scores = np.diff(logits) if classes == 2 else logits
    members = np.stack([2 * scores, rng.normal(size=scores.shape)], axis=-1)
    weights, _ = class_weights(members, Sample.of_classes(logits, y, seed=0))
    np.testing.assert_allclose(weights, [0.5, 0], atol=0.04)


def test_a_member_that_only_memorises_is_dropped_and_the_best_offer_is_taken():
    def memorise(sample):
        return [Kernel(centres=sample.X, weights=sample.Y, intercept=np.zeros(1), rates=np.full(2, 1e9))]

    def lines(sample):
        slopes = np.linalg.lstsq(sample.X, sample.Y)[0]
        return [Linear(share * slopes, np.zeros(1)) for share in (0.5, 1, 2)]

    X = np.random.default_rng(0).normal(size=(100, 2))
    X -= X.mean(axis=0)
    sample = Sample.of_quantity(X, 3 * X[:, 0] + 10, seed=0)
    form, members = blend({"memory": memorise, "line": lines}, sample, sample.folds())
    assert members == {"line": 1.0}
    np.testing.assert_allclose(form(np.array([[2.0, 5.0]])), [[16]])
