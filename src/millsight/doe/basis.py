"""The columns of a polynomial model, as a function of the encoder's matrix that can be saved."""

from dataclasses import dataclass

import numpy as np

from millsight.portable import Portable


@dataclass(frozen=True, eq=False, kw_only=True)
class Basis(Portable, tag="basis"):
    """The matrix is coded, coded variables are multiplied into monomials, and monomials are added into columns."""

    coding: np.ndarray  # (the matrix's columns, variables)
    offset: np.ndarray  # (variables,). The last variable is always 1, and pads the shorter monomials.
    monomials: np.ndarray  # (monomials, degree): positions among the variables.
    mixing: np.ndarray  # (monomials, columns)

    def __call__(self, matrix: np.ndarray) -> np.ndarray:
        """The model's columns for these rows."""
        variables = matrix @ self.coding + self.offset
        products = np.ones((len(matrix), len(self.monomials)))
        for positions in self.monomials.T:
            products *= variables[:, positions]
        return products @ self.mixing

    @property
    def degrees(self) -> np.ndarray:
        """Each monomial's."""
        return (self.monomials != len(self.offset) - 1).sum(axis=1)
