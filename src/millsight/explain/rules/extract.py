"""Describe a classifier's decisions as a short list of rules."""

from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from millsight.dataset.task import Label
from millsight.errors import UserError
from millsight.explain.rules.rule_list import RuleList
from millsight.findings import Remedy
from millsight.preparation.encoder import as_frame

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

METHODS = ("distill", "te2rules")
MAX_CLASSES = 50  # A model without `classes_` that gives more distinct answers is taken to predict a quantity.


def extract_rules(
    model: "BaseEstimator",
    X: ArrayLike,
    *,
    method: str = "distill",
    positive: Label | None = None,
    random_state: int | None = 0,
    max_conditions: int = 60,
) -> RuleList:
    """Find a short list of rules for when a fitted classifier predicts a class.

    Parameters
    ----------
    model : estimator
        Any fitted classifier or pipeline with `predict`.
    X : DataFrame or ndarray of shape (n_samples, n_features)
        The rows around which the rules are learned, as the model takes them.
    method : {"distill", "te2rules"}, default="distill"
        "distill" works for any classifier. "te2rules" mines a tree ensemble, and needs the package of that name.
    positive : str, int, float or bool, optional
        The class that gets rules. Of two classes, the default is the second. Of more, every class gets rules but the
        one that the model predicts most.
    random_state : int or None, default=0
        Seeds the choice of rows and the search.
    max_conditions : int, default=60
        The most conditions in all of one class's rules. Only "distill" has this limit.

    Returns
    -------
    RuleList
        Rules in the columns and units of `X`. Rows that none covers get the most predicted class without rules.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> X = pd.DataFrame({"pH": np.arange(30, 70) / 10})
    >>> print(extract_rules(DecisionTreeClassifier().fit(X, np.where(X["pH"] > 6, "streaky", "even")), X))
    1. If pH > 6.05: streaky
    Otherwise: even
    """
    if method not in METHODS:
        raise UserError(f"There is no rule method {method!r}. Choose {' or '.join(METHODS)}.")
    if not isinstance(max_conditions, Integral) or max_conditions < 1:
        raise UserError(f"max_conditions must be a whole number of 1 or more, and is {max_conditions!r}.")
    rows = X if isinstance(X, pd.DataFrame) else np.asarray(X)
    table = _checked_table(rows)
    if hasattr(model, "rules") and hasattr(model, "predictor"):
        raise UserError(
            "A trained Millsight model already holds its rules, as `model.rules`.",
            [Remedy("If it has none, train it with", "rules", "distill")],
        )
    predicted = np.ravel(model.predict(rows))
    labels, default = _labels(_classes(model, predicted), predicted, positive)
    rng = np.random.default_rng(random_state)
    if method == "distill":
        from millsight.explain.rules.distill import distill  # Loads numba.

        rules = distill(model, rows, predicted=predicted, labels=labels, rng=rng, max_conditions=max_conditions)
    else:
        from millsight.explain.rules.te2rules import mine_trees

        rules = mine_trees(model, table, predicted=predicted, labels=labels, rng=rng)
    return RuleList(tuple(rules), default, tuple(table.columns))


def _checked_table(rows: pd.DataFrame | np.ndarray) -> pd.DataFrame:
    if rows.ndim != 2 or 0 in rows.shape:
        raise UserError(f"Rules need a table with rows and columns, and X has shape {rows.shape}.")
    table = as_frame(rows)
    repeated = table.columns[table.columns.duplicated()]
    if len(repeated) > 0:
        raise UserError(f"Two columns are named {repeated[0]!r}. Rename one.")
    return table


def _classes(model: "BaseEstimator", predicted: np.ndarray) -> list[Label]:
    if hasattr(model, "classes_"):
        return np.asarray(model.classes_).tolist()
    classes = np.unique(predicted)
    has_fractions = classes.dtype.kind == "f" and np.any(classes % 1 != 0)
    if has_fractions or len(classes) > MAX_CLASSES:
        raise UserError("Rules describe a classifier, and this model predicts quantities. Use shap_values for it.")
    return classes.tolist()


def _labels(classes: list[Label], predicted: np.ndarray, positive: Label | None) -> tuple[list[Label], Label]:
    """The classes that get rules, the least predicted first, and the class of all other rows."""
    if positive is not None and positive not in classes:
        raise UserError(f"The model has no class {positive!r}. Choose one of {classes}.")
    wanted = classes[1] if positive is None and len(classes) == 2 else positive
    rarest_first = sorted(classes, key=lambda label: int(np.count_nonzero(predicted == label)))
    if wanted is None or len(classes) == 1:
        return rarest_first[:-1], rarest_first[-1]
    chosen = rarest_first.pop(rarest_first.index(wanted))  # The model's own label, where the caller gave an equal one.
    return [chosen], rarest_first[-1]
