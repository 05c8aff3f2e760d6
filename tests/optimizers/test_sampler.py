import math
import pickle

import numpy as np
import optuna
import pytest
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.storages.journal import JournalFileBackend, JournalFileOpenLock
from optuna.testing import pytest_samplers

from millsight.errors import UserError
from millsight.optimizers import AOASampler, GooseSampler, HHOSampler, IAOASampler, WOASampler
from millsight.optimizers.space import decode, encode

every_sampler = pytest.mark.parametrize("kind", [IAOASampler, AOASampler, WOASampler, HHOSampler, GooseSampler])
SPACE = {
    "x": FloatDistribution(-3, 5),
    "rate": FloatDistribution(1e-5, 1, log=True),
    "step": FloatDistribution(0, 1, step=0.1),
    "n": IntDistribution(1, 256, log=True),
    "kind": CategoricalDistribution(["a", None, 3]),
}


def loss(x, rate, step, n, kind):
    return (x - 3) ** 2 + abs(math.log10(rate) + 1) + step + abs(math.log(n / 40)) + (kind is not None)


def objective(trial):
    return loss(
        trial.suggest_float("x", -3, 5),
        trial.suggest_float("rate", 1e-5, 1, log=True),
        trial.suggest_float("step", 0, 1, step=0.1),
        trial.suggest_int("n", 1, 256, log=True),
        trial.suggest_categorical("kind", ["a", None, 3]),
    )


def run(sampler, n_trials, function=objective, **options):
    study = optuna.create_study(sampler=sampler, **options)
    study.optimize(function, n_trials, catch=ZeroDivisionError)
    return study


def path(study):
    return [trial.params for trial in study.get_trials(deepcopy=False)]


class TestOptunasOwnSuite(
    pytest_samplers.BasicSamplerTestCase,
    pytest_samplers.RelativeSamplerTestCase,
    pytest_samplers.SingleOnlySamplerTestCase,
):
    @pytest.fixture(params=[IAOASampler, HHOSampler])
    def sampler(self, request):
        return lambda: request.param(n_trials=10, seed=0, n_agents=3)


@every_sampler
@pytest.mark.parametrize("enqueue", [False, True])
def test_batches_told_backwards_follow_the_path_of_single_trials(kind, enqueue):
    single, batched = (optuna.create_study(sampler=kind(60, seed=3)) for _ in range(2))
    for study in (single, batched) if enqueue else ():
        study.enqueue_trial({"x": 1.0, "rate": 0.1, "step": 0.5, "n": 3, "kind": "a"})
    single.optimize(objective, 60)
    sizes = []
    while sum(sizes) < 60:
        sizes.append(batched.sampler.batch_size(batched))
        for trial in reversed([batched.ask(SPACE) for _ in range(sizes[-1])]):
            batched.tell(trial, loss(**trial.params))
    assert sizes[:2] == [10, 10]
    assert path(batched)[:60] == path(single)


@every_sampler
def test_the_sampler_follows_its_numpy_algorithm(kind):
    study = run(kind(50, seed=2), 50, lambda t: sum((t.suggest_float(name, -10, 10) - 4) ** 2 for name in "ab"))
    tried = np.array([list(params.values()) for params in path(study)])
    swarm, expected = kind.algorithm(2, 50, seed=2), []
    while swarm.used < 50:
        points = swarm.ask()
        if not swarm.used:
            points[0] = tried[0]
        swarm.tell(points, ((points - 4) ** 2).sum(axis=1))
        expected.extend(points)
    assert np.allclose(tried, expected[:50])


def test_maximising_mirrors_minimising_and_the_seed_decides():
    mirrored = run(IAOASampler(40, seed=0), 40, lambda trial: -objective(trial), direction="maximize")
    assert path(mirrored) == path(run(IAOASampler(40, seed=0), 40)) != path(run(IAOASampler(40, seed=1), 40))


@every_sampler
@pytest.mark.filterwarnings("ignore:The value nan")
def test_failed_pruned_and_nan_trials_count_as_infinity(kind):
    def troubled(trial):
        value = objective(trial)
        if trial.number % 5 == 0:
            trial.report(-100, step=0)
            raise optuna.TrialPruned
        return 1 / 0 if trial.number % 5 == 1 else math.nan if trial.number % 5 == 2 else value

    plain = run(kind(40, seed=0), 40, lambda trial: objective(trial) + (math.inf if trial.number % 5 < 3 else 0))
    assert path(run(kind(40, seed=0), 40, troubled)) == path(plain)


@pytest.mark.parametrize("how", ["enqueued", "added"])
def test_a_good_trial_from_outside_steers_the_search(how):
    study = run(IAOASampler(60, seed=0), 13)
    ideal = {"x": 3.0, "rate": 0.1, "step": 0.0, "n": 40, "kind": None}
    if how == "enqueued":
        study.enqueue_trial(ideal)
    else:
        study.add_trial(optuna.create_trial(params=ideal, distributions=SPACE, value=0))
    study.optimize(objective, 46)
    alone = run(IAOASampler(60, seed=0), 59)
    late, late_alone = (np.median([trial.value for trial in found.trials[-10:]]) for found in (study, alone))
    assert late < late_alone / 2


@pytest.mark.parametrize("storage", ["sqlite", "journal", "pickle"])
def test_a_reloaded_study_continues_on_the_same_path(storage):
    def open_storage():
        if storage == "journal":
            return optuna.storages.JournalStorage(JournalFileBackend("log", JournalFileOpenLock("log")))
        return "sqlite:///study.db" if storage == "sqlite" else None

    study = run(IAOASampler(20, seed=0, n_agents=4), 11, storage=open_storage(), study_name="mill")
    if storage == "pickle":
        study = pickle.loads(pickle.dumps(study))
    else:
        study = optuna.load_study(study_name="mill", storage=open_storage(), sampler=IAOASampler(20, 0, 4))
    study.optimize(objective, 9)
    assert path(study) == path(run(IAOASampler(20, seed=0, n_agents=4), 20))


def test_abandoned_trials_and_asking_ahead_do_not_stall_the_search():
    study = optuna.create_study(sampler=IAOASampler(300, seed=0))
    study.ask(SPACE)
    for _ in range(12):
        for trial in [study.ask(SPACE) for _ in range(25)][1:]:
            study.tell(trial, loss(**trial.params))
    assert len({params["x"] for params in path(study)[:26]}) == 26
    assert study.best_value < run(optuna.samplers.RandomSampler(seed=0), 300).best_value
    assert np.median([trial.value for trial in study.trials[-24:]]) < 2 * study.best_value


def test_threads_share_one_search():
    study = optuna.create_study(sampler=IAOASampler(300, seed=0))
    study.optimize(objective, 300, n_jobs=3)
    values = [trial.value for trial in study.trials]
    assert np.median(values[-50:]) < np.median(values[:10]) / 2


@every_sampler
def test_past_the_budget_the_search_still_tries_new_points(kind):
    assert len({params["x"] for params in path(run(kind(30, seed=0), 90))[30:]}) > 20


def test_conditional_parameters_are_searched_too():
    def branching(trial):
        if trial.suggest_categorical("branch", ["a", "b"]) == "a":
            return 1 + trial.suggest_float("a", 0, 1)
        return abs(trial.suggest_float("b", 0, 100) - 71) / 50

    assert run(IAOASampler(300, seed=0), 300, branching).best_value < 0.002


def test_history_is_read_only_at_the_start(monkeypatch):
    study = run(IAOASampler(100, seed=0), 2)
    monkeypatch.setattr(study, "get_trials", None)
    study.optimize(objective, 98)
    assert len(optuna.Study.get_trials(study, states=[optuna.trial.TrialState.COMPLETE])) == 100


def test_one_sampler_serves_one_study_after_another():
    sampler = HHOSampler(30, seed=0)
    assert path(run(sampler, 30, study_name="same")) == path(run(sampler, 30, study_name="same"))


@every_sampler
@pytest.mark.parametrize(("direction", "sign"), [("minimize", 1), ("maximize", -1)])
def test_a_constraint_keeps_the_search_from_the_unconstrained_optimum(kind, direction, sign):
    def bowl(trial):
        x, y = (trial.suggest_float(name, -5, 5) for name in "xy")
        trial.set_constraint("x is at least 3", 3 - x)
        trial.set_constraint("always met", -100)
        return sign * (x**2 + y**2)

    study = run(kind(200, seed=0), 200, bowl, direction=direction)
    assert sum(trial.params["x"] >= 3 for trial in study.trials[-50:]) >= 20
    assert sign * study.best_value == pytest.approx(9, abs=0.5)  # At x = 3 and y = 0.


def test_the_size_of_a_violation_leads_to_a_small_feasible_region():
    def needle(trial):
        point = [trial.suggest_float(name, -5, 5) for name in "xyz"]
        trial.set_constraint("near a point", math.dist(point, (3, -2, 1)) - 0.2)
        return point[0]

    assert run(IAOASampler(300, seed=0), 300, needle).best_value == pytest.approx(2.8, abs=0.2)


@every_sampler
@pytest.mark.parametrize("seeds", [(1, 2), (1, 1, 1)])
def test_workers_on_one_study_repeat_no_point(kind, seeds):
    storage = optuna.storages.InMemoryStorage()
    optuna.create_study(storage=storage, study_name="mill")
    workers = [optuna.load_study(study_name="mill", storage=storage, sampler=kind(60, seed)) for seed in seeds]
    for turn in range(60):
        worker = workers[turn % len(workers)]
        worker.optimize(lambda trial: sum((trial.suggest_float(name, -5, 5) - 1) ** 2 for name in "xy"), 1)
    assert len({tuple(params.values()) for params in path(workers[0])}) == 60


def test_several_objectives_are_refused():
    with pytest.raises(UserError, match="one objective"):
        run(WOASampler(), 1, lambda trial: (0, 0), directions=["minimize", "minimize"])


def test_whole_numbers_own_equal_cells_and_values_survive_a_round_trip():
    grid = np.linspace(-10, 10, 4001)
    assert np.bincount([decode(x, IntDistribution(0, 3)) for x in grid]) == pytest.approx(1000, abs=2)
    for distribution in SPACE.values():
        for value in [decode(x, distribution) for x in grid[::200]]:
            assert decode(encode(value, distribution), distribution) == pytest.approx(value)
