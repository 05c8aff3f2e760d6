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
    targets = data.task.to_columns(data.y)
    category = _category_codes(data)
    predictions = []
    for train, test in splits:
        means = _shrunk_means(targets[train], category[train], n_categories=category.max() + 1)
        if follows_drift and data.times is not None:
            residuals = data.y[train] - means[category[train], 0]
            means += current_level(residuals, data.times[train])
        predictions.append(means[category[test]])
    return data.task.from_columns(np.concatenate(predictions))


def _category_codes(data: Dataset) -> np.ndarray:
    if data.baseline is None:
        return np.zeros(len(data.y), dtype=int)
    codes, _ = pd.factorize(data.baseline, use_na_sentinel=False)
    return codes


def _shrunk_means(targets: np.ndarray, category: np.ndarray, *, n_categories: int) -> np.ndarray:
    """Each category's mean, as if it also held one average row."""
    totals = np.tile(targets.mean(axis=0), (n_categories, 1))
    np.add.at(totals, category, targets)
    counts = 1 + np.bincount(category, minlength=n_categories)
    return totals / counts[:, None]
