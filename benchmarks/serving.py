"""Each family is trained untuned on a simulated table of 300 rows and 60 inputs. HTTP is the median of 200 one-row
requests to `millsight serve`. The peer is a scikit-learn pipeline (imputer, scaler, and the same model with the same
settings) given the same DataFrame. "Values" is the fitted recipe's `predict`, which returns what the peer returns.
"Full" is the saved model's, which also checks the cells and adds the interval and `out_of_range`. Ratios are the
peer's time over ours, on one thread.
"""

import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from http.client import HTTPConnection

import numpy as np
import pandas as pd
import psutil
from sklearn.ensemble import RandomForestRegressor
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor
from threadpoolctl import threadpool_limits
from xgboost import XGBRegressor

import millsight
from benchmarks.harness import figures, simulated, timed

PORT = 5391
PEERS = {
    "auto": None,
    "gp": GaussianProcessRegressor(kernels.RBF(np.full(60, 10.0)) + kernels.DotProduct(), alpha=0.1, optimizer=None),
    "svr": SVR(C=3, gamma=0.5 / 60),
    "linear": Ridge(),
    "decision_tree": DecisionTreeRegressor(max_depth=6, min_samples_leaf=3),
    "random_forest": RandomForestRegressor(max_features=0.5),
    "xgboost": XGBRegressor(n_estimators=150, max_depth=4, learning_rate=0.08, n_jobs=1),
    "bp": MLPRegressor(hidden_layer_sizes=(32, 32), activation="tanh", max_iter=2000),
    **dict.fromkeys(["cnn", "cnn_svr", "cnn_cbam", "cnn_cbam_svr"]),
}


def ask(body, count):
    connection, seconds = HTTPConnection("127.0.0.1", PORT), []
    for _ in range(count):
        start = time.perf_counter()
        connection.request("POST", "/invocations", body, {"Content-Type": "application/json"})
        response = connection.getresponse()
        seconds.append(time.perf_counter() - start if response.read() and response.status == 200 else np.nan)
    return seconds


@contextmanager
def server(name, body):
    words = [sys.executable, "-m", "millsight", "serve", f"{name}/1", "--port", str(PORT)]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL) as process:
        try:
            for _ in range(300):
                time.sleep(0.2)
                with suppress(OSError):
                    ask(body, 5)
                    break
            yield psutil.Process(process.pid)
        finally:
            process.terminate()


@threadpool_limits.wrap(1)
def against_peer(result, peer, many):
    row = {}
    for size, table, repeats in (("1 row", many[:1].copy(), 100), ("100,000 rows", many, 2)):
        models = (peer, result.analysis.validation.final, result.model)
        theirs, values, full = (
            timed(lambda one=one, rows=table: one.predict(rows), repeats=repeats)[1] for one in models
        )
        row |= {f"{size}: values": round(theirs / values, 1), f"{size}: full": round(theirs / full, 1)}
    return row


def measure():
    table, many = simulated(300, 60), simulated(100_000, 60, 1).drop(columns="y").copy()
    body, rows = json.dumps({"dataframe_split": many[:1].to_dict("split", index=False)}).encode(), []
    for name, peer in PEERS.items():
        short = ["model.regression.epochs=5"] * name.startswith("cnn")
        result = millsight.train(table, "y", [f"model={name}", "optimizer=none", *short], name=name)
        with server(name, body):
            rows.append({"Model": name, "HTTP (ms)": round(1000 * np.median(ask(body, 200)), 1)})
        if peer is not None:
            pipeline = make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), peer)
            rows[-1] |= against_peer(result, pipeline.fit(table.drop(columns="y"), scale(table.y)), many)
    rows.append(dict(zip(rows[1], ["Target", "under 15", 2, 2, 1, 1], strict=True)))
    with server("auto", body) as process, ThreadPoolExecutor(8) as clients:
        seconds, sizes = [], []
        for _ in range(10):
            seconds += clients.map(ask, [body] * 8, [125] * 8)
            sizes.append(process.memory_info().rss / 1e6)
    return [
        pd.DataFrame(rows),
        figures(
            ("Errors in 10,000 requests from eight clients", int(np.isnan(seconds).sum()), 0),
            ("The server's memory after 1,000 and 10,000", f"{sizes[0]:.0f} MB, {sizes[-1]:.0f} MB", "flat"),
        ),
    ]
