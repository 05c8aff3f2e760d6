"""SVR-RFE: the yarn paper's equation 2."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVR

from millsight.selectors.base import per_input, standardise
from millsight.selectors.ranking import Ranking, subset_sizes

EPSILON_SD = 0.1  # The largest error that costs nothing, in the target's standard deviations.


class SVRRFE(Ranking):
    """Repeatedly drop the inputs with the least squared weight in a linear SVR, and keep the best-scoring subset.

    For classes, an SVR is fitted to each class's indicator, and their squared weights are added.

    Parameters
    ----------
    cv : int, splitter or list of (train, test), default=5
        The folds. A count means shuffled folds, in which groups, or else identical rows, stay together.
    task : {"regression", "classification"}, optional
        By default, a target of text or of two values means classes.
    random_state : int or None, default=0
        Seeds the folds and the SVR's solver.
    n_jobs : int, optional
        The threads that score the subsets. It does not change the result.

    Attributes
    ----------
    details_ : dict of str to ndarray
        Each input's "rank" from 1.
    curve_ : dict of str to ndarray
        Each "size" of subset that was tried, and its cross-validated "error".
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
    >>> rng = np.random.default_rng(1)
    >>> X = rng.normal(size=(80, 5))
    >>> y = X[:, 0] - X[:, 3] + rng.normal(scale=0.5, size=80)
    >>> SVRRFE().fit(X, y).get_support(indices=True).tolist()
    [0, 3]
    """

    def _rank(self, X: np.ndarray, y: np.ndarray, input_of_column: np.ndarray) -> np.ndarray:
        targets = standardise(self._target_columns(y)).T
        machine = LinearSVR(epsilon=EPSILON_SD, random_state=self.random_state)
        order = np.arange(input_of_column[-1] + 1)
        for size in reversed(subset_sizes(len(order))[1:]):
            kept = np.sort(order[:size])
            is_kept = np.isin(input_of_column, kept)
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                by_target = [machine.fit(X[:, is_kept], target).coef_ ** 2 for target in targets]
            squares = per_input(np.sum(by_target, axis=0), input_of_column[is_kept])
            order[:size] = kept[np.argsort(-squares, kind="stable")]
        return order
