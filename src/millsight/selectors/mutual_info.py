"""Selection by mutual information with the target."""

import numpy as np
from sklearn.feature_selection import mutual_info_classif, mutual_info_regression

from millsight.selectors.base import per_input
from millsight.selectors.ranking import Ranking

N_NEIGHBOURS = 3


class MutualInfo(Ranking):
    """Rank inputs by nearest-neighbour estimates of mutual information, and keep the best-scoring number of them.

    Parameters
    ----------
    cv : int, splitter or list of (train, test), default=5
        The folds. A count means shuffled folds, in which groups, or else identical rows, stay together.
    task : {"regression", "classification"}, optional
        By default, a target of text or of two values means classes.
    random_state : int or None, default=0
        Seeds the folds, and the noise that breaks ties between neighbours.
    n_jobs : int, optional
        The threads that score the subsets. It does not change the result.

    Attributes
    ----------
    details_ : dict of str to ndarray
        Each input's "mutual_information", and its "rank" from 1.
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
    >>> MutualInfo().fit(X, y).get_support(indices=True).tolist()
    [0, 3]
    """

    def _rank(self, X: np.ndarray, y: np.ndarray, input_of_column: np.ndarray) -> np.ndarray:
        estimate = mutual_info_classif if self.classification_ else mutual_info_regression
        by_column = estimate(X, y, n_neighbors=min(N_NEIGHBOURS, len(y) - 1), random_state=self.random_state)
        information = per_input(by_column, input_of_column)
        self.details_["mutual_information"] = information
        return np.argsort(-information, kind="stable")
