"""Rules from the te2rules package, which mines the nodes of a tree ensemble.

The package gets the trees and rows already converted, so none of its faulty readers runs. Values and thresholds
become ranks of one width, which order the same as text and as numbers and carry no float32 error. Labels come from
the model itself, so its intercept and decision threshold play no part.
"""

import logging
import sys
from collections.abc import Iterator
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier

from millsight.errors import UserError, import_extra
from millsight.explain.rules.rule_list import Condition, Rule, numbers
from millsight.forms.base import Trees
from millsight.forms.from_sklearn import booster_form, forest_form
from millsight.models.base import Classifier
from millsight.preparation.encoder import Encoder

MOST_ROWS = 2000
MOST_NODES = 100_000
MOST_DEPTH = 100
STAGES = 3  # A rule joins nodes of at most this many trees.
MOST_CANDIDATES = 300  # Joined in pairs at each later stage.
MOST_SOURCES = 8  # Remembered for a candidate that several trees share.
FIRST_RANK = 10**8


def mine_trees(
    model: Any, table: pd.DataFrame, predicted: np.ndarray, labels: list[Any], rng: np.random.Generator
) -> Iterator[Rule]:
    """Each label's rules, from a tree ensemble or from a recipe that holds one."""
    encoder = getattr(model, "encoder_", None)
    trees, matrix = _trees(getattr(model, "model_", model), table, encoder)
    import_extra("te2rules", "te2rules")
    from te2rules import explainer, tree

    rows = np.sort(rng.permutation(len(table))[:MOST_ROWS])
    forest, ranks = _convert(tree, trees, matrix, rows)
    for label in labels:
        wanted = predicted[rows] == label
        if wanted.all():
            yield Rule((), label)
        elif wanted.any():
            for clauses in _mine(explainer, forest, ranks, wanted):
                yield Rule(_conditions(clauses, matrix, table, encoder), label)


def _trees(model: Any, table: pd.DataFrame, encoder: Encoder | None) -> tuple[Trees, np.ndarray]:
    """The model's trees, and the matrix that they read."""
    forests = (RandomForestClassifier, GradientBoostingClassifier)
    boosters = getattr(sys.modules.get("xgboost"), "XGBClassifier", ())
    own = isinstance(model, Classifier) and model.ensemble
    if not own and not isinstance(model, (forests, boosters)):
        raise UserError(
            f"te2rules reads only random forests and boosted trees, and this model is a {type(model).__name__}. "
            "Use distill, which works for any classifier."
        )
    if encoder is None and not all(map(pd.api.types.is_numeric_dtype, table.infer_objects().dtypes)):
        raise UserError("te2rules cannot read a model's own splits on categories. Use distill, which can.")
    matrix = (encoder(table) if encoder else table.to_numpy(dtype=float, na_value=np.nan)).astype(np.float32)
    return model.form_ if own else forest_form(model) if isinstance(model, forests) else booster_form(
        model, matrix
    ), matrix


def _convert(parts: Any, trees: Trees, matrix: np.ndarray, rows: np.ndarray) -> tuple[Any, list[list[int]]]:
    """The package's forest and rows. Column `3_low` ranks the blanks of column 3 first, and `3_high` last."""
    names: dict[str, np.ndarray] = {}
    cuts = np.zeros(len(trees.feature), int)
    for j in np.unique(trees.feature[trees.feature >= 0]):
        blank, nodes = np.isnan(matrix[rows, j]), trees.feature == j
        distinct = _distinct(matrix[:, j])
        cuts[nodes] = FIRST_RANK + np.searchsorted(distinct, trees.threshold[nodes], side="right")
        rank = FIRST_RANK + np.searchsorted(distinct, matrix[rows, j], side="right")
        names[f"{j}_high"] = np.where(blank, FIRST_RANK + len(distinct) + 1, rank)
        if np.isnan(matrix[:, j]).any():
            names[f"{j}_low"] = np.where(blank, FIRST_RANK, rank)
    feature, children, blank_left, threshold = (
        a.tolist() for a in (trees.feature, trees.children, trees.blank_left, cuts)
    )

    def build(node: int, depth: int) -> Any:
        if feature[node] < 0 or depth == MOST_DEPTH:
            return parts.DecisionTree(parts.LeafNode(0.0))
        side = "low" if blank_left[node] and f"{feature[node]}_low" in names else "high"
        left, right = (build(child, depth + 1) for child in children[node])
        return parts.DecisionTree(parts.TreeNode(f"{feature[node]}_{side}", threshold[node]), left, right)

    members = [build(root, 0) for root in trees.roots[trees.roots < MOST_NODES]]
    ranks = np.array(list(names.values())).reshape(len(names), len(rows)).T.tolist()
    return parts.RandomForest(members, 1.0, 0.0, list(names), "linear"), ranks


def _distinct(column: np.ndarray) -> np.ndarray:
    return np.unique(column[~np.isnan(column)]).astype(float)


def _mine(explainer: Any, forest: Any, ranks: list[list[int]], wanted: np.ndarray) -> list[list[str]]:
    """Run the package at its default precision, silently, on a bounded number of candidates."""

    class Bounded(explainer.RuleBuilder):
        def _get_join_indices(self, rules: list[Any]) -> list[tuple[int, int]]:
            open_rows = set(self.positives_to_explain)

            def promise(rule: Any) -> float:
                return len(open_rows.intersection(rule.decision_support)) * wanted[rule.decision_support].mean()

            self.candidate_rules = sorted(rules, key=promise, reverse=True)[:MOST_CANDIDATES]
            for rule in self.candidate_rules:
                rule.identity = sorted(rule.identity)[:MOST_SOURCES]
            return sorted(super()._get_join_indices(self.candidate_rules))

    with patch.multiple(explainer, tqdm=iter, log=logging.Logger("te2rules", logging.ERROR)):
        found = Bounded(forest, num_stages=STAGES).explain(ranks, wanted.astype(int).tolist())
    return [rule.decision_rule for rule in found]


def _conditions(
    clauses: list[str], matrix: np.ndarray, table: pd.DataFrame, encoder: Encoder | None
) -> tuple[Condition, ...]:
    """Clauses on ranks as conditions on the user's columns that pass the same rows, one for each column and side."""
    sides: dict[tuple[int, bool], np.ndarray] = {}
    for name, operator, rank in map(str.split, clauses):
        j, above = int(name.split("_")[0]), operator == ">"
        limit = np.append(-np.inf, _distinct(matrix[:, j]))[int(rank) - FIRST_RANK]
        left = np.where(np.isnan(matrix[:, j]), name.endswith("low"), matrix[:, j] <= limit)
        sides[j, above] = sides.get((j, above), True) & (left != above)
    conditions = []
    for (j, above), passed in sorted(sides.items()):
        if passed.all():
            continue
        player = j if encoder is None else encoder.input_of_column[j]
        name = (table.columns if encoder is None else encoder.columns)[player]
        if encoder is not None and (categories := encoder.levels[player]):
            level = categories[j - np.searchsorted(encoder.input_of_column, player)]
            conditions.append(Condition(name, "==" if above else "!=", level))
        else:
            values = numbers(table[name])
            last_below = np.nanmax(values[passed != above], initial=-np.inf)
            conditions.append(Condition.cut(name, values, last_below, above, bool(passed[np.isnan(values)].any())))
    named = {condition.column for condition in conditions if condition.operator == "=="}
    return tuple(test for test in conditions if test.operator == "==" or test.column not in named)
