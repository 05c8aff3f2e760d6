"""Selection by the lasso."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LassoCV

from millsight.selectors.base import CrossValidatedSelector, per_input, standardise

N_PENALTIES = 40
LEAST_PENALTY_SHARE = 3e-3  # Of the penalty that drops every input.
MIN_WEIGHT = 1e-12


class Lasso(CrossValidatedSelector):
    """Keep the inputs with a weight in a cross-validated lasso on standardised columns.

    For classes, a lasso is fitted to each class's indicator, and a weight in any of them counts.

    Parameters
    ----------
    cv : int, splitter or list of (train, test), default=5
        The folds. A count means shuffled folds, in which groups, or else identical rows, stay together.
    task : {"regression", "classification"}, optional
        By default, a target of text or of two values means classes.
    random_state : int or None, default=0
        Seeds the folds.

    Attributes
    ----------
    details_ : dict of str to ndarray
        The sum of each input's absolute weights, as "weight".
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
    >>> Lasso().fit(X, y).get_support(indices=True).tolist()
    [0, 3]
    """

    def _select(self, X: np.ndarray, y: np.ndarray, input_of_column: np.ndarray) -> np.ndarray:
        standard = standardise(X)
        targets = standardise(self._target_columns(y)).T
        lasso = LassoCV(alphas=N_PENALTIES, eps=LEAST_PENALTY_SHARE, cv=self._splits(standard, y))
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            by_target = [np.abs(lasso.fit(standard, target).coef_) for target in targets]
        weights = per_input(np.sum(by_target, axis=0), input_of_column)
        self.details_["weight"] = weights
        return weights > MIN_WEIGHT
