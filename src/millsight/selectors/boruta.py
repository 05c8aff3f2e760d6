"""Boruta (Kursa and Rudnicki 2010): keep the inputs that beat shuffled copies of all inputs more often than chance."""

import numpy as np
from joblib import Parallel, delayed
from scipy.stats import binom, false_discovery_control

from millsight.errors import UserError
from millsight.models.base import indicators
from millsight.models.trees.bagging import Limits, binned, grow
from millsight.selectors.base import Selector, per_input

BINS = 63
MOST_DRAWS = 3000  # Rows in a tree's bootstrap sample; shallow trees gain nothing from more.
LEAST_SHADOWS = 5
PORTIONS = 4  # Each forest is grown in this many seeded portions, however many the workers.


class Boruta(Selector):
    """Keeps the confirmed inputs. `details_["verdict"]` is "confirmed", "tentative" or "rejected" for each.

    `engine="boruta_py"` runs the `boruta` package on scikit-learn's forest instead of the compiled forest here.
    """

    def __init__(
        self,
        max_iter: int = 100,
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

    def _select(self, X: np.ndarray, y: np.ndarray, players: np.ndarray) -> np.ndarray:
        if self.engine not in ("millsight", "boruta_py"):
            raise UserError(f'Boruta\'s engine is "millsight" or "boruta_py", not "{self.engine}".')
        if min(self.max_iter, self.max_depth) < 1:
            raise UserError(f"Boruta's max_iter and max_depth are 1 or more, not {self.max_iter} and {self.max_depth}.")
        decision = per_input(
            (self._own if self.engine == "millsight" else self._package)(X, y, players), players, np.maximum
        )
        self.details_["verdict"] = np.array(["rejected", "tentative", "confirmed"])[decision + 1]
        return decision > 0

    def _own(self, X: np.ndarray, y: np.ndarray, players: np.ndarray) -> np.ndarray:
        """For each column: 1 confirmed, 0 tentative or −1 rejected."""
        rng, codes = np.random.default_rng(self.random_state), binned(X, BINS)[0]
        if self.classification_:
            Y, weights = indicators(y), 1 / np.bincount(y)[y]
        else:
            Y, weights = (y[:, None] - y.mean()) / (y.std() or 1.0), np.ones(len(y))
        decision, hits, history, shadows = np.zeros(X.shape[1], dtype=int), np.zeros(X.shape[1]), [], []
        with Parallel(self.n_jobs, prefer="threads") as pool:
            for rounds in range(1, self.max_iter + 1):
                alive = np.flatnonzero(decision >= 0)
                copies = rng.permuted(codes[np.tile(alive, -(-LEAST_SHADOWS // len(alive)))], axis=1)
                both = np.vstack([codes[alive], copies])
                trees = max(1, int(100 * np.sqrt(2 * len(alive)) / self.max_depth / PORTIONS))
                seeds = map(np.random.default_rng, rng.integers(2**31, size=PORTIONS))
                limits = Limits(trees, self.max_depth, 0.0, int(np.sqrt(len(both))), min(len(y), MOST_DRAWS))
                grown = pool(delayed(grow)(both, Y, weights, limits, seed, False) for seed in seeds)
                found = np.sum([importance for importance, *_ in grown], axis=0)
                history.append(np.full(X.shape[1], np.nan))
                history[-1][alive] = found[: len(alive)] / (trees * PORTIONS)
                shadows.append(found[len(alive) :].max() / (trees * PORTIONS))
                hits += history[-1] > shadows[-1]
                open_ = decision == 0
                confirmed = self._significant(binom.sf(hits[alive] - 1, rounds, 0.5), rounds)
                rejected = self._significant(binom.cdf(hits[alive], rounds, 0.5), rounds)
                decision[alive] += open_[alive] * (confirmed.astype(int) - rejected)
                if decision.all():
                    break
        self.n_iter_ = len(history)
        margin = np.array(history) / np.maximum(shadows, 1e-300)[:, None]
        quartiles = np.nanquantile(margin, [0.25, 0.5, 0.75], axis=0)
        for name, values in zip(("over_shadow_low", "over_shadow", "over_shadow_high"), quartiles, strict=True):
            self.details_[name] = per_input(values, players, np.maximum)
        return decision

    def _significant(self, p: np.ndarray, rounds: int) -> np.ndarray:
        """Benjamini–Hochberg over the inputs, and Bonferroni over the rounds."""
        return (false_discovery_control(p.clip(0, 1)) <= self.alpha) & (p <= self.alpha / rounds)

    def _package(self, X: np.ndarray, y: np.ndarray, players: np.ndarray) -> np.ndarray:
        from boruta import BorutaPy
        from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

        forest = RandomForestClassifier(class_weight="balanced") if self.classification_ else RandomForestRegressor()
        forest.set_params(max_depth=self.max_depth, max_features="sqrt", n_jobs=self.n_jobs)
        fitted = BorutaPy(forest, "auto", alpha=self.alpha, max_iter=self.max_iter, random_state=self.random_state).fit(
            X, y
        )
        return np.select([fitted.support_, fitted.support_weak_], [1, 0], -1)
