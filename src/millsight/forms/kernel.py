"""The form of support vector machines and Gaussian processes."""

from dataclasses import dataclass

import numpy as np

from millsight.forms.base import Form

ENTRIES_PER_BLOCK = 200_000  # Of the kernel matrix: few enough to stay in the processor's cache.


@dataclass(frozen=True, eq=False, kw_only=True)
class Kernel(Form, tag="kernel"):
    """f(x) = intercept + Σ_s weights_s · Π_j exp(−rates_j · |x_j − centres_sj|^power), with a power of 1 or 2."""

    centres: np.ndarray  # (support vectors, columns)
    weights: np.ndarray  # (support vectors, outputs)
    intercept: np.ndarray  # (outputs,)
    rates: np.ndarray  # (columns,)
    power: int = 2

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """Scores of shape (rows, outputs)."""
        if len(self.centres) == 0:
            return np.tile(self.intercept, (len(X), 1))
        origin = self.centres[0]  # Measuring from a point among the data keeps the squares' rounding errors small.
        stretch = self.rates ** (1 / self.power)
        centres = (self.centres - origin) * stretch
        rows_per_block = max(1, ENTRIES_PER_BLOCK // len(centres))
        scores = np.empty((len(X), len(self.intercept)))
        for start in range(0, len(X), rows_per_block):
            block = slice(start, start + rows_per_block)
            exponent = self._exponent((X[block] - origin) * stretch, centres)
            scores[block] = np.exp(exponent, out=exponent) @ self.weights
        return scores + self.intercept

    def _exponent(self, X: np.ndarray, centres: np.ndarray) -> np.ndarray:
        """Minus the city-block distance, or minus the squared distance, from each row to each centre."""
        if self.power == 1:
            from scipy.spatial.distance import cdist

            return -cdist(X, centres, "cityblock")
        exponent = (2 * X) @ centres.T
        exponent -= np.einsum("ij,ij->i", X, X)[:, None]
        exponent -= np.einsum("ij,ij->i", centres, centres)
        return np.minimum(exponent, 0, out=exponent)
