"""Exact Shapley values of a kernel form with few players, from the worth of every coalition.

A coalition's worth is Σ_s weights_s · (the row's factors inside it) · (a background row's factors outside it). The last
is averaged over the background once for all rows, so the cost grows with rows plus background rows, not their product.
A rotated kernel has one more factor, which ties the row to the background row; there, matrix products do the sums.
"""

from dataclasses import replace

import numpy as np
from numba import njit

from millsight.explain.shapley.agnostic import agnostic_shapley, coalition_bits, from_worths
from millsight.explain.shapley.factors import Product
from millsight.explain.shapley.game import Attribution, Game
from millsight.forms import Rotated

ENTRIES_PER_BLOCK = 24_000  # Coalitions times centres: few enough to stay in the processor's cache.
MIN_PLAYERS_PER_BLOCK = 7  # A smaller game takes blocks of the same number of centres.
ROTATED_CENTRES_PER_BLOCK = 64
ROWS_PER_BLOCK = 100
MAX_EXPONENT = 600  # Safely short of overflow.


def coalition_shapley(product: Product, game: Game) -> Attribution:
    """Every coalition is evaluated, so this is for games of about eleven players or fewer."""
    if not isinstance(product.form, Rotated):
        return from_worths(_worths(product, game), game)
    if _largest_exponent(product.form, game) > MAX_EXPONENT:
        return agnostic_shapley(product, game, coalitions=2**game.size, seed=0)
    totals = np.zeros((len(game.rows), 2**game.size, product.form.weights.shape[1]))
    for rows in _blocks(len(game.rows), ROWS_PER_BLOCK):
        for others in _blocks(len(game.background), ROWS_PER_BLOCK):
            part = replace(game, rows=game.rows[rows], background=game.background[others])
            totals[rows] += _rotated_totals(product, product.form.axes, part)
    return from_worths(totals / len(game.background), game)


def _worths(product: Product, game: Game) -> np.ndarray:
    form = product.form
    worths = np.zeros((len(game.rows), 2**game.size, form.weights.shape[1]))
    for block in _blocks(len(form.centres), ENTRIES_PER_BLOCK // 2 ** max(game.size, MIN_PLAYERS_PER_BLOCK)):
        centres = np.ascontiguousarray(form.centres[block].T)
        outside = _mean_products(product.factors(game.background, centres, game))[::-1]
        weighted = np.ascontiguousarray(form.weights[block].T[:, None] * outside)
        for rows in _blocks(len(game.rows), ROWS_PER_BLOCK):
            _add_worths(product.factors(game.rows[rows], centres, game), weighted, worths[rows])
    return worths


def _rotated_totals(product: Product, axes: np.ndarray, game: Game) -> np.ndarray:
    """The worths, summed over the background."""
    form = product.form
    n_coalitions = 2**game.size
    sums = np.zeros((form.weights.shape[1], n_coalitions, len(game.rows), len(game.background)))
    for block in _blocks(len(form.centres), ROTATED_CENTRES_PER_BLOCK):
        centres = np.ascontiguousarray(form.centres[block].T)
        present = product.factors(game.rows, centres, game)
        absent = product.factors(game.background, centres, game)
        for output, weights in enumerate(form.weights[block].T):
            _add_pairs(present, absent, np.ascontiguousarray(weights), sums[output])
    is_own = coalition_bits(game.size)[:, None, game.players]
    own = (is_own * game.rows) @ axes
    others = ((1 - is_own) * game.background) @ axes
    exponents = -2 * own @ others.swapaxes(1, 2)
    exponents -= np.square(own).sum(axis=2)[:, :, None]
    exponents -= np.square(others).sum(axis=2)[:, None]
    return np.einsum("ksir,sir->isk", sums, np.exp(exponents, out=exponents))


def _largest_exponent(form: Rotated, game: Game) -> float:
    """A bound on the size of the logarithm of any product of a rotated kernel's factors."""
    reach = np.abs(np.vstack([game.rows, game.background])).max(axis=0)
    pulls = np.abs(form.centres @ form.axes @ form.axes.T)
    return ((2 * reach + np.abs(form.centres)) * pulls).sum(axis=1).max()


def _blocks(count: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, count, size)]


@njit(cache=True, nogil=True, fastmath=True)
def _fill_products(factors: np.ndarray, products: np.ndarray) -> None:
    """From factors (players, centres) and a first line, the product within each coalition (coalitions, centres)."""
    for j in range(len(factors)):
        own = factors[j]
        for coalition in range(1 << j):
            without = products[coalition]
            joined = products[coalition + (1 << j)]
            for s in range(len(own)):
                joined[s] = without[s] * own[s]


@njit(cache=True, nogil=True, fastmath=True)
def _mean_products(factors: np.ndarray) -> np.ndarray:
    n_rows, n_players, n_centres = factors.shape
    products = np.full((1 << n_players, n_centres), 1 / n_rows)
    means = np.zeros_like(products)
    for r in range(n_rows):
        _fill_products(factors[r], products)
        for coalition in range(len(products)):
            for s in range(n_centres):
                means[coalition, s] += products[coalition, s]
    return means


@njit(cache=True, nogil=True, fastmath=True)
def _add_worths(factors: np.ndarray, weighted: np.ndarray, worths: np.ndarray) -> None:
    """`weighted` is the weights times the mean product outside each coalition, as (outputs, coalitions, centres)."""
    n_outputs, n_coalitions, n_centres = weighted.shape
    products = np.ones((n_coalitions, n_centres))
    for i in range(len(factors)):
        _fill_products(factors[i], products)
        for k in range(n_outputs):
            for coalition in range(n_coalitions):
                total = 0.0
                for s in range(n_centres):
                    total += products[coalition, s] * weighted[k, coalition, s]
                worths[i, coalition, k] += total


@njit(cache=True, nogil=True, fastmath=True)
def _add_pairs(present: np.ndarray, absent: np.ndarray, weights: np.ndarray, sums: np.ndarray) -> None:
    """Add these centres' part to `sums`, of shape (coalitions, rows, background rows)."""
    n_coalitions = len(sums)
    inside = np.empty((len(present), len(weights)))
    outside = np.empty((len(absent), len(weights)))
    for coalition in range(n_coalitions):
        _fill_one_product(present, coalition, weights, inside)
        _fill_one_product(absent, n_coalitions - 1 - coalition, np.ones_like(weights), outside)
        by_pair = np.dot(inside, outside.T)
        for i in range(len(present)):
            for r in range(len(absent)):
                sums[coalition, i, r] += by_pair[i, r]


@njit(cache=True, nogil=True, fastmath=True)
def _fill_one_product(factors: np.ndarray, coalition: int, start: np.ndarray, products: np.ndarray) -> None:
    for i in range(len(factors)):
        for s in range(len(start)):
            products[i, s] = start[s]
        for j in range(factors.shape[1]):
            if coalition >> j & 1:
                for s in range(len(start)):
                    products[i, s] *= factors[i, j, s]
