"""Weigh models by their held-out predictions."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import minimize, nnls
from scipy.special import log_softmax
from sklearn.model_selection import check_cv

from millsight.models.forms import Form, Sum

Learner = Callable[[np.ndarray, np.ndarray], Form]
Folds = list[tuple[np.ndarray, np.ndarray]]


def targets_of(y: np.ndarray, classes: bool) -> np.ndarray:
    Y = np.eye(y.max() + 1)[y] if classes else y[:, None]
    Y = Y[:, 1:] if Y.shape[1] == 2 else Y
    Y = Y - Y.mean(axis=0)
    return Y / (Y.std() or 1.0)


def make_folds(cv: Any, X: np.ndarray, y: np.ndarray, groups: Any, seed: int | None) -> Folds:
    if cv is not None:
        return list(check_cv(cv).split(X, y, groups))
    codes = np.arange(len(y)) if groups is None else np.unique(groups, return_inverse=True)[1]
    fold = np.random.default_rng(seed).permutation(codes.max() + 1)[codes] % 5
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(fold.max() + 1) if fold.max()]


def blend(
    learners: dict[str, Learner], X: np.ndarray, y: np.ndarray, classes: bool, folds: Folds
) -> tuple[Form, dict[str, float]]:
    Y, m = targets_of(y, classes), len(learners)
    folds = folds or [(np.arange(len(y)),) * 2]
    tested = np.concatenate([test for _, test in folds])
    held = np.stack([np.vstack([f(X[a], Y[a])(X[b]) for a, b in folds]) for f in learners.values()], axis=-1)
    errors = (held - Y[tested, :, None]).reshape(-1, m)
    errors /= np.sqrt((errors**2).sum(axis=0).min() + 1e-12)
    system = np.vstack([errors, np.sqrt(30 / len(tested)) * np.eye(m), np.ones(m)])
    weights = nnls(system, np.eye(1, len(system), len(system) - 1)[0])[0]
    weights /= weights.sum()
    scale, intercept = y.std(), np.array([y.mean()])
    if classes:
        scores, prior = held @ weights, np.log(np.bincount(y))
        scores = np.hstack([0 * scores, scores]) if Y.shape[1] == 1 else scores

        def loss(p: np.ndarray) -> float:
            logs = log_softmax(p[0] * scores + prior + p[1:], axis=1)
            return -logs[np.arange(len(tested)), y[tested]].sum() + p[1:] @ p[1:] + 0.1 * (p[0] - 2) ** 2

        p = minimize(loss, np.r_[2.0, 0 * prior]).x
        scale, intercept = p[0], prior + p[1:]
        intercept = np.diff(intercept) if Y.shape[1] == 1 else intercept
    kept = {name: float(w) for name, w in zip(learners, weights, strict=True) if w > 0}
    return Sum(tuple(learners[name](X, Y) for name in kept), scale * weights[weights > 0], intercept), kept
