"""Shapley values of any function: every coalition while that is cheap, else antithetic samples."""

from collections.abc import Callable

import numpy as np
from scipy.special import beta

from millsight.explain.shapley.game import Attribution, Game

Function = Callable[[np.ndarray], np.ndarray]
BATCH_CELLS = 2_000_000


def agnostic_shapley(function: Function, game: Game, coalitions: int, seed: int) -> Attribution:
    """`coalitions` is about how many to evaluate for each row and background row."""
    if 2**game.size <= coalitions:
        return _enumerate(function, game)
    rng = np.random.default_rng(seed)
    values, variance = _average([_permute(function, game, rng) for _ in range(max(2, coalitions // (2 * game.size)))])
    if not (among := len(game.among)):
        return Attribution(values, game.zeros(values.shape[2])[1], "sampled permutations", variance)
    rounds = max(2, coalitions // (among * (among + 1) // 2 + 1))
    pairs, pair_variance = _average([_flip_pairs(function, game, rng) for _ in range(rounds)])
    return Attribution(values, pairs, "sampled permutations", variance, pair_variance)


def _average(rounds: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    return np.mean(rounds, axis=0), np.var(rounds, axis=0, ddof=1) / len(rounds)


def _payoffs(function: Function, game: Game, row: np.ndarray, present: np.ndarray) -> np.ndarray:
    """From coalitions (sets, 1 or background rows, players) to scores (sets, background rows, outputs)."""
    step = max(1, BATCH_CELLS // game.background.size)
    scores = []
    for start in range(0, len(present), step):
        mixed = np.where(present[start : start + step][..., game.players], row, game.background)
        scores.append(function(mixed.reshape(-1, len(row))).reshape(*mixed.shape[:2], -1))
    return np.concatenate(scores)


def _enumerate(function: Function, game: Game) -> Attribution:
    present = (np.arange(2**game.size)[:, None] >> np.arange(game.size) & 1).astype(bool)
    worth = np.stack([_payoffs(function, game, row, present[:, None]).mean(axis=1) for row in game.rows])
    sign, others = 2.0 * present - 1, present.sum(axis=1, keepdims=True) - present
    values = np.einsum("sj,isk->ijk", sign * beta(others + 1, game.size - others), worth)
    pairs = game.zeros(worth.shape[2])[1]
    for a, b in zip(*np.triu_indices(len(game.among), 1), strict=True):
        j, k = game.among[[a, b]]
        rest = others[:, j] - present[:, k]
        weights = sign[:, j] * sign[:, k] * beta(rest + 1, game.size - 1 - rest) / 2
        pairs[:, a, b] = pairs[:, b, a] = weights @ worth
    return Attribution(values, pairs, "enumeration")


def _permute(function: Function, game: Game, rng: np.random.Generator) -> np.ndarray:
    """One order of the players for each background row, walked forwards and backwards."""
    values = []
    for row in game.rows:
        place = rng.random((len(game.background), game.size)).argsort(axis=1)
        present = place < np.arange(game.size + 1)[:, None, None]
        gains = np.diff(_payoffs(function, game, row, present) - _payoffs(function, game, row, ~present), axis=0) / 2
        values.append(np.take_along_axis(gains, place.T[..., None], axis=0).mean(axis=1))
    return np.array(values)


def _flip_pairs(function: Function, game: Game, rng: np.random.Generator) -> np.ndarray:
    """One coalition for each background row, drawn with the Shapley weights, and its second differences."""
    single = np.eye(game.size, dtype=bool)[game.among]
    a, b = np.triu_indices(len(game.among), 1)
    flips = np.vstack([np.zeros(game.size, dtype=bool), single, single[a] | single[b]])
    matrices = []
    for row in game.rows:
        count = len(game.background)
        present = rng.random((count, game.size)) < ((rng.permutation(count) + rng.random()) / count)[:, None]
        none, one, two = np.split(_payoffs(function, game, row, present ^ flips[:, None]), [1, 1 + len(single)])
        sign = np.where(present[:, game.among], -1, 1).T[..., None]
        matrix = np.zeros((len(single), len(single), none.shape[2]))
        matrix[a, b] = matrix[b, a] = (sign[a] * sign[b] * (two - one[a] - one[b] + none)).mean(axis=1) / 2
        matrices.append(matrix)
    return np.array(matrices)
