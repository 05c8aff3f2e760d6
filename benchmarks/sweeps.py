"""The 12-job sweep is four models × three selectors on a simulated table of 300 rows and 12 inputs, under each
launcher, timed from start to exit. A job's overhead is the extra time that each of 24 more untuned jobs adds to a
sweep under the basic launcher, less its validation and explanation. The 500 runs are copies of one run with
disturbed errors, and `compare` includes its figures and page.
"""

import json

import numpy as np

import millsight
from benchmarks.harness import command, figures, simulated, timed
from millsight.tracking.runs import log_files, log_values, read_table, start_run
from millsight.tracking.store import open_store

SWEEP = ["train", "-m", "t.csv", "--target", "y", "--json"]


def beyond_computing(cost):
    runs = json.loads(cost.output)
    return cost.seconds - sum(run["metrics"]["seconds_validate"] + run["metrics"]["seconds_explain"] for run in runs)


def copy_run(run_id, copies):
    store, rng = open_store(), np.random.default_rng(0)
    model = store.client.get_run(run_id)
    table = read_table(store, model, "predictions")
    for number in range(copies):
        tags = {key: value for key, value in model.data.tags.items() if not key.startswith("mlflow.")}
        tags |= {
            "millsight.label": f"run {number}",
            "millsight.contender": str(number),
            "millsight.tables": "predictions",
        }
        run, own = (
            start_run(store, "many", f"run {number}", "run", tags),
            table.assign(loss=table.loss * rng.lognormal(0, 0.3, len(table))),
        )
        log_values(
            store, run, params=model.data.params, metrics=model.data.metrics | {"cv_rmse": own.loss.mean() ** 0.5}
        )
        log_files(store, run, {"tables/predictions.csv": own})
        store.client.set_terminated(run.info.run_id)


def measure():
    simulated(300, 12).to_csv("t.csv", index=False)
    product = ["model=svr,linear,decision_tree,xgboost", "selector=none,lasso,rfe_shap"]
    twelve = {name: command(*SWEEP, *product, f"hydra/launcher={name}") for name in ("joblib", "basic")}
    few, many = (command(*SWEEP, "model=svr", "optimizer=none", f"seed=range({jobs})") for jobs in (6, 30))
    copy_run(json.loads(many.output)[0]["run_id"], 500)
    millsight.compare("y")
    return [
        figures(
            *(
                (f"Cores busy, {name}", f"{cost.busy:.0%} of {cost.seconds:.0f} s", "85%")
                for name, cost in twelve.items()
            ),
            ("A job's overhead", f"{(beyond_computing(many) - beyond_computing(few)) / 24:.2f} s", "1.5 s"),
            ("Memory for 6 jobs, and for 30", f"{few.megabytes:,.0f} MB, {many.megabytes:,.0f} MB", "no growth"),
            ("`compare` on 500 runs", f"{timed(lambda: millsight.compare('many'))[1]:.1f} s", "5 s"),
        )
    ]
