"""Shapley values of any function: every coalition while that is cheap, else antithetic samples."""

from itertools import combinations

import numpy as np
from scipy.special import beta

from millsight.explain.shapley.game import Attribution, Function, Game

SAMPLED = "sampled permutations"
CELLS_PER_CALL = 2_000_000
MIN_ROUNDS = 2  # The fewest that give a standard error.


def agnostic_shapley(function: Function, game: Game, *, coalitions: int, seed: int) -> Attribution:
    """`coalitions` is about how many to evaluate for each row and background row."""
    if 2**game.size <= coalitions:
        return _enumerate(function, game)
    rng = np.random.default_rng(seed)
    n_rounds = max(MIN_ROUNDS, coalitions // (2 * game.size))
    values, variance = _mean_and_its_variance([_sample_values(function, game, rng) for _ in range(n_rounds)])
    n_paired = len(game.among)
    if n_paired == 0:
        return Attribution(values, game.zero_pairs(values.shape[2]), SAMPLED, variance=variance)
    coalitions_per_round = n_paired * (n_paired + 1) // 2 + 1
    n_rounds = max(MIN_ROUNDS, coalitions // coalitions_per_round)
    pairs, pair_variance = _mean_and_its_variance([_sample_pairs(function, game, rng) for _ in range(n_rounds)])
    return Attribution(values, pairs, SAMPLED, variance=variance, pair_variance=pair_variance)


def _mean_and_its_variance(rounds: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    return np.mean(rounds, axis=0), np.var(rounds, axis=0, ddof=1) / len(rounds)


def _payoffs(function: Function, game: Game, row: np.ndarray, *, present: np.ndarray) -> np.ndarray:
    """From coalitions (sets, 1 or background rows, players) to scores (sets, background rows, outputs)."""
    sets_per_call = max(1, CELLS_PER_CALL // game.background.size)
    scores = []
    for start in range(0, len(present), sets_per_call):
        is_own_cell = present[start : start + sets_per_call][..., game.players]
        mixed = np.where(is_own_cell, row, game.background)
        n_sets, n_background, n_columns = mixed.shape
        scores.append(function(mixed.reshape(-1, n_columns)).reshape(n_sets, n_background, -1))
    return np.concatenate(scores)


def _enumerate(function: Function, game: Game) -> Attribution:
    present = coalition_bits(game.size).astype(bool)
    worths = np.stack([_payoffs(function, game, row, present=present[:, None]).mean(axis=1) for row in game.rows])
    return from_worths(worths, game)


def coalition_bits(n_players: int) -> np.ndarray:
    """For each coalition, a 1 for each of its players: the binary digits of its position."""
    return (np.arange(2**n_players)[:, None] >> np.arange(n_players)) & 1


def from_worths(worths: np.ndarray, game: Game) -> Attribution:
    """The definition itself, on worths of shape (rows, coalitions, outputs).

    Its weights, |S|! (n − |S| − 1)! / n!, are values of the beta function.
    """
    bits = coalition_bits(game.size)
    signs = 2.0 * bits - 1
    n_others = bits.sum(axis=1, keepdims=True) - bits
    values = np.einsum("sj,isk->ijk", signs * beta(n_others + 1, game.size - n_others), worths)
    pairs = game.zero_pairs(worths.shape[2])
    for (a, j), (b, k) in combinations(enumerate(game.among), 2):
        n_rest = n_others[:, j] - bits[:, k]
        weights = signs[:, j] * signs[:, k] * beta(n_rest + 1, game.size - 1 - n_rest) / 2
        pairs[:, a, b] = pairs[:, b, a] = weights @ worths
    return Attribution(values, pairs, "enumeration")


def _sample_values(function: Function, game: Game, rng: np.random.Generator) -> np.ndarray:
    """One order of the players for each background row, walked forwards and backwards."""
    values = []
    for row in game.rows:
        places = rng.random((len(game.background), game.size)).argsort(axis=1)
        present = places < np.arange(game.size + 1)[:, None, None]
        forwards = _payoffs(function, game, row, present=present)
        backwards = _payoffs(function, game, row, present=~present)
        gains_by_place = np.diff(forwards - backwards, axis=0) / 2
        gains_by_player = np.take_along_axis(gains_by_place, places.T[..., None], axis=0)
        values.append(gains_by_player.mean(axis=1))
    return np.array(values)


def _sample_pairs(function: Function, game: Game, rng: np.random.Generator) -> np.ndarray:
    """One coalition for each background row, drawn with the Shapley weights, and its second differences."""
    n_background = len(game.background)
    n_paired = len(game.among)
    singles = np.eye(game.size, dtype=bool)[game.among]
    a, b = np.triu_indices(n_paired, 1)
    flips = np.vstack([np.zeros(game.size, dtype=bool), singles, singles[a] | singles[b]])
    matrices = []
    for row in game.rows:
        draws = rng.random((n_background, game.size))
        chances = (rng.permutation(n_background) + rng.random()) / n_background  # Stratified over 0 to 1.
        present = draws < chances[:, None]
        payoffs = _payoffs(function, game, row, present=present ^ flips[:, None])
        unflipped, one_flipped, two_flipped = np.split(payoffs, [1, 1 + n_paired])
        differences = two_flipped - one_flipped[a] - one_flipped[b] + unflipped
        signs = np.where(present[:, game.among], -1, 1).T[..., None]
        matrix = np.zeros((n_paired, n_paired, payoffs.shape[2]))
        matrix[a, b] = matrix[b, a] = (signs[a] * signs[b] * differences).mean(axis=1) / 2
        matrices.append(matrix)
    return np.array(matrices)
