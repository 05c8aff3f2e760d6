"""Weigh models by their held-out predictions, on one additive scale."""

from collections.abc import Callable, Mapping

import numpy as np
from scipy.optimize import minimize, nnls

from millsight.forms.base import Form, Sum
from millsight.models.blend.sample import LOG_ODDS, Folds, Sample

Learner = Callable[[Sample], list[Form]]  # Of the forms that it offers, if any, the best on held-out rows is taken.

LEAST_WEIGHT = 0.02  # A lighter member is not worth saving and explaining.
SHRINKAGE = 100.0  # In rows: the pull toward equal weights, for a quantity.
CLASS_SHRINKAGE = 10.0  # In units of log-likelihood: the same, for classes.


def blend(learners: Mapping[str, Learner], sample: Sample, folds: Folds) -> tuple[Form, dict[str, float]]:
    """The blend, in the target's units or in log-odds, and the share of each member that it kept."""
    tested = sample.take(np.concatenate([test for _, test in folds]))
    choices, held_out = {}, []
    for name, learner in learners.items():
        by_fold = [[form(sample.X[test]) for form in learner(sample.take(train))] for train, test in folds]
        if not by_fold[0]:
            continue
        offers = np.concatenate(by_fold, axis=1)
        choices[name] = int(np.argmin([_loss(scores, tested) for scores in offers]))
        held_out.append(offers[choices[name]])
    weigh = quantity_weights if sample.prior is None else class_weights
    scores = np.stack(held_out, axis=-1)
    weights = weigh(scores, tested)[0]
    kept = weights >= LEAST_WEIGHT * weights.sum()
    weights, intercept = weigh(scores[..., kept], tested)
    names = [name for name, keep in zip(choices, kept, strict=True) if keep]
    members = dict(zip(names, (weights / weights.sum()).tolist(), strict=True))
    if sample.prior is None:
        weights, intercept = weights * sample.y.std(), intercept + sample.y.mean()
    return Sum(tuple(learners[name](sample)[choices[name]] for name in names), weights, intercept), members


def quantity_weights(scores: np.ndarray, tested: Sample) -> tuple[np.ndarray, np.ndarray]:
    """Non-negative weights that sum to one, from scores of shape (rows, 1, members), and a zero intercept.

    They minimise the squared error, relative to the best member's, plus a penalty on squared weights that fades as
    rows are added and is heavier for worse members, so that a clear winner is not diluted.
    """
    errors = scores[:, 0] - tested.Y
    squares = (errors**2).sum(axis=0) + 1e-12
    penalty = np.diag(np.sqrt(SHRINKAGE / len(errors)) * squares / squares.min())
    # The objective is homogeneous, so asking loosely for a sum of one and rescaling gives the constrained minimum.
    system = np.vstack([np.ones(len(squares)), errors / np.sqrt(squares.min()), penalty])
    weights = nnls(system, np.eye(1, len(system))[0])[0]
    return weights / weights.sum(), np.zeros(1)


def class_weights(scores: np.ndarray, tested: Sample) -> tuple[np.ndarray, np.ndarray]:
    """Positive weights and an intercept that minimise log loss. The weights' sum calibrates the probabilities."""
    _, outputs, members = scores.shape

    def objective(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        weights, shift = parameters[:members], parameters[members:]
        loss, excess = tested.log_loss(LOG_ODDS * scores @ weights + shift)
        uneven, surplus = weights - weights.mean(), weights.sum() - 1
        value = loss + CLASS_SHRINKAGE * uneven @ uneven + surplus**2 + shift @ shift
        by_weight = LOG_ODDS * np.tensordot(excess, scores) + 2 * CLASS_SHRINKAGE * uneven + 2 * surplus
        return value, np.r_[by_weight, excess.sum(axis=0) + 2 * shift]

    start = np.r_[np.full(members, 1 / members), np.zeros(outputs)]
    bounds = [(1e-3, np.inf)] * members + [(-np.inf, np.inf)] * outputs
    found = minimize(objective, start, method="L-BFGS-B", jac=True, bounds=bounds).x
    return LOG_ODDS * found[:members], tested.prior + found[members:]


def _loss(scores: np.ndarray, tested: Sample) -> float:
    return ((scores - tested.Y) ** 2).sum() if tested.prior is None else tested.log_loss(LOG_ODDS * scores)[0]
