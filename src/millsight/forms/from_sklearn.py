"""Read the form out of a fitted scikit-learn or XGBoost model."""

import json
from dataclasses import replace
from typing import Any

import numpy as np

from millsight.forms.base import Kernel, Linear, Trees


def linear_form(model: Any) -> Linear:
    weights = np.atleast_2d(model.coef_).T.astype(float)
    return Linear(weights, np.zeros(weights.shape[1]) + model.intercept_)


def rbf_form(machine: Any) -> Kernel:
    """The form of an RBF `SVR`, or of an `SVC` with two classes."""
    rates = np.full(machine.shape_fit_[1], float(machine._gamma))
    return Kernel(machine.support_vectors_, machine.dual_coef_.T.copy(), machine.intercept_.copy(), rates)


def forest_form(model: Any) -> Trees:
    """The mean of a scikit-learn tree or forest: its prediction, or its probabilities (the second, of two)."""
    members = np.ravel(np.array(getattr(model, "estimators_", [model]), dtype=object))
    parts = []
    for tree in (member.tree_ for member in members):
        value = tree.value.reshape(tree.node_count, -1) / len(members)
        value = value[:, 1:] if tree.value.shape[2] == 2 else value
        sides = np.column_stack([tree.children_left, tree.children_right])
        parts.append((tree.feature, tree.threshold, sides, tree.missing_go_to_left, value))
    return join_trees(parts)


def booster_form(model: Any, sample: np.ndarray) -> Trees:
    """An XGBoost model's margin. One row of `sample` fixes the intercept, which XGBoost stores on varying scales."""
    saved = json.loads(model.get_booster().save_raw("json"))["learner"]["gradient_booster"]["model"]
    rounds = getattr(model, "best_iteration", len(saved["iteration_indptr"]) - 2) + 1
    outputs = np.eye(max(saved["tree_info"]) + 1)
    parts = []
    for tree, output in zip(saved["trees"][: saved["iteration_indptr"][rounds]], saved["tree_info"], strict=False):
        condition = np.array(tree["split_conditions"], dtype=np.float32)  # A leaf's value, at a leaf.
        below = np.nextafter(condition, np.float32(-np.inf))  # XGBoost tests "less than".
        sides = np.column_stack([tree["left_children"], tree["right_children"]])
        parts.append((tree["split_indices"], below, sides, tree["default_left"], np.outer(condition, outputs[output])))
    form = join_trees(parts)
    margin = np.ravel(model.predict(sample[:1], output_margin=True, validate_features=False))
    return replace(form, intercept=margin - form(sample[:1])[0])


def join_trees(trees: list[Any]) -> Trees:
    sizes = [len(tree[0]) for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    feature, threshold, children, blank_left, value = (np.concatenate(part) for part in zip(*trees, strict=True))
    leaf = children[:, 0] < 0
    return Trees(
        roots.astype(np.int32),
        np.where(leaf, -1, feature).astype(np.int32),
        threshold.astype(float),
        (children + np.repeat(roots, sizes)[:, None]).astype(np.int32),
        blank_left.astype(bool),
        np.where(leaf[:, None], value, 0.0),
        np.zeros(value.shape[1]),
    )
