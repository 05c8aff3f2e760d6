"""The kernel forms that the default model adds to `Kernel`. Each loads numba when it is first called."""

from dataclasses import dataclass

import numpy as np

from millsight.forms.base import Form
from millsight.forms.kernel import ENTRIES_PER_BLOCK, Kernel

MAX_SCALED_VALUE = 40  # In length scales. The exponential of twice this is finite even in single precision.
TILT_REACH_SD = 2.5  # A tilt follows a column only this far from its mean.


class CompiledKernel(Kernel, tag="compiled_kernel"):
    """The same function as a `Kernel`, for where numba's speed is worth its time to load."""

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """Scores of shape (rows, outputs)."""
        stretch = self.rates ** (1 / self.power)
        return _radial(X * stretch, self.centres * stretch, power=self.power, weights=self.weights) + self.intercept


@dataclass(frozen=True, eq=False, kw_only=True)
class NearlyAdditive(Form, tag="nearly_additive"):
    """f(x) = Σ_s weights_s · Π_j (1 − shares_j + shares_j · exp(−rates_j · |x_j − centres_sj|)).

    With small shares it is close to a sum of curves, one for each column. With shares of 1 it is a `Kernel`.
    """

    centres: np.ndarray  # (centres, columns)
    weights: np.ndarray  # (centres, outputs)
    rates: np.ndarray  # (columns,)
    shares: np.ndarray  # (columns,)

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """Scores of shape (rows, outputs)."""
        from millsight.forms.pair_loops import fill_nearly_additive

        centres = rising_columns(self.centres * self.rates)
        rows_per_block = max(1, ENTRIES_PER_BLOCK // len(self.centres))
        matrix = np.empty((min(len(X), rows_per_block), len(self.centres)))
        scores = np.empty((len(X), self.weights.shape[1]))
        for start in range(0, len(X), rows_per_block):
            block = slice(start, start + rows_per_block)
            rows = rising_columns(X[block] * self.rates)
            entries = matrix[: rows.shape[1]]
            fill_nearly_additive(rows, centres, self.shares, entries, lower=False)
            scores[block] = entries @ self.weights
        return scores


@dataclass(frozen=True, eq=False, kw_only=True)
class Rotated(Form, tag="rotated"):
    """f(x) = Σ_s weights_s · exp(−‖(x − centres_s) · axes‖²): an RBF kernel whose axes are mixtures of columns."""

    centres: np.ndarray  # (centres, columns)
    weights: np.ndarray  # (centres, outputs)
    axes: np.ndarray  # (columns, columns)

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """Scores of shape (rows, outputs)."""
        return _radial(X @ self.axes, self.centres @ self.axes, power=2, weights=self.weights)


@dataclass(frozen=True, eq=False)
class Tilted(Form, tag="tilted"):
    """A sum of kernel forms, times an amplitude whose logarithm is linear in each column, as far as `TILT_REACH_SD`.

    It does for a response whose effects multiply what a logarithm of the target would, and it is still a product over
    columns, so Shapley values stay exact and in the target's units.
    """

    slopes: np.ndarray  # (columns,)
    parts: tuple[Kernel | NearlyAdditive | Rotated, ...]

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """Scores of shape (rows, outputs)."""
        amplitudes = np.exp(within_reach(X) @ self.slopes)
        return amplitudes[:, None] * sum(part(X) for part in self.parts)


def within_reach(X: np.ndarray) -> np.ndarray:
    """The columns as a tilt sees them."""
    return X.clip(-TILT_REACH_SD, TILT_REACH_SD)


def rising_columns(scaled: np.ndarray) -> np.ndarray:
    """From rows in length scales, their exponentials, of shape (columns, rows)."""
    return np.exp(scaled.T.clip(-MAX_SCALED_VALUE, MAX_SCALED_VALUE), order="C")


def _radial(X: np.ndarray, centres: np.ndarray, *, power: int, weights: np.ndarray) -> np.ndarray:
    from millsight.forms.pair_loops import radial_scores

    contiguous = np.ascontiguousarray
    return radial_scores(contiguous(X), contiguous(centres.T), power, contiguous(weights.T))
