"""The steps of a marginal likelihood and its gradient. Of a symmetric matrix, each uses only the lower triangle."""

import numpy as np
from numba import njit
from scipy.linalg import blas, lapack

from millsight.forms.pair_loops import vector_exp

LANES = 16  # Loops are padded to a multiple of this, so that they end on a whole vector register.


def marginal_fit(total: np.ndarray, Y: np.ndarray) -> tuple[float, np.ndarray] | None:
    """The negative log likelihood of `Y`'s columns, but for a constant, and twice its derivative by each entry.

    That is K⁻¹ − α αᵀ (Rasmussen and Williams 2006, 5.8 and 5.9), and it overwrites the covariance K in `total`.
    None where rounding has outweighed the noise. The lower triangle here is LAPACK's upper one.
    """
    factor, failed = lapack.dpotrf(total.T, overwrite_a=True, clean=False)
    if failed:
        return None
    n_outputs = Y.shape[1]
    alpha, _ = lapack.dpotrs(factor, Y)
    value = np.vdot(Y, alpha) / 2 + n_outputs * np.log(factor.diagonal()).sum()
    inverse, _ = lapack.dpotri(factor, overwrite_c=True)
    return value, blas.dsyrk(-1.0, alpha, beta=n_outputs, c=inverse, overwrite_c=True).T


def times(symmetric: np.ndarray, X: np.ndarray) -> np.ndarray:
    """The matrix product."""
    return blas.dsymm(1.0, symmetric.T, X)


def fill_rbf(X: np.ndarray, matrix: np.ndarray) -> None:
    """Write exp(−‖x − z‖²) for each pair of rows."""
    blas.dsyrk(1.0, X.T, trans=True, c=matrix.T, overwrite_c=True)
    _gram_to_rbf(matrix)


@njit(cache=True, nogil=True, fastmath=True)
def fill_exponential(columns: np.ndarray, matrix: np.ndarray) -> None:
    """Write exp(−Σ_j |x_j − z_j|) for each pair of rows, which are given as (columns, rows)."""
    for i in range(len(matrix)):
        entries = matrix[i]
        entries[:] = 0
        n_padded = min(len(matrix), (i + LANES) // LANES * LANES)
        for j in range(len(columns)):
            cell = columns[j, i]
            for k in range(n_padded):
                entries[k] -= abs(cell - columns[j, k])
        for k in range(i + 1):
            entries[k] = vector_exp(entries[k])


@njit(cache=True, nogil=True, fastmath=True)
def weighted_gaps(columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each column, the sum over pairs of rows of their symmetric weight times their distance."""
    sums = np.zeros(len(columns))
    entries = np.zeros(len(weights))
    for i in range(len(weights)):
        for k in range(i):
            entries[k] = weights[i, k]
        n_padded = min(len(weights), (i + LANES - 1) // LANES * LANES)
        for j in range(len(columns)):
            cell = columns[j, i]
            total = 0.0
            for k in range(n_padded):
                total += entries[k] * abs(cell - columns[j, k])
            sums[j] += 2 * total
    return sums


@njit(cache=True, nogil=True, fastmath=True)
def _gram_to_rbf(matrix: np.ndarray) -> None:
    """Turn each x·z into exp(−‖x − z‖²), in place."""
    squares = np.diag(matrix).copy()
    for i in range(len(matrix)):
        entries = matrix[i]
        own = squares[i]
        for k in range(i + 1):
            entries[k] = vector_exp(2 * entries[k] - own - squares[k])


@njit(cache=True, nogil=True, fastmath=True)
def scale_and_add(kernel: np.ndarray, amplitudes: np.ndarray, total: np.ndarray) -> None:
    """Multiply each entry of `kernel` by its two rows' amplitudes, and add it to `total`."""
    for i in range(len(kernel)):
        entries = kernel[i]
        totals = total[i]
        own = amplitudes[i]
        for k in range(i + 1):
            entries[k] *= own * amplitudes[k]
            totals[k] += entries[k]


@njit(cache=True, nogil=True, fastmath=True)
def weigh(kernel: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Multiply `kernel` by `weights` entry by entry, and give the row sums of the symmetric whole."""
    sums = np.zeros(len(kernel))
    for i in range(len(kernel)):
        entries = kernel[i]
        row_weights = weights[i]
        total = 0.0
        for k in range(i):
            entries[k] *= row_weights[k]
            total += entries[k]
            sums[k] += entries[k]
        entries[i] *= row_weights[i]
        sums[i] += total + entries[i]
    return sums


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def nearly_additive_gradients(
    rising: np.ndarray, shares: np.ndarray, weighted: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The derivatives of the weighted kernel's sum below the diagonal, by each scaled cell and by each share.

    `rising` is exp(rate · x), of shape (columns, rows). It and `shares` are in single precision.
    """
    n_columns, n_rows = rising.shape
    zero = np.float32(0)
    one = np.float32(1)
    falling = one / rising
    by_cell = np.zeros_like(rising)
    by_share = np.zeros(n_columns)
    entries = np.zeros(n_rows, dtype=np.float32)
    for i in range(n_rows):
        for k in range(i):
            entries[k] = weighted[i, k]
        n_padded = min(n_rows, (i + LANES - 1) // LANES * LANES)
        for j in range(n_columns):
            share = shares[j]
            up = rising[j, i]
            down = falling[j, i]
            pulls = zero
            gains = zero
            for k in range(n_padded):
                near = min(up * falling[j, k], down * rising[j, k])
                others = entries[k] / (one - share + share * near)  # The product of the other columns' factors.
                gains += others * (near - one)
                slope = others * share * near
                pull = (slope if up > rising[j, k] else zero) - (slope if up < rising[j, k] else zero)
                pulls += pull
                by_cell[j, k] += pull
            by_cell[j, i] -= pulls
            by_share[j] += gains
    return by_cell, by_share
