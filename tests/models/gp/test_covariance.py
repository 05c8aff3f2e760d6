import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal

from millsight.models.gp.covariance import JITTER, Posterior


@pytest.fixture(params=[1, 2])
def posterior(request):
    rng = np.random.default_rng(0)
    X, Y = rng.normal(size=(18, 3)), rng.normal(size=(18, 2))
    return Posterior(X, Y, groups=np.arange(18) // 3, power=request.param, is_classification=False)


POINT = np.random.default_rng(1).normal(scale=0.5, size=10)


def test_gradient_matches_finite_differences(posterior):
    expected = approx_fprime(POINT, lambda point: posterior(point)[0], 1e-7)
    np.testing.assert_allclose(posterior(POINT)[1], expected, atol=1e-4)


def test_likelihood_is_the_normal_density(posterior):
    c, X = posterior.decode(POINT), posterior.X
    distance = cdist(X, X, "minkowski", p=c.power, w=c.rates) ** c.power
    noise = np.diag(c.noise * np.exp(X.clip(-3, 3) @ c.noise_slopes) + JITTER) + c.shared * np.kron(
        np.eye(6), np.ones((3, 3))
    )
    density = multivariate_normal(cov=c.signal * np.exp(-distance) + c.linear * X @ X.T + 1 + noise)
    assert posterior._likelihood(c)[0] == pytest.approx(-density.logpdf(posterior.Y.T).sum() - 18 * np.log(2 * np.pi))


def test_mode_finds_the_input_that_matters_and_the_noise_that_groups_share():
    rng = np.random.default_rng(0)
    X, groups = rng.normal(size=(120, 4)), np.arange(120) // 4
    y = np.sin(2 * X[:, 0]) + rng.normal(0, 0.5, 30)[groups] + rng.normal(0, 0.1, 120)
    c = Posterior(X, y[:, None], groups=groups, power=2, is_classification=False).mode()
    assert c.rates[0] > 10 * c.rates[1:].max()
    assert c.shared == pytest.approx(0.25, rel=0.5)
    assert c.noise == pytest.approx(0.01, rel=0.5)
