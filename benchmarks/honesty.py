"""Do the scores, the gate and the intervals hold? Seeded simulations, each run from the raw table as `train` runs it.

Tables have 20 to 2,000 rows and 2 to 8 inputs, which may be skewed, rounded or clustered in lots. Errors are normal,
heavy-tailed, skewed, growing with the result, or different for each product. *Drifting* tables have an unrecorded
cause that follows a random walk, a trend, steps or a slow cycle, and half have sensors that wander too. They have no
date, and the next rows are a further third. *Sorted* tables have no drift, and are sorted by the target, an input, two
inputs, or a product and then an input, or are grids. Mixtures have 3 to 6 parts, rounded to whole percents or to
tenths. The gate and the intervals are measured with a linear model, for speed, and the others with the default model.
"""

import numpy as np
import pandas as pd

from benchmarks.harness import figures
from millsight.analysis.assessment import assess
from millsight.dataset.dataset import Roles
from millsight.dataset.roles import examine
from millsight.evaluation.significance import is_worse
from millsight.evaluation.splits import Folds
from millsight.models import AutoRegressor, LinearRegressor
from millsight.recipe.recipe import Recipe
from millsight.recipe.validation import validate
from tests import plants


def validated(table, model, seed=0):
    data = examine(table, Roles("y"))
    folds = Folds("kfold" if data.times is None else "forward", seed=seed)
    return data, validate(Recipe(model, cv=folds, bounds_rule=data.bounds_rule), data, folds)


def drift(count):
    ratios = []
    for seed in range(count):
        rows = (90, 150, 240)[seed % 3]
        table = plants.drifting(rows + rows // 3, seed)
        analysis = plants.trained(table[:rows], AutoRegressor())
        new = table[rows:]
        predicted = analysis.bundle.predict(new)
        delivered = np.sqrt(np.mean((new.y - predicted.prediction) ** 2))
        covered = new.y.between(predicted.lower, predicted.upper).mean()
        ratios.append((analysis.metrics["cv_rmse"] / delivered, analysis.data.times is not None, covered))
    ratio, found, coverage = np.array(ratios).T
    return [
        ("Drifting tables: promised RMSE over delivered, at the median", f"{np.median(ratio):.2f}", "0.8 to 1.25"),
        ("Drifting tables: the next rows that 90% intervals cover", f"{coverage.mean():.1%}", "87% to 94%"),
        ("Drifting tables taken as ordered", f"{found.mean():.0%}", ""),
    ]


def order(count):
    def taken(make):
        return np.mean([examine(make(seed), Roles("y")).times is not None for seed in range(count)])

    sizes = (20, 50, 100, 300, 2000)
    shuffled = taken(lambda seed: plants.drifting(sizes[seed % 5], seed).sample(frac=1, random_state=seed))
    merely_sorted = taken(lambda seed: plants.merely_sorted(sizes[seed % 5], seed))
    return [
        ("Shuffled tables taken as ordered", f"{shuffled:.1%}", "at most 2%"),
        ("Sorted tables taken as ordered", f"{merely_sorted:.1%}", "none"),
    ]


def gate(count):
    def passes(r2, sizes):
        tables = (plants.with_r2(sizes[seed % len(sizes)], r2, seed) for seed in range(count))
        verdicts = [assess(*validated(table, LinearRegressor()), None).metrics["beats_baseline"] for table in tables]
        return f"{np.mean(verdicts):.1%}"

    def losses(table, seed):
        data, validation = validated(table, LinearRegressor(), seed)
        return pd.Series((data.y[validation.rows] - validation.predicted) ** 2, validation.rows), data.groups

    refused = []
    for seed in range(count):
        rows = (40, 100, 300, 1000)[seed % 4]
        table = plants.with_r2(rows + rows // 20, 0.8, seed)
        champion, _ = losses(table[:rows], 0)
        blur = np.random.default_rng([seed, 1]).normal(0, 0.45, len(table))  # It leaves 1.3 times the error.
        for challenger, groups in (losses(table.assign(x1=table.x1 + blur), 0), losses(table, 0)):
            shared = champion.index.intersection(challenger.index)
            refused.append(is_worse(challenger[shared].to_numpy(), champion[shared].to_numpy(), groups[shared]))
    return [
        ("The gate passes useless models", passes(0.0, (20, 50, 100, 300)), "at most 5%"),
        ("It passes a true R² of 0.3 on 100 rows", passes(0.3, (100,)), "at least 80%"),
        ("It passes a true R² of 0.8", passes(0.8, (20, 50, 100, 300, 2000)), "at least 98%"),
        ("After 5% more rows, it refuses 30% more error", f"{np.mean(refused[::2]):.1%}", "at least 90%"),
        ("After 5% more rows, it refuses the same model", f"{np.mean(refused[1::2]):.1%}", ""),
    ]


def intervals(count):
    found = []
    for seed in range(count):
        rows = (20, 50, 100, 300, 2000)[seed % 5]
        table = plants.uneven(rows + 1500, seed)
        new = table[rows:].reset_index(drop=True)
        predicted = plants.trained(table[:rows], LinearRegressor()).bundle.predict(new)
        covered = new.y.between(predicted.lower, predicted.upper)
        thirds = covered.groupby(pd.qcut(predicted.prediction.rank(method="first"), 3, labels=False)).mean()
        products = covered.groupby(new["product"]).mean()
        blank = covered[new.isna().any(axis=1)].mean()
        found.append({"rows": rows, "kind": plants.ERRORS[seed // 5 % 5], "all": covered.mean(), "blank": blank})
        found[-1] |= {f"third {k}": share for k, share in thirds.items()} | products.to_dict()
    table = pd.DataFrame(found)
    by_kind = table.drop(columns="rows").groupby("kind").mean()
    by_size = table.groupby("rows")["all"].mean()
    overall = pd.concat([by_size, by_kind["all"]])
    return [
        (
            "90% intervals cover, by size and by kind of error",
            f"{overall.min():.1%} to {overall.max():.1%}",
            "87% to 94%",
        ),
        ("In the worst product of any kind", f"{by_kind[list(plants.PRODUCTS)].min().min():.1%}", "at least 80%"),
        ("Among rows with a blank, in the worst kind", f"{by_kind['blank'].min():.1%}", "at least 80%"),
        ("In the worst third of any kind", f"{by_kind.filter(like='third').min().min():.1%}", "at least 80%"),
    ]


def mixtures(count):
    furthest = []
    for seed in range(count):
        table, recipes = plants.mixture((20, 40, 90, 200)[seed % 4], seed)
        predicted = Recipe(AutoRegressor()).fit(table.drop(columns="y"), table.y).predictor_
        unbounded = predicted.form(predicted.encoder(recipes))
        furthest.append(max(table.y.min() - unbounded.min(), unbounded.max() - table.y.max(), 0) / np.ptp(table.y))
    return [
        (f"{count} mixtures: the furthest prediction beyond the range, in ranges", f"{max(furthest):.2f}", "at most 1")
    ]


def measure():
    return [figures(*drift(48), *order(500), *gate(500), *intervals(250), *mixtures(200))]
