"""Forms that are polynomials in the columns."""

from dataclasses import dataclass

import numpy as np

from millsight.forms.base import Form


@dataclass(frozen=True, eq=False)
class Linear(Form, tag="linear"):
    """A weighted sum of the columns, plus an intercept."""

    weights: np.ndarray  # (columns, outputs)
    intercept: np.ndarray  # (outputs,)

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """Scores of shape (rows, outputs)."""
        return X @ self.weights + self.intercept


@dataclass(frozen=True, eq=False)
class Quadratic(Form, tag="quadratic"):
    """xᵀ A x, with a symmetric A for each output."""

    matrices: np.ndarray  # (outputs, columns, columns)

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """Scores of shape (rows, outputs)."""
        return np.einsum("kij,ij->ik", X @ self.matrices, X)
