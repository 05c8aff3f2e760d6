"""One fit on a CPU core and on the GPU, by the clock, after a first fit has started CUDA. Tables are simulated, and
errors are on 500 new rows. "Auto" is the device that `device=auto` picks. Without a GPU this section is left as it is.
"""

import sys
from unittest.mock import patch

import pandas as pd
import torch
from sklearn.base import clone
from sklearn.metrics import root_mean_squared_error as rmse
from sklearn.preprocessing import minmax_scale

from benchmarks.harness import simulated, timed
from millsight.models import BPRegressor, CNNSVRegressor
from millsight.models.networks import training

WIDEST = {"kernel1": 5, "kernel2": 5, "channels1": 256, "channels2": 256}
CASES = [
    ("bp", BPRegressor(), 100, 10),
    ("bp", BPRegressor(), 300, 30),
    ("bp", BPRegressor(), 2000, 100),
    ("cnn_cbam_svr", CNNSVRegressor(cbam=True), 100, 5),
    ("cnn_cbam_svr", CNNSVRegressor(cbam=True), 100, 30),
    ("cnn_cbam_svr", CNNSVRegressor(cbam=True), 100, 100),
    ("cnn_cbam_svr", CNNSVRegressor(cbam=True), 100, 300),
    ("cnn_cbam_svr, 128 channels", CNNSVRegressor(3, 3, 128, 128, cbam=True), 100, 5),
    ("cnn_cbam_svr, 128 channels", CNNSVRegressor(3, 3, 128, 128, cbam=True), 100, 30),
    ("cnn_cbam_svr, 256 channels", CNNSVRegressor(**WIDEST, cbam=True), 100, 5),
    ("cnn_cbam_svr, 256 channels", CNNSVRegressor(**WIDEST, cbam=True), 100, 30),
]


def case(name, model, rows, inputs):
    table = simulated(rows + 500, inputs)
    X, y = minmax_scale(table.drop(columns="y")), table.y.to_numpy()
    row = {"Model": name, "Table": f"{rows:,} × {inputs}"}
    for device in ("cpu", "cuda"):
        one = clone(model).set_params(device=device)
        with patch(f"{type(model).__module__}.choose_device", wraps=training.choose_device) as chooser:
            _, seconds = timed(lambda one=one: one.fit(X[:rows], y[:rows]))
        row |= {f"{device} (s)": round(seconds, 2), f"{device} RMSE": round(rmse(y[rows:], one.predict(X[rows:])), 2)}
    work = max(call.args[1] for call in chooser.call_args_list)
    return row | {"Million multiplications a step": round(work / 1e6, 1), "Auto": training.choose_device("auto", work)}


def measure():
    if not torch.cuda.is_available():
        print("There is no CUDA device, so the GPU's figures are not measured.", file=sys.stderr)
        sys.exit()
    _, start = timed(lambda: case("", BPRegressor(steps=2), 20, 5))
    case("", CNNSVRegressor(cbam=True, epochs=2), 20, 5)
    facts = {"GPU": torch.cuda.get_device_name(), "torch": torch.__version__, "Starting CUDA (s)": round(start, 1)}
    return [pd.DataFrame([case(*one) for one in CASES]), pd.DataFrame([facts])]
