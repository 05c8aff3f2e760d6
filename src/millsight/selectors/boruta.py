"""Boruta (Kursa and Rudnicki 2010): keep the inputs that beat shuffled copies of all inputs more often than chance."""

import math
from numbers import Integral
from typing import ClassVar

import numpy as np
from joblib import Parallel, delayed
from scipy.stats import binom, false_discovery_control

from millsight.models.base import indicators, mean_and_spread
from millsight.models.parameters import ONE_OR_MORE, POSITIVE_SHARE, Constraints, one_of
from millsight.models.trees.bagging import Limits, binned, grow
from millsight.selectors.base import Selector, per_input

VERDICTS = ("rejected", "tentative", "confirmed")
REJECTED, TENTATIVE, CONFIRMED = range(len(VERDICTS))
QUARTILES = {"over_shadow_low": 0.25, "over_shadow": 0.5, "over_shadow_high": 0.75}

N_BINS = 63
MAX_DRAWS = 3000  # Rows in a tree's bootstrap sample; shallow trees gain nothing from more.
MIN_SHADOWS = 5
TRIES_PER_COLUMN = 100  # About how often a forest should try each column, as in the `boruta` package.
N_PORTIONS = 4  # Each forest is grown in this many seeded portions, however many the workers.
N_SEEDS = 2**31
TINY = 1e-300


class Boruta(Selector):
    """Keep the inputs that a random forest finds more important than *shadows*: shuffled copies of the inputs.

    Parameters
    ----------
    max_iter : int, default=100
        The most rounds. An input that is still undecided after them is "tentative", and is dropped.
    max_depth : int, default=5
        The depth of the forest's trees.
    alpha : float, default=0.05
        The significance level at which an input is confirmed or rejected.
    engine : {"millsight", "boruta_py"}, default="millsight"
        Millsight's compiled forest, or the `boruta` package on scikit-learn's forest.
    task : {"regression", "classification"}, optional
        By default, a target of text or of two values means classes.
    random_state : int or None, default=0
        Seeds the shadows and the forests.
    n_jobs : int, optional
        The threads that grow each forest. It does not change the result.

    Attributes
    ----------
    details_ : dict of str to ndarray
        For each input, its "verdict": "confirmed", "tentative" or "rejected". Millsight's engine adds its importance
        over the best shadow's, as the rounds' quartiles: "over_shadow_low", "over_shadow" and "over_shadow_high".
    n_iter_ : int
        The rounds that Millsight's engine ran.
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
    >>> Boruta(max_iter=12).fit(X, y).get_support(indices=True).tolist()
    [0, 3]
    """

    _parameter_constraints: ClassVar[Constraints] = Selector._parameter_constraints | {
        "max_iter": [ONE_OR_MORE],
        "max_depth": [ONE_OR_MORE],
        "alpha": [POSITIVE_SHARE],
        "engine": [one_of("millsight", "boruta_py")],
        "random_state": ["random_state"],
        "n_jobs": [Integral, None],
    }

    def __init__(
        self,
        max_iter: int = 100,
        *,
        max_depth: int = 5,
        alpha: float = 0.05,
        engine: str = "millsight",
        task: str | None = None,
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.max_iter = max_iter
        self.max_depth = max_depth
        self.alpha = alpha
        self.engine = engine
        self.task = task
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _select(self, X: np.ndarray, y: np.ndarray, input_of_column: np.ndarray) -> np.ndarray:
        if self.engine == "boruta_py":
            column_verdicts = self._run_package(X, y)
        else:
            column_verdicts, over_shadow = self._run_rounds(X, y)
            self.n_iter_ = len(over_shadow)
            quartiles = np.nanquantile(over_shadow, list(QUARTILES.values()), axis=0)
            for name, values in zip(QUARTILES, quartiles, strict=True):
                self.details_[name] = per_input(values, input_of_column, np.maximum)
        verdicts = per_input(column_verdicts, input_of_column, np.maximum)
        self.details_["verdict"] = np.array(VERDICTS)[verdicts]
        return verdicts == CONFIRMED

    def _run_rounds(self, X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each column's verdict, and for each round its importance over the best shadow's (NaN once rejected)."""
        n_columns = X.shape[1]
        rng = np.random.default_rng(self.random_state)
        codes, _ = binned(X, N_BINS)
        Y, weights = self._targets_and_weights(y)
        verdicts = np.full(n_columns, TENTATIVE)
        hits = np.zeros(n_columns)
        over_shadow = []
        with Parallel(self.n_jobs, prefer="threads") as pool:
            for n_rounds in range(1, self.max_iter + 1):
                alive = np.flatnonzero(verdicts != REJECTED)
                importances = np.full(n_columns, np.nan)
                importances[alive], best_shadow = self._importances(codes[alive], Y, weights, rng=rng, pool=pool)
                hits += importances > best_shadow
                over_shadow.append(importances / max(best_shadow, TINY))
                tested = self._test(hits[alive], n_rounds)
                verdicts[alive] = np.where(verdicts[alive] == TENTATIVE, tested, verdicts[alive])
                if TENTATIVE not in verdicts:
                    break
        return verdicts, np.array(over_shadow)

    def _targets_and_weights(self, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What the forest is fitted to, and each row's weight. Classes weigh equally."""
        if self.classification_:
            return indicators(y), 1 / np.bincount(y)[y]
        mean, spread = mean_and_spread(y)
        return (y[:, None] - mean) / spread, np.ones(len(y))

    def _importances(
        self, codes: np.ndarray, Y: np.ndarray, weights: np.ndarray, *, rng: np.random.Generator, pool: Parallel
    ) -> tuple[np.ndarray, float]:
        """Grow one forest on binned columns and their shadows. Gives the columns' importances and the best shadow's."""
        n_columns, n_rows = codes.shape
        copies = np.tile(codes, (math.ceil(MIN_SHADOWS / n_columns), 1))
        with_shadows = np.vstack([codes, rng.permuted(copies, axis=1)])
        trees_per_portion = max(1, int(TRIES_PER_COLUMN * np.sqrt(2 * n_columns) / self.max_depth / N_PORTIONS))
        limits = Limits(
            n_trees=trees_per_portion,
            max_depth=self.max_depth,
            min_leaf_weight=0.0,
            n_tried_columns=math.isqrt(len(with_shadows)),
            n_draws=min(n_rows, MAX_DRAWS),
        )
        generators = [np.random.default_rng(seed) for seed in rng.integers(N_SEEDS, size=N_PORTIONS)]
        portions = pool(
            delayed(grow)(with_shadows, Y, weights=weights, limits=limits, rng=generator, keep_trees=False)
            for generator in generators
        )
        importances = np.sum([portion.importances for portion in portions], axis=0) / (trees_per_portion * N_PORTIONS)
        return importances[:n_columns], importances[n_columns:].max()

    def _test(self, hits: np.ndarray, n_rounds: int) -> np.ndarray:
        """The verdicts that these hits earn, against a fair coin's."""
        is_high = self._is_significant(binom.sf(hits - 1, n_rounds, 0.5), n_rounds)
        is_low = self._is_significant(binom.cdf(hits, n_rounds, 0.5), n_rounds)
        return np.select([is_high & ~is_low, is_low & ~is_high], [CONFIRMED, REJECTED], default=TENTATIVE)

    def _is_significant(self, p: np.ndarray, n_rounds: int) -> np.ndarray:
        """Benjamini–Hochberg over the inputs, and Bonferroni over the rounds."""
        return (false_discovery_control(p.clip(0, 1)) <= self.alpha) & (p <= self.alpha / n_rounds)

    def _run_package(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        from boruta import BorutaPy
        from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

        forest = RandomForestClassifier(class_weight="balanced") if self.classification_ else RandomForestRegressor()
        forest.set_params(max_depth=self.max_depth, max_features="sqrt", n_jobs=self.n_jobs)
        boruta = BorutaPy(
            forest, n_estimators="auto", alpha=self.alpha, max_iter=self.max_iter, random_state=self.random_state
        )
        boruta.fit(X, y)
        return np.select([boruta.support_, boruta.support_weak_], [CONFIRMED, TENTATIVE], default=REJECTED)
