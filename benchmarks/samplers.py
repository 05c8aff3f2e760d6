"""Eight samplers at equal numbers of trials, each driven through an Optuna study as `millsight train` drives it.

Trials are asked in batches: a wave at a time for the five swarms (ten agents), and ten at a time for Optuna's random,
TPE and CMA-ES samplers, which keep their defaults. Each budget is a separate search, since the swarms pace themselves
by it.

- **Functions.** Sphere, Rosenbrock, Rastrigin, Ackley and Griewank in seven dimensions, with the optimum shifted at
  random for each seed. WOA, HHO and AOA are drawn to the centre, so a centred optimum would flatter them.
- **Spring.** The tension spring, whose best known weight is 0.012665. A design that breaks a constraint scores over
  100.
- **Tuning.** `C`, `gamma` and `epsilon` of an RBF SVR on 80 or so training rows of the slump and yacht tables, scored
  by RMSE over three grouped folds. The rows change with the seed. This is the search's own best score, which says how
  well a sampler searches and not how well the model predicts.

Samplers are ranked on each problem and seed (1 is best). The mean rank gives each problem the same weight, and its
standard error is over seeds. The second table holds the median best values. Larger budgets have fewer seeds, because
TPE's cost grows with the trial number.
"""

import numpy as np
import optuna
import pandas as pd
from joblib import Parallel, delayed
from optuna.distributions import FloatDistribution
from sklearn import config_context
from sklearn.model_selection import GroupKFold
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from benchmarks.harness import accuracy_tasks
from benchmarks.problems import HALF_WIDTHS, SPRING_RANGES, shifted, spring
from millsight.optimizers import AOASampler, GooseSampler, HHOSampler, IAOASampler, WOASampler

SWARMS = {"iaoa": IAOASampler, "aoa": AOASampler, "woa": WOASampler, "hho": HHOSampler, "goose": GooseSampler}
PEERS = {
    "random": optuna.samplers.RandomSampler,
    "tpe": optuna.samplers.TPESampler,
    "cmaes": optuna.samplers.CmaEsSampler,
}
SEEDS = {40: 20, 100: 8, 1000: 3}
TUNED_ROWS = 80
SVR_SPACE = {
    "C": FloatDistribution(0.1, 1000, log=True),
    "gamma": FloatDistribution(1e-3, 10, log=True),
    "epsilon": FloatDistribution(1e-3, 0.5, log=True),
}


def make_sampler(name, n_trials, seed):
    return SWARMS[name](n_trials=n_trials, seed=seed) if name in SWARMS else PEERS[name](seed=seed)


def search(sampler, space, objective, n_trials):
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=sampler)
    while n_trials:
        size = min(sampler.batch_size(study) if hasattr(sampler, "batch_size") else 10, n_trials)
        for trial in [study.ask(space) for _ in range(size)]:
            study.tell(trial, objective(**trial.params))
        n_trials -= size
    return study.best_value


def function_problem(function, seed):
    value = shifted(function, seed)
    return {f"x{i}": FloatDistribution(-1, 1) for i in range(7)}, lambda **x: value(np.array(list(x.values())))


def tuning_problem(X, y, groups):
    folds = []
    for train, test in GroupKFold(3).split(X, y, groups):
        scaled = StandardScaler().fit(X[train]).transform(X)
        target = (y - y[train].mean()) / y[train].std()
        folds.append((scaled[train], target[train], scaled[test], target[test], y[train].std()))

    def rmse(**params):
        with config_context(assume_finite=True, skip_parameter_validation=True):
            errors = [
                (SVR(**params).fit(X_train, y_train).predict(X_test) - y_test) * unit
                for X_train, y_train, X_test, y_test, unit in folds
            ]
        return np.sqrt(np.mean(np.concatenate(errors) ** 2))

    return SVR_SPACE, rmse


def problems(seed, tasks):
    found = {function.__name__: function_problem(function, seed) for function in HALF_WIDTHS}
    found["spring"] = {name: FloatDistribution(*ends) for name, ends in SPRING_RANGES.items()}, spring
    for name in ("slump", "yacht"):
        task = tasks[name]
        rows = np.random.default_rng(seed).permutation(task.split(seed)[0])[:TUNED_ROWS]
        found[name] = tuning_problem(task.X.to_numpy(float)[rows], task.y.to_numpy()[rows], task.groups[rows])
    return found


def contest(n_trials, seed, problem, space, objective):
    return [
        (n_trials, seed, problem, name, search(make_sampler(name, n_trials, seed), space, objective, n_trials))
        for name in (*SWARMS, *PEERS)
    ]


def measure(seeds=SEEDS, n_jobs=-1):
    tasks = accuracy_tasks()
    contests = Parallel(n_jobs)(
        delayed(contest)(n_trials, seed, problem, *parts)
        for n_trials, count in seeds.items()
        for seed in range(count)
        for problem, parts in problems(seed, tasks).items()
    )
    results = pd.DataFrame([row for rows in contests for row in rows])
    results.columns = ["trials", "seed", "problem", "sampler", "best"]
    results["rank"] = results.groupby(["trials", "seed", "problem"])["best"].rank()

    def mean_rank(rows):
        ranks = rows.groupby(["sampler", "seed"])["rank"].mean().groupby("sampler").agg(["mean", "sem"])
        return ranks.sort_values("mean").apply(lambda row: f"{row['mean']:.2f} ± {row['sem']:.2f}", axis=1)

    ranks = {}
    for n_trials, rows in results.groupby("trials"):
        ranks[f"{n_trials} trials, {seeds[n_trials]} seeds"] = mean_rank(rows)
        ranks[f"{n_trials} trials, tuning only"] = mean_rank(rows[rows["problem"].isin(["slump", "yacht"])])
    medians = results.pivot_table("best", ["trials", "sampler"], "problem", "median", sort=False)
    return [pd.concat(ranks, axis=1).reset_index(), medians.map("{:.4g}".format).reset_index()]
