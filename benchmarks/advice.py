"""Advice: `suggest` and `design best` with the default model, judged by the simulators' true laws and on real tables.

*Corrections.* Each simulated process trains one model on its default table and is advised on rows from another seed.
Advice *holds* if the true, noise-free law meets the limits at the advised settings; for the carpet, if the true risk
is under the model's threshold. A row is *fixable* if it truly fails and some setting on a grid over the controls'
bounds truly clears the limits by three of the model's RMSE (for the carpet, by 0.1 of risk, with one value for all
components). *Faults* are rows in which a bound is broken or another column moves.

*Against DiCE.* The same models, controls and bounds, on those of the first 100 rows whose prediction misses the limits.
DiCE runs its default random method with one counterfactual a row, aiming at the limits themselves, since it knows
no intervals. Both are judged on the rows that they change. Times are wall seconds after a first call.

*Real tables.* Tablets use the laboratory and process files, with the mean compression force as the control. Barrels
train on a random half of the 600 designs; the advised design is scored as the nearest of all 600, ranked by its mean of
three repeats.
"""

import contextlib
import io
from functools import cache, partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from benchmarks.harness import DATA, timed
from millsight import design_best, suggest
from millsight.analysis.analysis import analyse
from millsight.analysis.plan import Plan
from millsight.assembly.assembly import Assembly
from millsight.assembly.joins import join_tables
from millsight.data import carpet, nozzle, yarn
from millsight.dataset.dataset import Roles
from millsight.dataset.roles import examine
from millsight.evaluation.splits import Folds
from millsight.models import AutoClassifier, AutoRegressor
from millsight.recipe.recipe import Recipe
from millsight.selectors import Boruta
from millsight.tables.reading import read_table, source_from_frame

SEED = 101
PROCESSES = {  # The simulator, its target and law, the controls, and the limits.
    "yarn strength ≥ 200": (yarn, "strength", yarn.true_strength, (yarn.TWIST, yarn.DRAFT, yarn.COUNT), 200, None),
    "yarn strength ≥ 180": (yarn, "strength", yarn.true_strength, (yarn.TWIST, yarn.DRAFT, yarn.TENACITY), 180, None),
    "hairiness ≤ 2.4": (yarn, "hairiness", yarn.true_hairiness, (yarn.TWIST, yarn.NEPS, yarn.MICRONAIRE), None, 2.4),
    "nozzle flow ≤ 8": (nozzle, "flow", nozzle.true_flow, nozzle.CAUSES, None, 8),
    "nozzle flow 20 to 25": (nozzle, "flow", nozzle.true_flow, nozzle.CAUSES, 20, 25),
}


def fit(table, roles, assembly=None, selector=None):
    source = source_from_frame(table)
    data = examine(assembly(source.table, (roles.target,)) if assembly else source.table, roles)
    recipe = Recipe(AutoClassifier() if data.task.labels else AutoRegressor(), selector)
    return analyse(source, assembly, data, recipe, Plan(Folds("kfold" if data.times is None else "forward"))).bundle


@cache
def model_of(simulator, target):
    table = simulator.simulate()
    return fit(table, Roles(target, tuple({"strength", "hairiness"} & set(table) - {target})))


def miss(values, low, high):
    return np.maximum((-np.inf if low is None else low) - values, values - (np.inf if high is None else high))


def judged(model, table, advice, controls, shortfall, room):
    """`shortfall` gives each row's or batch's true distance outside the limits."""
    bounds = [(model.ranges[name]["low"], model.ranges[name]["high"]) for name in controls]
    best = np.inf
    for setting in product(*(np.linspace(*ends, 9) for ends in bounds)):
        moved = {name: table[name].where(table[name].isna(), x) for name, x in zip(controls, setting, strict=True)}
        best = np.minimum(best, shortfall(table.assign(**moved)))
    first = ~table[model.key].duplicated() if model.key else slice(None)
    changed, fixable = (advice.status[first] == "changed").to_numpy(), (shortfall(table) > 0) & (best < -room)
    faults = (advice[table.columns] != table) & table.notna()
    for name, ends in zip(controls, bounds, strict=True):
        faults[name] &= ~advice[name].between(*ends)
    return {
        "changed": changed.sum(),
        "holds (target ≥ 0.90)": (shortfall(advice)[changed] <= 0).mean(),
        "fixable": fixable.sum(),
        "fixable that are changed (target ≥ 0.80)": changed[fixable].mean(),
        "faults (target 0)": faults.any(axis=1).sum(),
    }


def corrections(rows):
    found = {}
    for name, (simulator, target, law, controls, low, high) in PROCESSES.items():
        model, table = model_of(simulator, target), simulator.simulate(rows, SEED)
        advice, impossible = suggest(model, table, controls, low, high), suggest(model, table, controls, 1e4)
        shortfall = partial(lambda law, limits, rows: miss(law(rows), *limits), law, (low, high))
        found[name] = judged(model, table, advice, controls, shortfall, 3 * model.metrics["cv_rmse"])
        found[name]["impossible limit: unreachable (target 1)"] = (impossible.status == "unreachable").mean()
    settings = yaml.safe_load((Path(__file__).parents[1] / "conf/data/carpet.yaml").read_text(encoding="utf-8"))
    for name, selector in {"carpet, all inputs": None, "carpet, Boruta's inputs": Boruta()}.items():
        roles, table = Roles("grade", defect=carpet.DEFECT), carpet.simulate(2 * rows, SEED)
        model = fit(carpet.simulate(), roles, Assembly(**settings["assembly"]), selector)
        shortfall = partial(lambda limit, rows: carpet.true_risk(rows) - limit, model.calibration.threshold)
        found[name] = judged(model, table, suggest(model, table, carpet.PH), [carpet.PH], shortfall, 0.1)
    return pd.DataFrame.from_dict(found, orient="index").round(3).reset_index(names="process")


class Plain:
    """The model's predictions alone, so that DiCE pays for no intervals or checks."""

    def __init__(self, model):
        self.model = model

    def predict(self, rows):
        return self.model.predictor(self.model.encoder_(rows.astype(float)))


def dice(model, training, table, controls, low, high):
    """The rows that DiCE changes, as changed."""
    import dice_ml
    from raiutils.exceptions import UserConfigValidationException

    inputs = list(model.formats)
    data = dice_ml.Data(
        dataframe=training[[*inputs, model.target]], continuous_features=inputs, outcome_name=model.target
    )
    explainer = dice_ml.Dice(data, dice_ml.Model(Plain(model), backend="sklearn", model_type="regressor"))
    aim = [-1e9 if low is None else low, 1e9 if high is None else high]
    options = {"desired_range": aim, "features_to_vary": list(controls), "random_seed": 0}
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        try:
            found = explainer.generate_counterfactuals(table[inputs], 1, **options).cf_examples_list
        except UserConfigValidationException:  # It found nothing for any row.
            return table[:0]
    shown = [one.final_cfs_df if one.final_cfs_df_sparse is None else one.final_cfs_df_sparse for one in found]
    return pd.concat([rows for rows in shown if rows is not None]).astype(float)


def against_dice(rows):
    found = []
    for name, (simulator, target, law, controls, low, high) in list(PROCESSES.items())[::2]:
        model, everything = model_of(simulator, target), simulator.simulate(rows, SEED)
        table = everything[miss(model.predict(everything).prediction, low, high) > 0]
        dice(model, simulator.simulate(), table[:1], controls, low, high)
        theirs, slow = timed(partial(dice, model, simulator.simulate(), table, controls, low, high))
        ours, fast = timed(partial(suggest, model, table, controls, low, high), repeats=2)
        ours = ours[ours.status == "changed"]
        found.append(
            {
                "process": name,
                "rows": len(table),
                "changed": len(ours),
                "changed by DiCE": len(theirs),
                "truly fails (target: half of DiCE's)": (miss(law(ours), low, high) > 0).mean(),
                "DiCE's truly fails": (miss(law(theirs), low, high) > 0).mean(),
                "seconds": fast,
                "times faster (target ≥ 10)": slow / fast,
                f"seconds for all {rows} rows (target < 10)": timed(
                    partial(suggest, model, everything, controls, low, high)
                )[1],
            }
        )
    return pd.DataFrame(found).round(3)


def tablets():
    laboratory, process = read_table(DATA / "tablets_laboratory.csv"), read_table(DATA / "tablets_process.csv")
    table = join_tables(laboratory, process.iloc[:, :-6], "batch").table
    model = fit(table, Roles("dissolution_av", tuple(laboratory.columns[-5:])))
    statuses = {low: suggest(model, table, "main_CompForce mean", low).status.value_counts() for low in (85, 88, 91)}
    counts = pd.DataFrame(statuses).T.reindex(
        columns=["changed", "improved", "in_spec", "no_supported_change", "unreachable"]
    )
    counts = counts.fillna(0).astype(int).rename(columns={"changed": "changed (target 0)"})
    return counts.rename_axis(columns=None).reset_index(names="tablets: least dissolution")


def designs(seeds):
    barrels = pd.read_csv(DATA / "crossed_barrel.csv")
    groups = barrels.groupby(inputs := list(barrels.columns[:4]))
    ranks, ends = groups.toughness.mean().rank(ascending=False), nozzle.true_flow(pd.DataFrame(nozzle.RANGES))
    known, found = ranks.index.to_frame().to_numpy(float), []
    for seed in seeds:
        half = barrels[groups.ngroup().isin(np.random.default_rng(seed).permutation(len(ranks))[: len(ranks) // 2])]
        best = design_best(fit(half, Roles("toughness")), "max")[inputs].to_numpy()[0]
        nearest = np.square((known - best) / np.ptp(known, axis=0)).sum(axis=1).argmin()
        found.append({"seed": seed, "barrel's rank of 600 (target ≤ 60)": int(ranks.iloc[nearest])})
        model = fit(nozzle.simulate(seed=seed), Roles("flow"))
        for aim, optimum in zip(("min", "max"), ends, strict=True):
            gap = abs(nozzle.true_flow(design_best(model, aim))[0] - optimum) / np.ptp(ends)
            found[-1][f"nozzle, {aim}: gap over range (target ≤ 0.05)"] = round(gap, 4)
    return pd.DataFrame(found)


def measure(rows=200, seeds=(SEED, SEED + 1, SEED + 2)):
    return [corrections(rows), against_dice(rows // 2), tablets(), designs(seeds)]
