"""One decision tree."""

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from millsight.forms.base import Trees
from millsight.forms.from_sklearn import forest_form
from millsight.models.base import Classifier, Model, Regressor


class _Tree(Model):
    def __init__(self, max_depth: int | None = 6, min_samples_leaf: int = 3, random_state: int | None = 0) -> None:
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.random_state = random_state

    def _learn(self, X: np.ndarray, y: np.ndarray) -> Trees:
        tree = DecisionTreeClassifier if isinstance(self, Classifier) else DecisionTreeRegressor
        return forest_form(tree(**self.get_params()).fit(X, y))


class TreeRegressor(Regressor, _Tree):
    pass


class TreeClassifier(Classifier, _Tree):
    output_scale = "probability"
