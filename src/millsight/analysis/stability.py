"""How often each input is selected across folds, and which near-duplicates stand in for one another."""

import numpy as np
import pandas as pd

from millsight.dataset.dataset import Dataset
from millsight.evaluation.metrics import TINY
from millsight.recipe.validation import Validation
from millsight.sampling import evenly_spaced

NEAR_DUPLICATE_CORRELATION = 0.85
MAX_NAMED_STAND_INS = 5
MAX_CORRELATED_ROWS = 5000


def stability(data: Dataset, validation: Validation) -> pd.DataFrame:
    """A row an input: its share of folds, its near-duplicates, and the share of folds with it or one of those."""
    names = data.X.columns
    is_chosen = np.array([names.isin(fit.encoder_.columns) for fit in validation.folds])  # (folds, inputs)
    is_near = _near_duplicates(data.X)
    stand_ins = [names[near].drop(name) for name, near in zip(names, is_near, strict=True)]
    table = pd.DataFrame(
        {
            "input": names,
            "selected": names.isin(validation.final.encoder_.columns),
            "share_of_folds": is_chosen.mean(axis=0),
            "share_with_stand_ins": (is_chosen @ is_near).mean(axis=0),
            "stand_ins": ["; ".join(others[:MAX_NAMED_STAND_INS]) for others in stand_ins],
        }
    )
    return table.sort_values(["share_of_folds", "selected"], ascending=False, kind="stable", ignore_index=True)


def correlations(numbers: pd.DataFrame) -> np.ndarray:
    """Pearson's, with blanks at their column's mean. A long table is thinned first."""
    sample = numbers.iloc[evenly_spaced(len(numbers), most=MAX_CORRELATED_ROWS)]
    centred = np.nan_to_num((sample - sample.mean()).to_numpy(dtype=float))
    normalised = centred / np.maximum(np.linalg.norm(centred, axis=0), TINY)
    return normalised.T @ normalised


def _near_duplicates(X: pd.DataFrame) -> np.ndarray:
    """(inputs, inputs): whether one can stand in for the other. Each can for itself."""
    numbers = np.flatnonzero(X.columns.isin(X.select_dtypes("number").columns))
    is_near = np.eye(X.shape[1], dtype=bool)
    is_near[np.ix_(numbers, numbers)] |= np.abs(correlations(X.iloc[:, numbers])) >= NEAR_DUPLICATE_CORRELATION
    return is_near
