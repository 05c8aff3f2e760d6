"""Processor time and picks over ten seeds, on simulated tables of 300 rows and 372 columns with 30% defects. Twelve
columns have an effect, from strong to barely visible. The peer is BorutaPy with a depth-5 balanced forest and
`n_estimators="auto"`. Picks are the confirmed inputs.
"""

import time

import numpy as np
import pandas as pd
from boruta import BorutaPy
from joblib import Parallel, delayed
from sklearn.ensemble import RandomForestClassifier

from benchmarks.harness import figures, race, timed
from millsight.selectors import Boruta

TRUE = 12


def one_seed(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(300, 372))
    risk = X[:, :TRUE] @ np.linspace(1, 0.4, TRUE) + rng.normal(size=300)
    y = (risk > np.quantile(risk, 0.7)).astype(int)
    Boruta(max_iter=1).fit(X[:, :5], y)
    ours, our_time = timed(lambda: Boruta(random_state=seed).fit(X, y), time.process_time)
    peer = BorutaPy(
        RandomForestClassifier(max_depth=5, class_weight="balanced"), n_estimators="auto", random_state=seed
    )
    their_time = timed(lambda: peer.fit(X, y), time.process_time)[1]
    picks = [ours.support_ & (not ours.fell_back_), peer.support_]
    return our_time, their_time, *(mask[:TRUE].sum() for mask in picks), *(mask[TRUE:].sum() for mask in picks)


def measure():
    results = Parallel(-1)(delayed(one_seed)(seed) for seed in range(10))
    ours, theirs, our_true, their_true, our_false, their_false = np.mean(results, axis=0)
    return [
        pd.DataFrame([race("One selection", "BorutaPy", ours, theirs, 20)]),
        figures(
            ("True picks a seed", f"{our_true:.1f}: {our_true / their_true:.0%} of the peer's {their_true:.1f}", "95%"),
            ("False picks a seed", f"{our_false:.1f} against {their_false:.1f}", "at most one more"),
        ),
    ]
