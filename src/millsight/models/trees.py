"""A decision tree and a random forest. `estimator_` is scikit-learn's own fitted model."""

from typing import Any, ClassVar

import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from millsight.models.base import Classifier, Model, Regressor
from millsight.models.conversion import forest_form
from millsight.models.forms import Trees


class _Grown(Model):
    grower: ClassVar[Any]

    def _learn(self, X: np.ndarray, y: np.ndarray) -> Trees:
        self.estimator_ = self.grower(**self.get_params()).fit(X, y)
        return forest_form(self.estimator_)


class _Tree(_Grown):
    def __init__(self, max_depth: int | None = 6, min_samples_leaf: int = 3, random_state: int | None = 0) -> None:
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.random_state = random_state


class _Forest(_Grown):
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


class TreeRegressor(Regressor, _Tree):
    grower = DecisionTreeRegressor


class TreeClassifier(Classifier, _Tree):
    grower = DecisionTreeClassifier
    output_scale = "probability"


class ForestRegressor(Regressor, _Forest):
    grower = RandomForestRegressor


class ForestClassifier(Classifier, _Forest):
    grower = RandomForestClassifier
    output_scale = "probability"
