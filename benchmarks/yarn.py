"""`millsight train -m experiment=yarn`, on simulated data: means over three seeds of five outer folds."""

from benchmarks.harness import figures
from benchmarks.studies import study


def measure():
    cost, _, board = study("yarn", ["target", "selector", "rmse", "mae", "mape", "inputs"])
    return [board, figures(("The whole study", f"{cost.seconds:.0f} s", "300 s"))]
