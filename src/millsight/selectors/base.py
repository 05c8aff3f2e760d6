"""What every built-in selector inherits. A method supplies `_select`, which returns a mask."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from millsight.errors import UserError


class Selector(SelectorMixin, BaseEstimator):
    """Chooses among *inputs*: single columns, or the one-hot columns of a category together.

    The method sees the columns in an order set by their content, so the choice cannot depend on the order given.
    When it chooses nothing, everything is kept and `fell_back_` is true. Blanks are judged as their column's median.

    After fitting, `details_` holds arrays with one entry an input, and `curve_` arrays that trace the method's path.
    """

    task: str | None = None

    def _select(self, X: np.ndarray, y: np.ndarray, players: np.ndarray) -> np.ndarray:
        """A mask over inputs. `players` numbers each column's input, in rising order; classes are 0, 1, 2..."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any, groups: Any = None, *, players: np.ndarray | None = None) -> Self:
        """Rows of a group stay together in any split. Columns with the same number in `players` are one input."""
        if self.task not in (None, "regression", "classification"):
            raise UserError(f'A selector\'s task is "regression" or "classification", not {self.task!r}.')
        X, y = validate_data(self, X, y, dtype=float, ensure_min_samples=2, ensure_all_finite="allow-nan")
        check_consistent_length(y, groups)
        if (blank := np.isnan(X)).any():
            X = np.where(blank, np.nanmedian(np.where(blank.all(axis=0), 0, X), axis=0), X)
        self._groups = None if groups is None else pd.factorize(np.asarray(groups), use_na_sentinel=False)[0]
        self.classification_ = self.task == "classification" if self.task else _looks_like_classes(y)
        y = np.unique(y, return_inverse=True)[1] if self.classification_ else y.astype(float)
        players = np.arange(X.shape[1]) if players is None else np.unique(players, return_inverse=True)[1]
        by_content = np.lexsort(X[::-1])
        place = np.argsort(np.argsort(np.unique(players[by_content], return_index=True)[1]))
        order = by_content[np.argsort(place[players[by_content]], kind="stable")]
        self.details_: dict[str, np.ndarray] = {}
        self.curve_: dict[str, np.ndarray] = {}
        chosen = self._select(np.ascontiguousarray(X[:, order]), y, place[players[order]])[place]
        self.details_ = {name: values[place] for name, values in self.details_.items()}
        self.fell_back_ = not chosen.any()
        self.support_ = chosen[players] | self.fell_back_
        return self

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.input_tags.allow_nan = True
        return tags


def per_input(values: np.ndarray, players: np.ndarray, combine: np.ufunc = np.add) -> np.ndarray:
    """Combine the values of each input's columns."""
    return combine.reduceat(values, np.flatnonzero(np.diff(players, prepend=-1)))


def _looks_like_classes(y: np.ndarray) -> bool:
    if y.dtype == object:
        return isinstance(y[0], str) or len(set(y)) <= 2
    return y.dtype.kind in "USb" or len(np.unique(y)) <= 2
