"""The overhead is the time for a wave of ten empty trials, each carrying the nozzle study's rows, on a local Dask
cluster of two worker processes, divided by ten. The estimate for 64 cores is worked out, not measured: a search asks
for about ten trials at a time, so a wave takes its slowest trial plus ten overheads, and the five searches run side
by side (`hydra/launcher=joblib`). The trial times are those of a 200-trial IAOA search; one that settles on wide
networks, as GOOSE's does, takes several times longer.
"""

import numpy as np
from distributed import Client, LocalCluster
from joblib import Parallel, delayed, parallel_config

import millsight
from benchmarks.harness import figures, timed


def measure():
    result = millsight.train(overrides=["experiment=nozzle", "optimizer.n_trials=200"])
    seconds, rows = result.analysis.validation.tuned.trials_.seconds.to_numpy(), result.analysis.data.X.to_numpy()
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        LocalCluster(**options) as cluster,
        Client(cluster),
        parallel_config("dask"),
        Parallel(2, batch_size=1, pre_dispatch="all") as pool,
    ):
        overhead = np.median([timed(lambda: pool(delayed(len)(rows) for _ in range(10)))[1] for _ in range(30)]) / 10
    wave = seconds.reshape(-1, 10).max(axis=1).mean() + 10 * overhead
    return [
        figures(
            ("Overhead a task", f"{1000 * overhead:.0f} ms", ""),
            ("A trial, and a wave's slowest", f"{seconds.mean():.2f} s, {wave - 10 * overhead:.2f} s", ""),
            ("Estimate: the study's 5,000 trials on one core", f"{5000 * seconds.mean():.0f} s", ""),
            ("Estimate: on 64 cores, of which 50 are used", f"{100 * wave:.0f} s", ""),
        )
    ]
