import os
import subprocess
import sys

import pytest

GROW_FORESTS = """
import hashlib
import numpy as np
from millsight.models.blend.sample import Sample
from millsight.models.trees.random_trees import learn_forest

digest = hashlib.sha1()
for seed in range(40):
    rng = np.random.default_rng(seed)
    X = np.column_stack([rng.normal(size=(90, 3)).round(1), np.eye(3)[rng.integers(3, size=90)]])
    y = (X[:, 0] + X[:, 4] + rng.normal(size=90) > 1).astype(int)  # Two classes give many cuts of equal gain.
    [forest] = learn_forest(Sample.of_classes(X, y, seed=0))
    digest.update(forest.threshold.tobytes())
print(digest.hexdigest())
"""


@pytest.mark.system
def test_the_run_that_compiles_grows_the_same_trees_as_later_runs(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, second = (subprocess.check_output([sys.executable, "-c", GROW_FORESTS], env=environment) for _ in range(2))
    assert first == second
