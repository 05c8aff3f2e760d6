"""Shapley values of a form, by the best method that its shape allows."""

from dataclasses import replace

import numpy as np

from millsight.explain.shapley.agnostic import Function, agnostic_shapley
from millsight.explain.shapley.game import Attribution, Game
from millsight.forms.base import Kernel, Linear, Narrowed, Quadratic, Sum, Trees
from millsight.forms.warp import Warped

EXPLAINED_ROWS = 300
BACKGROUND_ROWS = 100
COALITIONS = 1024


def attribute(form: Function, game: Game, coalitions: int = COALITIONS, seed: int = 0) -> Attribution:
    match form:
        case Linear():
            values, pairs = game.zeros(len(form.intercept))
            shifts = (game.rows - game.background.mean(axis=0))[..., None] * form.weights
            np.add.at(values.swapaxes(0, 1), game.players, shifts.swapaxes(0, 1))
            return Attribution(values, pairs, "linear")
        case Quadratic():
            return _quadratic(form, game)
        case Kernel():
            from millsight.explain.shapley.kernel import kernel_shapley

            return kernel_shapley(form, game)
        case Trees():
            from millsight.explain.shapley.tree import tree_shapley

            return tree_shapley(form, game)
        case Warped():
            warped = replace(game, rows=form.warp(game.rows), background=form.warp(game.background))
            return attribute(form.inner, warped, coalitions, seed)
        case Narrowed():
            return _narrowed(form, game, coalitions, seed)
        case Sum():
            parts = [
                (w, attribute(part, game, coalitions, seed)) for w, part in zip(form.weights, form.parts, strict=True)
            ]
            return Attribution(
                sum(w * part.values for w, part in parts),  # type: ignore[arg-type]
                sum(w * part.pairs for w, part in parts),  # type: ignore[arg-type]
                " + ".join(dict.fromkeys(name for _, part in parts for name in part.method.split(" + "))),
                sum(w**2 * part.variance for w, part in parts),
                sum(w**2 * part.pair_variance for w, part in parts),
            )
    return agnostic_shapley(form, game, coalitions, seed)


def _quadratic(form: Quadratic, game: Game) -> Attribution:
    """With u = x − μ and the background's covariance C: φ_j = u_j (A (x + μ))_j − Σ_k A_jk C_jk.

    A pair of columns gets φ_jk = A_jk (u_j u_k + C_jk).
    """
    A, mean = form.matrices, game.background.mean(axis=0)
    u, spread = game.rows - mean, game.background - mean
    shared, owner = A * (spread.T @ spread / len(spread)), np.eye(game.size)[game.players]
    values = (u * ((game.rows + mean) @ A) - shared.sum(axis=2)[:, None]) @ owner
    pairs, owner = game.zeros(len(A))[1], owner[:, game.among]
    for i in range(len(u) if len(game.among) else 0):
        pairs[i] = (owner.T @ (A * np.outer(u[i], u[i]) + shared) @ owner).transpose(1, 2, 0)
    pairs[:, np.arange(len(game.among)), np.arange(len(game.among))] = 0
    return Attribution(values.transpose(1, 2, 0), pairs, "quadratic")


def _narrowed(form: Narrowed, game: Game, coalitions: int, seed: int) -> Attribution:
    """Players with none of the form's columns get nothing, and do not change what the others get."""
    active, players = np.unique(game.players[form.columns], return_inverse=True)
    paired = np.flatnonzero(np.isin(game.among, active))
    rows, background = game.rows[:, form.columns], game.background[:, form.columns]
    small = Game(rows, background, players, len(active), active.searchsorted(game.among[paired]))
    found = attribute(form.inner, small, coalitions, seed)
    values, pairs = game.zeros(found.values.shape[2])
    values[:, active], pairs[:, paired[:, None], paired] = found.values, found.pairs
    return Attribution(values, pairs, found.method)


def cost(form: Function, columns: int, coalitions: int) -> float:
    """Roughly the nanoseconds that one row and one background row take. It is a count, so budgets are repeatable."""
    match form:
        case Linear() | Quadratic():
            return 0.0
        case Kernel():
            return 0.25 * form.centres.size * min(6, (columns + 1) // 2)
        case Trees():
            return 10.0 * len(form.roots) * (len(form.feature) / len(form.roots)) ** 0.5
        case Warped():
            return cost(form.inner, columns, coalitions)
        case Narrowed():
            return cost(form.inner, len(form.columns), coalitions)
        case Sum():
            return sum(cost(part, columns, coalitions) for part in form.parts)
    return 100.0 * columns * min(2 ** min(columns, 30), max(coalitions, 4 * columns))


def affordable(form: Function, columns: int, budget: float, coalitions: int = COALITIONS) -> tuple[int, int]:
    """The most rows and background rows to use: 300 and 100, or fewer where the model is too large for the budget."""
    share = min(1.0, np.sqrt(budget / (1 + cost(form, columns, coalitions) * EXPLAINED_ROWS * BACKGROUND_ROWS)))
    return max(20, int(share * EXPLAINED_ROWS)), max(8, int(share * BACKGROUND_ROWS))
