"""Exact Shapley values and interactions of a kernel model, by Gauss–Legendre quadrature.

For one row, background row and support vector, the game is a product of factors a_j (present) or c_j (absent). With
g_j(t) = c_j + t (a_j − c_j), u_j = (a_j − c_j) / g_j and P = Π g_j:

    φ_j = ∫₀¹ P u_j dt        φ_jk = ½ ∫₀¹ P u_j u_k dt

Quadrature for product games is from QuadraSHAP (arXiv 2605.05870). Dividing is safe, since |u_j| ≤ 1 / min(t, 1 − t)
however small the factors are.
"""

from dataclasses import replace

import numpy as np
from numba import njit

from millsight.explain.shapley.game import Attribution, Game
from millsight.forms.base import Kernel

LANES = 48  # Support vectors handled together: enough for the vector units, and few enough for the cache.
TOLERANCE = 1e-10  # Relative to the largest value.
FLOOR = 1e-200  # Keeps g positive where both factors underflow.


def kernel_shapley(form: Kernel, game: Game) -> Attribution:
    """Use the fewest nodes that more nodes confirm on a few rows; ⌈players / 2⌉ nodes are always exact."""
    exact = (game.size + 1) // 2
    nodes = exact if exact <= 5 else _enough_nodes(form, game, exact)
    values, pairs = _integrate(form, game, nodes)
    if nodes < exact:  # A row unlike the probes can show itself by not adding up.
        gap = np.abs(values.sum(axis=1) - form(game.rows) + form(game.background).mean(axis=0)).max(axis=1)
        odd = gap > 10 * TOLERANCE * np.abs(values).max()
        if odd.any():
            again = replace(game, rows=game.rows[odd])
            values[odd], pairs[odd] = _integrate(form, again, min(exact, 2 * _enough_nodes(form, again, exact)))
    return Attribution(values, pairs, "kernel quadrature")


def _enough_nodes(form: Kernel, game: Game, exact: int) -> int:
    distance = (np.abs(game.rows - game.background.mean(axis=0)) ** form.power) @ form.rates
    rows = game.rows[np.unique([distance.argmax(), distance.argmin()])]
    probe = replace(
        game, rows=rows, background=game.background[:: -(-len(game.background) // 25)], among=game.among[:0]
    )
    nodes, values = 3, _integrate(form, probe, 3)[0]
    while nodes < exact:
        more = min(exact, nodes + max(1, nodes // 4))
        finer = _integrate(form, probe, more)[0]
        if np.abs(finer - values).max() <= TOLERANCE * np.abs(finer).max():
            break
        nodes, values = more, finer
    return nodes


def _integrate(form: Kernel, game: Game, nodes: int) -> tuple[np.ndarray, np.ndarray]:
    t, w = np.polynomial.legendre.leggauss(nodes)
    values, pairs = game.zeros(len(form.intercept))
    rows, background = np.ascontiguousarray(game.rows), np.ascontiguousarray(game.background)
    for start in range(0, len(form.centres), LANES):
        centres, weights = (array[start : start + LANES] for array in (form.centres, form.weights))
        spare = ((0, -len(centres) % 16), (0, 0))  # Whole vector registers; the spare lanes weigh nothing.
        centres, weights = (np.ascontiguousarray(np.pad(array, spare).T) for array in (centres, weights))
        shape = (centres, form.rates, form.power, game.players, game.size)
        absent = _factors(background, *shape)
        for first in range(0, len(rows), 64):
            block = slice(first, first + 64)
            present = _factors(rows[block], *shape)
            _add(
                present, absent, weights / len(background), (t + 1) / 2, w / 2, game.among, values[block], pairs[block]
            )
    pairs[:, np.arange(len(game.among)), np.arange(len(game.among))] = 0
    return values, pairs


def _factors(
    X: np.ndarray, centres: np.ndarray, rates: np.ndarray, power: int, players: np.ndarray, size: int
) -> np.ndarray:
    """(rows, players, support vectors): the product of each player's one-column kernels."""
    exponents = _exponents(X, centres, rates, power, players, size)
    return np.exp(exponents, out=exponents)


@njit(cache=True, nogil=True, fastmath=True)
def _exponents(
    X: np.ndarray, centres: np.ndarray, rates: np.ndarray, power: int, players: np.ndarray, size: int
) -> np.ndarray:
    exponents = np.zeros((len(X), size, centres.shape[1]))
    least = np.log(FLOOR)
    for i in range(len(X)):
        for j in range(X.shape[1]):
            total, cell, rate = exponents[i, players[j]], X[i, j], rates[j]
            for s in range(len(total)):
                gap = abs(cell - centres[j, s])
                total[s] = max(total[s] - rate * (gap * gap if power == 2 else gap), least)
    return exponents


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _add(
    present: np.ndarray,
    absent: np.ndarray,
    alpha: np.ndarray,
    nodes: np.ndarray,
    node_weights: np.ndarray,
    among: np.ndarray,
    values: np.ndarray,
    pairs: np.ndarray,
) -> None:
    size, lanes = present.shape[1:]
    u, product, total = np.empty((size, lanes)), np.empty(lanes), np.empty((size, lanes))
    chosen, weighted = np.empty((len(among), lanes)), np.empty((len(among), lanes))
    for i in range(len(present)):
        total[:] = 0
        for r in range(len(absent)):
            for q in range(len(nodes)):
                t = nodes[q]
                product[:] = node_weights[q]
                for j in range(size):
                    for s in range(lanes):
                        g = (1 - t) * absent[r, j, s] + t * present[i, j, s]
                        u[j, s] = (present[i, j, s] - absent[r, j, s]) / g
                        product[s] *= g
                for j in range(size):
                    for s in range(lanes):
                        total[j, s] += product[s] * u[j, s]
                for k in range(len(alpha) if len(among) else 0):
                    for a in range(len(among)):
                        j = among[a]
                        for s in range(lanes):
                            chosen[a, s] = u[j, s]
                            weighted[a, s] = u[j, s] * product[s] * alpha[k, s] / 2
                    gram = np.dot(weighted, chosen.T)
                    for a in range(len(among)):
                        for b in range(len(among)):
                            pairs[i, a, b, k] += gram[a, b]
        for j in range(size):
            for k in range(len(alpha)):
                for s in range(lanes):
                    values[i, j, k] += total[j, s] * alpha[k, s]
