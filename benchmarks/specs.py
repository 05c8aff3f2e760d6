"""Is `probability_in_spec` what happens? The default model is trained on three simulated tables of each process, and
predicts 20,000 new rows. Those go into ten bins by their stated chance, and a bin's *gap* is between its mean chance
and the share of its rows that passed. *Over bins* counts each bin of 100 rows or more alike, and *over rows* weighs
them by their rows. Both are means over the three models, which are never pooled. The target is 0.05
over bins.

The first processes are those of the advice benchmark, with normal noise. Their *all* rows are the joint chance, from
models that were trained apart; the last column is what multiplying the separate chances would give. The *awkward* ones
share one law of four inputs, with 150 rows unless they say otherwise.
"""

import numpy as np
import pandas as pd

from benchmarks.processes import PROCESSES, Quantity
from millsight.analysis.analysis import analyse_table
from millsight.bundle.joint import JointChance, Requirement
from millsight.dataset.spec import Spec
from millsight.models import AutoRegressor

SEEDS = (0, 1, 2)
NEW_ROWS = 20_000
NEW_SEED = 1000
N_BINS = 10
MIN_BIN_ROWS = 100


def gaps(stated, passed):
    """The mean gap over bins, and over rows."""
    bins = np.minimum(stated * N_BINS, N_BINS - 1).astype(int)
    by_bin = pd.Series(stated - passed).groupby(bins).agg(["mean", "size"])
    sizes = by_bin["mean"].abs()
    return sizes[by_bin["size"] >= MIN_BIN_ROWS].mean(), np.average(sizes, weights=by_bin["size"])


def record(process, outcome, stated, passed):
    over_bins, over_rows = gaps(np.asarray(stated), np.asarray(passed))
    return {"Process": process, "Outcome": outcome, "Gap over bins": over_bins, "Gap over rows": over_rows}


def judge_process(name, seed):
    process = PROCESSES[name]
    new = process.simulate(NEW_ROWS, seed=NEW_SEED + seed)
    requirements = []
    bands = []
    passes = []
    for target, outcome in process.outcomes.items():
        if not isinstance(outcome, Quantity):
            continue
        bundle = process.train(target, seed=seed)
        passes.append(Spec(outcome.low, outcome.high).holds(new[target].to_numpy()))
        stated = bundle.predict(new, min=outcome.low, max=outcome.high).probability_in_spec
        yield record(name, target, stated, passes[-1])
        low, high = outcome.ends
        requirements.append(Requirement(bundle=bundle, low=low, high=high))
        codes = bundle.encoder_.codes(bundle.read(new))
        bands.append(requirements[-1].band(codes, bundle.encoder_.expand(codes)))
    if len(bands) > 1:
        passed = np.all(passes, axis=0)
        multiplied, _ = gaps(np.prod([band.probability for band in bands], axis=0), passed)
        yield record(name, "all", JointChance(requirements)(bands), passed) | {"If multiplied": multiplied}


def awkward(kind, rows, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.uniform(-1, 1, (rows, 4)).round(2), columns=["speed", "heat", "feed", "dust"])
    law = 3 * table.speed - 2 * table.heat + 1.5 * table.speed * table.feed
    noise = rng.normal(size=rows)
    results = {
        "skewed noise": 20 + law + rng.exponential(1.2, rows),
        "heavy tails": 20 + law + 0.8 * rng.standard_t(3, rows),
        "noise that grows": 20 * np.exp(0.25 * law + 0.2 * noise),
        "grades 1 to 5": (3 + 0.5 * law + 0.4 * noise).round().clip(1, 5),
        "counts": rng.poisson(np.exp(1 + 0.3 * law)),
        "often zero": np.maximum(law + noise, 0),
    }
    table["y"] = results.get(kind, 20 + law + noise).round(2)
    if kind == "blank inputs":
        table.loc[rng.random(rows) < 0.2, "speed"] = np.nan
    return table


AWKWARD = {
    "skewed noise": (150, Spec(high=22)),
    "heavy tails": (150, Spec(18, 23)),
    "noise that grows": (150, Spec(12, 30)),
    "grades 1 to 5": (150, Spec(low=3)),
    "counts": (150, Spec(high=3)),
    "often zero": (150, Spec(high=0.5)),
    "blank inputs": (150, Spec(low=19)),
    "40 rows": (40, Spec(low=19)),
}


def judge_awkward(kind, seed):
    rows, spec = AWKWARD[kind]
    bundle = analyse_table(awkward(kind, rows, seed), "y", AutoRegressor()).bundle
    new = awkward(kind, NEW_ROWS, NEW_SEED + seed)
    stated = bundle.predict(new, min=spec.low, max=spec.high).probability_in_spec
    return record("awkward", kind, stated, spec.holds(new.y.to_numpy()))


def measure():
    records = [one for name in PROCESSES for seed in SEEDS for one in judge_process(name, seed)]
    records += [judge_awkward(kind, seed) for kind in AWKWARD for seed in SEEDS]
    return [pd.DataFrame(records).groupby(["Process", "Outcome"], sort=False).mean().round(3)]
