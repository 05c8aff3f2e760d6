"""Seeds out of ten on which a run on the simulated yarn table reports what was planted in strength. The bend counts
as found when it is within a tenth of the input's range. "No false bend" asks that none of the five straight effects
is given one.
"""

import pandas as pd
from joblib import Parallel, delayed

from millsight import Workspace
from millsight.analysis.analysis import analyse
from millsight.data import yarn
from millsight.workflows.intake import read_and_check
from millsight.workflows.settings.build import build_plan, build_recipe
from millsight.workflows.settings.compose import compose

RECIPES = {"SVR with RFE-SHAP": "model=svr selector=rfe_shap", "The default": "", "BP with RFE-SHAP": "experiment=yarn"}


def recovered(overrides, rows, seed):
    job = compose([*overrides.split(), f"data.simulator.rows={rows}", f"data.simulator.seed={seed}"])
    intake = read_and_check(job, Workspace())
    recipe = build_recipe(job, intake.data)
    insight = analyse(intake.source, None, intake.data, recipe=recipe, plan=build_plan(job, intake.data)).insight
    law = yarn.STRENGTH
    bend, (low, high) = insight.bends.get(law.bend_column), yarn.RANGES[law.bend_column]
    return {
        "Strongest pair": set(insight.pairs.iloc[:1, :2].to_numpy().ravel()) == set(law.interaction),
        "Bend found": bend is not None and abs(bend.at - law.bend_at) < (high - low) / 10,
        "No false bend": not any(insight.bends.get(name) for name in law.straight),
    }


def measure():
    rows = []
    for name, overrides in RECIPES.items():
        for size in (300, 105):
            counts = pd.DataFrame(Parallel(-1)(delayed(recovered)(overrides, size, seed) for seed in range(10))).sum()
            rows.append({"Recipe": name, "Rows": size, **counts, "Target": "9 each" if size == 300 else ""})
    return [pd.DataFrame(rows)]
