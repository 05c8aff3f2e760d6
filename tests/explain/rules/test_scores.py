import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold
from sklearn.tree import DecisionTreeClassifier

from millsight.explain.rules.conditions import Condition
from millsight.explain.rules.extract import extract_rules
from millsight.explain.rules.rule_list import Rule, RuleList
from millsight.explain.rules.scores import score_rules

X = pd.DataFrame({"heat": np.arange(100.0), "speed": np.arange(100.0) % 7})
DEFECT = X["heat"].to_numpy() >= 80
EVEN, ODD = np.arange(0, 100, 2), np.arange(1, 100, 2)


def above(*limits):
    return RuleList(tuple(Rule((Condition(column, ">", limit),), 1) for column, limit in limits), 0, tuple(X.columns))


def test_figures_match_a_count_by_hand():
    folds = [(above(("heat", 75.5)), EVEN), (above(("heat", 85.5)), ODD)]
    products = pd.Series(np.where(X["heat"] < 90, "A", "B"), index=X.index + 5)
    report = score_rules(above(("heat", 79.5), ("speed", 5.5)), folds, X, DEFECT, DEFECT, products)
    assert report.table.iloc[0].tolist() == ["heat > 79.5", 20, 1.0, 1.0, 19, 17 / 19, 17 / 20, True]
    assert report.table.loc[1, ["share of folds", "held-out rows", "holds up"]].tolist() == [0, 0, False]
    assert report.metrics == {"precision": 17 / 19, "coverage": 17 / 20, "fidelity": 0.95}
    assert report.by_product.iloc[:, 1:].to_numpy().tolist() == [["A", 9, 7 / 9, 10 / 90], ["B", 10, 1.0, 1.0]]
    assert report.verdict.startswith("Rules that hold up: 1 of 2, covering 85%")


def test_rows_that_no_fold_holds_out_are_not_scored():
    rules = above(("heat", 79.5))
    report = score_rules(rules, [(rules, ODD)], X, DEFECT, DEFECT & (np.arange(100) % 2 == 1), None)
    assert report.metrics == {"precision": 1, "coverage": 1, "fidelity": 1}
    assert report.by_product is None


def test_no_rules_is_a_result():
    report = score_rules(above(), [(above(), EVEN), (above(), ODD)], X, DEFECT, DEFECT, X["speed"])
    assert report.table.empty and report.by_product.empty
    assert report.metrics["coverage"] == 0 and np.isnan(report.metrics["precision"])
    assert report.verdict.startswith("No rule holds up")


@pytest.mark.parametrize(("signal", "holds"), [(0, False), (3, True)])
def test_rules_hold_up_only_where_there_is_a_cause(signal, holds):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 6))
    defect, flagged, folds = signal * (X[:, 0] - 0.3) + rng.normal(size=200) > 0.4, np.zeros(200, bool), []
    tree = DecisionTreeClassifier(max_depth=3, random_state=0)
    for train, test in KFold(5).split(X):
        flagged[test] = tree.fit(X[train], defect[train]).predict(X[test])
        folds.append((extract_rules(tree, X[train]), test))
    report = score_rules(extract_rules(tree.fit(X, defect), X), folds, X, defect, flagged, None)
    assert report.table["training precision"].max() > 0.7
    assert report.table["holds up"].any() == holds
