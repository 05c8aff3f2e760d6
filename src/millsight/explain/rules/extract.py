"""Describe a classifier's decisions as a short list of rules."""

from typing import Any

import numpy as np
import pandas as pd

from millsight.errors import UserError
from millsight.explain.rules.rule_list import Condition, Rule, RuleList
from millsight.preparation.encoder import as_frame

__all__ = ["Condition", "Rule", "RuleList", "extract_rules"]

MOST_CLASSES = 50


def extract_rules(
    model: Any,
    X: Any,
    *,
    method: str = "distill",
    positive: Any = None,
    random_state: int | None = 0,
    max_conditions: int = 60,
) -> RuleList:
    """Rules for when a fitted classifier predicts `positive`, learned around the rows of `X`.

    Of two classes, `positive` defaults to the second. Of more, the default is rules for every class but the one that
    the model predicts most. Rows that no rule covers get the most predicted class among those without rules.
    `max_conditions` limits each class's rules under `distill`; `te2rules` has no such limit.

    >>> from sklearn.tree import DecisionTreeClassifier
    >>> X = pd.DataFrame({"pH": np.arange(30, 70) / 10})
    >>> print(extract_rules(DecisionTreeClassifier().fit(X, np.where(X["pH"] > 6, "streaky", "even")), X))
    1. If pH > 6.05: streaky
    Otherwise: even
    """
    if method not in ("distill", "te2rules"):
        raise UserError(f"There is no rule method {method!r}. Choose distill or te2rules.")
    if max_conditions < 1:
        raise UserError(f"max_conditions must be 1 or more, and is {max_conditions}.")
    X = X if isinstance(X, pd.DataFrame) else np.asarray(X)
    if X.ndim != 2 or 0 in X.shape:
        raise UserError(f"Rules need a table with rows and columns, and X has shape {X.shape}.")
    table = as_frame(X)
    if table.columns.has_duplicates:
        raise UserError(f"Two columns are named {table.columns[table.columns.duplicated()][0]!r}. Rename one.")
    if hasattr(model, "rules") and hasattr(model, "predictor"):
        raise UserError(
            "A trained Millsight model already holds its rules, as `model.rules`; train with rules=distill."
        )
    predicted = np.ravel(model.predict(X))
    labels, default = _labels(model, predicted, positive)
    rng = np.random.default_rng(random_state)
    if method == "distill":
        from millsight.explain.rules.distill import distill

        rules = distill(model, X, predicted, labels, rng, max_conditions)
    else:
        from millsight.explain.rules.te2rules import mine_trees

        rules = mine_trees(model, table, predicted, labels, rng)
    return RuleList(tuple(rules), default, tuple(table.columns))


def _labels(model: Any, predicted: np.ndarray, positive: Any) -> tuple[list[Any], Any]:
    """The classes that get rules, the least predicted first, and the class of all other rows."""
    classes = np.asarray(model.classes_ if hasattr(model, "classes_") else np.unique(predicted)).tolist()
    if not hasattr(model, "classes_") and (len(classes) > MOST_CLASSES or np.any(_fractional(predicted))):
        raise UserError("Rules describe a classifier, and this model predicts quantities. Use shap_values for it.")
    if positive is not None and positive not in classes:
        raise UserError(f"The model has no class {positive!r}. Choose one of {classes}.")
    if positive is None and len(classes) == 2:
        positive = classes[1]
    ranked = sorted(classes, key=lambda label: np.count_nonzero(predicted == label))
    if positive is None or len(classes) == 1:
        return ranked[:-1], ranked[-1]
    chosen = ranked.pop(ranked.index(positive))
    return [chosen], ranked[-1]


def _fractional(predicted: np.ndarray) -> Any:
    return predicted.dtype.kind == "f" and predicted % 1 != 0
