"""Selection by Pearson correlation, with the carpet paper's two thresholds."""

from typing import ClassVar

import numpy as np

from millsight.models.parameters import SHARE, Constraints
from millsight.selectors.base import Selector, per_input


class Pearson(Selector):
    """Keep the inputs that correlate with the target, less those that repeat a better one.

    For classes, an input's correlation is its strongest with any class's indicator.

    Parameters
    ----------
    relevance : float, default=0.15
        The least absolute correlation with the target.
    redundancy : float, default=0.9
        The most absolute correlation with an input that is already kept.
    task : {"regression", "classification"}, optional
        By default, a target of text or of two values means classes.

    Attributes
    ----------
    details_ : dict of str to ndarray
        Each input's absolute "correlation" with the target.
    support_ : ndarray of shape (n_features_in_,)
        Whether each column is kept.
    fell_back_ : bool
        Whether the method chose nothing, so that every column is kept.
    classification_ : bool
        Whether the target was taken as classes.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if `X` was a DataFrame with text for names.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(80, 5))
    >>> y = X[:, 0] - X[:, 3]
    >>> Pearson(relevance=0.4).fit(X, y).get_support(indices=True).tolist()
    [0, 3]
    """

    _parameter_constraints: ClassVar[Constraints] = Selector._parameter_constraints | {
        "relevance": [SHARE],
        "redundancy": [SHARE],
    }

    def __init__(self, relevance: float = 0.15, redundancy: float = 0.9, task: str | None = None) -> None:
        self.relevance = relevance
        self.redundancy = redundancy
        self.task = task

    def _select(self, X: np.ndarray, y: np.ndarray, input_of_column: np.ndarray) -> np.ndarray:
        columns = _unit_vectors(X)
        targets = _unit_vectors(np.eye(y.max() + 1)[y] if self.classification_ else y[:, None])
        strengths = np.abs(columns.T @ targets).max(axis=1)
        self.details_["correlation"] = per_input(strengths, input_of_column, np.maximum)
        kept: list[int] = []
        for column in np.argsort(-strengths, kind="stable"):
            if strengths[column] < self.relevance:
                break
            correlations = np.abs(columns[:, column] @ columns[:, kept])
            if correlations.max(initial=0) <= self.redundancy:
                kept.append(column)
        n_inputs = input_of_column[-1] + 1
        return np.isin(np.arange(n_inputs), input_of_column[kept])


def _unit_vectors(X: np.ndarray) -> np.ndarray:
    """Columns whose dot products are correlations. A constant one becomes zeros."""
    centred = X - X.mean(axis=0)
    return centred / np.where(np.ptp(X, axis=0) > 0, np.linalg.norm(centred, axis=0), np.inf)
