"""`millsight.design_next`, called as a user calls it, beside BoTorch 0.18.1 with its default model and qLogNEI.

**Real campaigns** are replayed from five public tables: eight random designs, then six rounds of four from the
untried ones, for 30 seeds. Regret is the share of the pool that beats the best design found, averaged over the
rounds. BoTorch's figures were recorded on the same starts. Each pool's ratio has a standard error of a tenth or
more. The prior was chosen on other seeds of these same pools, on a sixth table and on simulated ones.

**Simulated campaigns** start from a Latin hypercube of ten and add five rounds of four, with the same start and
noise for both planners. Regret is the distance from the true optimum to the true value of the best run made, as a
median over five seeds, which is few; with two outcomes, BoTorch has only the first two. The nozzle's flow is
minimised, under 2% noise. Hartmann-6 is shifted anew for each seed. The mixture has five parts and a cost limit. The
two outcomes are a reaction's yield and an impurity that must stay under 5%. BoTorch takes minutes for each seed, so
its runs are kept in `~/.cache/millsight-benchmarks`; delete that folder to repeat them.

**The chances** are those stated for the simulated campaigns' proposals, against what those runs then measured.

**Times** are processor time on one thread, once the libraries are loaded.
"""

import time
import warnings
from functools import partial
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import millsight
from benchmarks import campaigns
from benchmarks.campaigns import BATCH, CAMPAIGNS, Campaign, plan_with_botorch
from benchmarks.harness import SHARED, figures, shared_module, timed

N_SEEDS = 5
N_BOTORCH_SEEDS = dict.fromkeys(CAMPAIGNS, N_SEEDS) | {"two outcomes": 2}  # Each takes it 90 s.
HYPERCUBE_RUNS = 90
HYPERCUBE_REPEATS = 10  # For each seed, since they cost nothing.
CACHE = Path.home() / ".cache" / "millsight-benchmarks"


def choose_from_pool(tried, results, untried, count, *, seed):
    chosen = millsight.design_next(tried.assign(result=results), "result", "max", count, candidates=untried, seed=seed)
    return untried.index.get_indexer(chosen.index).tolist()


def pool_regret(pool, seed):
    """Once the pool's best design is found, no later choice changes the regret, so none is computed."""

    def planner(tried, results, untried, count):
        if results.max() == pool.y.max():
            return list(range(count))
        return choose_from_pool(tried, results, untried, count, seed=seed)

    return pool.regret(pool.replay(planner, seed))


def real_campaigns(seeds=None):
    pools = shared_module("pools")
    recorded = pd.read_csv(SHARED / "bench" / "pools.csv", index_col="pool")
    ours = {
        name: np.mean([pool_regret(pool, seed) for seed in seeds or pools.SEEDS])
        for name, pool in pools.load_all().items()
    }
    table = pd.DataFrame({"Random": recorded.random, "BoTorch": recorded.botorch, "Millsight": ours}).round(4)
    ratios = pd.Series(ours) / recorded.botorch
    table["Ratio"] = ratios.round(2)
    table["Target"] = "at most 1.1"
    table.loc["Geometric mean", ["Ratio", "Target"]] = [round(np.exp(np.log(ratios).mean()), 2), "at most 0.6"]
    return table.rename_axis("Pool")


def plan_with_millsight(campaign, runs, seed):
    return millsight.design_next(
        runs,
        "result",
        "max" if campaign.sign > 0 else "min",
        BATCH,
        seed=seed,
        controls=campaign.ranges,
        constraints=campaign.constraints,
        limits={} if campaign.limit is None else {"other": (None, campaign.limit)},
    )


def botorch_runs(name, seed):
    file = CACHE / f"botorch-{version('botorch')} {name} {seed}.csv"
    if not file.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        CAMPAIGNS[name](seed).replay(plan_with_botorch, seed).to_csv(file, index=False)
    return pd.read_csv(file)


def our_runs(campaign, seed):
    """The runs, each proposed one with what was said of it and whether it beat the best before its round."""
    said = []

    def planner(campaign, runs, seed):
        said.append(plan_with_millsight(campaign, runs, seed))
        return said[-1]

    runs = campaign.replay(planner, seed)
    merit = campaign.sign * runs.result
    if campaign.limit is not None:
        merit = merit.where(runs.other <= campaign.limit, -np.inf)
    proposed = pd.concat(said).set_axis(runs.index[campaigns.START :])
    round_starts = proposed.index - (proposed.index - campaigns.START) % BATCH
    is_better = merit[proposed.index] > merit.cummax().to_numpy()[round_starts - 1]
    return runs.join(proposed.filter(regex="^pr(obability|ediction)_").assign(is_better=is_better))


def simulated_campaigns():
    rows = []
    proposals = []
    for name, make in CAMPAIGNS.items():
        optimum = make(0).optimum()
        regrets = {"Latin hypercube, 90 runs": [], "BoTorch, 30 runs": [], "Millsight, 30 runs": []}
        hypercube, botorch, ours = regrets.values()
        for seed in range(N_SEEDS):
            campaign = make(seed)
            rng = np.random.default_rng([seed, 3])
            plans = [campaign.hypercube(HYPERCUBE_RUNS, rng) for _ in range(HYPERCUBE_REPEATS)]
            hypercube += [optimum - campaign.merit(plan).max() for plan in plans]
            if seed < N_BOTORCH_SEEDS[name]:
                botorch.append(optimum - campaign.merit(botorch_runs(name, seed)).max())
            runs = our_runs(campaign, seed)
            ours.append(optimum - campaign.merit(runs).max())
            proposals.append(runs[campaigns.START :])
        medians = {planner: f"{np.median(own):z.4f}" for planner, own in regrets.items()}
        leads = np.round(np.subtract(botorch, ours[: len(botorch)]), 4)
        tally = f"{np.sum(leads > 0)}, {np.sum(leads == 0)}, {np.sum(leads < 0)}"
        rows.append({"Problem": name, **medians, "Seeds won, tied and lost against BoTorch": tally})
    return pd.DataFrame(rows), chances(pd.concat(proposals))


def chances(proposals):
    bands = pd.cut(proposals.probability_better, [-1, 0.1, 0.3, 0.5, 1], labels=["to 10%", "to 30%", "to 50%", "above"])
    is_inside = proposals.result.between(proposals.prediction_lower, proposals.prediction_upper)
    by_band = proposals.assign(is_inside=is_inside).groupby(bands.rename("Stated chance of beating the best"))
    shares = by_band[["probability_better", "is_better", "is_inside"]].mean().map("{:.0%}".format)
    return shares.set_axis(["Its mean", "Did beat it", "Within the 90% interval"], axis=1).assign(Runs=by_band.size())


def bowl(n_factors):
    centre = np.linspace(0.2, 0.8, n_factors)
    weights = 1 / np.arange(1, n_factors + 1)
    names = [f"x{j + 1}" for j in range(n_factors)]

    def law(table):
        return {"result": np.sin(5 * table.x1 * table.x2) / 4 - (table[names] - centre) ** 2 @ weights}

    return Campaign(ranges=dict.fromkeys(names, (0.0, 1.0)), law=law, noise=lambda true: 0.02)


def seconds(planner, n_rows, n_factors, *, repeats):
    campaign = bowl(n_factors)
    rng = np.random.default_rng(0)
    runs = campaign.measure(campaign.hypercube(n_rows, rng), rng)
    return timed(partial(planner, campaign, runs, 0), time.process_time, repeats)[1]


def speed():
    ours = seconds(plan_with_millsight, 50, 8, repeats=2)
    theirs = seconds(plan_with_botorch, 50, 8, repeats=2)
    large = seconds(plan_with_millsight, 500, 30, repeats=1)
    share = f"{ours:.2f} s, or {ours / theirs:.2f} of BoTorch's {theirs:.1f} s"
    return figures(
        ("A batch of four from 50 rows of 8 factors", share, "at most 0.2 of it"),
        ("A batch of four from 500 rows of 30 factors", f"{large:.1f} s", "under 10 s"),
    )


def measure():
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        return [real_campaigns(), *simulated_campaigns(), speed()]
