"""What can be predicted without a model."""

import numpy as np
import pandas as pd

from millsight.dataset.dataset import Dataset
from millsight.evaluation.level import current_level
from millsight.evaluation.splits import Split


def baseline_predictions(data: Dataset, splits: list[Split], *, follows_drift: bool = False) -> np.ndarray:
    """For the test rows in turn: the training rows' mean or class shares, within the baseline category if any.

    With `follows_drift`, a quantity is brought to its latest level, as a model's is. No model wins by that alone.
    """
    Y = np.eye(len(data.task.labels))[data.y] if data.task.labels else data.y[:, None]
    level = (
        np.zeros(len(Y), dtype=int) if data.baseline is None else pd.factorize(data.baseline, use_na_sentinel=False)[0]
    )
    parts = []
    for train, test in splits:
        totals = np.tile(Y[train].mean(axis=0), (level.max() + 1, 1))  # Each category starts with one average row.
        np.add.at(totals, level[train], Y[train])
        counts = 1 + np.bincount(level[train], minlength=len(totals))
        means = totals / counts[:, None]
        if follows_drift and data.times is not None:
            means += current_level(data.y[train] - means[level[train], 0], data.times[train])
        parts.append(means[level[test]])
    return np.concatenate(parts) if data.task.labels else np.concatenate(parts)[:, 0]
