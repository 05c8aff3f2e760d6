"""Uncertainty: 90% intervals against MAPIE's, and the `out_of_range` flag, on the fixed tasks and their three splits.

*Intervals.* The seven tasks with a quantity as target, and the default model. MAPIE's CV+ gets the same recipe and the
same five grouped folds. Coverage and mean width are on the task's test rows. A split of yacht tests on only five hulls,
so its coverage varies most.

*Out of range.* All ten tasks. *Ordinary* rows are the test rows with no new category, which come from other lots, days
or designs where the task has groups. Each is then spoilt. *Moved:* a numeric input, either one of the ten that the
model relies on most or any, goes half or all of its training range beyond a random end. *Paired:*
two inputs with |r| over 0.8 go to their 5th or 95th percentiles against
their trend, for pairs where no training row has both in those quarters. The flag's settings were chosen on these
tables, with other splits.
"""

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.model_selection import PredefinedSplit

from benchmarks.harness import accuracy_tasks
from millsight.analysis.analysis import analyse
from millsight.analysis.plan import Plan
from millsight.dataset.dataset import Dataset
from millsight.dataset.task import Classification, Regression
from millsight.models import AutoClassifier, AutoRegressor
from millsight.preparation.encoder import UNSEEN
from millsight.recipe.recipe import Recipe
from millsight.tables.reading import source_from_frame

LEVEL = 0.9
RELIED_ON = 10
ANALYSES = {}


def analysed(task, train):
    """As `train` would, with the task's groups and shuffled folds."""
    key = (id(task), train.tobytes())
    if key not in ANALYSES:
        X, y = task.X.iloc[train], task.y.to_numpy()[train]
        classes = tuple(range(task.y.max() + 1)) if task.classification else ()
        kind = Classification(labels=classes) if classes else Regression()
        data = Dataset(X=X, y=y, target="y", groups=task.groups[train], rows=np.arange(len(train)), task=kind)
        model = AutoClassifier() if classes else AutoRegressor()
        ANALYSES[key] = analyse(source_from_frame(X), None, data, Recipe(model), Plan())
    return ANALYSES[key]


def intervals(task, seed):
    from mapie.regression import CrossConformalRegressor

    (train, test), y = task.split(seed), task.y.to_numpy(float)
    analysis = analysed(task, train)
    validation, predicted = analysis.validation, analysis.bundle.evaluate(task.X.iloc[test])
    final, rows = validation.final, train[validation.rows]
    width = (predicted.upper - predicted.lower).mean()
    fits = {frozenset(train[a]): fit for (a, _), fit in zip(validation.splits, validation.folds, strict=True)}

    class Fitted(RegressorMixin, BaseEstimator):
        """Takes row numbers, and stands for the recipe already fitted on those rows."""

        def fit(self, X, y):
            self.recipe_ = fits.get(frozenset(X[:, 0])) or {frozenset(train): final}[frozenset(X[:, 0])]
            return self

        def predict(self, X):
            return self.recipe_.predict(task.X.iloc[X[:, 0]])

    peer = CrossConformalRegressor(Fitted(), LEVEL, cv=PredefinedSplit(validation.fold))
    lower, upper = peer.fit_conformalize(rows[:, None], y[rows]).predict_interval(test[:, None])[1][:, :, 0].T
    return {
        "coverage (the mean's target: 0.87 to 0.94)": np.mean(
            (predicted.lower <= y[test]) & (y[test] <= predicted.upper)
        ),
        "MAPIE's coverage": np.mean((lower <= y[test]) & (y[test] <= upper)),
        "width over MAPIE's (target ≤ 1.05)": width / (upper - lower).mean(),
        "mean width": width,
    }


def flags(task, seed):
    (train, test), rng = task.split(seed), np.random.default_rng(seed)
    analysis = analysed(task, train)
    encoder, domain = analysis.bundle.encoder_, analysis.bundle.domain
    known, new = encoder.codes(task.X.iloc[train]), encoder.codes(task.X.iloc[test])
    new = new[~(new[:, encoder.categorical] == UNSEEN).any(axis=1)]
    numeric, up = np.flatnonzero(~encoder.categorical), rng.integers(2, size=len(new))
    ends, tails, quarters = np.nanquantile(known, [[0, 1], [0.05, 0.95], [0.25, 0.75]], axis=0)

    def flagged(*cells):
        codes = new.copy()
        for columns, values in cells:
            codes[np.arange(len(new)), columns] = values
        return np.mean(domain.novelty(codes, encoder.expand(codes)) > 1)

    found, j = {"ordinary (target ≤ 0.03)": flagged()}, rng.choice(numeric, len(new))
    strongest = [encoder.columns.index(name) for name in analysis.insight.importance.index]
    k = rng.choice([column for column in strongest if column in numeric][:RELIED_ON], len(new))
    beyond = ends[up, k] + (2 * up - 1) * np.ptp(ends, axis=0)[k] / 2
    found["relied on, moved half a range (target ≥ 0.90)"] = flagged((k, beyond))
    for name, share in {"half a range": 0.5, "a range": 1.0}.items():
        beyond = ends[up, j] + (2 * up - 1) * share * np.ptp(ends, axis=0)[j]
        found[f"any, moved {name} (target ≥ 0.90)"] = flagged((j, beyond))
    r = np.triu(pd.DataFrame(known[:, numeric]).corr().fillna(0), 1)
    low, high = (known <= quarters[0])[:, numeric].astype(float), (known >= quarters[1])[:, numeric].astype(float)
    against = np.where(r > 0, low.T @ high + high.T @ low, low.T @ low + high.T @ high)
    if len(pairs := np.argwhere((np.abs(r) > 0.8) & (against == 0))):
        a, b = rng.choice(pairs, len(new)).T
        first, second = tails[up, numeric[a]], tails[np.where(r[a, b] > 0, 1 - up, up), numeric[b]]
        found["paired (target ≥ 0.90)"] = flagged((numeric[a], first), (numeric[b], second))
    return found


def averaged(figures, tasks, seeds):
    runs = pd.DataFrame([{"task": name, **figures(task, seed)} for name, task in tasks.items() for seed in seeds])
    table = runs.groupby("task", sort=False).mean()
    table.loc["mean"] = table.mean()
    return table.round(3).reset_index()


def measure(seeds=(0, 1, 2), names=None):
    tasks = {name: task for name, task in accuracy_tasks().items() if names is None or name in names}
    quantities = {name: task for name, task in tasks.items() if not task.classification}
    return [averaged(intervals, quantities, seeds), averaged(flags, tasks, seeds)]
