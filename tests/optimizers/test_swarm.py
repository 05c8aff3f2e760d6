import numpy as np
import pytest

from benchmarks.problems import HALF_WIDTHS, SPRING_OPTIMUM, rastrigin, shifted, sphere, spring
from millsight.errors import UserError
from millsight.optimizers.aoa import AOA
from millsight.optimizers.goose import Goose
from millsight.optimizers.hho import HHO
from millsight.optimizers.iaoa import IAOA
from millsight.optimizers.swarm import BOUND, LEVY_SCALE
from millsight.optimizers.woa import WOA

ALGORITHMS = [IAOA, AOA, WOA, HHO, Goose]


def minimise(swarm, function):
    """The best of exactly `n_trials` values, and the points tried."""
    tried, values = [], []
    while swarm.used < swarm.n_trials:
        points = swarm.ask()
        tried.extend(points)
        values.extend(found := function(points / BOUND))
        swarm.tell(points, found)
    return min(values[: swarm.n_trials]), np.array(tried)


def test_on_shifted_functions_all_beat_random_search_and_iaoa_beats_aoa():
    best = {algorithm: [] for algorithm in [*ALGORITHMS, None]}
    for function in HALF_WIDTHS:
        for seed in range(5):
            problem = shifted(function, seed)
            best[None].append(problem(np.random.default_rng(seed).uniform(-1, 1, (1000, 7))).min())
            for algorithm in ALGORITHMS:
                best[algorithm].append(minimise(algorithm(7, 1000, seed=seed), problem)[0])
    assert all(np.less(best[algorithm], best[None]).mean() > 0.65 for algorithm in ALGORITHMS)
    assert np.less(best[IAOA], best[AOA]).mean() > 0.65


@pytest.mark.parametrize(
    ("algorithm", "options"), [(WOA, {}), (HHO, {}), (AOA, {"preset": "code", "c3": 1, "c4": 2})], ids=str
)
def test_centred_functions_reach_the_published_depths(algorithm, options):
    def best(function):
        swarm = algorithm(30, 15_000, n_agents=30, seed=0, **options)
        return minimise(swarm, lambda unit: function(HALF_WIDTHS[function] * unit))[0]

    assert best(sphere) < 1.41e-30
    assert best(rastrigin) < 1e-12


def test_iaoa_without_its_improvements_is_aoa_and_each_one_changes_the_path():
    def path(algorithm, **options):
        return minimise(algorithm(4, 60, seed=1, **options), shifted(sphere, 0, 4))[1][:60]

    off = {"good_points": False, "feedback": False, "rotation": False}
    assert np.array_equal(path(IAOA, **off), path(AOA))
    assert not any(np.allclose(path(IAOA, **off | {name: True}), path(AOA)) for name in off)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("values", [[np.nan], [0], [np.inf, -np.inf, 1, np.nan, -1]], ids=str)
@pytest.mark.filterwarnings("error")
def test_points_stay_in_the_box_whatever_the_values(algorithm, values):
    tried = minimise(algorithm(1, 200, seed=0), lambda points: np.resize(values, len(points)))[1]
    assert (np.abs(tried) <= BOUND).all()


def test_published_constants():
    assert pytest.approx(0.6965745) == LEVY_SCALE
    assert spring(0.051689061, 0.356717741 - 1e-8, 11.28896566 + 1e-5) == pytest.approx(SPRING_OPTIMUM, rel=1e-5)


@pytest.mark.parametrize(
    "options",
    [
        {"n_trials": 0},
        {"n_agents": 1},
        {"n_agents": "abc"},
        {"preset": "paper"},
        {"preset": []},
        {"c3": "abc"},
        {"rotation": "no"},
    ],
    ids=str,
)
def test_impossible_settings_are_refused(options):
    with pytest.raises(UserError, match=next(iter(options))):
        IAOA(**{"dimension": 2, "n_trials": 10} | options)
