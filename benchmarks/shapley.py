"""Processor time on one thread, for an RBF SVR on the simulated yarn table (105 rows, 30 inputs) with 100 background
rows. The peers' explainers run on eight rows (shapiq: four) and are scaled to 105. shapiq gets 2,048 coalitions, its
documented budget, with its default estimator and a marginal imputer on the whole background. The peer's error is its
mean absolute difference from the exact values, over their mean size. Growth is the time for 1,000 rows of 300 inputs
over the time for a quarter of the rows, inputs and support vectors.
"""

import time
import tracemalloc
import warnings
from functools import partial

import numpy as np
import pandas as pd
import psutil
import shap
import shapiq
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import scale
from sklearn.svm import SVR
from threadpoolctl import threadpool_limits

from benchmarks.harness import figures, race, simulated, timed
from millsight.data import yarn
from millsight.explain import interaction_values, shap_values
from millsight.selectors import RFESHAP

processor = partial(timed, clock=time.process_time)


def large(rows, inputs):
    """Seconds, peak bytes allocated, and rows × inputs × support vectors."""
    table = simulated(rows, inputs)
    X, y = table.iloc[:, :-1].to_numpy(), scale(table.y)
    model = SVR().fit(X, y)
    tracemalloc.start()
    seconds = processor(lambda: shap_values(model, X, X[:100]))[1]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak, rows * inputs * len(model.support_)


@threadpool_limits.wrap(1)
def measure():
    warnings.simplefilter("ignore")
    table = yarn.simulate()
    X, y = scale(table[list(yarn.RANGES)]), scale(table.strength)
    model, background = SVR().fit(X, y), X[:100]
    exact, values = processor(lambda: shap_values(model, X, background), repeats=3)
    pairs = processor(lambda: interaction_values(model, X, background), repeats=3)[1]
    selection = processor(lambda: RFESHAP().fit(X, y), repeats=3)[1]
    sampled, sampling = processor(
        lambda: shap.KernelExplainer(model.predict, background).shap_values(X[:8], silent=True)
    )
    order = np.argsort(-np.abs(exact.values).mean(axis=0))
    subsets = processor(lambda: [cross_val_score(SVR(), X[:, order[:k]], y, cv=5) for k in range(1, 31)])[1]
    explainer = shapiq.TabularExplainer(model.predict, background, index="k-SII", max_order=2, sample_size=100)
    peer_pairs = processor(lambda: [explainer.explain(row, budget=2048) for row in X[:4]])[1] * 105 / 4
    sampling *= 105 / 8
    small, big = large(250, 75), large(1000, 300)
    error = np.abs(sampled - exact.values[:8]).mean() / np.abs(exact.values[:8]).mean()
    return [
        pd.DataFrame(
            [
                race("Values", "`shap.KernelExplainer`", values, sampling, 500),
                race("Interactions", "shapiq", pairs, peer_pairs, 100),
                race(
                    "One RFE-SHAP selection",
                    "`KernelExplainer` and `cross_val_score`",
                    selection,
                    sampling + subsets,
                    100,
                ),
            ]
        ),
        figures(
            ("`KernelExplainer`'s error", f"{error:.0%}", ""),
            (
                "1,000 rows of 300 inputs",
                f"{big[0]:.0f} s, {(psutil.Process().memory_info().rss + big[1]) / 1e6:,.0f} MB",
                "2 GB",
            ),
            ("Growth in time", f"{big[0] / small[0]:.0f} times", f"{big[2] / small[2]:.0f} times"),
        ),
    ]
