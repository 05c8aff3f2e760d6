import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessClassifier, GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, DotProduct
from sklearn.model_selection import GroupKFold

from millsight.errors import UserError
from millsight.models.blend.sample import LOG_ODDS, Sample
from millsight.models.gp import process as gp
from millsight.models.gp.covariance import JITTER, Covariance
from millsight.models.gp.process import GPClassifier, GPRegressor


def table(rows, columns=3, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-2, 2, (rows, columns))
    truth = np.sin(2 * X[:, 0]) + X[:, 1]
    return X, truth + rng.normal(0, 0.1, rows), truth


def test_posterior_mean_matches_scikit_learn(monkeypatch):
    X, y, _ = table(40)
    lengths = np.array([0.7, 2.0, 5.0])
    fixed = Covariance(2, 0.5 / lengths**2, np.zeros(3), signal=1.5, linear=0.2, noise=0.05, shared=0.0)
    monkeypatch.setattr(gp.Posterior, "mode", lambda self: fixed)
    oracle = GaussianProcessRegressor(
        1.5 * RBF(lengths) + 0.2 * DotProduct(0) + 1, alpha=0.05 + JITTER, optimizer=None, normalize_y=True
    ).fit((X - X.mean(0)) / X.std(0), y)
    new = table(20, seed=1)[0]
    np.testing.assert_allclose(GPRegressor().fit(X, y).predict(new), oracle.predict((new - X.mean(0)) / X.std(0)))


@pytest.mark.parametrize("kernel", ["rbf", "exponential"])
def test_learns_a_curve_in_any_units(kernel):
    (X, y, _), (new, _, truth) = table(120), table(200, seed=1)
    units = np.array([1e-4, 1, 1e6])
    predicted = GPRegressor(kernel).fit(X * units + 5, 1000 * y + 7).predict(new * units + 5)
    assert np.std((predicted - 7) / 1000 - truth) < 0.12


def test_rows_beyond_the_centres_still_count(monkeypatch):
    (X, y, _), (new, _, truth) = table(250), table(200, seed=1)
    monkeypatch.setattr(gp, "CENTRES", 40)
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
    with pytest.raises(UserError, match="exponential or rbf"):
        GPRegressor("matern").fit(*table(10)[:2])


def test_latent_mode_matches_scikit_learn(monkeypatch):
    X, y, _ = table(40)
    lengths, labels = np.array([0.7, 2.0, 5.0]), (y > np.median(y)).astype(int)
    fixed = Covariance(2, 0.5 / lengths**2, np.zeros(3), signal=0.3, linear=0.02, noise=0.05, shared=0.0)
    monkeypatch.setattr(gp.Posterior, "mode", lambda self: fixed)
    kernel = 2 * gp.LATENT_SPREAD**2 * (0.3 * RBF(lengths) + 0.02 * DotProduct(0) + 1)
    standard = (X - X.mean(0)) / X.std(0)
    expected = (
        GaussianProcessClassifier(kernel, optimizer=None).fit(standard, labels).latent_mean_and_variance(standard)
    )
    form = gp.learn_process(Sample.of(X, labels, True, 0), "rbf")[0]
    np.testing.assert_allclose(LOG_ODDS * form(X)[:, 0], expected[0], atol=0.02)


def test_a_classifier_is_calibrated_on_whole_lots():
    rng = np.random.default_rng(0)
    lots = np.repeat(np.arange(30), 6)
    X = rng.normal(size=(30, 4))[lots] + rng.normal(0, 0.01, (180, 4))
    y = (np.arange(30) % 2)[lots]  # The inputs say nothing of a new lot.
    folds = list(GroupKFold(5).split(X, y, lots))
    new = rng.normal(size=(300, 4))
    for model in (GPClassifier().fit(X, y, groups=lots), GPClassifier(cv=folds).fit(X, y)):
        assert model.predict_proba(new)[:, 1].std() < GPClassifier().fit(X, y).predict_proba(new)[:, 1].std() / 2
