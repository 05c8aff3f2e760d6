"""Whole commands, from start to exit, each `train` on an empty store. Memory is the peak of all of a command's
processes together. "First run" also compiles every kernel, as the first command after installing does. Tracking is
everything that a run does besides computing its results (opening the store, figures, the report, logging and
registering), timed within a process that has trained once. Tables other than slump are simulated.
Default `train` and `predict` are [timed against 0.1.0](#speed-against-010).
"""

import json
import os
from tempfile import mkdtemp
from unittest.mock import patch

import millsight
from benchmarks.harness import DATA, command, figures, simulated, timed

PAPERS = ["model=svr", "selector=rfe_shap", "optimizer=iaoa", "optimizer.n_trials=100"]
SLUMP = [DATA / "slump_test.data", "--target", "Compressive Strength (28-day)(Mpa)", "--ignore", "%No"]
SLUMP += ["--outcome", "SLUMP(cm)", "--outcome", "FLOW(cm)"]


def overhead(seed):
    result, seconds = timed(lambda: millsight.train(overrides=[*PAPERS[:3], f"seed={seed}"]))
    return seconds - result.metrics["seconds_validate"] - result.metrics["seconds_explain"]


def measure():
    for name, shape in {"wide": (180, 60), "usual": (300, 12), "new": (1000, 12)}.items():
        simulated(*shape, seed=len(name)).to_csv(f"{name}.csv", index=False)
    with patch.dict(os.environ, NUMBA_CACHE_DIR=mkdtemp(dir=".")):
        first = [command("train", *SLUMP, *PAPERS), command("train", "usual.csv", "--target", "y")]
    slump, wide = command("train", *SLUMP, *PAPERS, "--json"), command("train", "wide.csv", "--target", "y", *PAPERS)
    quick = {
        "`--help`": (["--help"], 0.5),
        "`train --help`": (["train", "--help"], 0.5),
        "`check`, 1,000 rows": (["check", "new.csv", "--target", "y"], 2),
    }
    return [
        figures(
            ("`train` on slump: SVR, RFE-SHAP, 100 IAOA trials", str(slump), "30 s, 1 GB"),
            ("The same, first run", str(first[0]), ""),
            ("Its `cv_r2`", f"{json.loads(slump.output)['metrics']['cv_r2']:.3f}", "0.95"),
            ("The same recipe on 180 rows of 60 inputs", str(wide), "60 s"),
            ("Default `train` on 300 rows of 12 inputs, first run", str(first[1]), "45 s, 1.5 GB"),
            *(
                (name, f"{command(*words, fresh=False).seconds:.2f} s", f"{limit} s")
                for name, (words, limit) in quick.items()
            ),
            ("Tracking", f"{[overhead(seed) for seed in range(2)][1]:.2f} s", "2 s"),
        )
    ]
