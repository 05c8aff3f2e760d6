"""The script that a competent user would write for SVR, RFE-SHAP and TPE in nested folds, tracked in MLflow."""

import sys

import matplotlib.pyplot as plt
import mlflow
import numpy as np
import optuna
import pandas as pd
import shap
from joblib import Parallel, delayed
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR


def machine(inputs, C=10.0, epsilon=0.1, gamma=0.2):
    return TransformedTargetRegressor(
        make_pipeline(StandardScaler(), SVR(C=C, epsilon=epsilon, gamma=gamma / inputs)), transformer=StandardScaler()
    )


def error(X, y, **settings):
    return -cross_val_score(
        machine(X.shape[1], **settings),
        X,
        y,
        cv=KFold(5, shuffle=True, random_state=0),
        scoring="neg_root_mean_squared_error",
    ).mean()


def explain(model, X):
    return shap.KernelExplainer(model.predict, shap.sample(X, 100)).shap_values(X, silent=True)


def fit(X, y):
    order = np.argsort(-np.abs(explain(machine(X.shape[1]).fit(X, y), X)).mean(axis=0))
    curve = [error(X[:, order[:size]], y) for size in range(1, X.shape[1] + 1)]
    kept = order[: np.argmin(curve) + 1]
    ranges = {"C": (0.1, 1000), "epsilon": (0.005, 0.5), "gamma": (0.01, 10)}
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0))
    study.optimize(
        lambda trial: error(
            X[:, kept], y, **{name: trial.suggest_float(name, *ends, log=True) for name, ends in ranges.items()}
        ),
        40,
    )
    return machine(len(kept), **study.best_params).fit(X[:, kept], y), kept, curve, study.trials_dataframe()


if __name__ == "__main__":
    table = pd.read_csv(sys.argv[1])
    X, y, names = table.iloc[:, :-1].to_numpy(), table.iloc[:, -1].to_numpy(), table.columns[:-1]
    splits = list(KFold(5, shuffle=True, random_state=0).split(X))
    (model, kept, curve, trials), *folds = Parallel(-1)(
        delayed(fit)(X[rows], y[rows]) for rows in [slice(None), *(train for train, _ in splits)]
    )
    predicted = np.empty(len(y))
    for (fold, columns, *_), (_, test) in zip(folds, splits, strict=True):
        predicted[test] = fold.predict(X[np.ix_(test, columns)])
    values = shap.Explanation(explain(model, X[:, kept]), data=X[:, kept], feature_names=list(names[kept]))
    drawings = {
        "shap_bar": lambda: shap.plots.bar(values, show=False),
        "shap_beeswarm": lambda: shap.plots.beeswarm(values, show=False),
        "shap_dependence": lambda: shap.plots.scatter(values[:, :6], show=False),
        "selection": lambda: plt.plot(curve),
        "tuning": lambda: plt.plot(trials.value.cummin()),
        "predicted": lambda: plt.scatter(y, predicted),
    }
    mlflow.set_tracking_uri("sqlite:///plain.db")
    with mlflow.start_run():
        mlflow.log_metric("cv_rmse", rmse := np.sqrt(np.mean((predicted - y) ** 2)))
        mlflow.log_text(trials.to_csv(), "trials.csv")
        for name, draw in drawings.items():
            draw()
            mlflow.log_figure(plt.gcf(), f"{name}.png")
            plt.close()
        mlflow.sklearn.log_model(
            model,
            name="model",
            registered_model_name="plain",
            serialization_format="cloudpickle",
            pip_requirements=["scikit-learn"],
        )
    print(rmse)
