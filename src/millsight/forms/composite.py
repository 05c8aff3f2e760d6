"""Forms that are made of other forms."""

from dataclasses import dataclass

import numpy as np

from millsight.forms.base import Form
from millsight.portable import Portable


@dataclass(frozen=True, eq=False)
class Sum(Form, tag="sum"):
    """A weighted sum of forms: a blend, or one form brought back to the target's units."""

    parts: tuple[Form, ...]
    weights: np.ndarray  # (parts,)
    intercept: np.ndarray  # (outputs,)

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """Scores of shape (rows, outputs)."""
        terms = (weight * part(X) for part, weight in zip(self.parts, self.weights, strict=True))
        return sum(terms, start=self.intercept)


@dataclass(frozen=True, eq=False)
class Narrowed(Form, tag="narrowed"):
    """A form of some of the columns."""

    columns: np.ndarray  # Their positions.
    inner: Form

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """Scores of shape (rows, outputs)."""
        return self.inner(X[:, self.columns])


@dataclass(frozen=True, eq=False)
class Chain(Form, tag="chain"):
    """One form applied to another's output."""

    first: Form
    second: Form

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """Scores of shape (rows, outputs)."""
        return self.second(self.first(X))


@dataclass(frozen=True, eq=False)
class Warp(Portable, tag="warp"):
    """A monotone map of each column on its own: straight between the column's knots, and level beyond the outermost."""

    knots: np.ndarray  # (columns, knots)
    values: np.ndarray  # (columns, knots)

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """The mapped matrix, of the same shape."""
        columns = list(map(np.interp, X.T, self.knots, self.values))
        return np.array(columns).T.copy()


@dataclass(frozen=True, eq=False)
class Warped(Form, tag="warped"):
    """A form of warped columns. Its Shapley values are the inner form's, on the warped rows and background."""

    warp: Warp
    inner: Form

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """Scores of shape (rows, outputs)."""
        return self.inner(self.warp(X))
