"""Selection by the chi-squared statistic, as in the carpet paper."""

from typing import ClassVar

import numpy as np
from sklearn.feature_selection import chi2
from sklearn.preprocessing import minmax_scale

from millsight.models.parameters import ONE_OR_MORE, Constraints
from millsight.selectors.base import Selector, per_input


class Chi2(Selector):
    """Keep the inputs with the largest chi-squared statistic against the classes, after scaling each to 0–1.

    Parameters
    ----------
    k : int, default=20
        The most inputs to keep. One with a statistic of zero is never kept.

    Attributes
    ----------
    details_ : dict of str to ndarray
        Each input's statistic, as "chi2".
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
    >>> Chi2(k=2).fit(X, y > 0).get_support(indices=True).tolist()
    [0, 3]
    """

    task = "classification"
    _parameter_constraints: ClassVar[Constraints] = {"k": [ONE_OR_MORE]}

    def __init__(self, k: int = 20) -> None:
        self.k = k

    def _select(self, X: np.ndarray, y: np.ndarray, input_of_column: np.ndarray) -> np.ndarray:
        by_column, _ = chi2(minmax_scale(X), y)
        statistics = per_input(np.nan_to_num(by_column), input_of_column, np.maximum)
        self.details_["chi2"] = statistics
        ranks = np.argsort(np.argsort(-statistics, kind="stable"))
        return (ranks < self.k) & (statistics > 0)
