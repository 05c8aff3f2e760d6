"""Small simulated processes with known laws, and their models, each trained once."""

from functools import cache

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression

from benchmarks.processes import PROCESSES, Grade
from millsight.analysis.analysis import analyse
from millsight.analysis.plan import Plan
from millsight.assembly.assembly import Assembly
from millsight.data import nozzle
from millsight.dataset.dataset import Roles
from millsight.dataset.roles import examine
from millsight.models import GPRegressor, LinearClassifier
from millsight.recipe.recipe import Recipe
from millsight.tables.reading import source_from_frame

HEAT, PASSES, OIL, DAMP, HUM = "heat=set: [°C], top", "passes", "oil", "damp", "hum"
OILS = {"thin": 0.0, "thick, dark": 6.0, "wax": -5.0}


def fit(table, roles, model, assembly=None, rules=()):
    source = source_from_frame(table)
    data = examine(assembly(source.table, (roles.target,)) if assembly else source.table, roles)
    return analyse(source, assembly, data, Recipe(model), Plan(rules=rules)).bundle


def true_gloss(table):
    return (50 + 0.5 * table[HEAT] + 2 * table[PASSES] + table[OIL].map(OILS) - 4 * table[DAMP]).to_numpy(float)


def press(rows=150, seed=0):
    """`hum` has no effect."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            HEAT: rng.uniform(-20, 20, rows).round(1),
            PASSES: rng.integers(1, 7, rows),
            OIL: rng.choice(list(OILS), rows),
            DAMP: rng.uniform(0, 5, rows).round(2),
            HUM: rng.normal(size=rows).round(2),
        }
    )
    return table.assign(gloss=(true_gloss(table) + rng.normal(size=rows)).round(2))


@cache
def gloss_model():
    return fit(press(), Roles("gloss"), LinearRegression())


@cache
def grade_model():
    table = press(300)
    table["grade"] = np.where(table.pop("gloss") < 42, "dull", "fine")
    return fit(table, Roles("grade", defect="dull"), LinearClassifier(), rules=("distill",))


@cache
def flow_model():
    return fit(nozzle.simulate(), Roles("flow"), GPRegressor())


def true_shade(table):
    """Each batch's shade follows its most concentrated component."""
    batches = table.assign(dose=table.dye / table.kg).groupby("mix", sort=False)
    return (10 * batches.dose.max() + 0.2 * batches.bath.first()).to_numpy()


def dye_house(batches=120, seed=0):
    """The components of different batches are interleaved."""
    rng = np.random.default_rng(seed)
    batch = rng.permutation(np.repeat(np.arange(batches), rng.integers(1, 5, batches)))
    kg = rng.uniform(80, 120, len(batch)).round()
    table = pd.DataFrame(
        {"mix": [f"M{k}" for k in batch], "kg": kg, "bath": rng.uniform(40, 60, batches).round(1)[batch]}
    )
    table["dye"] = (kg * rng.uniform(1, 3, len(batch))).round(1)
    return table.assign(shade=(true_shade(table) + rng.normal(0, 0.3, batches))[pd.factorize(table.mix)[0]])


@cache
def shade_model():
    assembly = Assembly(key="mix", weight="kg", amounts=("dye",), per_batch=("bath",))
    return fit(dye_house(), Roles("shade"), LinearRegression(), assembly)


@cache
def linear_model(process, target):
    """Of one of the benchmarks' processes. A straight line leads a search to every edge."""
    is_grade = isinstance(PROCESSES[process].outcomes[target], Grade)
    return PROCESSES[process].train(target, model=LinearClassifier() if is_grade else LinearRegression())
