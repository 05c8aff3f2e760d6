"""The ensemble's algebra, against SciPy, textbook formulas and simulation."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from millsight.advise.next_runs.axes import Axes, Axis
from millsight.advise.next_runs.campaign import Aim, Campaign, Other
from millsight.advise.next_runs.kernel import Kernel, block_sizes
from millsight.advise.next_runs.outlook import learn_outlook
from millsight.advise.next_runs.scale import bent, evened
from millsight.advise.next_runs.surrogate import learn_surrogate
from millsight.dataset.spec import Spec

AXES = Axes([Axis(column=0, knots=np.geomspace(1, 9, 9)), Axis(column=1, n_levels=3)])


def runs(rows, seed=0):
    rng = np.random.default_rng(seed)
    settings = np.column_stack([rng.uniform(1, 9, rows), rng.integers(3, size=rows)])
    return settings, np.sin(settings[:, 0]) + settings[:, 1] + rng.normal(0, 0.1, rows)


def test_slopes_are_those_of_scipys_likelihood():
    settings, results = runs(9)
    points = AXES(settings)
    shares = evened(results)
    rng = np.random.default_rng(1)
    parameters = {name: rng.normal(0, 0.5, (1, size)) for name, size in block_sizes(points).items()}

    def log_likelihood(name, shift):
        kernel = Kernel(parameters | {name: parameters[name] + shift}, len(AXES))
        scores, log_jacobian = bent(shares, kernel.bends)
        covariance = kernel.between(points, points) + kernel.noise_among(len(shares))
        return multivariate_normal(cov=covariance[0]).logpdf(scores[0]) + log_jacobian[0]

    for name, slopes in Kernel(parameters, len(AXES)).slopes(points, shares).items():
        shifts = 1e-3 * np.eye(slopes.shape[1])
        numeric = [(log_likelihood(name, shift) - log_likelihood(name, -shift)) / 2e-3 for shift in shifts]
        assert slopes[0] == pytest.approx(numeric, abs=3e-3), name


def test_a_supposed_run_is_conditioned_on_as_in_the_textbook():
    settings, results = runs(8)
    more, _ = runs(5, seed=1)
    rng = np.random.default_rng(0)
    learned = learn_surrogate(AXES(settings), results, n_factors=2, n_members=2, rng=rng)
    informed, drawn = learned.suppose(AXES(more[:1]), rng)
    mean, spread = informed.predict(AXES(more[1:]))

    kernel = learned.kernel
    everything = AXES(np.vstack([settings, more]))
    covariance = kernel.between(everything, everything)[1]
    known = covariance[:9, :9] + np.diag([kernel.noise[1].item()] * 8 + [0])
    scores = np.r_[bent(evened(results), kernel.bends)[0][1], drawn[1, 0]]
    weights = np.linalg.solve(known, covariance[:9, 9:])
    assert mean[1, 0] == pytest.approx(scores @ weights, abs=1e-3)
    assert spread[1, 0] ** 2 == pytest.approx(np.diag(covariance[9:, 9:] - covariance[9:, :9] @ weights), abs=1e-3)


def test_the_scale_rises_and_can_be_undone_beyond_the_results():
    settings, results = runs(8)
    scale = learn_surrogate(
        AXES(settings), np.exp(results), n_factors=2, n_members=4, rng=np.random.default_rng(0)
    ).scale
    asked = [-5, 0.9, 3, 100]
    scores = np.hstack([scale.score(result)[:, 0] for result in asked])
    assert (np.diff(scores) > 0).all()
    assert scale.result(scores) == pytest.approx(np.tile(asked, (4, 1)))


@pytest.mark.parametrize("aim", [Aim(1), Aim(-1), Aim(value=1.2)])
def test_the_gain_and_its_chance_are_what_simulation_gives(aim):
    settings, results = runs(6)
    other = Other("other", Spec(3, 7), settings[:, 0] + np.sin(np.arange(6)))
    campaign = Campaign(target="y", aim=aim, finished=settings, results=results, others=[other], under_way=settings[:0])
    rng = np.random.default_rng(0)
    outlook = replace(learn_outlook(campaign, AXES, rng), best=np.full((1, 1, 1), -0.4))
    row = np.array([[5.0, 1.0]])
    [limit] = outlook.limits

    def draws(surrogate):
        mean, spread = surrogate.predict(AXES(row))
        return mean + spread * rng.standard_normal((*mean.shape[:2], 2000))

    others = draws(limit.surrogate)
    gains = (outlook.merit(draws(outlook.surrogate)) + 0.4) * ((limit.low <= others) & (others <= limit.high))
    assert outlook.gain(row)[0] == pytest.approx(gains.clip(0).mean(), rel=0.03)
    assert outlook.chance_of_gain(row, 0.1)[0] == pytest.approx((gains > 0.1).mean(), abs=0.01)
