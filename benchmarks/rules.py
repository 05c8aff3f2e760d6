"""Rules: `distill` against te2rules, on the carpet paper's forest (92 trees, depth 75).

Seven real tables become pass/fail tasks: bands, secom, the plates' "other" fault, red wine of quality 5 or less
(duplicates removed), and the lowest 30% of concrete strength, tablet dissolution and garment productivity. Each is
split 70/30 three times, with seeds that played no part in choosing `distill`'s settings (the tables did). Blanks get
the training median and categories become 0/1 columns, since te2rules takes neither. Every extractor sees the same
forest and training rows, at its defaults.

*Disagreement* is the share of held-out rows on which the rules and the forest differ. te2rules runs both as shipped
and through Millsight, which avoids its faults, and each ratio is against the better of the two on that measure. On
secom the forest flags almost no held-out row, so an empty list is all but perfect, and the ratios are also given
without it. Times are processor seconds, after a first call has loaded the compiled code.
"""

import contextlib
import io
import time
from functools import partial

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split

from benchmarks.harness import DATA, accuracy_tasks, timed
from millsight.explain.rules.extract import extract_rules

SHIPPED, MENDED = "te2rules as shipped", "te2rules through Millsight"
TARGETS = {"disagreement": 0.6, "conditions": 0.5, "seconds": 0.5}


def tables():
    """Each table's inputs and whether each row is a defect."""
    tasks = accuracy_tasks()
    wine = pd.read_csv(DATA / "winequality-red.csv", sep=";").drop_duplicates()
    found = {name: (tasks[name].X, tasks[name].y == 1) for name in ("bands", "secom")}
    found["plates"] = tasks["plates"].X, tasks["plates"].y == 6
    found["wine"] = wine.drop(columns="quality"), wine["quality"] <= 5
    for name in ("concrete", "tablets", "garment"):
        found[name] = tasks[name].X, tasks[name].y < tasks[name].y.quantile(0.3)
    return found


def prepared(X, defect, seed):
    """The paper's forest, its training rows and the held-out rows, as numbers without blanks."""
    X = pd.get_dummies(X, dtype=float)
    train, test, y, _ = train_test_split(X, defect.astype(int), test_size=0.3, stratify=defect, random_state=seed)
    train, test = (part.fillna(train.median()).to_numpy(dtype=float) for part in (train, test))
    return RandomForestClassifier(92, max_depth=75, random_state=seed).fit(train, y), train, test


def ours(forest, train, method):
    rules = extract_rules(forest, train, method=method)
    return rules.predict, sum(len(rule.conditions) for rule in rules)


def shipped(forest, train):
    from te2rules.explainer import ModelExplainer

    explainer = ModelExplainer(forest, [f"f{j}" for j in range(train.shape[1])])
    with contextlib.redirect_stderr(io.StringIO()):
        rules = explainer.explain(train.tolist(), forest.predict(train).tolist())
    return explainer.predict, sum(rule.count("&") + 1 for rule in rules)


EXTRACTORS = {
    "distill": partial(ours, method="distill"),
    MENDED: partial(ours, method="te2rules"),
    SHIPPED: shipped,
}


def ratios(means, title):
    totals = means.groupby("extractor").sum()
    found = totals.loc["distill"] / totals.loc[[SHIPPED, MENDED]].min()
    return pd.Series(found, name=f"distill / te2rules, {title}")


def measure(seeds=(0, 1, 2), names=None):
    chosen = {name: task for name, task in tables().items() if names is None or name in names}
    results = []
    for name, (X, defect) in chosen.items():
        for seed in seeds:
            forest, train, test = prepared(X, defect, seed)
            for extractor, extract in EXTRACTORS.items():
                if len(results) < len(EXTRACTORS):
                    extract(forest, train)
                (predict, conditions), seconds = timed(partial(extract, forest, train), time.process_time)
                results.append((name, extractor, np.mean(predict(test) != forest.predict(test)), conditions, seconds))
    results = pd.DataFrame(results, columns=["table", "extractor", *TARGETS])
    means = results.groupby(["table", "extractor"], sort=False).mean()
    summary = [
        ratios(means, "all tables"),
        ratios(means.drop(index="secom", errors="ignore"), "without secom"),
        pd.Series(TARGETS, name="target, at most"),
    ]
    return [pd.concat(summary, axis=1).round(2).reset_index(names="measure"), means.round(3).reset_index()]
