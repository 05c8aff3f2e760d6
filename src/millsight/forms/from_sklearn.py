"""Read the form out of a fitted scikit-learn or XGBoost model, without importing either library."""

import json
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from millsight.forms.algebra import Linear
from millsight.forms.kernel import Kernel
from millsight.forms.trees import Tree, Trees, join_trees

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator
    from xgboost import XGBModel


def linear_form(model: "BaseEstimator") -> Linear:
    """The form of a model that has `coef_` and `intercept_`."""
    weights = np.atleast_2d(model.coef_).T.astype(float)
    return Linear(weights, np.zeros(weights.shape[1]) + model.intercept_)


def rbf_form(machine: "BaseEstimator") -> Kernel:
    """The form of an RBF `SVR`, or of an `SVC` with two classes."""
    n_columns = machine.shape_fit_[1]
    return Kernel(
        centres=machine.support_vectors_,
        weights=machine.dual_coef_.T.copy(),
        intercept=machine.intercept_.copy(),
        rates=np.full(n_columns, float(machine._gamma)),
    )


def forest_form(model: "BaseEstimator") -> Trees:
    """The mean of a scikit-learn tree or forest: its prediction, or its probabilities (the second, of two)."""
    members = np.ravel(np.array(getattr(model, "estimators_", [model]), dtype=object))
    return join_trees([_forest_member(member, n_members=len(members)) for member in members])


def _forest_member(member: "BaseEstimator", n_members: int) -> Tree:
    nodes = member.tree_
    value = nodes.value.reshape(nodes.node_count, -1) / n_members
    is_binary = nodes.value.shape[2] == 2
    return Tree(
        feature=nodes.feature,
        threshold=nodes.threshold,
        children=np.column_stack([nodes.children_left, nodes.children_right]),
        blank_left=nodes.missing_go_to_left,
        value=value[:, 1:] if is_binary else value,
    )


def booster_form(model: "XGBModel", sample: np.ndarray) -> Trees:
    """An XGBoost model's margin. One row of `sample` fixes the intercept, which XGBoost stores on varying scales."""
    saved = json.loads(model.get_booster().save_raw("json"))["learner"]["gradient_booster"]["model"]
    first_tree_of_round = saved["iteration_indptr"]  # With one more entry, for the end.
    n_rounds = model.best_iteration + 1 if hasattr(model, "best_iteration") else len(first_tree_of_round) - 1
    output_of_tree = saved["tree_info"]
    one_hot = np.eye(max(output_of_tree) + 1)
    n_trees = first_tree_of_round[n_rounds]
    form = join_trees([_booster_member(saved["trees"][k], one_hot[output_of_tree[k]]) for k in range(n_trees)])
    row = sample[:1]
    margin = np.ravel(model.predict(row, output_margin=True, validate_features=False))
    return replace(form, intercept=margin - form(row)[0])


def _booster_member(nodes: dict[str, list[float]], output: np.ndarray) -> Tree:
    """One tree of XGBoost's JSON. `output` has a one at the score that the tree adds to."""
    conditions = np.array(nodes["split_conditions"], dtype=np.float32)  # At a leaf, this is its value.
    return Tree(
        feature=np.array(nodes["split_indices"]),
        threshold=np.nextafter(conditions, np.float32(-np.inf)),  # XGBoost tests "less than".
        children=np.column_stack([nodes["left_children"], nodes["right_children"]]),
        blank_left=np.array(nodes["default_left"]),
        value=np.outer(conditions, output),
    )
