"""`millsight train -m experiment=carpet`, on simulated data, over ten outer folds."""

from benchmarks.harness import figures
from benchmarks.studies import study
from millsight.data.carpet import CAUSES


def measure():
    cost, runs, board = study("carpet", ["run", "brier", "precision", "recall", "f1", "roc_auc", "inputs"])
    found = set(CAUSES) & set(runs[7]["selected"])  # The eighth variant is the forest with Boruta.
    return [
        board,
        figures(
            ("The whole study", f"{cost.seconds / 60:.1f} minutes", "20 minutes"),
            ("Planted causes that Boruta selects", f"{len(found)} of {len(CAUSES)}", "all"),
        ),
    ]
