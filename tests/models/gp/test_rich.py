import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.stats import multivariate_normal

from millsight.forms.rich_kernels import TILT_REACH_SD
from millsight.models.blend.sample import Sample
from millsight.models.gp import inference, rich_posterior, rich_tuning
from millsight.models.gp.covariance import JITTER
from millsight.models.gp.descent import descend
from millsight.models.gp.rich_posterior import RichPosterior
from millsight.models.gp.rich_tuning import learn_rich, learn_rotated, tune_rich
from millsight.models.gp.warping import candidate_maps

GROUPS = np.arange(21) // 3


def log_amplitudes(c, X):
    return X.clip(-TILT_REACH_SD, TILT_REACH_SD) @ c.tilts


def by_formula(c, X, Z):
    gaps = X[:, None] - Z
    scaled = gaps * c.smooth_rates
    smooth = np.exp(-np.square(scaled if c.rotation is None else scaled @ c.rotation).sum(axis=2))
    rough = np.prod(1 - c.shares + c.shares * np.exp(-c.rough_rates * np.abs(gaps)), axis=2)
    amplitudes = np.exp(log_amplitudes(c, X)[:, None] + log_amplitudes(c, Z))
    return amplitudes * (c.smooth * smooth + c.rough * rough) + c.linear * X @ Z.T + 1


def of_targets(c, X):
    a = np.exp(log_amplitudes(c, X))
    noise = c.noise * a**2 * np.exp(X.clip(-TILT_REACH_SD, TILT_REACH_SD) @ c.noise_slopes) + JITTER
    return by_formula(c, X, X) + np.diag(noise) + c.shared * np.outer(a, a) * np.equal.outer(GROUPS, GROUPS)


def error(learner, X, y, truth, rows):
    sample = Sample.of_quantity(X[:rows], y[:rows], seed=0)
    predicted = learner(sample)[0](X[rows:])[:, 0] * sample.y.std() + sample.y.mean()
    return np.sqrt(np.mean((predicted - truth[rows:]) ** 2))


def plain(sample):
    return inference.learn_process(sample, "rbf")


@pytest.mark.parametrize("rotates", [False, True])
def test_the_gradient_is_that_of_the_normal_density(rotates):
    rng = np.random.default_rng(0)
    X = rng.lognormal(size=(21, 3)).round(1)
    sample = Sample.of_quantity(X, rng.normal(size=21), seed=0, groups=GROUPS)
    maps = np.array([warp(X) for warp in candidate_maps(X)])
    posterior = RichPosterior(maps, sample, trend=np.array([0.8, -0.5, 0.0]), rotates=rotates)

    def minus_log_density(point):
        mixture, covariance = posterior.decode(point)
        mapped = (mixture[:, None] * maps).sum(axis=0)
        return -multivariate_normal(cov=of_targets(covariance, mapped)).logpdf(sample.Y.T).sum()

    point = rng.normal(0, 0.7, len(posterior.origin))
    expected = approx_fprime(point, minus_log_density, 1e-7)
    np.testing.assert_allclose(posterior.likelihood_gradient(point), expected, atol=1e-3, rtol=1e-4)


@pytest.mark.parametrize("rotates", [False, True])
def test_the_form_is_the_textbook_posterior_mean(rotates):
    X, new = np.random.default_rng(0).lognormal(size=(2, 21, 3))
    sample = Sample.of_quantity(X, X[:, 0] * X[:, 1] + np.sin(GROUPS), seed=0, groups=GROUPS)
    process = tune_rich(sample, rotates=rotates)
    c, mapped = process.covariance, process.warp(X)
    expected = by_formula(c, process.warp(new), mapped) @ np.linalg.solve(of_targets(c, mapped), sample.Y)
    np.testing.assert_allclose(process.mean()(new), expected, atol=1e-6)


def test_a_power_law_is_learned_far_better_than_by_the_plain_process():
    rng = np.random.default_rng(0)
    X = np.exp(rng.uniform(0, 2.5, (500, 4)))
    truth = X[:, 0] ** 0.8 * X[:, 1] ** 0.5 / X[:, 2] ** 0.7
    y = truth * rng.normal(1, 0.03, 500)
    assert error(learn_rich, X, y, truth, 100) < 0.7 * error(plain, X, y, truth, 100)


def test_the_rotation_finds_a_response_to_one_ratio():
    rng = np.random.default_rng(0)
    X = np.exp(rng.uniform(0, 2, (500, 3)))
    truth = np.sin(2 * np.log(X[:, 0] * X[:, 1] / X[:, 2]))
    y = truth + rng.normal(0, 0.03, 500)
    assert error(learn_rotated, X, y, truth, 100) < 0.7 * error(learn_rich, X, y, truth, 100)


def test_later_steps_learn_from_more_rows_than_the_first(monkeypatch):
    monkeypatch.setattr(rich_tuning, "FIRST_ROWS", 15)
    rng = np.random.default_rng(0)
    X = rng.uniform(-2, 2, (400, 4))
    truth = np.sin(3 * X[:, 0]) * X[:, 1]
    y = truth + rng.normal(0, 0.05, 400)
    with_later_steps = error(learn_rich, X, y, truth, 120)
    monkeypatch.setattr(rich_tuning, "LATER_STEPS", 0)
    assert with_later_steps < 0.8 * error(learn_rich, X, y, truth, 120)


@pytest.mark.parametrize(("is_fine", "n_centres"), [(True, 150), (False, 25)])
def test_every_row_is_a_centre_only_where_the_detail_outweighs_the_noise(monkeypatch, is_fine, n_centres):
    monkeypatch.setattr(rich_tuning, "MAX_CENTRES", 25)
    rng = np.random.default_rng(0)
    X = rng.uniform(-2, 2, (150, 2))
    y = np.sin(3 * X[:, 0]) * np.sin(3 * X[:, 1]) if is_fine else X[:, 0] + rng.normal(size=150)
    assert len(tune_rich(Sample.of_quantity(X, y, seed=0), rotates=False).centres) == n_centres


def test_the_descent_nears_a_minimum_and_stops_short_of_a_failure():
    start = np.zeros(2)
    found = descend(lambda x: 10 * (x - [1, -2]), start, n_steps=40, first_step=0.3)
    np.testing.assert_allclose(found, [1, -2], atol=0.05)
    stopped = descend(lambda x: None if x[0] > 0.5 else 10 * (x - 1), start, n_steps=40, first_step=0.3)
    assert 0 < stopped[0] <= 0.5


def test_the_priors_gradient_is_that_of_its_normal_densities_in_the_parameters_own_units():
    X = np.random.default_rng(0).normal(size=(9, 2))
    maps = np.stack([X] * 4)
    posterior = RichPosterior(maps, Sample.of_quantity(X, X[:, 0], seed=0), trend=np.zeros(2), rotates=True)
    point = np.ones_like(posterior.origin)
    by_prior = posterior._split(posterior.gradient(point) - posterior.likelihood_gradient(point))
    _, covariance = posterior.decode(point)
    log_noise = np.log(covariance.noise / rich_posterior.VARIANCES[3])
    assert by_prior.log_variances[3] == pytest.approx((log_noise / rich_posterior.LOG_VARIANCE_SDS[3]) ** 2)
    assert by_prior.rotation[0, 1] == pytest.approx((covariance.rotation[0, 1] / rich_posterior.ROTATION_SD) ** 2)


def test_a_quiet_table_with_more_rows_than_centres_is_fitted_as_closely_as_with_all(monkeypatch):
    X = np.random.default_rng(0).uniform(1, 2, (400, 2))
    truth = X[:, 0] ** 2 / X[:, 1] + np.sin(3 * X[:, 1])
    y = truth + np.random.default_rng(1).normal(0, 0.003, 400)
    with_all = error(plain, X, y, truth, 200)
    monkeypatch.setattr(inference, "MAX_CENTRES", 100)
    assert error(plain, X, y, truth, 200) < 1.5 * with_all
