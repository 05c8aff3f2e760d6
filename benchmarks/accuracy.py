"""Accuracy on small tables: our held-out error over AutoGluon's, so lower is better.

Ten tasks are cut from public tables. Each trains on about 240 rows or fewer (secom: 600), keeps groups whole, and tests
on all other rows, for three seeds. The error is RMSE, or the root Brier score for classes. A task's ratio is our mean
error divided by AutoGluon's. Seconds are processor time for one fit, after the compiled code has loaded.

`auto` is one recipe for all tasks, and is given the groups. Its members and settings were chosen on other seeds of
these same tables, which flatters it a little. Its geometric mean owes most to tecator, so read the median too;
that meets its target by far less than other seeds would move it.
The papers' models are at their defaults, untuned and uncalibrated.

AutoGluon 1.6.3's errors are recorded ones: the `best_quality` preset, bagged, for 60 s on one core. Stacking was off,
it was not told the groups, and it had no fastai network and no pretrained tabular model (TabPFN, TabICL, Mitra), whose
weights were not available. Nothing is claimed against those pretrained models.
"""

import time
from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from benchmarks.harness import SHARED, accuracy_tasks, timed
from millsight import models
from millsight.preparation.encoder import Preparation

SEEDS = (0, 1, 2)
MODELS = {  # A regressor and a classifier, each given the prepared matrix.
    "auto": (models.AutoRegressor(), models.AutoClassifier()),
    "gp": (models.GPRegressor(), models.GPClassifier()),
    "svr": (models.SVRegressor(), models.SVClassifier()),
    "bp": (models.BPRegressor(), models.BPClassifier()),
    "random_forest": (models.ForestRegressor(), models.ForestClassifier(92, 75, max_features="sqrt")),
    "xgboost": (models.XGBoostRegressor(), models.XGBoostClassifier(121, 8)),
    "cnn_cbam_svr": (models.CNNSVRegressor(cbam=True), None),
}
TARGETS = {"geometric mean": 0.82, "median": 0.97, "worst": 1.05, "mean seconds": 3}


def score(pair, task, seed):
    """One split's held-out error, and the seconds that the fit took."""
    if pair[task.classification] is None:
        return np.nan, np.nan
    train, test = task.split(seed)
    model, encoder = clone(pair[task.classification]), Preparation().learn(task.X.iloc[train])
    groups = {"groups": task.groups[train]} if has_fit_parameter(model, "groups") else {}
    fit = partial(model.fit, encoder(task.X.iloc[train]), task.y.to_numpy()[train], **groups)
    _, seconds = timed(fit, time.process_time)
    predict = model.predict_proba if task.classification else model.predict
    return task.error(test, predict(encoder(task.X.iloc[test]))), seconds


def measure():
    tasks = accuracy_tasks()
    anchor = pd.read_csv(SHARED / "bench" / "autogluon.csv").groupby("task")["error"].mean()[list(tasks)]
    columns = {}
    for name, pair in MODELS.items():
        score(pair, tasks["slump"], 0)
        runs = np.array([[score(pair, task, seed) for seed in SEEDS] for task in tasks.values()]).mean(axis=1)
        ratios = pd.Series(runs[:, 0], anchor.index) / anchor
        summary = *(f(ratios.to_numpy()) for f in (gmean, np.median, np.max)), runs[:, 1].mean()
        columns[name] = {**ratios.to_dict(), **dict(zip(TARGETS, summary, strict=True))}
    table = pd.DataFrame(columns).round(3)
    table.insert(1, "target for auto", [f"≤ {TARGETS[row]}" if row in TARGETS else "" for row in table.index])
    return [table.rename_axis("task").reset_index()]
