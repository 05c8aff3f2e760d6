"""How the error of a least-squares prediction grows away from the runs."""

from dataclasses import dataclass

import numpy as np

from millsight.doe.basis import Basis
from millsight.portable import Portable


@dataclass(frozen=True, eq=False, kw_only=True)
class Leverage(Portable, tag="leverage"):
    """Variances are in units of the noise's."""

    basis: Basis
    covariance: np.ndarray  # Of the coefficients of the basis's columns.
    run_variance: float  # Of a new result about the true surface.

    def __call__(self, matrix: np.ndarray) -> np.ndarray:
        """Each row's standard error of prediction."""
        columns = self.basis(matrix)
        return np.sqrt(self.run_variance + np.sum(columns @ self.covariance * columns, axis=1))
