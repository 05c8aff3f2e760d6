"""The default model: a small blend of unlike members, weighted by their held-out predictions."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.utils.validation import check_is_fitted, validate_data

from millsight.data.encoder import Preparation, as_frame
from millsight.models.base import Classifier, Model, Regressor
from millsight.models.blending import Learner, blend, make_folds, targets_of
from millsight.models.conversion import forest_form
from millsight.models.forms import Form
from millsight.models.gp import tune_process


class Auto(Model):
    def __init__(self, random_state: int | None = 0, cv: Any = None) -> None:
        self.random_state = random_state
        self.cv = cv

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        self.encoder_ = Preparation().learn(as_frame(X)) if isinstance(X, pd.DataFrame) else None
        classes = isinstance(self, Classifier)
        X, y = validate_data(self, self._matrix(X), y, dtype=float, y_numeric=not classes)
        y = self._number_classes(y) if isinstance(self, Classifier) else y.astype(float)
        Y = targets_of(y, classes)
        learners: dict[str, Learner] = {
            "smooth Gaussian process": tune_process(X, Y, 2),
            "rough Gaussian process": tune_process(X, Y, 1),
            "extra trees": self._forest,
        }
        folds = make_folds(self.cv, X, y, groups, self.random_state)
        self.form_, self.members_ = blend(learners, X, y, classes, folds)
        return self

    def _forest(self, X: np.ndarray, Y: np.ndarray) -> Form:
        forest = ExtraTreesRegressor(40, max_features=0.5, max_leaf_nodes=128, random_state=self.random_state)
        return forest_form(forest.fit(X, Y if Y.shape[1] > 1 else Y[:, 0]))

    def _matrix(self, X: Any) -> Any:
        return X if self.encoder_ is None else self.encoder_(as_frame(X))

    def _scores(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return super()._scores(self._matrix(X))


class AutoRegressor(Auto, Regressor):
    """The blend for a quantity."""


class AutoClassifier(Auto, Classifier):
    """The blend for classes."""
