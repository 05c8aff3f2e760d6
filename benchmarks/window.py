"""`design window` with the default models, on simulated processes whose true laws judge it.

Each process is simulated and trained afresh from each of five seeds. A window's *true pass rate* is the law's mean over
8,192 batches, with the controls spread evenly over their ranges and the other inputs drawn as in production. The
*largest true window* is the best that SLSQP finds on the law itself, within the first seed's training ranges, from
three starts or from one for every choice of levels and categories. It need only reach the level on average, however bad
its edges. Volumes count levels, and for the compound they are of the recipes that add up to 100. *Faults* are windows
that hold a setting that the plant cannot run. *Seconds* are the most processor seconds for a Python call, with models
in memory.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from itertools import combinations_with_replacement, product

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.stats import qmc

from benchmarks.processes import MASSES, PAINTS, PARTS, PROCESSES
from millsight import design_window
from millsight.data import nozzle

SEEDS = range(5)
JUDGED_BATCHES = 8192
SEARCHED_BATCHES = 1024
N_TRIED_STARTS = 40
N_STARTS = 3
HOPELESS_SLACK = -1  # A choice of levels is given up if its best start is 0.1 short of the level.


def resin_makes_up_the_rest(table):
    return table.assign(resin=100 - table[PARTS[1:]].sum(axis=1))


def sand_makes_up_the_rest(table):
    return table.assign(sand=2350 - table[MASSES[:-1]].sum(axis=1))


def dosed(table):
    return table.assign(pigment=PAINTS[table.paint[0]][0], binder=PAINTS[table.paint[0]][1])


@dataclass(frozen=True, eq=False)
class Case:
    """`completed` sets the inputs that follow the controls. `within` narrows the true window's search to one route."""

    process: str
    controls: tuple[str, ...]
    level: float = 0.9
    completed: Callable = lambda table: table
    balance: str | None = None  # A control that `completed` sets. Batches with it outside its range are not made.
    levels: dict[str, tuple] = field(default_factory=dict)
    within: dict[str, tuple[float, float]] = field(default_factory=dict)
    slack: Callable = lambda ranges: 1.0  # Of the constraints, at the worst corner.


CASES = {
    "compound": Case("compound", (*PARTS, "cure"), completed=resin_makes_up_the_rest, balance="resin"),
    "steel": Case(
        "steel",
        ("carbon", "hardening", "soak", "valve"),
        levels={"valve": (0, 0.1)},
        within={"hardening": (825, 900), "soak": (20, 60)},
    ),
    "weld": Case("weld", ("power", "speed", "gas", "gap")),
    "weld, gap varying": Case("weld", ("power", "speed", "gas"), level=0.8),
    "concrete": Case(
        "concrete",
        ("cement", "water", "plasticiser"),
        level=0.8,
        completed=sand_makes_up_the_rest,
        slack=lambda ranges: 10 * (0.6 - ranges["water"][1] / ranges["cement"][0]),
    ),
    "coating": Case(
        "coating", ("paint", "oven", "coats"), completed=dosed, levels={"paint": tuple(PAINTS), "coats": (1, 2, 4)}
    ),
    "moulding": Case("moulding", PROCESSES["moulding"].controls),
    "nozzle": Case("nozzle", nozzle.CAUSES),
}


@cache
def models_of(name, seed):
    return [PROCESSES[name].train(target, seed) for target in PROCESSES[name].outcomes]


@cache
def draws(case, count):
    inputs = PROCESSES[case.process].inputs(count, np.random.default_rng(99))
    return inputs, qmc.Sobol(len(case.controls), seed=99).random(count)


def batches_in(case, ranges, count):
    """The batches that a window allows, and its volume."""
    inputs, shares = draws(case, count)
    columns = dict(inputs)
    volume = 1.0
    for name, share in zip(case.controls, shares.T, strict=True):
        low, high = ranges[name]
        if name in case.levels:
            levels = case.levels[name]
            own = np.array(levels[levels.index(low) : levels.index(high) + 1])
            columns[name] = own[(share * len(own)).astype(int)]
            volume *= len(own)
        elif name != case.balance:
            columns[name] = low + share * (high - low)
            volume *= high - low
    table = case.completed(pd.DataFrame(columns))
    if case.balance is None:
        return table, volume
    is_made = table[case.balance].between(*ranges[case.balance])
    return table[is_made], volume * is_made.mean()


def judged(case, ranges, count=JUDGED_BATCHES):
    """The true pass rate, and the volume."""
    table, volume = batches_in(case, ranges, count)
    return (PROCESSES[case.process].chance(table).mean() if len(table) else 0.0), volume


def largest_with(case, fixed, bounds):
    """The largest true volume with these ranges of the controls that have levels."""
    least, most = np.array(list(bounds.values())).T

    def ranges_of(shares):
        ends = least + np.sort(shares.reshape(2, -1), axis=0) * (most - least)
        return dict(zip(bounds, ends.T, strict=True)) | fixed

    @cache
    def measured(*shares):
        ranges = ranges_of(np.array(shares))
        rate, volume = judged(case, ranges, SEARCHED_BATCHES)
        return -np.log(max(volume, 1e-30)), [10 * (rate - case.level), case.slack(ranges)]

    centres = np.random.default_rng(0).uniform(0.1, 0.9, (N_TRIED_STARTS, len(bounds)))
    starts = sorted(np.hstack([centres - 0.1, centres + 0.1]), key=lambda shares: -min(measured(*shares)[1]))
    volumes = [0.0]
    for start in starts[: 1 if fixed else N_STARTS]:
        if fixed and min(measured(*start)[1]) < HOPELESS_SLACK:
            break
        best = minimize(
            lambda shares: measured(*shares)[0],
            start,
            method="SLSQP",
            bounds=[(0, 1)] * len(start),
            constraints={"type": "ineq", "fun": lambda shares: measured(*shares)[1]},
            options={"eps": 0.005, "ftol": 1e-3, "maxiter": 40},
        )
        if min(measured(*best.x)[1]) > -0.02:
            volumes.append(judged(case, ranges_of(best.x))[1])
    return max(volumes)


@cache
def largest_true_volume(case):
    training = PROCESSES[case.process].simulate()
    numbers = [name for name in case.controls if name not in case.levels]
    bounds = {name: case.within.get(name, (training[name].min(), training[name].max())) for name in numbers}
    spans = [
        zip(own, own, strict=True) if isinstance(own[0], str) else combinations_with_replacement(own, 2)
        for own in case.levels.values()
    ]
    return max(largest_with(case, dict(zip(case.levels, chosen, strict=True)), bounds) for chosen in product(*spans))


def window_of(case, seed, controls=None):
    """The table, and the processor seconds that it took."""
    process = PROCESSES[case.process]
    main, *others = models_of(case.process, seed)
    first, *ends = [(outcome.low, outcome.high) for outcome in process.outcomes.values()]
    limits = dict(zip(others, ends, strict=True))
    started = time.process_time()
    table = design_window(
        main, controls or case.controls, *first, limits=limits, constraints=process.constraints, level=case.level
    )
    return table.set_index("control"), time.process_time() - started


def has_fault(case, ranges):
    """The middle batch is passed over, since that is where the steel's simulator puts its stray reading of flow."""
    table, _ = batches_in(case, ranges, SEARCHED_BATCHES)
    checked = table.drop(index=SEARCHED_BATCHES // 2, errors="ignore")
    return case.slack(ranges) < -1e-9 or not PROCESSES[case.process].can_run(checked).all()


def case_row(name, case):
    results = []
    for seed in SEEDS:
        table, seconds = window_of(case, seed)
        result = {"seconds": seconds, "volume": 0.0}
        if table.low.notna().all():
            ranges = {control: (row.low, row.high) for control, row in table.iterrows()}
            rate, volume = judged(case, ranges)
            result |= {"stated": table.probability_in_spec.iloc[0], "rate": rate, "fault": has_fault(case, ranges)}
            result["volume"] = volume / largest_true_volume(case)
        results.append(result)
    found = pd.DataFrame(results).reindex(columns=["seconds", "volume", "stated", "rate", "fault"])
    return {
        "process": name,
        "level": case.level,
        "windows found": found.rate.count(),
        "stated pass rate": found.stated.mean(),
        "true pass rate": found.rate.mean(),
        "lowest true pass rate (target: level − 0.03)": found.rate.min(),
        "share of the largest true volume": found.volume.mean(),
        "lowest share (target ≥ 0.5)": found.volume.min(),
        "faults": int(found.fault.sum()),
        "seconds": found.seconds.max(),
    }


def speed():
    case = CASES["moulding"]
    inputs = list(models_of(case.process, 0)[0].formats)
    seconds = {count: window_of(case, 0, inputs[:count])[1] for count in (5, 12, 30)}
    return pd.Series(seconds, name="seconds (target < 3)").rename_axis("controls, of 30 inputs with 3 outcomes")


def measure():
    rows = pd.DataFrame([case_row(name, case) for name, case in CASES.items()])
    return [rows.round(3), speed().round(2).reset_index()]
