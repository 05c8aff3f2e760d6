"""Advice that can be run: `suggest` and `design best` with limits, constraints and prices, on simulated processes.

The seven processes in `benchmarks/processes.py` have a mixture, an optional step with a stray reading, pass/fail with
four separate causes, a nearly fixed total with a constraint, named recipes, thirty inputs with three outcomes, and a
curved law. Each trains the default model on a table from each of four seeds. A row is *broken* if it fails its
simulator's own test of what the plant can run, a bound or a constraint.

*Corrections.* `suggest` advises on new rows, with every outcome limited. *Truly pass* is the mean true chance, noise
included. The *gap* is between stated and true chances, in ten bins, averaged over the rows; *after* is for the rows
that move.

*Designs.* Each quantity is maximised and minimised, and *covers* is the share of those whose 90% interval holds the
true value. The cheapest design *meets* its limits if its noise-free laws do. Its *excess* cost is over that of the
cheapest setting with the same true chance, found by differential evolution on the true laws within the same bounds.

*Real tables.* Each table with one row a batch trains a linear model, whose advice goes furthest. Every advised setting
is checked against the table itself: it must be within the column's range, on a level where there are up to ten, outside
any empty stretch of a quarter of the range, and in the range of the table's total, if it has one.

*Time* is processor seconds for the moulding process, after a first call.
"""

import time
from functools import cache

import numpy as np
import pandas as pd

from benchmarks.harness import DATA
from benchmarks.processes import PROCESSES, Grade
from millsight import design_best, suggest
from millsight.analysis.analysis import analyse_table
from millsight.dataset.dataset import Roles
from millsight.models import LinearClassifier, LinearRegressor
from millsight.tables.reading import read_table

NEW_ROWS_SEED = 1000
BINS = 10
TIMED_ROWS = 100
POPULATION = 300
GENERATIONS = 120
TABLES = {  # The target's position, the other outcomes' positions, and those of the parts of a total.
    "Concrete_Data.xls": (8, (), range(7)),
    "slump_test.data": (9, (8, 10), range(1, 8)),
    "polymer_films.csv": (5, (), range(5)),
    "crossed_barrel.csv": (4, (), ()),
    "suzuki_coupling.csv": (4, (), ()),
    "silver_nanoparticles.csv": (5, (), ()),
    "hplc_sampling.csv": (6, (), ()),
    "yacht_hydrodynamics.data": (6, (), ()),
    "winequality-red.csv": (11, (), ()),
    "qsar_fish_toxicity.csv": (6, (), ()),
    "qsar_biodeg.csv": (-1, (), ()),
    "garments_worker_productivity.csv": (-1, (), ()),
    "tecator.csv": (-2, (-1, -3), ()),
    "tablets_laboratory.csv": (-6, (-5, -4, -3, -2, -1), ()),
    "tablets_process.csv": (-6, (-5, -4, -3, -2, -1), ()),
    "SteelPlatesFaults_Clean.csv": (-1, (-7, -6, -5, -4, -3, -2), ()),
    "bands.data": (-1, (), ()),
    "secom.csv": (-1, (), ()),
}


@cache
def model_of(name, target, seed):
    return PROCESSES[name].train(target, seed)


def limits_of(name, seed):
    outcomes = PROCESSES[name].outcomes
    return {model_of(name, target, seed): (outcome.low, outcome.high) for target, outcome in outcomes.items()}


def is_sound(process, table, training, columns):
    """Whether each row can be run, within the range that training saw of some columns."""
    sound = np.array(process.can_run(table))
    for name in training[list(columns)].select_dtypes("number"):
        sound &= table[name].between(training[name].min(), training[name].max()).to_numpy()
    for constraint in process.constraints:
        sound &= table.eval(f"{constraint} + 1e-9").to_numpy()
    return sound


def gap(stated, true):
    bins = np.minimum(np.asarray(stated) * BINS, BINS - 1).astype(int)
    return np.abs(np.bincount(bins, np.asarray(stated) - true)).sum() / max(len(bins), 1)


def advise(name, seed, rows, costs=()):
    process = PROCESSES[name]
    (model, (low, high)), *others = limits_of(name, seed).items()
    table = process.simulate(rows, NEW_ROWS_SEED + seed)
    table = table[process.can_run(table)]
    options = {"limits": dict(others), "constraints": process.constraints, "costs": costs}
    advice = suggest(model, table, process.controls, low, high, **options)
    return advice.assign(
        true=process.chance(advice),
        true_before=process.chance(table),
        sound=is_sound(process, advice, process.simulate(seed=seed), process.controls),
    )


def corrections(name, seeds, rows):
    advice = pd.concat([advise(name, seed, rows) for seed in seeds])
    changed = advice[advice.status == "changed"]
    moved = advice[advice.status.isin(["changed", "improved"])]
    return {
        "process": name,
        "changed": len(changed),
        "improved": len(moved) - len(changed),
        "broken (target 0)": (~moved.sound).sum(),
        "changed: stated": changed.probability_in_spec.mean(),
        "changed: truly pass (target ≥ 0.90)": changed.true.mean(),
        "gap before (target ≤ 0.05)": gap(advice.probability_in_spec_before, advice.true_before),
        "gap after (target ≤ 0.05)": gap(moved.probability_in_spec, moved.true),
    }


def least_cost(process, training, chance, start):
    """Differential evolution keeps a total, since it adds the difference of two rows to a third."""
    rng = np.random.default_rng(0)
    inputs = training.columns.drop(list(process.outcomes))
    numbers = training[inputs].select_dtypes("number").columns

    def scores(table):
        shortfall = np.maximum(chance - process.chance(table), 0)
        score = process.cost(table) + np.where(shortfall > 0, 1e6 * (1 + shortfall), 0)
        return np.where(is_sound(process, table, training, inputs), score, np.inf)

    drawn = pd.concat([start[inputs], process.inputs(20 * POPULATION, rng)], ignore_index=True)
    drawn = drawn.astype(dict.fromkeys(numbers, float))
    population = drawn.iloc[np.argsort(scores(drawn))[:POPULATION]].reset_index(drop=True)
    best = scores(population)
    for _ in range(GENERATIONS):
        first, second = population[numbers].to_numpy()[rng.integers(POPULATION, size=(2, POPULATION))]
        trial = population.iloc[np.argsort(best)[rng.integers(POPULATION // 3, size=POPULATION)]].reset_index(drop=True)
        moved = trial[numbers].to_numpy() + rng.uniform(0.2, 0.9, (POPULATION, 1)) * (first - second)
        trial[numbers] = moved.clip(training[numbers].min().to_numpy(), training[numbers].max().to_numpy())
        new = scores(trial)
        population.loc[new < best] = trial[new < best]
        best = np.minimum(new, best)
    return best.min()


def cheapest(name, seed):
    process = PROCESSES[name]
    training = process.simulate(seed=seed)
    options = {"limits": limits_of(name, seed), "costs": process.prices, "constraints": process.constraints}
    found = design_best(cheapest=True, **options)
    best = found[:1]
    true = process.chance(best)[0]
    return {
        "broken": (~is_sound(process, found, training, process.controls)).sum(),
        "meets": all(outcome.holds(best)[0] for outcome in process.outcomes.values()),
        "stated": best.probability_in_spec[0],
        "true": true,
        "excess": best.cost[0] / least_cost(process, training, true, best) - 1,
    }


def extremes(name, seed):
    process = PROCESSES[name]
    for target, outcome in process.outcomes.items():
        for aim in ("min",) if isinstance(outcome, Grade) else ("min", "max"):
            best = design_best(model_of(name, target, seed), aim, count=1, constraints=process.constraints)
            is_broken = not is_sound(process, best, process.simulate(seed=seed), process.controls)[0]
            covers = best.lower[0] <= outcome.mean(best)[0] <= best.upper[0] if "lower" in best else np.nan
            yield {"broken": is_broken, "covers": float(covers)}


def designs(name, seeds):
    cheap = pd.DataFrame([cheapest(name, seed) for seed in seeds])
    best = pd.DataFrame([found for seed in seeds for found in extremes(name, seed)])
    return {
        "process": name,
        "broken (target 0)": cheap.broken.sum() + best.broken.sum(),
        "best: covers (target ≥ 0.80)": best.covers.mean(),
        "cheapest: meets (target ≥ 0.90)": cheap.meets.mean(),
        "cheapest: stated chance": cheap.stated.mean(),
        "cheapest: true chance": cheap.true.mean(),
        "cheapest: mean excess (target ≤ 0.03)": cheap.excess.mean(),
    }


def breaks(advised, is_moved, table, parts):
    """Which rows break a range, a level, a gap or the total, in the cells that `is_moved` marks."""
    is_broken = np.zeros(len(advised), dtype=bool)
    for name in table[is_moved.columns].select_dtypes("number"):
        seen = np.unique(table[name].dropna())
        values = advised[name].to_numpy(float)
        above = np.searchsorted(seen, values).clip(1, len(seen) - 1)
        is_in_gap = (seen[above] - seen[above - 1] > np.ptp(seen) / 4) | (len(seen) <= 10)
        is_outside = (values < seen[0]) | (values > seen[-1])
        is_broken |= is_moved[name].to_numpy() & (is_outside | (is_in_gap & ~np.isin(values, seen)))
    sums = table[parts].sum(axis=1)
    is_off_total = ~advised[parts].sum(axis=1).between(sums.min() - 1e-6, sums.max() + 1e-6)
    return is_broken | (is_off_total & is_moved.any(axis=1)).to_numpy()


def real_table(file):
    table = read_table(DATA / file)
    target, outcomes, parts = TABLES[file]
    target = table.columns[target]
    parts = list(table.columns[list(parts)])
    is_grade = table[target].nunique() == 2
    roles = Roles(target, tuple(table.columns[list(outcomes)]))
    model = analyse_table(table, roles, LinearClassifier() if is_grade else LinearRegressor()).bundle
    found = pd.concat([design_best(model, aim) for aim in (("min",) if is_grade else ("min", "max"))])
    every_cell = pd.DataFrame(True, found.index, list(model.formats))
    controls = parts or [name for name, seen in model.ranges.items() if "low" in seen][:6]
    controls = [name for name in controls if model.formats[name]["kind"] == "number"]
    rows = table.sample(40, random_state=0)
    advice = suggest(model, rows, controls, None if is_grade else table[target].quantile(0.4))
    is_moved = (advice[controls] != rows[controls]) & advice[controls].notna()
    return {
        "table": file,
        "designs": len(found),
        "rows moved": is_moved.any(axis=1).sum(),
        "broken (target 0)": breaks(found, every_cell, table, parts).sum()
        + breaks(advice, is_moved, table, parts).sum(),
    }


def seconds(rows):
    process = PROCESSES["moulding"]
    limits = limits_of("moulding", 0)
    main, *others = limits
    calls = {
        f"suggest, {rows} rows": lambda: advise("moulding", 0, rows),
        f"suggest --cost, {rows} rows": lambda: advise("moulding", 0, rows, process.prices),
        "design best --maximize": lambda: design_best(main, "max", limits={model: limits[model] for model in others}),
        "design best --cheapest": lambda: design_best(cheapest=True, limits=limits, costs=process.prices),
    }
    advise("moulding", 0, 5)
    for name, call in calls.items():
        started = time.process_time()
        call()
        yield {"30 inputs, three outcomes": name, "seconds (target < 3)": time.process_time() - started}


def measure(seeds=range(4), rows=60, tables=tuple(TABLES)):
    found = [
        [corrections(name, seeds, rows) for name in PROCESSES],
        [designs(name, seeds) for name in PROCESSES],
        [real_table(file) for file in tables],
        seconds(TIMED_ROWS),
    ]
    return [pd.DataFrame(list(records)).round(3) for records in found]
