"""A random forest."""

import numpy as np

from millsight.errors import UserError
from millsight.forms.base import Trees
from millsight.models.base import Classifier, Model, Regressor, indicators
from millsight.models.trees.bagging import Limits, binned, grow

BINS = 1023


class _Forest(Model):
    """`max_features` is "sqrt", a share or a count. `min_samples_leaf` counts a row as often as it was drawn."""

    ensemble = True

    def __init__(
        self,
        n_estimators: int = 100,
        max_depth: int | None = None,
        min_samples_leaf: int = 1,
        max_features: float | str = 0.5,
        random_state: int | None = 0,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.max_features = max_features
        self.random_state = random_state

    def _learn(self, X: np.ndarray, y: np.ndarray) -> Trees:
        Y = indicators(y) if isinstance(self, Classifier) else y[:, None].copy()
        codes, ends = binned(X.astype(np.float32), BINS)
        rng = np.random.default_rng(self.random_state)
        _, roots, nodes, means = grow(codes, Y, np.ones(len(y)), self._limits(*X.shape), rng, True)
        feature, low, high, left = nodes.T.copy()
        threshold = (ends[feature, low, 1] + ends[feature, high, 0]) / 2
        children, value = np.column_stack([left, left + 1]), np.where(feature[:, None] < 0, means / len(roots), 0.0)
        return Trees(roots, feature, threshold, children, np.zeros(len(left), bool), value, np.zeros(Y.shape[1]))

    def _limits(self, rows: int, columns: int) -> Limits:
        share = self.max_features
        if (isinstance(share, str) and share != "sqrt") or self.n_estimators < 1:
            raise UserError('A forest needs at least one tree, and max_features that is "sqrt", a share or a count.')
        tried = columns**0.5 if isinstance(share, str) else share * columns if isinstance(share, float) else share
        depth = rows if self.max_depth is None else self.max_depth
        return Limits(int(self.n_estimators), int(depth), float(self.min_samples_leaf), max(1, int(tried)), rows)


class ForestRegressor(Regressor, _Forest):
    pass


class ForestClassifier(Classifier, _Forest):
    output_scale = "probability"
