"""Weigh models by their held-out predictions, on one additive scale."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize, nnls

from millsight.evaluation.splits import Split
from millsight.forms import Form, Sum
from millsight.models.blend.sample import LOG_ODDS_PER_UNIT, Sample

# A learner offers any number of variants of one member, and the best on held-out rows is taken.
Learner = Callable[[Sample], list[Form]]

MIN_WEIGHT_SHARE = 0.02  # A lighter member is not worth saving and explaining.
MIN_CLASS_WEIGHT = 1e-3
SHRINKAGE_ROWS = 100.0  # The pull toward equal weights, for a quantity.
SHRINKAGE_LOG_LIKELIHOOD = 10.0  # The same, for classes.
FADING_ROWS = 150  # With more tested rows the weights are well known, and the pull for a quantity fades faster.
MIN_SQUARED_ERROR = 1e-12


class _Member(NamedTuple):
    name: str
    variant: int  # Its position among the forms that the learner offers.
    held_out: np.ndarray  # (tested rows, outputs)


def blend(learners: Mapping[str, Learner], sample: Sample, folds: list[Split]) -> tuple[Sum, dict[str, float]]:
    """The blend, in the target's units or in log-odds, and the share of each member that it kept."""
    tested = sample.take(np.concatenate([test for _, test in folds]))
    members = []
    for name, learner in learners.items():
        variants = _held_out_scores(learner, sample, folds)
        if variants:
            best = int(np.argmin([_loss(scores, tested) for scores in variants]))
            members.append(_Member(name, best, variants[best]))

    weigh = class_weights if sample.is_classification else quantity_weights
    scores = np.stack([member.held_out for member in members], axis=-1)
    first_weights, _ = weigh(scores, tested)
    is_kept = first_weights >= MIN_WEIGHT_SHARE * first_weights.sum()
    kept = list(compress(members, is_kept))
    weights, intercept = weigh(scores[..., is_kept], tested)

    shares = {member.name: float(share) for member, share in zip(kept, weights / weights.sum(), strict=True)}
    parts = tuple(learners[member.name](sample)[member.variant] for member in kept)
    if sample.is_classification:
        return Sum(parts, weights, intercept), shares
    return Sum(parts, weights * sample.y.std(), intercept + sample.y.mean()), shares


def _held_out_scores(learner: Learner, sample: Sample, folds: list[Split]) -> list[np.ndarray]:
    """For each variant that the learner offers, its scores on the test rows of one fold after another."""
    by_fold = []
    for train, test in folds:
        forms = learner(replace(sample.take(train), is_fold=True))
        by_fold.append([form(sample.X[test]) for form in forms])
    return list(np.concatenate(by_fold, axis=1)) if by_fold[0] else []


def _loss(scores: np.ndarray, tested: Sample) -> float:
    if tested.is_classification:
        loss, _ = tested.log_loss(LOG_ODDS_PER_UNIT * scores)
        return loss
    return ((scores - tested.Y) ** 2).sum()


def quantity_weights(scores: np.ndarray, tested: Sample) -> tuple[np.ndarray, np.ndarray]:
    """Non-negative weights that sum to one, from scores of shape (rows, 1, members), and a zero intercept.

    They minimise the squared error, relative to the best member's, plus a penalty on squared weights that fades as
    rows are added and is heavier for worse members, so that a clear winner is not diluted.
    """
    errors = scores[:, 0] - tested.Y
    squares = (errors**2).sum(axis=0) + MIN_SQUARED_ERROR
    fading = min(1.0, FADING_ROWS / len(errors))
    penalty = np.diag(fading * np.sqrt(SHRINKAGE_ROWS / len(errors)) * squares / squares.min())
    # The objective is homogeneous, so asking loosely for a sum of one and rescaling gives the constrained minimum.
    system = np.vstack([np.ones(len(squares)), errors / np.sqrt(squares.min()), penalty])
    wanted = np.zeros(len(system))
    wanted[0] = 1
    weights, _ = nnls(system, wanted)
    return weights / weights.sum(), np.zeros(1)


def class_weights(scores: np.ndarray, tested: Sample) -> tuple[np.ndarray, np.ndarray]:
    """Positive weights and an intercept that minimise log loss. The weights' sum calibrates the probabilities."""
    _, n_outputs, n_members = scores.shape

    def objective(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        weights = parameters[:n_members]
        shift = parameters[n_members:]
        loss, by_score = tested.log_loss(LOG_ODDS_PER_UNIT * scores @ weights + shift)
        uneven = weights - weights.mean()
        surplus = weights.sum() - 1
        value = loss + SHRINKAGE_LOG_LIKELIHOOD * uneven @ uneven + surplus**2 + shift @ shift
        loss_by_weight = LOG_ODDS_PER_UNIT * np.tensordot(by_score, scores)
        by_weight = loss_by_weight + 2 * SHRINKAGE_LOG_LIKELIHOOD * uneven + 2 * surplus
        by_shift = by_score.sum(axis=0) + 2 * shift
        return value, np.concatenate([by_weight, by_shift])

    start = np.concatenate([np.full(n_members, 1 / n_members), np.zeros(n_outputs)])
    bounds = [(MIN_CLASS_WEIGHT, np.inf)] * n_members + [(-np.inf, np.inf)] * n_outputs
    best = minimize(objective, start, method="L-BFGS-B", jac=True, bounds=bounds).x
    return LOG_ODDS_PER_UNIT * best[:n_members], tested.prior + best[n_members:]
