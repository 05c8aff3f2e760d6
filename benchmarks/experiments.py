"""Each plan is from `design sample`, and its results are simulated with normal noise of deviation 1. The gate sees
2,000 tables of pure noise, and 500 of each kind with effects. In *coefficients of 3*, one to three random factors have
a coefficient of ±3 in coded units. In *changes of 3*, three factors (or both) each move the result by 3 from one end of
their range to the other, which is half as much. A mixture's parts count as factors. Coverage is of 90% intervals, on 40
new runs anywhere in the region, after each of 300 experiments whose law has up to three random main effects, an
interaction and, where the plan can show one, a square. R² is the mean over 15 more: as reported, and on repeats of
the plan's own runs. The logs are simulated tables of 10 to 120 rows, 200 of each kind, and the plans that lost a run
are those above, each without each of its runs in turn.
"""

import numpy as np
import pandas as pd

from millsight import design_sample
from millsight.analysis.experiment import Runs
from millsight.dataset.dataset import Dataset, Roles
from millsight.dataset.experiment import as_experiment, find_experiment
from millsight.doe.overall import ALPHA, OverallTest

LEVEL = 0.9
NEW_RUNS = 40


def ranges(count, span="-1:1"):
    return [f"x{j}={span}" for j in range(count)]


PLANS = {
    "2³": {"ranges": ranges(3), "kind": "factorial"},
    "2⁴⁻¹": {"ranges": ranges(4), "kind": "factorial", "rows": 8},
    "2³ with 4 centre points": {"ranges": ranges(3), "kind": "factorial", "centre_points": 4},
    "2³ twice, in 2 blocks": {"ranges": ranges(3), "kind": "factorial", "replicates": 2, "blocks": 2},
    "2⁴": {"ranges": ranges(4), "kind": "factorial"},
    "2⁵⁻¹": {"ranges": ranges(5), "kind": "factorial", "rows": 16},
    "2⁸⁻⁴": {"ranges": ranges(8), "kind": "factorial", "rows": 16},
    "3²": {"ranges": ranges(2, "-1,0,1")},
    "Plackett–Burman, 8 factors": {"ranges": ranges(8), "kind": "screening"},
    "Definitive screening, 6 factors": {"ranges": ranges(6), "kind": "screening", "rows": 17},
    "Central composite, 2 factors": {"ranges": ranges(2), "kind": "surface", "shape": "rotatable"},
    "Central composite, 4 factors": {"ranges": ranges(4), "kind": "surface"},
    "Box–Behnken, 3 factors": {"ranges": ranges(3), "kind": "surface", "rows": 15},
    "Constrained surface": {"ranges": ranges(3), "kind": "surface", "constraints": "x0 + x1 <= 1"},
    "Mixture of 3, twice": {"ranges": ranges(3, "0:1"), "kind": "mixture", "replicates": 2},
}


def recognised(table):
    """The table as an experiment, or None. Columns that are not named x… are beside the inputs."""
    table = table.reset_index(drop=True)
    X = table.filter(regex="^x")
    X = X.astype(dict.fromkeys(X.select_dtypes("number"), float))
    rows = np.arange(len(table))
    data = Dataset(X=X, y=np.zeros(len(table)), target="y", groups=rows, rows=rows)
    experiment = find_experiment(data, table, Roles("y"))
    return experiment and as_experiment(data, experiment)


def coded(runs, table):
    return 2 * table.to_numpy() - 1 if runs.layout.parts else table.to_numpy()


def gate_shares(runs, rng, *, n_noise=2000, n_effects=500):
    """The shares that pass: of pure noise, of coefficients of 3, and of changes of 3."""
    test = OverallTest(runs.layout)
    x = coded(runs, runs.layout.table)
    n_factors = x.shape[1] - bool(runs.layout.parts)  # Equal effects of all of a mixture's parts are none.

    def passes(n_active, size):
        active = rng.choice(x.shape[1], min(n_active, n_factors), replace=False)
        shifts = rng.normal(0, 2, runs.layout.blocks.max() + 1)[runs.layout.blocks]
        return test.p(x[:, active] @ rng.choice([-size, size], len(active)) + shifts + rng.normal(size=len(x))) < ALPHA

    return (
        np.mean([passes(0, 0) for _ in range(n_noise)]),
        np.mean([passes(rng.integers(1, 4), 3) for _ in range(n_effects)]),
        np.mean([passes(3, 1.5) for _ in range(n_effects)]),
    )


def random_law(runs, rng):
    n_factors = len(runs.layout.factors)
    active = rng.choice(n_factors, min(3, n_factors), replace=False)
    slopes = rng.normal(0, 2.5, len(active))
    twist = rng.normal(0, 1.2)
    bend = rng.normal(0, 2) * any(term.is_power and not term.is_curvature for term in runs.layout.terms)

    def law(table):
        x = coded(runs, table)[:, active]
        return x @ slopes + twist * x[:, 0] * x[:, 1] + bend * x[:, 0] ** 2

    return law


def coverage(runs, region, rng, *, n_experiments=300):
    layout = runs.layout
    every_run = np.arange(len(layout.table))
    held = []
    for _ in range(n_experiments):
        law = random_law(runs, rng)
        shifts = rng.normal(size=layout.blocks.max() + 1)[layout.blocks] * layout.blocks.any()
        choice = runs.chooser.choose(law(layout.table) + shifts + rng.normal(size=len(every_run)))
        new = region.sample(NEW_RUNS, random_state=rng)
        matrix = layout.encoder(new)
        predicted = layout.basis(choice.fit.terms)(matrix) @ choice.fit.coefficients[choice.fit.term_slots]
        intervals = runs.intervals(choice, LEVEL, every_run, in_a_new_block=True)
        margins = intervals.score_quantile((1 + LEVEL) / 2) * intervals.difficulty(matrix, matrix, predicted)
        truth = law(new) + rng.normal(size=NEW_RUNS) * np.sqrt(1 + layout.blocks.any())
        held.append(np.abs(truth - predicted) <= margins)
    return np.mean(held)


def r2_reported_and_true(runs, rng, *, n_experiments=15):
    every_run = np.arange(len(runs.layout.table))
    scores = []
    for _ in range(n_experiments):
        surface = random_law(runs, rng)(runs.layout.table)
        y = surface + rng.normal(size=len(surface))
        held_out = [runs.chooser.choose(y, np.delete(every_run, run)).fit.predict([run])[0] for run in every_run]
        fitted = runs.chooser.choose(y).fit.predict(every_run)
        true_loss = 1 + np.mean((surface - fitted) ** 2)
        scores.append([1 - np.mean((y - held_out) ** 2) / y.var(), 1 - true_loss / (1 + surface.var())])
    return np.mean(scores, axis=0)


def region_of(options, rng):
    n_factors = len(options["ranges"])
    is_mixture = options.get("kind") == "mixture"
    points = rng.dirichlet(np.ones(n_factors), 2000) if is_mixture else rng.uniform(-1, 1, (2000, n_factors))
    table = pd.DataFrame(points).add_prefix("x")
    return table.query(options["constraints"]) if "constraints" in options else table


def simulated_log(kind, rng):
    n_rows = int(rng.integers(10, 121))
    n_inputs = int(rng.integers(2, 6))
    sensors = pd.DataFrame(rng.normal(50, 5, (n_rows, n_inputs)).round(1)).add_prefix("x_sensor")
    setpoints = pd.DataFrame(rng.integers(0, rng.integers(2, 6, n_inputs), (n_rows, n_inputs)) * 5.0).add_prefix("x")
    if kind == "Setpoints held for some batches":
        return setpoints.iloc[np.repeat(np.arange(n_rows), rng.integers(1, 6, n_rows))[:n_rows]]
    if kind == "Shifts and machines in turn, with sensors":
        turns = np.arange(n_rows)
        return pd.concat([pd.DataFrame({"x_shift": turns % 3, "x_machine": turns // 3 % 4}), sensors], axis=1)
    if kind == "Recipes":
        return pd.DataFrame((rng.dirichlet(np.full(n_inputs + 1, 3), n_rows) * 100).round()).add_prefix("x")
    if kind == "Sensors, with a run number":
        return sensors.assign(Run=np.arange(n_rows) + 1.0)
    return setpoints


LOGS = (
    "Sensors, with a run number",
    "Setpoints chosen freely",
    "Setpoints held for some batches",
    "Shifts and machines in turn, with sensors",
    "Recipes",
)


def measure():
    rng = np.random.default_rng(0)
    rows = []
    after_a_loss = []
    for name, options in PLANS.items():
        plan = design_sample(**options)
        runs = Runs(recognised(plan))
        shares = (*gate_shares(runs, rng), coverage(runs, region_of(options, rng), rng))
        scores = r2_reported_and_true(runs, rng)
        rows.append([name, len(plan), *(f"{share:.1%}" for share in shares), *(f"{r2:.2f}" for r2 in scores)])
        if len(plan) > 8:
            after_a_loss += [recognised(plan.drop(run)) is not None for run in plan.index]
    headings = ["Noise passes (≤ 5%)", "Coefficients of 3 pass (≥ 95%)", "Changes of 3 pass", "Coverage (85–96%)"]
    taken = {kind: np.mean([recognised(simulated_log(kind, rng)) is not None for _ in range(200)]) for kind in LOGS}
    taken["Plans that lost a run"] = np.mean(after_a_loss)
    return [
        pd.DataFrame(rows, columns=["Plan", "Runs", *headings, "R² reported", "R² on repeats"]),
        pd.DataFrame({"Table": list(taken), "Taken for an experiment": [f"{share:.1%}" for share in taken.values()]}),
    ]
