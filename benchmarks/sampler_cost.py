"""Processor time for a whole trial, Optuna's own work included, over 1,000 trials of seven parameters.

Each sampler runs `study.optimize` in memory, on a sum of squares that costs next to nothing. Growth is the median cost
of the last 200 trials over that of trials 101 to 300. The targets, for the five swarms, are a tenth of TPE's cost and
no growth.
"""

import time

import numpy as np
import optuna
import pandas as pd

from benchmarks.samplers import PEERS, SWARMS, make_sampler


def trial_costs(name, n_trials):
    study = optuna.create_study(sampler=make_sampler(name, n_trials, seed=0))
    clock = [time.process_time()]
    for _ in range(n_trials):
        study.optimize(lambda trial: sum((trial.suggest_float(f"x{i}", -1, 1) - 0.3) ** 2 for i in range(7)), 1)
        clock.append(time.process_time())
    return np.diff(clock)


def measure(n_trials=1000):
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    names, tenth = [*SWARMS, *PEERS], n_trials // 10
    for name in names:
        trial_costs(name, 15)  # Lazy imports are not a cost of trials.
    costs = {name: trial_costs(name, n_trials) for name in names}
    rows = [
        {
            "sampler": name,
            "ms a trial": round(1000 * cost.mean(), 3),
            "share of TPE's cost": round(cost.mean() / costs["tpe"].mean(), 3),
            "target share": "under 0.1" if name in SWARMS else "",
            "growth": round(np.median(cost[-2 * tenth :]) / np.median(cost[tenth : 3 * tenth]), 2),
            "target growth": "about 1" if name in SWARMS else "",
        }
        for name, cost in costs.items()
    ]
    return [pd.DataFrame(rows)]
