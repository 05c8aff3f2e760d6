"""The five NumPy algorithms alone, which are cheap enough for 30 seeds: median best value at 1,000 trials on the same
shifted functions in seven dimensions, and the share of the 150 problems on which each beats random search and AOA. The
last column is the sphere with its optimum at the centre, which flatters those that are drawn to it.
"""

import numpy as np
import pandas as pd

from benchmarks.problems import HALF_WIDTHS, shifted, sphere
from millsight.optimizers.aoa import AOA
from millsight.optimizers.goose import Goose
from millsight.optimizers.hho import HHO
from millsight.optimizers.iaoa import IAOA
from millsight.optimizers.woa import WOA


def least(algorithm, problem, seed):
    if algorithm is None:
        return problem(np.random.default_rng(seed).uniform(-1, 1, (1000, 7))).min()
    swarm, values = algorithm(7, 1000, seed=seed), []
    while len(values) < 1000:
        points = swarm.ask()
        swarm.tell(points, wave := problem(points / 10))
        values += list(wave)
    return min(values[:1000])


def measure():
    algorithms = {"random": None, "woa": WOA, "hho": HHO, "goose": Goose, "aoa": AOA, "iaoa": IAOA}
    best = {
        name: np.array([[least(one, shifted(function, seed), seed) for seed in range(30)] for function in HALF_WIDTHS])
        for name, one in algorithms.items()
    }
    rows = [
        {"sampler": name}
        | {
            function.__name__: f"{np.median(values):.3g}"
            for function, values in zip(HALF_WIDTHS, best[name], strict=True)
        }
        | {
            f"beats {rival}": f"{np.mean(best[name] < best[rival]):.0%}" * (name != rival)
            for rival in ("random", "aoa")
        }
        | {"centred sphere": f"{np.median([least(one, lambda x: sphere(100 * x), seed) for seed in range(30)]):.2g}"}
        for name, one in algorithms.items()
    ]
    return [pd.DataFrame(rows)]
