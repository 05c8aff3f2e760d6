import logging
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from xgboost import XGBClassifier

from millsight.errors import UserError
from millsight.explain.rules import te2rules
from millsight.explain.rules.extract import extract_rules
from millsight.models import ForestClassifier, XGBoostClassifier
from millsight.preparation.encoder import Preparation

pytest.importorskip("te2rules")

MODELS = [
    RandomForestClassifier(15, random_state=0),
    XGBClassifier(n_estimators=15, max_depth=3, n_jobs=1),
]


def rounded(blanks=0.0):
    """One decimal, either side of 0 and of 10, few defects, and the names that the package misreads."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(5, 8, (250, 4)).round(1), columns=["x1", "x2", "x3", "x4"])
    y = X["x1"] - X["x2"].abs() + rng.normal(0, 3, 250) > 6
    return X.mask(rng.random(X.shape) < blanks), y.astype(int)


def check(model, X, **options):
    rules, predicted = extract_rules(model, X, method="te2rules", **options), model.predict(X)
    assert min(np.mean(predicted[rule.covers(X)] == rule.label) for rule in rules) >= 0.95
    assert rules.covers(X)[predicted == rules[0].label].mean() >= 0.95
    return rules


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("blanks", [0.0, 0.15])
def test_shown_rules_keep_the_promised_precision_silently(model, blanks, capfd, caplog):
    X, y = rounded(blanks)
    with caplog.at_level(logging.INFO):
        check(model.fit(X, y), X)
    assert capfd.readouterr() == ("", "")
    assert not caplog.records


def test_the_packages_progress_bars_and_log_are_put_back():
    from te2rules import explainer

    before = (explainer.tqdm, explainer.log)
    X, y = rounded()
    extract_rules(MODELS[1].fit(X, y), X, method="te2rules")
    assert (explainer.tqdm, explainer.log) == before


def test_rules_for_the_first_class_of_text_labels():
    X, y = rounded()
    model = GradientBoostingClassifier(n_estimators=15, random_state=0).fit(X.to_numpy(), np.where(y, "bad", "ok"))
    assert check(model, X.to_numpy(), positive="bad").default == "ok"


@pytest.mark.parametrize("estimator", [ForestClassifier(15), XGBoostClassifier(15)])
def test_a_recipe_gets_rules_in_the_users_columns_and_units(estimator):
    X, y = rounded(0.1)
    X = (X * 100).add_suffix(" [°C]").assign(dye=np.resize(["red", "blue", None], 250))
    encoder = Preparation("minmax", cap_outliers=1.0).learn(X)
    estimator.fit(encoder(X), y | (X["dye"] == "red"))
    recipe = SimpleNamespace(
        predict=lambda table: (estimator.predict_proba(encoder(table))[:, 1] > 0.3).astype(int),
        classes_=np.arange(2),
        encoder_=encoder,
        model_=estimator,
    )
    assert 'dye is "red"' in str(check(recipe, X))


def test_it_matches_the_package_where_the_package_has_no_fault():
    from te2rules.explainer import ModelExplainer

    X, y = rounded()
    X = X.rank(method="dense").to_numpy() + 1000
    forest = MODELS[0].fit(X, y)
    package = ModelExplainer(forest, list("abcd"))
    package.explain(X.tolist(), forest.predict(X).tolist())
    rules = extract_rules(forest, X, method="te2rules")
    assert rules.predict(X).tolist() == package.predict(X)
    assert len(rules) == len(package.rules)


def test_joins_are_bounded_when_no_short_rule_exists(monkeypatch):
    from te2rules.rule import Rule

    joins, join = [], Rule.join
    monkeypatch.setattr(Rule, "join", lambda *pair: joins.append(1) or join(*pair))
    monkeypatch.setattr(te2rules, "MAX_CANDIDATES", 40)
    X = np.random.default_rng(0).normal(size=(300, 20))
    extract_rules(XGBClassifier(n_estimators=40, max_depth=2, n_jobs=1).fit(X, X.sum(axis=1) > 0), X, method="te2rules")
    assert 0 < len(joins) <= (te2rules.N_STAGES - 1) * 40**2


def test_a_model_that_flags_nothing_has_no_rules():
    X, y = rounded()
    assert len(extract_rules(XGBClassifier(n_estimators=2, gamma=1e6).fit(X, y), X, method="te2rules")) == 0


def test_other_models_and_a_missing_package_are_refused(monkeypatch):
    X, y = rounded()
    with pytest.raises(UserError, match=r"LogisticRegression.*distill"):
        extract_rules(LogisticRegression().fit(X, y), X, method="te2rules")
    monkeypatch.setitem(sys.modules, "te2rules", None)
    with pytest.raises(UserError, match="pip install"):
        extract_rules(MODELS[0].fit(X, y), X, method="te2rules")
