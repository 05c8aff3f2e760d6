"""The default model: a small blend of unlike members, weighted by their held-out predictions."""

from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, check_X_y, validate_data
from threadpoolctl import threadpool_limits

from millsight.errors import UserError
from millsight.forms.base import Form, Narrowed
from millsight.models.base import Classifier, Model, Regressor
from millsight.models.blend.blending import Learner, blend
from millsight.models.blend.sample import Sample
from millsight.models.gp.process import learn_process
from millsight.models.gp.surface import learn_surface
from millsight.models.trees.random_trees import learn_boosting, learn_forest, rank_columns
from millsight.preparation.encoder import Encoder, Preparation, as_frame

FOCUS = (6, 12)
WIDE = 16  # Columns. On fewer, the other members find the useful ones unaided.


def learn_focused(sample: Sample) -> list[Form]:
    """A smooth process on the few most useful columns, which the others would drown. One form for each of `FOCUS`."""
    if sample.X.shape[1] < WIDE:
        return []
    order, learn = rank_columns(sample), partial(learn_process, kernel="rbf", ranks=sample.prior is None)
    kept = [np.sort(order[:count]) for count in FOCUS]
    return [Narrowed(own, learn(replace(sample, X=sample.X[:, own]))[0]) for own in kept]


MEMBERS: dict[str, Learner] = {
    "smooth Gaussian process": partial(learn_process, kernel="rbf"),
    "rough Gaussian process": partial(learn_process, kernel="exponential"),
    "focused Gaussian process": learn_focused,
    "response surface": learn_surface,
    "extra trees": learn_forest,
    "boosted trees": learn_boosting,
}


class Auto(Model):
    """`cv` gives the folds that weigh the members: a count, a splitter, or a list of (train, test) positions.

    After `fit`, `members_` holds each member's share. `form_` is a function of `encoder_(table)`, or of the matrix
    itself where that was an array of numbers with no blanks, and then `encoder_` is None.
    """

    encoder_: Encoder | None

    def __init__(self, random_state: int | None = 0, cv: Any = None) -> None:
        self.random_state = random_state
        self.cv = cv

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        classes = isinstance(self, Classifier)
        if _needs_preparing(X):
            validate_data(self, X, y, skip_check_array=True)
            self.encoder_ = Preparation().learn(as_frame(X))
            self._columns = as_frame(X).columns
            X, y = check_X_y(self.encoder_(as_frame(X)), y, y_numeric=not classes)
        else:
            self.encoder_ = None
            X, y = validate_data(self, X, y, dtype=float, y_numeric=not classes)
        y = self._number_classes(y) if isinstance(self, Classifier) else y.astype(float)
        sample = Sample.of(X, y, classes, self.random_state, groups)
        with threadpool_limits(1):
            self.form_, self.members_ = blend(MEMBERS, sample, sample.folds(self.cv))
        return self

    def _scores(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        if self.encoder_ is None:
            return super()._scores(X)
        if not isinstance(X, pd.DataFrame):
            X = as_frame(validate_data(self, X, reset=False, dtype=None, ensure_all_finite=False))
            X.columns = self._columns
        table = as_frame(X)
        if missing := [name for name in self.encoder_.columns if name not in table]:
            raise UserError(f"The table lacks {', '.join(missing)}. Give it every column that the model was fitted on.")
        return self.form_(self.encoder_(table))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class AutoRegressor(Auto, Regressor):
    """The blend for a quantity."""


class AutoClassifier(Auto, Classifier):
    """The blend for classes, on the log-odds scale."""


def _needs_preparing(X: Any) -> bool:
    """Whether this is a DataFrame, or a matrix with blanks or text."""
    if not isinstance(X, np.ndarray) or X.ndim != 2:
        return isinstance(X, pd.DataFrame)
    return bool(pd.isna(X).any()) or (X.dtype.kind in "OU" and any(isinstance(cell, str) for cell in X.flat))
