import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from millsight.errors import UserError
from millsight.explain.rules import distill
from millsight.explain.rules.extract import extract_rules


class Planted:
    """A classifier whose rules are known, and that keeps what it was asked."""

    def __init__(self, decide, classes=(False, True)):
        self.decide, self.classes_, self.calls = decide, np.array(classes), []

    def predict(self, X):
        self.calls.append(X)
        return np.asarray(self.decide(X))


def normal(rows, columns, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, columns))


def conditions(rules):
    return {frozenset((test.column, test.operator) for test in rule.conditions) for rule in rules}


def test_planted_rules_are_found_exactly():
    X, model = normal(900, 6), Planted(lambda X: ((X[:, 0] > 0.3) & (X[:, 1] <= -0.2)) | (X[:, 2] > 1.6))
    rules = extract_rules(model, X)
    assert conditions(rules) == {frozenset({("column_1", ">"), ("column_2", "<=")}), frozenset({("column_3", ">")})}
    assert (rules.predict(X) == model.predict(X)).all()


def test_an_interaction_without_main_effects_is_found():
    model, new = Planted(lambda X: X[:, 0] * X[:, 1] > 0), normal(1000, 5, seed=1)
    assert np.mean(extract_rules(model, normal(300, 5)).predict(new) == model.predict(new)) > 0.97


def test_categories_blanks_and_types_reach_the_model_as_given():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "speed [m/s]": np.where(rng.random(300) < 0.2, np.nan, rng.uniform(1000, 1001, 300)),
            "dye": pd.Categorical(rng.choice(["red", "blue", None], 300)),
            7: pd.array(rng.choice([1, 2, None], 300), dtype="Int64"),
            "lot": [f"L{k}" for k in range(300)],
            "wet": rng.random(300) < 0.5,
            "note": pd.Series(["a", None] * 150, dtype=object),
            "empty": np.nan,
        }
    ).set_axis(np.arange(300) // 2)
    model = Planted(lambda X: (~(X["speed [m/s]"] <= 1000.7) & (X["dye"] == "red")) | (X[7].isna() & X["wet"]))
    rules = extract_rules(model, X)
    assert all(asked.dtypes.equals(X.dtypes) for asked in model.calls)
    assert (rules.predict(X) == model.predict(X)).all()
    assert all(text in str(rules) for text in ('or blank) and dye is "red"', "7 is blank and wet > 0.5"))


def test_a_wide_table_stays_within_the_bound_on_cells():
    X, model = normal(200, 500), Planted(lambda X: (X[:, 400] > 0) & (X[:, 3] > 0))
    assert conditions(extract_rules(model, X)) == {frozenset({("column_401", ">"), ("column_4", ">")})}
    assert max(asked.size for asked in model.calls) <= distill.MAX_SYNTHETIC_CELLS


def test_rules_follow_a_forest_on_new_rows_better_than_a_tree_fitted_to_its_labels():
    X, new = normal(300, 8), normal(2000, 8, seed=1)
    forest = RandomForestClassifier(40, random_state=0).fit(X, X[:, :3].sum(axis=1) + normal(300, 1, 2)[:, 0] > 0.7)
    tree, rules = DecisionTreeClassifier(random_state=0).fit(X, forest.predict(X)), extract_rules(forest, X)
    assert np.mean(rules.predict(new) != forest.predict(new)) < 0.7 * np.mean(tree.predict(new) != forest.predict(new))
    assert rules == extract_rules(forest, X)


@pytest.mark.parametrize("limit", [1, 7])
def test_a_pipeline_gets_its_own_labels_within_the_limit(limit):
    X = pd.DataFrame(normal(200, 3) * 10 + 500, columns=["a", "b", "c"])
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(X, np.where(X.sum(axis=1) > 1505, "bad", "ok"))
    rules = extract_rules(model, X, positive="bad", max_conditions=limit)
    assert 1 <= sum(len(rule.conditions) for rule in rules) <= limit
    assert ({rule.label for rule in rules}, rules.default) == ({"bad"}, "ok")
    assert np.mean(rules.predict(X) == model.predict(X)) > 0.7


def test_every_class_but_the_commonest_gets_rules():
    X, model = normal(200, 2), Planted(lambda X: np.digitize(X[:, 0], [-1, 1]), classes=(0, 1, 2))
    assert (extract_rules(model, X).predict(X) == model.predict(X)).all()
    rules = extract_rules(model, X, positive=2)
    assert ([rule.label for rule in rules], rules.default) == ([2], 1)


@pytest.mark.parametrize("rows", [1, 50])
@pytest.mark.parametrize(("answer", "texts"), [(False, []), (True, ["always"])])
def test_a_constant_model(rows, answer, texts):
    rules = extract_rules(Planted(lambda X: np.full(len(X), answer)), normal(rows, 2))
    assert [str(rule) for rule in rules] == texts
    assert (rules.predict(normal(3, 2)) == answer).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "anchors"}, "distill or te2rules"),
        ({"positive": "bad"}, "no class 'bad'"),
        ({"max_conditions": 0}, "1 or more"),
        ({"max_conditions": "ten"}, "max_conditions"),
        ({"X": np.empty((0, 2))}, "rows and columns"),
        ({"X": pd.DataFrame(normal(9, 2), columns=["a", "a"])}, "named 'a'"),
        ({"model": LinearRegression().fit(normal(9, 2), np.arange(9))}, "classifier"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(UserError, match=message):
        extract_rules(**{"model": Planted(lambda X: X[:, 0] > 0), "X": normal(9, 2), **options})
