"""Shapley values of a form, by the best method that its shape allows."""

from dataclasses import replace

import numpy as np

from millsight.explain.shapley.agnostic import agnostic_shapley
from millsight.explain.shapley.game import Attribution, Function, Game, set_diagonals
from millsight.forms import (
    CompiledKernel,
    Form,
    Kernel,
    Linear,
    Narrowed,
    Quadratic,
    Rotated,
    Sum,
    Tilted,
    Trees,
    Warped,
)

MAX_EXPLAINED_ROWS = 300
MIN_EXPLAINED_ROWS = 20
MAX_BACKGROUND_ROWS = 100
MIN_BACKGROUND_ROWS = 8
COALITIONS = 1024

NANOSECONDS_PER_KERNEL_FACTOR = 0.25  # For each quadrature node.
USUAL_QUADRATURE_NODES = 6
NANOSECONDS_PER_COALITION = 0.35  # For each centre, and each row or background row.
NANOSECONDS_PER_ROTATED_COALITION = 0.07
MAX_ENUMERATED_PLAYERS = 11
QUADRATURE_COST_OF_ALL_PAIRS = 3.0  # On top of the values', and in its units. Enumeration gives them for nothing.
NANOSECONDS_PER_TREE_NODE = 10.0  # A walk meets about the square root of a tree's nodes.
NANOSECONDS_PER_EVALUATED_CELL = 100.0
MIN_COALITIONS_PER_COLUMN = 4  # Two orders of the players, each walked both ways.


def attribute(form: Function, game: Game, coalitions: int = COALITIONS, seed: int = 0) -> Attribution:
    """Solve the game exactly if the form allows. Any other function is evaluated on about `coalitions` coalitions."""
    match form:
        case Linear():
            return _linear(form, game)
        case Quadratic():
            return _quadratic(form, game)
        case CompiledKernel():
            return _tilted(Tilted(np.zeros(len(form.rates)), (form,)), game)
        case Kernel():
            from millsight.explain.shapley.factors import Product  # Loads numba.
            from millsight.explain.shapley.kernel import kernel_shapley

            return kernel_shapley(Product(form, np.zeros(len(form.rates))), game)
        case Tilted():
            return _tilted(form, game)
        case Trees():
            from millsight.explain.shapley.tree import tree_shapley

            return tree_shapley(form, game)
        case Warped():
            warped = replace(game, rows=form.warp(game.rows), background=form.warp(game.background))
            return attribute(form.inner, warped, coalitions=coalitions, seed=seed)
        case Narrowed():
            return _narrowed(form, game, coalitions=coalitions, seed=seed)
        case Sum():
            parts = [attribute(part, game, coalitions=coalitions, seed=seed) for part in form.parts]
            return _weighted_sum(parts, form.weights)
    return agnostic_shapley(form, game, coalitions=coalitions, seed=seed)


def _linear(form: Linear, game: Game) -> Attribution:
    n_outputs = len(form.intercept)
    by_column = (game.rows - game.background.mean(axis=0))[..., None] * form.weights
    values = game.zero_values(n_outputs)
    np.add.at(values.swapaxes(0, 1), game.players, by_column.swapaxes(0, 1))
    return Attribution(values, game.zero_pairs(n_outputs), "linear")


def _quadratic(form: Quadratic, game: Game) -> Attribution:
    """With u = x − μ and the background's covariance C: φ_j = u_j (A (x + μ))_j − Σ_k A_jk C_jk.

    A pair of columns gets φ_jk = A_jk (u_j u_k + C_jk).
    """
    A = form.matrices
    mean = game.background.mean(axis=0)
    u = game.rows - mean
    centred = game.background - mean
    AC = A * (centred.T @ centred / len(centred))
    ownership = np.eye(game.size)[game.players]  # (columns, players)
    by_column = u * ((game.rows + mean) @ A) - AC.sum(axis=2)[:, None]
    values = (by_column @ ownership).transpose(1, 2, 0)

    pairs = game.zero_pairs(n_outputs=len(A))
    if len(game.among) > 0:
        paired = ownership[:, game.among]
        for i, row in enumerate(u):
            by_pair_of_columns = A * np.outer(row, row) + AC
            pairs[i] = (paired.T @ by_pair_of_columns @ paired).transpose(1, 2, 0)
        set_diagonals(pairs, 0)
    return Attribution(values, pairs, "quadratic")


def _tilted(form: Tilted, game: Game) -> Attribution:
    """Enumeration is the quicker for few players and many rows. It gives the same values, so it has the same name."""
    from millsight.explain.shapley.coalitions import coalition_shapley
    from millsight.explain.shapley.factors import Product
    from millsight.explain.shapley.kernel import METHOD, kernel_shapley

    n_rows, n_background = len(game.rows), len(game.background)
    for_pairs = 1 + QUADRATURE_COST_OF_ALL_PAIRS * (len(game.among) / game.size) ** 2
    is_small = game.size <= MAX_ENUMERATED_PLAYERS and (
        NANOSECONDS_PER_COALITION * 2**game.size * (n_rows + n_background)
        < for_pairs * _quadrature_cost(game.size) * n_rows * n_background
    )
    parts = []
    for part in form.parts:
        solve = coalition_shapley if is_small or isinstance(part, Rotated) else kernel_shapley
        parts.append(solve(Product(part, form.slopes), game))
    return replace(_weighted_sum(parts, np.ones(len(parts))), method=METHOD)


def _narrowed(form: Narrowed, game: Game, *, coalitions: int, seed: int) -> Attribution:
    """Players with none of the form's columns get nothing, and do not change what the others get."""
    active, renumbered = np.unique(game.players[form.columns], return_inverse=True)
    active_slots = np.flatnonzero(np.isin(game.among, active))
    smaller = Game(
        rows=game.rows[:, form.columns],
        background=game.background[:, form.columns],
        players=renumbered,
        size=len(active),
        among=active.searchsorted(game.among[active_slots]),
    )
    inner = attribute(form.inner, smaller, coalitions=coalitions, seed=seed)
    n_outputs = inner.values.shape[2]
    values = game.zero_values(n_outputs)
    values[:, active] = inner.values
    pairs = game.zero_pairs(n_outputs)
    pairs[:, active_slots[:, None], active_slots] = inner.pairs
    return Attribution(values, pairs, inner.method)


def _weighted_sum(parts: list[Attribution], weights: np.ndarray) -> Attribution:
    weighted = list(zip(weights, parts, strict=True))
    methods = dict.fromkeys(name for part in parts for name in part.method.split(" + "))
    return Attribution(
        values=np.asarray(sum(weight * part.values for weight, part in weighted)),
        pairs=np.asarray(sum(weight * part.pairs for weight, part in weighted)),
        method=" + ".join(methods),
        variance=sum(weight**2 * part.variance for weight, part in weighted),
        pair_variance=sum(weight**2 * part.pair_variance for weight, part in weighted),
    )


def cost(form: Function, columns: int, coalitions: int) -> float:
    """Roughly the nanoseconds that one row and one background row take. It is a count, so budgets are repeatable."""
    match form:
        case Linear() | Quadratic():
            return 0.0
        case CompiledKernel():
            return len(form.centres) * _part_cost(form, columns)
        case Kernel():
            return len(form.centres) * _quadrature_cost(columns)
        case Tilted():
            return sum(len(part.centres) * _part_cost(part, columns) for part in form.parts)
        case Trees():
            n_trees = len(form.roots)
            return NANOSECONDS_PER_TREE_NODE * n_trees * (len(form.feature) / n_trees) ** 0.5
        case Warped():
            return cost(form.inner, columns, coalitions)
        case Narrowed():
            return cost(form.inner, len(form.columns), coalitions)
        case Sum():
            return sum(cost(part, columns, coalitions) for part in form.parts)
    n_sampled = max(coalitions, MIN_COALITIONS_PER_COLUMN * columns)
    return NANOSECONDS_PER_EVALUATED_CELL * columns * min(2 ** int(columns), n_sampled)


def _quadrature_cost(columns: int) -> float:
    """For one centre, row and background row."""
    return NANOSECONDS_PER_KERNEL_FACTOR * columns * min(USUAL_QUADRATURE_NODES, (columns + 1) // 2)


def _part_cost(part: Form, columns: int) -> float:
    """The same for a part of a `Tilted`, by the quicker method and with as many rows as background rows."""
    if isinstance(part, Rotated):
        return NANOSECONDS_PER_ROTATED_COALITION * 2**columns
    if columns > MAX_ENUMERATED_PLAYERS:
        return _quadrature_cost(columns)
    return min(_quadrature_cost(columns), NANOSECONDS_PER_COALITION * 2**columns * 2 / MAX_BACKGROUND_ROWS)


def affordable(form: Function, columns: int, budget: float, coalitions: int = COALITIONS) -> tuple[int, int]:
    """The most rows and background rows to use: fewer than usual where the model's `cost` is large for the budget."""
    full_cost = cost(form, columns, coalitions) * MAX_EXPLAINED_ROWS * MAX_BACKGROUND_ROWS
    share = min(1.0, np.sqrt(budget / (1 + full_cost)))
    n_explained = max(MIN_EXPLAINED_ROWS, int(share * MAX_EXPLAINED_ROWS))
    n_background = max(MIN_BACKGROUND_ROWS, int(share * MAX_BACKGROUND_ROWS))
    return n_explained, n_background
