"""`millsight train -m experiment=nozzle`, on simulated data: 22 test rows, so small differences mean nothing."""

from benchmarks.harness import figures
from benchmarks.studies import study


def measure():
    cost, _, board = study("nozzle", ["run", "rmse", "mae", "r2", "tic", "wia"])
    return [board, figures(("The whole study", f"{cost.seconds / 60:.1f} minutes", ""))]
