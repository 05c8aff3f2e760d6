"""Turn any fitted estimator's scores into what is compared with the truth: predictions, or log-probabilities."""

import inspect
from typing import TYPE_CHECKING

import numpy as np

from millsight.forms.base import Form
from millsight.forms.foreign import Foreign

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

UNSEEN_CLASS_LOG_PROBA = -7.0  # Of a class that the training rows lacked.
ADDED_PROBA = 0.01  # Keeps the logarithm finite where a tree gives a class no chance.


def has_own_form(model: "BaseEstimator") -> bool:
    """Whether this is one of Millsight's fitted models, with a form that reads the same matrix as the model."""
    return hasattr(model, "form_") and getattr(model, "encoder_", None) is None


def form_of(model: "BaseEstimator", trusted: tuple[str, ...] = ()) -> tuple[Form, str]:
    """A fitted estimator's form, and the name of its scale."""
    if has_own_form(model):
        return model.form_, model.output_scale
    foreign = Foreign(model, trusted)
    return foreign, foreign.output_scale


def log_proba(scores: np.ndarray, scale: str, seen: np.ndarray, classes: int) -> np.ndarray:
    """An uncalibrated log-probability for each of `classes` classes, from a model that has `seen` some of them."""
    logits = _logits(scores, scale)
    full = np.full((len(scores), classes), UNSEEN_CLASS_LOG_PROBA)
    full[:, seen] = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
    return full


def _logits(scores: np.ndarray, scale: str) -> np.ndarray:
    """A column for each class: its log-probability, but for a constant in each row."""
    is_binary = scores.shape[1] == 1
    if scale == "probability":
        proba = np.hstack([1 - scores, scores]) if is_binary else scores
        return np.log(proba.clip(0, 1) + ADDED_PROBA)
    return np.hstack([np.zeros_like(scores), scores]) if is_binary else scores


def fit_with_groups(model: "BaseEstimator", X: np.ndarray, y: np.ndarray, groups: np.ndarray | None) -> "BaseEstimator":
    """Fit, and pass the groups on if the model takes them."""
    if "groups" in inspect.signature(model.fit).parameters:
        return model.fit(X, y, groups=groups)
    return model.fit(X, y)


def held_out(  # noqa: PLR0917, RUF100
    model: "BaseEstimator",
    X: np.ndarray,
    y: np.ndarray,
    split: tuple[np.ndarray, np.ndarray],
    classes: int,
    groups: np.ndarray | None = None,
) -> np.ndarray:
    """Fit on a split's training rows, and predict its test rows: as log-probabilities, unless `classes` is zero."""
    train, test = split
    training_groups = None if groups is None else groups[train]
    fitted = fit_with_groups(model, X[train], y[train], groups=training_groups)
    form, scale = form_of(fitted)
    scores = form(X[test])
    if classes == 0:
        return scores[:, 0]
    return log_proba(scores, scale, seen=model.classes_, classes=classes)
