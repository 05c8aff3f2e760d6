"""RFE-SHAP: the yarn paper's Algorithm 1, on exact Shapley values."""

from typing import ClassVar

import numpy as np

from millsight.explain.shapley.dispatch import affordable, attribute
from millsight.explain.shapley.game import Game
from millsight.models.parameters import CV, Constraints
from millsight.sampling import sample_rows
from millsight.selectors.ranking import Ranking, subset_sizes

# What one set of Shapley values may take, as `explain.shapley.dispatch.cost` counts it.
RANKING_NANOSECONDS = 1.5e9
RERANKING_NANOSECONDS = 1.5e8
CURVE_NANOSECONDS = 2e6  # Where the values are only drawn.


class RFESHAP(Ranking):
    """Rank inputs by a support vector machine's mean absolute Shapley value, and keep the best-scoring number of them.

    Parameters
    ----------
    rerank : bool, default=False
        Whether the remaining inputs are ranked again, by a refitted machine, after each elimination.
    cv : int, splitter or list of (train, test), default=5
        The folds. A count means shuffled folds, in which groups, or else identical rows, stay together.
    task : {"regression", "classification"}, optional
        By default, a target of text or of two values means classes.
    random_state : int or None, default=0
        Seeds the folds, and the choice of the rows that are explained.
    n_jobs : int, optional
        The threads that score the subsets. It does not change the result.

    Attributes
    ----------
    details_ : dict of str to ndarray
        Each input's "mean_abs_shap" among all inputs, and its "rank" from 1.
    curve_ : dict of str to ndarray
        Each "size" of subset that was tried, its cross-validated "error", and its summed "mean_abs_shap".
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
    >>> selector = RFESHAP().fit(X, y)
    >>> selector.get_support(indices=True).tolist(), selector.transform(X).shape
    ([0, 3], (80, 2))
    """

    _parameter_constraints: ClassVar[Constraints] = Ranking._parameter_constraints | {"rerank": ["boolean"]}

    def __init__(
        self,
        rerank: bool = False,
        *,
        cv: CV = 5,
        task: str | None = None,
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(cv=cv, task=task, random_state=random_state, n_jobs=n_jobs)
        self.rerank = rerank

    def _rank(self, X: np.ndarray, y: np.ndarray, input_of_column: np.ndarray) -> np.ndarray:
        """Lines 1 to 4 of the algorithm. `Ranking` has lines 5 to 13."""
        importances = self._importances(X, y, input_of_column, budget=RANKING_NANOSECONDS)
        self.details_["mean_abs_shap"] = importances
        order = np.argsort(-importances, kind="stable")

        totals = [importances.sum()]
        budget = RERANKING_NANOSECONDS if self.rerank else CURVE_NANOSECONDS
        for size in reversed(subset_sizes(len(order))[:-1]):
            kept = np.sort(order[:size])
            is_kept = np.isin(input_of_column, kept)
            renumbered = np.searchsorted(kept, input_of_column[is_kept])
            importances = self._importances(X[:, is_kept], y, renumbered, budget=budget)
            if self.rerank:
                order[:size] = kept[np.argsort(-importances, kind="stable")]
            totals.append(importances.sum())
        self.curve_["mean_abs_shap"] = np.array(totals[::-1])  # Figures 7 and 8.
        return order

    def _importances(self, X: np.ndarray, y: np.ndarray, input_of_column: np.ndarray, budget: float) -> np.ndarray:
        """Each input's mean absolute Shapley value."""
        columns = np.asfortranarray(X)  # As a subset of the columns is laid out, so that all are summed alike.
        form = self._scoring_model().fit(columns, y).form_
        n_explained, n_background = affordable(form, X.shape[1], budget)
        game = Game(
            rows=X[sample_rows(len(X), n_explained, seed=self.random_state)],
            background=X[sample_rows(len(X), n_background, seed=self.random_state)],
            players=input_of_column,
            size=input_of_column[-1] + 1,
            among=np.arange(0),
        )
        return np.abs(attribute(form, game).values).mean(axis=(0, 2))
