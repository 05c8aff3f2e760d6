"""A polynomial of any degree, as a designed experiment's model is."""

from dataclasses import dataclass, replace

import numpy as np

from millsight.doe.basis import Basis
from millsight.forms.algebra import Linear, Quadratic
from millsight.forms.base import Form
from millsight.forms.composite import Narrowed, Sum


@dataclass(frozen=True, eq=False)
class Polynomial(Form, tag="polynomial"):
    """The sum of a basis's columns."""

    basis: Basis

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """Scores of shape (rows, 1)."""
        return self.basis(X).sum(axis=1, keepdims=True)


def polynomial_form(basis: Basis, coefficients: np.ndarray) -> Form:
    """The weighted sum of the basis's columns. Its part up to the second degree has Shapley values in closed form."""
    weights = basis.mixing @ coefficients
    is_low = basis.degrees <= 2
    by_pair = np.zeros((len(basis.offset), len(basis.offset)))
    np.add.at(by_pair, tuple(basis.monomials[is_low, :2].T), weights[is_low])
    by_pair = (by_pair + by_pair.T) / 2
    parts: list[Form] = [
        Linear(2 * (basis.coding @ by_pair @ basis.offset)[:, None], np.zeros(1)),
        Quadratic((basis.coding @ by_pair @ basis.coding.T)[None]),
    ]
    if not is_low.all():
        monomials = basis.monomials[~is_low]
        used = np.flatnonzero(basis.coding[:, np.unique(monomials)].any(axis=1))
        higher = replace(basis, coding=basis.coding[used], monomials=monomials, mixing=weights[~is_low, None])
        parts.append(Narrowed(used, Polynomial(higher)))
    return Sum(tuple(parts), np.ones(len(parts)), np.array([basis.offset @ by_pair @ basis.offset]))
