"""The compiled loops over rows and centres behind the forms of `rich_kernels`."""

import numpy as np
from numba import njit

MIN_EXPONENT = -60  # Smaller entries of a kernel would slow a factorisation with subnormal numbers.
HALVINGS = 8


@njit(cache=True, inline="always", fastmath=True)
def vector_exp(x: float) -> float:
    """exp(x) to 1e-13 for x ≤ 0, as a series that is then squared. Unlike the library's, it is vectorised."""
    x = max(x, MIN_EXPONENT) / 2**HALVINGS
    tail = 1 / 120 + x * (1 / 720 + x * (1 / 5040 + x * (1 / 40320)))
    power = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * tail))))
    for _ in range(HALVINGS):
        power *= power
    return power


@njit(cache=True, nogil=True, fastmath=True)
def radial_scores(X: np.ndarray, centres: np.ndarray, power: int, weights: np.ndarray) -> np.ndarray:
    """Σ_s weights_s · exp(−Σ_j |x_j − centres_js|^power), with a column of `centres` and `weights` for each centre."""
    n_columns, n_centres = centres.shape
    scores = np.empty((len(X), len(weights)))
    entries = np.empty(n_centres)
    for i in range(len(X)):
        entries[:] = 0
        for j in range(n_columns):
            cell = X[i, j]
            for s in range(n_centres):
                gap = abs(cell - centres[j, s])
                entries[s] -= gap * gap if power == 2 else gap
        for s in range(n_centres):
            entries[s] = vector_exp(entries[s])
        for k in range(len(weights)):
            total = 0.0
            for s in range(n_centres):
                total += entries[s] * weights[k, s]
            scores[i, k] = total
    return scores


@njit(cache=True, nogil=True, fastmath=True)
def fill_nearly_additive(
    rising: np.ndarray, centres: np.ndarray, shares: np.ndarray, matrix: np.ndarray, lower: bool
) -> None:
    """The kernel between rows and centres, both given as exp(rate · x) and of shape (columns, count).

    exp(−|a − b|) is the lesser of exp(a) / exp(b) and its inverse, so no pair needs an exponential.
    With `lower`, only the lower triangle is computed.
    """
    n_columns, n_centres = centres.shape
    inverses = 1 / centres
    for i in range(len(matrix)):
        entries = matrix[i]
        entries[:] = 1
        for j in range(n_columns):
            up = shares[j] * rising[j, i]
            down = shares[j] / rising[j, i]
            rest = 1 - shares[j]
            for s in range(i + 1 if lower else n_centres):
                entries[s] *= rest + min(up * inverses[j, s], down * centres[j, s])
