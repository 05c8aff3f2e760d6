"""Turn any fitted estimator's scores into what is compared with the truth."""

import inspect
from typing import Any

import numpy as np

from millsight.forms.base import Form
from millsight.forms.foreign import Foreign

UNSEEN_CLASS = -7.0  # The log-probability of a class that the training rows lacked.


def form_of(model: Any, trusted: tuple[str, ...] = ()) -> tuple[Form, str]:
    """A fitted estimator's form, and the name of its scale."""
    if hasattr(model, "form_") and getattr(model, "encoder_", None) is None:
        return model.form_, model.output_scale
    return (foreign := Foreign(model, trusted)), foreign.output_scale


def log_proba(scores: np.ndarray, scale: str, seen: np.ndarray, classes: int) -> np.ndarray:
    """An uncalibrated log-probability for each of all the classes, from a model that has `seen` some."""
    if scores.shape[1] == 1:
        scores = np.hstack([1 - scores if scale == "probability" else np.zeros_like(scores), scores])
    logits = np.log(scores.clip(0, 1) + 0.01) if scale == "probability" else scores
    full = np.full((len(scores), classes), UNSEEN_CLASS)
    full[:, seen] = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
    return full


def fit_with_groups(model: Any, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None) -> Any:
    """Fit, and pass the groups on if the model takes them."""
    if "groups" in inspect.signature(model.fit).parameters:
        return model.fit(X, y, groups=groups)
    return model.fit(X, y)


def held_out(
    model: Any,
    X: np.ndarray,
    y: np.ndarray,
    split: tuple[np.ndarray, np.ndarray],
    classes: int,
    groups: np.ndarray | None = None,
) -> np.ndarray:
    """Fit on a split's first rows, and give predictions or evidence for its second."""
    train, test = split
    form, scale = form_of(fit_with_groups(model, X[train], y[train], None if groups is None else groups[train]))
    scores = form(X[test])
    return log_proba(scores, scale, model.classes_, classes) if classes else scores[:, 0]
