"""Accuracy on small tables: our held-out error over AutoGluon's, so lower is better.

Ten tasks are cut from public tables. Each trains on about 240 rows or fewer (secom: 600), keeps groups whole, and tests
on all other rows, for three seeds. The error is RMSE, or the root Brier score for classes. A task's ratio is our mean
error divided by AutoGluon's. Seconds are processor time for one fit, after the compiled code has loaded.

`auto` is one recipe for all tasks, and is given the groups. Its members and settings were chosen on other seeds of
these same tables, which flatters it a little. Its geometric mean owes most to tecator, so read the median too.

AutoGluon 1.6.3's errors are recorded ones: the `best_quality` preset, bagged, for 60 s on one core. Stacking was off,
it was not told the groups, and it had no fastai network and no pretrained tabular model (TabPFN, TabICL, Mitra), whose
weights were not available. Nothing is claimed against those pretrained models.
"""

import time
from functools import partial

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from benchmarks.harness import SHARED, accuracy_tasks, timed
from millsight.data.encoder import Preparation
from millsight.models import AutoClassifier, AutoRegressor, GPClassifier, GPRegressor

SEEDS = (0, 1, 2)
MODELS = {  # A regressor and a classifier, each given the prepared matrix.
    "auto": (AutoRegressor(), AutoClassifier()),
    "gp": (GPRegressor(), GPClassifier()),
}
TARGETS = {"geometric mean": 0.82, "median": 0.97, "worst": 1.05, "mean seconds": 3}


def score(models, task, seed):
    """One split's held-out error, and the seconds that the fit took."""
    train, test = task.split(seed)
    model, encoder = clone(models[task.classification]), Preparation().learn(task.X.iloc[train])
    groups = {"groups": task.groups[train]} if has_fit_parameter(model, "groups") else {}
    fit = partial(model.fit, encoder(task.X.iloc[train]), task.y.to_numpy()[train], **groups)
    _, seconds = timed(fit, time.process_time)
    predict = model.predict_proba if task.classification else model.predict
    return task.error(test, predict(encoder(task.X.iloc[test]))), seconds


def measure():
    tasks = accuracy_tasks()
    anchor = pd.read_csv(SHARED / "bench" / "autogluon.csv").groupby("task")["error"].mean()[list(tasks)]
    columns = {}
    for name, models in MODELS.items():
        score(models, tasks["slump"], 0)
        runs = np.array([[score(models, task, seed) for seed in SEEDS] for task in tasks.values()]).mean(axis=1)
        ratios = runs[:, 0] / anchor
        summary = np.exp(np.log(ratios).mean()), ratios.median(), ratios.max(), runs[:, 1].mean()
        columns[name] = {**ratios.to_dict(), **dict(zip(TARGETS, summary, strict=True))}
    table = pd.DataFrame(columns).round(3)
    table.insert(1, "target for auto", [f"≤ {TARGETS[row]}" if row in TARGETS else "" for row in table.index])
    return [table.rename_axis("task").reset_index()]
