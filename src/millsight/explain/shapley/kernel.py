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

from millsight.explain.shapley.factors import Product
from millsight.explain.shapley.game import Attribution, Game, set_diagonals
from millsight.sampling import evenly_spaced

METHOD = "kernel quadrature"
CENTRES_PER_BLOCK = 48  # Enough for the processor's vector units, and few enough for its cache.
CENTRES_PER_VECTOR = 16  # A block is padded to whole vector registers, with centres that weigh nothing.
ROWS_PER_BLOCK = 64

TOLERANCE = 1e-10  # Of the values, relative to the largest.
SUM_TOLERANCE = 10 * TOLERANCE  # Of a row's sum.
MAX_NODES_WITHOUT_PROBING = 5
MIN_NODES = 3
MAX_PROBE_BACKGROUND_ROWS = 25


def kernel_shapley(product: Product, game: Game) -> Attribution:
    """Use the fewest nodes that more nodes confirm on a few rows; ⌈players / 2⌉ nodes are always exact."""
    n_exact = (game.size + 1) // 2
    n_nodes = n_exact if n_exact <= MAX_NODES_WITHOUT_PROBING else _enough_nodes(product, game, n_exact)
    values, pairs = _integrate(product, game, n_nodes)
    if n_nodes < n_exact:  # A row unlike the probed ones may need more nodes, and then its values do not add up.
        gaps = np.abs(values.sum(axis=1) - product(game.rows) + product(game.background).mean(axis=0)).max(axis=1)
        is_off = gaps > SUM_TOLERANCE * np.abs(values).max()
        if is_off.any():
            again = replace(game, rows=game.rows[is_off])
            n_more = min(n_exact, 2 * _enough_nodes(product, again, n_exact))
            values[is_off], pairs[is_off] = _integrate(product, again, n_more)
    return Attribution(values, pairs, METHOD)


def _enough_nodes(product: Product, game: Game, n_exact: int) -> int:
    """Probe the rows nearest to and farthest from the background's mean, with a quarter more nodes each time."""
    distances = product.distances(game.rows, game.background.mean(axis=0))
    probe = replace(
        game,
        rows=game.rows[np.unique([distances.argmax(), distances.argmin()])],
        background=game.background[evenly_spaced(len(game.background), most=MAX_PROBE_BACKGROUND_ROWS)],
        among=game.among[:0],
    )
    n_nodes = MIN_NODES
    values, _ = _integrate(product, probe, n_nodes)
    while n_nodes < n_exact:
        n_more = min(n_exact, n_nodes + max(1, n_nodes // 4))
        finer, _ = _integrate(product, probe, n_more)
        if np.abs(finer - values).max() <= TOLERANCE * np.abs(finer).max():
            break
        n_nodes = n_more
        values = finer
    return n_nodes


def _integrate(product: Product, game: Game, n_nodes: int) -> tuple[np.ndarray, np.ndarray]:
    """The values and the pairs, by a rule with this many nodes."""
    form = product.form
    standard_nodes, standard_weights = np.polynomial.legendre.leggauss(n_nodes)  # On −1 to 1.
    values = game.zero_values(form.weights.shape[1])
    pairs = game.zero_pairs(form.weights.shape[1])
    rows = np.ascontiguousarray(game.rows)
    background = np.ascontiguousarray(game.background)
    for start in range(0, len(form.centres), CENTRES_PER_BLOCK):
        centres = _padded_transpose(form.centres[start : start + CENTRES_PER_BLOCK])
        weights = _padded_transpose(form.weights[start : start + CENTRES_PER_BLOCK])
        absent = product.factors(background, centres, game)
        for first in range(0, len(rows), ROWS_PER_BLOCK):
            block = slice(first, first + ROWS_PER_BLOCK)
            _add(
                present=product.factors(rows[block], centres, game),
                absent=absent,
                alpha=weights / len(background),
                nodes=(standard_nodes + 1) / 2,
                node_weights=standard_weights / 2,
                among=game.among,
                values=values[block],
                pairs=pairs[block],
            )
    set_diagonals(pairs, 0)
    return values, pairs


def _padded_transpose(by_centre: np.ndarray) -> np.ndarray:
    n_spare = -len(by_centre) % CENTRES_PER_VECTOR
    return np.ascontiguousarray(np.pad(by_centre, ((0, n_spare), (0, 0))).T)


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
    """Add one block of centres' part to `values` and `pairs`. `alpha` is their weights, as (outputs, centres).

    Here i is a row, r a background row, q a node, j a player, s a centre and k an output.
    """
    _, n_players, n_centres = present.shape
    u = np.empty((n_players, n_centres))
    P = np.empty(n_centres)
    integrals = np.empty((n_players, n_centres))
    paired_u = np.empty((len(among), n_centres))
    weighted_u = np.empty((len(among), n_centres))
    for i in range(len(present)):
        integrals[:] = 0
        for r in range(len(absent)):
            for q in range(len(nodes)):
                t = nodes[q]
                P[:] = node_weights[q]
                for j in range(n_players):
                    for s in range(n_centres):
                        g = (1 - t) * absent[r, j, s] + t * present[i, j, s]
                        u[j, s] = (present[i, j, s] - absent[r, j, s]) / g
                        P[s] *= g
                for j in range(n_players):
                    for s in range(n_centres):
                        integrals[j, s] += P[s] * u[j, s]
                if len(among) == 0:
                    continue
                for k in range(len(alpha)):
                    for a in range(len(among)):
                        j = among[a]
                        for s in range(n_centres):
                            paired_u[a, s] = u[j, s]
                            weighted_u[a, s] = u[j, s] * P[s] * alpha[k, s] / 2
                    by_pair = np.dot(weighted_u, paired_u.T)
                    for a in range(len(among)):
                        for b in range(len(among)):
                            pairs[i, a, b, k] += by_pair[a, b]
        for j in range(n_players):
            for k in range(len(alpha)):
                for s in range(n_centres):
                    values[i, j, k] += integrals[j, s] * alpha[k, s]
