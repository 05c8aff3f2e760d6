"""Gradient-boosted trees, by XGBoost."""

from typing import Any

import numpy as np
from xgboost import XGBClassifier, XGBRegressor

from millsight.forms.base import Trees
from millsight.forms.from_sklearn import booster_form
from millsight.models.base import Classifier, Model, Regressor


class _Boosted(Model):
    ensemble = True

    def __init__(
        self,
        n_estimators: int = 150,
        max_depth: int = 4,
        learning_rate: float = 0.08,
        subsample: float = 0.8,
        colsample_bytree: float = 0.8,
        min_child_weight: float = 1.0,
        max_bin: int = 64,
        random_state: int | None = 0,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.learning_rate = learning_rate
        self.subsample = subsample
        self.colsample_bytree = colsample_bytree
        self.min_child_weight = min_child_weight
        self.max_bin = max_bin
        self.random_state = random_state

    def _boost(self, booster: Any, X: np.ndarray, y: np.ndarray) -> Trees:
        return booster_form(booster.set_params(n_jobs=1, **self.get_params()).fit(X, y), X)


class XGBoostRegressor(Regressor, _Boosted):
    def _learn(self, X: np.ndarray, y: np.ndarray) -> Trees:
        return self._boost(XGBRegressor(), X, y)


class XGBoostClassifier(Classifier, _Boosted):
    def _learn(self, X: np.ndarray, y: np.ndarray) -> Trees:
        return self._boost(XGBClassifier(), X, y)
