"""Rules from the te2rules package, which mines the nodes of a tree ensemble.

The package gets the trees and rows already converted, so none of its faulty readers runs. Values and thresholds
become ranks of one width, which order the same as text and as numbers and carry no float32 error. Labels come from
the model itself, so its intercept and decision threshold play no part.

For the package, column 3 is `3_high`, in which blanks rank last. If it has blanks it is also `3_low`, with them first.
"""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier

from millsight.borrowing import shared_by_threads
from millsight.dataset.task import Label
from millsight.errors import UserError
from millsight.explain.rules.conditions import Condition, as_numbers
from millsight.explain.rules.rule_list import Rule
from millsight.extras import import_extra
from millsight.forms.from_sklearn import booster_form, forest_form
from millsight.forms.trees import LEAF, Trees
from millsight.models.base import Classifier
from millsight.preparation.encoder import Encoder

if TYPE_CHECKING:
    from te2rules.rule import Rule as Candidate
    from te2rules.tree import DecisionTree, RandomForest

MAX_ROWS = 2000
MAX_NODES = 100_000  # Trees that start past this many nodes are left out.
MAX_DEPTH = 100
N_STAGES = 3  # A rule joins nodes of at most this many trees.
MAX_CANDIDATES = 300  # Joined in pairs at each later stage.
MAX_SOURCES = 8  # Remembered for a candidate that several trees share.
FIRST_RANK = 10**8  # Gives every rank the same number of digits.


def mine_trees(
    model: BaseEstimator, table: pd.DataFrame, *, predicted: np.ndarray, labels: list[Label], rng: np.random.Generator
) -> Iterator[Rule]:
    """Each label's rules, from a tree ensemble or from a recipe that holds one."""
    encoder = getattr(model, "encoder_", None)
    trees, matrix = _trees_and_matrix(getattr(model, "model_", model), table, encoder)
    import_extra("te2rules", "te2rules")

    rows = np.sort(rng.permutation(len(table))[:MAX_ROWS])
    columns, thresholds = _as_ranks(trees, matrix, rows)
    forest = _as_packages_forest(trees, thresholds, names=list(columns))
    ranks = np.array(list(columns.values())).reshape(len(columns), len(rows)).T.tolist()
    for label in labels:
        is_positive = predicted[rows] == label
        if is_positive.all():
            yield Rule((), label)
        elif is_positive.any():
            for clauses in _mine(forest, ranks, is_positive):
                yield Rule(_conditions(clauses, matrix, table=table, encoder=encoder), label)


def _trees_and_matrix(model: BaseEstimator, table: pd.DataFrame, encoder: Encoder | None) -> tuple[Trees, np.ndarray]:
    """The model's trees, and the matrix that they read."""
    is_millsights = isinstance(model, Classifier) and model.is_tree_ensemble
    is_scikit_learns = isinstance(model, RandomForestClassifier | GradientBoostingClassifier)
    is_xgboosts = "xgboost" in sys.modules and isinstance(model, sys.modules["xgboost"].XGBClassifier)
    if not (is_millsights or is_scikit_learns or is_xgboosts):
        raise UserError(
            f"te2rules reads only random forests and boosted trees, and this model is a {type(model).__name__}. "
            "Use distill, which works for any classifier."
        )
    matrix = _matrix(table, encoder).astype(np.float32)
    if is_millsights:
        return model.form_, matrix
    if is_scikit_learns:
        return forest_form(model), matrix
    return booster_form(model, matrix), matrix


def _matrix(table: pd.DataFrame, encoder: Encoder | None) -> np.ndarray:
    if encoder is not None:
        return encoder(table)
    if not all(pd.api.types.is_numeric_dtype(dtype) for dtype in table.infer_objects().dtypes):
        raise UserError("te2rules cannot read a model's own splits on categories. Use distill, which can.")
    return table.to_numpy(dtype=float, na_value=np.nan)


def _as_ranks(trees: Trees, matrix: np.ndarray, rows: np.ndarray) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The ranks of these rows in each column that the trees test, by its name for the package, and each node's."""
    columns = {}
    thresholds = np.zeros(len(trees.feature), dtype=int)
    for j in np.unique(trees.feature[trees.feature != LEAF]):
        distinct = _distinct(matrix[:, j])
        nodes = trees.feature == j
        thresholds[nodes] = FIRST_RANK + np.searchsorted(distinct, trees.threshold[nodes], side="right")
        ranks = FIRST_RANK + np.searchsorted(distinct, matrix[rows, j], side="right")
        is_blank = np.isnan(matrix[rows, j])
        columns[f"{j}_high"] = np.where(is_blank, FIRST_RANK + len(distinct) + 1, ranks)
        if np.isnan(matrix[:, j]).any():
            columns[f"{j}_low"] = np.where(is_blank, FIRST_RANK, ranks)
    return columns, thresholds


def _distinct(column: np.ndarray) -> np.ndarray:
    return np.unique(column[~np.isnan(column)]).astype(float)


def _as_packages_forest(trees: Trees, thresholds: np.ndarray, names: list[str]) -> "RandomForest":
    """Only the cuts matter to the mining, so every leaf is zero."""
    from te2rules.tree import DecisionTree, LeafNode, RandomForest, TreeNode

    # Lists are quicker than arrays to read one entry at a time.
    feature = trees.feature.tolist()
    children = trees.children.tolist()
    blank_left = trees.blank_left.tolist()
    threshold = thresholds.tolist()
    known_names = set(names)

    def build(node: int, depth: int) -> "DecisionTree":
        if feature[node] == LEAF or depth == MAX_DEPTH:
            return DecisionTree(LeafNode(0.0))
        blanks = "low" if blank_left[node] and f"{feature[node]}_low" in known_names else "high"
        left, right = (build(child, depth + 1) for child in children[node])
        return DecisionTree(TreeNode(f"{feature[node]}_{blanks}", threshold[node]), left, right)

    members = [build(root, depth=0) for root in trees.roots[trees.roots < MAX_NODES]]
    return RandomForest(members, weight=1.0, bias=0.0, feature_names=names, activation="linear")


@shared_by_threads
@contextmanager
def _silenced() -> Iterator[None]:
    """The package has no setting for its progress bars, and it logs to the root logger."""
    from te2rules import explainer

    progress_bar, log = explainer.tqdm, explainer.log
    explainer.tqdm = iter
    explainer.log = logging.Logger("te2rules", logging.ERROR)
    try:
        yield
    finally:
        explainer.tqdm = progress_bar
        explainer.log = log


def _mine(forest: "RandomForest", ranks: list[list[int]], is_positive: np.ndarray) -> list[list[str]]:
    """Run the package at its default precision on a bounded number of candidates, and give each rule's clauses."""
    from te2rules.explainer import RuleBuilder

    class BoundedBuilder(RuleBuilder):
        def _get_join_indices(self, rules: list["Candidate"]) -> list[tuple[int, int]]:
            unexplained = set(self.positives_to_explain)

            def promise(rule: "Candidate") -> float:
                precision = is_positive[rule.decision_support].mean()
                return len(unexplained.intersection(rule.decision_support)) * precision

            self.candidate_rules = sorted(rules, key=promise, reverse=True)[:MAX_CANDIDATES]
            for rule in self.candidate_rules:
                rule.identity = sorted(rule.identity)[:MAX_SOURCES]
            return sorted(super()._get_join_indices(self.candidate_rules))

    with _silenced():
        rules = BoundedBuilder(forest, num_stages=N_STAGES).explain(ranks, is_positive.astype(int).tolist())
    return [rule.decision_rule for rule in rules]


def _conditions(
    clauses: list[str], matrix: np.ndarray, *, table: pd.DataFrame, encoder: Encoder | None
) -> tuple[Condition, ...]:
    """Clauses on ranks as conditions on the user's columns that pass the same rows, one for each column and side."""
    conditions = [
        _condition(j, above=above, passed=passed, table=table, encoder=encoder)
        for (j, above), passed in sorted(_passing_rows(clauses, matrix).items())
        if not passed.all()
    ]
    # Once a column's category is named, its other conditions say nothing more.
    named = {condition.column for condition in conditions if condition.operator == "=="}
    return tuple(condition for condition in conditions if condition.operator == "==" or condition.column not in named)


def _passing_rows(clauses: list[str], matrix: np.ndarray) -> dict[tuple[int, bool], np.ndarray]:
    """For each column of the matrix, and for ">" or "<=", the rows that pass all such clauses."""
    passing: dict[tuple[int, bool], np.ndarray] = {}
    for clause in clauses:
        name, operator, rank = clause.split()
        position, blanks = name.split("_")
        j = int(position)
        above = operator == ">"
        limit = np.append(-np.inf, _distinct(matrix[:, j]))[int(rank) - FIRST_RANK]
        goes_left = np.where(np.isnan(matrix[:, j]), blanks == "low", matrix[:, j] <= limit)
        passed = ~goes_left if above else goes_left
        passing[j, above] = passing.get((j, above), passed) & passed
    return passing


def _condition(j: int, *, above: bool, passed: np.ndarray, table: pd.DataFrame, encoder: Encoder | None) -> Condition:
    """The condition on the user's column that passes the same rows as a cut of the matrix's column `j`."""
    if encoder is None:
        name = table.columns[j]
    else:
        source = encoder.input_of_column[j]
        name = encoder.columns[source]
        levels = encoder.levels[source]
        if levels:
            first_column = np.searchsorted(encoder.input_of_column, source)
            return Condition(name, "==" if above else "!=", levels[j - first_column])
    values = as_numbers(table[name])
    is_below = ~passed if above else passed
    last_below = np.nanmax(values[is_below], initial=-np.inf)
    or_blank = bool(passed[np.isnan(values)].any())
    return Condition.cut(name, values, last_below=last_below, above=above, or_blank=or_blank)
