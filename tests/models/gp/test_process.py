import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessClassifier, GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, DotProduct, WhiteKernel
from sklearn.model_selection import GroupKFold

from millsight.models.blend.sample import LOG_ODDS_PER_UNIT, Sample
from millsight.models.gp import inference
from millsight.models.gp.covariance import JITTER, Covariance
from millsight.models.gp.process import GPClassifier, GPRegressor


def table(rows, columns=3, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-2, 2, (rows, columns))
    truth = np.sin(2 * X[:, 0]) + X[:, 1]
    return X, truth + rng.normal(0, 0.1, rows), truth


# With fewer centres than rows, the posterior is an approximation.
@pytest.mark.parametrize(("centres", "tolerance"), [(40, 0), (38, 0.02)])
def test_the_posterior_matches_scikit_learn(monkeypatch, centres, tolerance):
    monkeypatch.setattr(inference, "MAX_CENTRES", centres)
    X, y, _ = table(40)
    lengths = np.array([0.7, 2.0, 5.0])
    fixed = Covariance(
        power=2, rates=0.5 / lengths**2, noise_slopes=np.zeros(3), signal=1.5, linear=0.2, noise=0.05, shared=0.0
    )
    monkeypatch.setattr(inference.Posterior, "mode", lambda self, n_steps: fixed)
    kernel = 1.5 * RBF(lengths) + 0.2 * DotProduct(0) + 1 + WhiteKernel(0.05 + JITTER)
    oracle = GaussianProcessRegressor(kernel, alpha=0, optimizer=None, normalize_y=True)
    oracle.fit((X - X.mean(0)) / X.std(0), y)
    new = table(20, seed=1)[0]
    expected_mean, expected_std = oracle.predict((new - X.mean(0)) / X.std(0), return_std=True)
    model = GPRegressor().fit(X, y)
    mean, std = model.predict(new, return_std=True)
    np.testing.assert_array_equal(model.predict(new), mean)
    np.testing.assert_allclose(mean, expected_mean, atol=tolerance)
    np.testing.assert_allclose(std, expected_std, atol=tolerance)


@pytest.mark.parametrize("kernel", ["rbf", "exponential"])
def test_two_standard_deviations_hold_most_new_measurements(kernel):
    (X, y, _), (new, measured, _) = table(120), table(400, seed=1)
    mean, std = GPRegressor(kernel).fit(X, 1000 * y).predict(new, return_std=True)
    assert 0.88 < np.mean(np.abs(1000 * measured - mean) < 2 * std) < 0.995


@pytest.mark.parametrize("kernel", ["rbf", "exponential"])
def test_learns_a_curve_in_any_units(kernel):
    (X, y, _), (new, _, truth) = table(120), table(200, seed=1)
    units = np.array([1e-4, 1, 1e6])
    predicted = GPRegressor(kernel).fit(X * units + 5, 1000 * y + 7).predict(new * units + 5)
    assert np.std((predicted - 7) / 1000 - truth) < 0.12


def test_rows_beyond_the_centres_still_count(monkeypatch):
    (X, y, _), (new, _, truth) = table(250), table(200, seed=1)
    monkeypatch.setattr(inference, "MAX_CENTRES", 40)
    errors = [np.std(GPRegressor().fit(X[:n], y[:n]).predict(new) - truth) for n in (40, 250)]
    assert errors[1] < min(0.05, 0.6 * errors[0])


def test_stays_sane_with_far_more_inputs_than_rows():
    (X, y, _), (new, _, truth) = table(30, 400), table(200, 400, seed=1)
    assert np.std(GPRegressor().fit(X, y).predict(new) - truth) < 1.1 * truth.std()


def test_a_freak_value_does_not_throw_the_prediction_far_off():
    X, y, _ = table(60)
    assert abs(GPRegressor().fit(X, y).predict([[0, 1e6, 0]])[0]) < 2 * np.abs(y).max()


def test_classifier_separates_three_classes():
    (X, y, _), (new, _, truth) = table(90), table(200, seed=1)
    assert GPClassifier().fit(X, np.digitize(y, [-0.7, 0.7])).score(new, np.digitize(truth, [-0.7, 0.7])) > 0.75


def test_unknown_kernel_is_refused():
    with pytest.raises(ValueError, match=r"'kernel' parameter(?=.*'exponential')(?=.*'rbf')"):
        GPRegressor("matern").fit(*table(10)[:2])


def test_latent_mode_matches_scikit_learn(monkeypatch):
    X, y, _ = table(40)
    lengths, labels = np.array([0.7, 2.0, 5.0]), (y > np.median(y)).astype(int)
    fixed = Covariance(
        power=2, rates=0.5 / lengths**2, noise_slopes=np.zeros(3), signal=0.3, linear=0.02, noise=0.05, shared=0.0
    )
    monkeypatch.setattr(inference.Posterior, "mode", lambda self, n_steps: fixed)
    kernel = 2 * inference.LATENT_LOG_ODDS_PER_UNIT**2 * (0.3 * RBF(lengths) + 0.02 * DotProduct(0) + 1)
    standard = (X - X.mean(0)) / X.std(0)
    expected = (
        GaussianProcessClassifier(kernel, optimizer=None).fit(standard, labels).latent_mean_and_variance(standard)
    )
    form = inference.learn_process(Sample.of_classes(X, labels, seed=0), "rbf")[0]
    np.testing.assert_allclose(LOG_ODDS_PER_UNIT * form(X)[:, 0], expected[0], atol=0.02)


def test_a_classifier_is_calibrated_on_whole_lots():
    rng = np.random.default_rng(0)
    lots = np.repeat(np.arange(30), 6)
    X = rng.normal(size=(30, 4))[lots] + rng.normal(0, 0.01, (180, 4))
    y = (np.arange(30) % 2)[lots]  # The inputs say nothing of a new lot.
    folds = list(GroupKFold(5).split(X, y, lots))
    new = rng.normal(size=(300, 4))
    for model in (GPClassifier().fit(X, y, groups=lots), GPClassifier(cv=folds).fit(X, y)):
        assert model.predict_proba(new)[:, 1].std() < GPClassifier().fit(X, y).predict_proba(new)[:, 1].std() / 2
