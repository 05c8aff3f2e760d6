"""Where a window starts to grow: amid the most settings that pass, or else at the best that was found."""

import numpy as np

from millsight.advise.controls import Control
from millsight.advise.window.production import Production
from millsight.bundle.practice.pieces import piece_of

N_DRAWN = 192
N_RECORDED = 48  # Settings that production ran, which are like the training rows however its columns go together.
N_ROWS = 12
N_ELITE = 12
N_OFFSPRING = 96
MUTATION_SPANS = (0.2, 0.1, 0.05)  # The standard deviation of a move in each further round.
MUTATED_SHARE = 0.6  # Of the controls.
NEIGHBOURHOOD_SPANS = 0.25


def find_starts(production: Production, level: float, *, most: int, rng: np.random.Generator) -> np.ndarray:
    """Rows of settings of the free controls. They are feasible, if any that were tried are."""
    rows = production.draw_rows(N_ROWS, rng)
    feasible = production.feasible
    recorded = feasible.snap(production.recorded[production.draw_rows(N_RECORDED, rng)])
    drawn = feasible.sample(N_DRAWN, rng, feasible.context(production.records))
    x = np.vstack([drawn, recorded[~np.isnan(recorded).any(axis=1)]])[:, : production.n_free]
    scores = _scores(production, x, rows)
    for spans in MUTATION_SPANS:
        if np.sum(scores >= level) >= N_ELITE:
            break
        offspring = _mutated(production.controls, x[np.argsort(-scores)[:N_ELITE]], spans=spans, rng=rng)
        x = np.vstack([x, offspring])
        scores = np.r_[scores, _scores(production, offspring, rows)]
    passing = x[scores >= level]
    return _centres(production.controls, passing, most) if len(passing) else x[[scores.argmax()]]


def _scores(production: Production, x: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The vouched chance. Settings that are feasible in no row score below all others."""
    chances = production.chances(np.repeat(x, len(rows), axis=0), np.tile(rows, len(x)))
    is_feasible = chances.is_feasible.reshape(len(x), -1).any(axis=1)
    return np.where(is_feasible, chances.vouched.reshape(len(x), -1).mean(axis=1), -1.0)


def _mutated(controls: list[Control], elite: np.ndarray, *, spans: float, rng: np.random.Generator) -> np.ndarray:
    """Each setting is moved a little, or is taken from another of the elite."""
    parents = np.resize(elite, (N_OFFSPRING, len(controls)))
    offspring = parents.copy()
    for j, control in enumerate(controls):
        moved = control.snap(parents[:, j] + rng.normal(scale=spans * control.span, size=N_OFFSPRING))
        offspring[:, j] = np.where(rng.random(N_OFFSPRING) < MUTATED_SHARE, moved, rng.permutation(parents[:, j]))
    return offspring


def _centres(controls: list[Control], x: np.ndarray, most: int) -> np.ndarray:
    """In turn, the row with the most others near it that no earlier centre is near.

    Those of another category, or across a gap, are not near.
    """
    closeness = np.ones((len(x), len(x)))
    for control, settings in zip(controls, x.T, strict=True):
        apart = (settings[:, None] - settings) / control.span
        if control.is_category:
            closeness *= apart == 0
            continue
        piece = piece_of(settings, np.array(control.pieces or [control.bounds]))
        closeness *= (piece[:, None] == piece) * np.exp(-np.square(apart / NEIGHBOURHOOD_SPANS) / 2 / len(controls))
    unclaimed = np.ones(len(x))
    centres: list[int] = []
    while len(centres) < most and unclaimed.any():
        centres.append(int(np.argmax(unclaimed * (closeness @ unclaimed))))
        unclaimed *= 1 - closeness[centres[-1]]
    return x[centres]
