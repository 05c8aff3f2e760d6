"""How often each input is selected across folds, and which near-duplicates stand in for one another."""

import numpy as np
import pandas as pd

from millsight.dataset.dataset import Dataset
from millsight.recipe.validation import Validation

NEAR_DUPLICATE = 0.85


def stability(data: Dataset, validation: Validation) -> pd.DataFrame:
    """A row an input: its share of folds, its near-duplicates, and the share of folds with it or one of those."""
    names = data.X.columns
    chosen = np.array([names.isin(fit.encoder_.columns) for fit in validation.folds])
    near = np.eye(len(names), dtype=bool)
    numeric = np.flatnonzero(names.isin(data.X.select_dtypes("number").columns))
    near[np.ix_(numeric, numeric)] |= np.abs(correlations(data.X.iloc[:, numeric])) >= NEAR_DUPLICATE
    table = pd.DataFrame(
        {
            "input": names,
            "selected": names.isin(validation.final.encoder_.columns),
            "share_of_folds": chosen.mean(axis=0),
            "share_with_stand_ins": (chosen @ near).mean(axis=0),
            "stand_ins": ["; ".join(names[row].drop(name)[:5]) for name, row in zip(names, near, strict=True)],
        }
    )
    return table.sort_values(["share_of_folds", "selected"], ascending=False, kind="stable", ignore_index=True)


def correlations(numbers: pd.DataFrame) -> np.ndarray:
    """Pearson's, with blanks at their column's mean, from at most 5,000 evenly spaced rows."""
    numbers = numbers.iloc[:: -(-len(numbers) // 5000)]
    centred = np.nan_to_num((numbers - numbers.mean()).to_numpy(dtype=float))
    centred = centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-300)
    return centred.T @ centred
