"""Whole commands by the clock, on both cores and simulated data. The yarn job is SVR, RFE-SHAP and 40 TPE trials in
five outer and five inner folds; its peer, `benchmarks/plain_yarn.py`, uses the same folds and search space, spreads
its folds over both cores, and draws fewer figures.

The carpet job is the study's headline run with our Boruta and our rules. Its peer is BorutaPy, `RandomizedSearchCV`
and te2rules, **timed on one fold** and scaled to eleven fits shared perfectly between the cores, with no start-up,
figures or tracking.
"""

import json
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO

import pandas as pd
from boruta import BorutaPy
from joblib import cpu_count
from scipy.stats import randint
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import RandomizedSearchCV
from te2rules.explainer import ModelExplainer

import millsight
from benchmarks.harness import command, figures, race, timed
from millsight.data import yarn
from millsight.evaluation.splits import Folds
from millsight.preparation.encoder import Preparation


def plain_carpet_fold(X, y):
    forest = RandomForestClassifier(max_depth=5, class_weight="balanced")
    X = X[:, BorutaPy(forest, n_estimators="auto", random_state=0).fit(X, y).support_]
    space = {"n_estimators": randint(50, 151), "max_depth": randint(3, 101), "min_samples_leaf": randint(1, 13)}
    search = RandomizedSearchCV(
        RandomForestClassifier(random_state=0), space, n_iter=20, scoring="roc_auc", random_state=0
    )
    model = search.fit(X, y).best_estimator_
    with redirect_stdout(StringIO()), redirect_stderr(StringIO()):
        return ModelExplainer(model, [f"x{j}" for j in range(X.shape[1])]).explain(X, model.predict(X))


def measure():
    yarn.simulate().drop(columns="hairiness").to_csv("yarn.csv", index=False)
    ours = command(
        "train", "yarn.csv", "--target", "strength", "model=svr", "selector=rfe_shap", "optimizer=tpe", "--json"
    )
    plain = command("yarn.csv", program=("-m", "benchmarks.plain_yarn"))
    carpet = command("train", "experiment=carpet", "rules.also_te2rules=false")
    data = millsight.check(overrides=["data=carpet"]).data
    train = Folds(count=10).split(data.y, is_classification=True)[0][0]
    X = Preparation("minmax", 0.55, 3.0).learn(data.X.iloc[train])(data.X.iloc[train])
    fold = timed(lambda: plain_carpet_fold(X, data.y[train]))[1]
    rows = [race("Yarn", "Plain script", ours.seconds, plain.seconds, 10)]
    rows += [race("Carpet", "BorutaPy and te2rules", carpet.seconds, fold * 11 / cpu_count(), 5)]
    errors = json.loads(ours.output)["metrics"]["cv_rmse"], float(plain.output.split()[-1])
    return [pd.DataFrame(rows), figures(("Yarn's RMSE", f"{errors[0]:.2f}", f"the script's {errors[1]:.2f}"))]
