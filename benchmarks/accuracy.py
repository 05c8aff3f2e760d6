"""Accuracy on small tables: our held-out error over a peer's, so lower is better.

*Against AutoGluon.* Ten tasks are cut from public tables. Each trains on about 240 rows or fewer (secom: 600), keeps
groups whole, and tests on all other rows, for three seeds. The error is RMSE, or the root Brier score for classes. A
task's ratio is our mean error divided by AutoGluon's. Seconds are processor time for one fit, after the compiled code
has loaded. Release 0.1.0 is taken from the repository's history, and timed in the same run.

`auto` is one recipe for all tasks, and is given the groups. Its members and settings were chosen on simulated laws and
on other splits of these same tables, which flatters it a little. Its geometric mean owes most to tecator, so read the
median too. The papers' models are at their defaults, untuned and uncalibrated.

AutoGluon 1.6.3's errors are recorded ones: the `best_quality` preset, bagged, for 60 s on one core. Stacking was off,
it was not told the groups, and it had no fastai network and no pretrained tabular model.

*Against pretrained models.* The last table rebuilds TabArena's first split of three tables, row for row. The peers'
errors are TabArena's published ones (Erickson et al. 2025, arXiv:2506.16791); we ran none of those models. The error is
RMSE, or 1 − ROC AUC for biodeg. It is one shuffled split, so repeats fall on both sides, and a difference of 1% means
nothing. `auto` is the estimator at its defaults. Where it has no groups it
[recalls repeated settings](methods/default-model.md#repeated-settings), which `millsight train` does not.
"""

import pickle
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.base import clone

from benchmarks import released
from benchmarks.harness import SHARED, accuracy_tasks, shared_module
from benchmarks.history import release_environment
from millsight import models
from millsight.preparation.encoder import Preparation

SEEDS = (0, 1, 2)
RELEASE = "auto in 0.1.0"
MODELS = {  # A regressor and a classifier, each given the prepared matrix.
    "auto": (models.AutoRegressor(), models.AutoClassifier()),
    "gp": (models.GPRegressor(), models.GPClassifier()),
    "svr": (models.SVRegressor(), models.SVClassifier()),
    "bp": (models.BPRegressor(), models.BPClassifier()),
    "random_forest": (models.ForestRegressor(), models.ForestClassifier(92, 75, max_features="sqrt")),
    "xgboost": (models.XGBoostRegressor(), models.XGBoostClassifier(121, 8)),
    "cnn_cbam_svr": (models.CNNSVRegressor(cbam=True), None),
}
SUMMARIES = {"geometric mean": gmean, "median": np.median, "worst": np.max}
TARGETS = {"geometric mean": "≤ 0.75", "median": "≤ 0.96", "worst": "≤ 1.01", "mean seconds": "≤ 0.7 of 0.1.0's"}
ARENA_TARGETS = {"geometric mean": "≤ 1.00", "worst": "≤ 1.03"}


def prepared(task, train, test):
    """Whether the target is classes, and then the arguments of `released.fit_and_predict`."""
    encoder = Preparation().learn(task.X.iloc[train])
    groups = task.groups[train] if hasattr(task, "groups") else None
    y = task.y.to_numpy()[train]
    return task.classification, encoder(task.X.iloc[train]), y, groups, encoder(task.X.iloc[test])


def answers_of(pair, splits):
    """Each split's predictions and seconds."""
    return [
        (None, np.nan) if pair[is_classes] is None else released.fit_and_predict(clone(pair[is_classes]), *split)
        for is_classes, *split in splits
    ]


def released_answers(splits):
    with release_environment() as environment, TemporaryDirectory() as folder:
        file = Path(folder, "splits")
        file.write_bytes(pickle.dumps(splits))
        subprocess.check_call([sys.executable, "-P", released.__file__, file], env=environment)
        return pickle.loads(file.read_bytes())


def against_autogluon():
    tasks = accuracy_tasks()
    anchor = pd.read_csv(SHARED / "bench" / "autogluon.csv").groupby("task")["error"].mean()[list(tasks)]
    cases = [(task, *task.split(seed)) for task in tasks.values() for seed in SEEDS]
    splits = [prepared(*case) for case in [cases[0], *cases]]  # The first fit only loads the compiled code.
    answers = {name: answers_of(pair, splits) for name, pair in MODELS.items()}
    answers = {"auto": answers["auto"], RELEASE: released_answers(splits)} | answers
    columns = {}
    for name, (_, *found) in answers.items():
        runs = [
            (np.nan if predicted is None else task.error(test, predicted), seconds)
            for (task, _, test), (predicted, seconds) in zip(cases, found, strict=True)
        ]
        errors, seconds = np.reshape(runs, (len(tasks), len(SEEDS), 2)).mean(axis=1).T
        ratios = errors / anchor
        summary = {row: summarise(ratios.to_numpy()) for row, summarise in SUMMARIES.items()}
        columns[name] = {**ratios.to_dict(), **summary, "mean seconds": seconds.mean()}
    table = pd.DataFrame(columns).round(3)
    table.insert(1, "target for auto", [TARGETS.get(row, "") for row in table.index])
    return table.rename_axis("task").reset_index()


def against_pretrained():
    tasks = shared_module("arena").load_all()
    published = pd.read_csv(SHARED / "bench" / "arena.csv", index_col="task").drop(columns="linear")
    answers = answers_of(MODELS["auto"], [prepared(task, *task.split()) for task in tasks.values()])
    rows = {}
    for (name, task), (predicted, seconds) in zip(tasks.items(), answers, strict=True):
        error = task.error(task.split()[1], predicted)
        rows[name] = {
            "auto": f"{error:.4g}",
            **published.loc[name],
            "auto over TabICLv2": error / published.loc[name, "TabICLv2"],
            "seconds (target < 10)": round(seconds, 1),
        }
    ratios = [row["auto over TabICLv2"] for row in rows.values()]
    for name, target in ARENA_TARGETS.items():
        rows[name] = {"auto over TabICLv2": SUMMARIES[name](ratios), "target": target}
    table = pd.DataFrame(rows.values(), index=pd.Index(rows, name="arena task"))
    return table.round({"auto over TabICLv2": 3}).reset_index()


def measure():
    return [against_autogluon(), against_pretrained()]
