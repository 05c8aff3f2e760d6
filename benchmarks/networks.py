"""The grid is 16 pairs of widths × five folds on 84 simulated yarn rows (the six causes and six other inputs), in
processor time on one thread over five seeds. `MLPRegressor` gets the same activation and penalty, and up to 300 steps
at a rate of 0.01. Errors are on 2,000 new rows.

The search is the nozzle study's 1,000 IAOA trials on both cores, by the clock. Its peer is a plain loop with stock
`nn.Conv2d` and Adam over 60 configurations drawn at random from the space, with torch's own threads, scaled to 1,000.
The same 60 are then trained by Millsight; starting weights differ, so errors are compared as distributions.
"""

import json
import time
import warnings
from itertools import product

import numpy as np
import optuna
import pandas as pd
from scipy.stats import spearmanr
from sklearn.metrics import root_mean_squared_error as rmse
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import MLPRegressor
from sklearn.preprocessing import minmax_scale, scale
from threadpoolctl import threadpool_limits

from benchmarks.harness import command, figures, race, timed
from benchmarks.plain_network import plain_predictions
from millsight.data import nozzle, yarn
from millsight.models import BPRegressor, CNNSVRegressor
from millsight.recipe.tuning import distribution
from millsight.workflows.settings.compose import compose


@threadpool_limits.wrap(1)
def grid(seed):
    table = yarn.simulate(2084, seed)
    X, y = scale(table[[*yarn.STRENGTH.causes, *yarn.STRENGTH.useless[:6]]]), scale(table.strength)
    stock = MLPRegressor(activation="tanh", alpha=1.0, learning_rate_init=0.01, max_iter=300, random_state=seed)
    peer = GridSearchCV(
        stock, {"hidden_layer_sizes": list(product((4, 8, 16, 32), repeat=2))}, scoring="neg_mean_squared_error"
    )
    fits = [
        timed(lambda model=model: model.fit(X[:84], y[:84]), time.process_time)
        for model in (BPRegressor(random_state=seed), peer)
    ]
    return [seconds for _, seconds in fits] + [rmse(y[84:], model.predict(X[84:])) for model, _ in fits]


def measure():
    warnings.simplefilter("ignore")
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    ours, theirs, our_error, their_error = np.mean([grid(seed) for seed in range(6)][1:], axis=0)
    specs = compose(["model=cnn_cbam_svr"]).config["model"]["regression"]["space"]
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    drawn = [study.ask({name: distribution(spec) for name, spec in specs.items()}).params for _ in range(60)]
    table = nozzle.simulate()
    X, y = minmax_scale(table[list(nozzle.RANGES)]), table.flow.to_numpy()
    plain_predictions(X[:77], y[:77], X[77:], **drawn[0])
    plain, loop = timed(lambda: [rmse(y[77:], plain_predictions(X[:77], y[:77], X[77:], **one)) for one in drawn])
    same, alone = timed(
        lambda: [rmse(y[77:], CNNSVRegressor(**one, cbam=True).fit(X[:77], y[:77]).predict(X[77:])) for one in drawn]
    )
    cost = command("train", "experiment=nozzle", "--json")
    metrics = json.loads(cost.output)["metrics"]
    quartiles = ["{:.2f}, {:.2f}, {:.2f}".format(*np.quantile(errors, [0.25, 0.5, 0.75])) for errors in (same, plain)]
    return [
        pd.DataFrame(
            [
                race("BP grid search", "`GridSearchCV` over `MLPRegressor`", ours, theirs, 3),
                race("1,000-trial search", "Plain loop", metrics["seconds_tune"], loop * 1000 / 60, 5),
                race("The 60 networks, on one core", "Plain loop", alone, loop, ""),
            ]
        ),
        figures(
            ("BP's RMSE, in standard deviations", f"{our_error:.3f}", f"the peer's {their_error:.3f}"),
            ("Quartiles of the 60 networks' RMSE, L/min", quartiles[0], f"the peer's {quartiles[1]}"),
            ("Rank correlation of their errors", f"{spearmanr(same, plain)[0]:.2f}", ""),
            ("The search's largest process", f"{cost.largest:,.0f} MB", "1 GB"),
            ("The headline run's R² on its simulated test rows", f"{metrics['cv_r2']:.3f}", "0.95"),
        ),
    ]
