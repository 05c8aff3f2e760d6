"""Nothing that is learned sees the rows that score it. Each test runs twice, and must notice a leak that is put in."""

from dataclasses import replace
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from optuna.samplers import RandomSampler
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.feature_selection import SelectorMixin

from millsight.analysis.assessment import assess
from millsight.dataset.dataset import Roles
from millsight.dataset.roles import examine
from millsight.evaluation.splits import Folds
from millsight.models import LinearClassifier, LinearRegressor, SVRegressor
from millsight.preparation.encoder import Preparation
from millsight.recipe.recipe import Recipe
from millsight.recipe.tuning import Tuner, distribution
from millsight.recipe.validation import validate
from millsight.selectors import RFESHAP, SVRRFE, Boruta, Chi2, Lasso, MutualInfo, Pearson
from tests.samples import graded, mill

SPACE = {"C": distribution({"low": 0.01, "high": 100.0, "log": True})}
HALVES = Folds(count=2)
HELD_OUT = np.arange(60, 120)

pytestmark = pytest.mark.parametrize("leak", [False, True], ids=["as it is", "with a leak"])


@pytest.fixture
def one_fold(monkeypatch):
    """The same outer fold whatever the cells hold, so that two tables can be compared."""
    monkeypatch.setattr("millsight.recipe.validation.outer_splits", lambda data, folds: [(np.arange(60), HELD_OUT)])


def two_tables(*, classes=False):
    """They differ only in the held-out results, which follow `a` in the first and `b` in the second."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(120, 6)), columns=list("abcdef"))
    first = X.a + 0.3 * rng.normal(size=120)
    second = first.mask(X.index.isin(HELD_OUT), 3 * X.b - X.a)
    return [
        examine(X.assign(y=y > 0 if classes else y), Roles("y", time="none", defect="True" if classes else None))
        for y in (first, second)
    ]


def show_every_row(monkeypatch, step, data):
    """Hand one step of the recipe the whole table in place of its fold."""
    own_step = getattr(Recipe, step)

    def leaking(recipe, *arguments):
        def widened(argument):
            if not hasattr(argument, "splits"):
                return argument
            return replace(argument, X=data.X.to_numpy(), y=data.y, groups=data.groups)

        return own_step(recipe, *map(widened, arguments))

    monkeypatch.setattr(Recipe, step, leaking)


def sees_held_out_results(recipe, step, *, leak, classes=False):
    predictions = []
    for data in two_tables(classes=classes):
        with pytest.MonkeyPatch.context() as patch:
            if leak:
                show_every_row(patch, step, data)
            predictions.append(validate(recipe, data, HALVES).predicted)
    return not np.array_equal(*predictions)


@pytest.mark.parametrize(
    "selector", [RFESHAP(), SVRRFE(), MutualInfo(), Lasso(), Chi2(k=1), Pearson(), Boruta(max_iter=12)], ids=str
)
def test_no_selector_sees_the_held_out_results(one_fold, selector, leak):
    classes = isinstance(selector, Chi2)
    recipe = Recipe(LinearClassifier() if classes else LinearRegressor(), selector, cv=HALVES)
    assert sees_held_out_results(recipe, "_select", leak=leak, classes=classes) == leak


@pytest.mark.parametrize("step", ["_tune", "_fit_model"])
def test_neither_the_search_nor_the_model_sees_the_held_out_results(one_fold, step, leak):
    recipe = Recipe(SVRegressor(), search=Tuner(SPACE, RandomSampler, 8), cv=HALVES)
    assert sees_held_out_results(recipe, step, leak=leak) == leak


def test_scaling_and_filling_see_no_held_out_input(one_fold, monkeypatch, leak):
    first = two_tables()[0]
    others = first.X.index.isin(HELD_OUT[1:])
    second = replace(first, X=first.X.assign(a=first.X.a.mask(others, 50.0)))
    learn = Preparation.learn
    predictions = []
    for data in (first, second):
        if leak:
            monkeypatch.setattr(Preparation, "learn", lambda self, _, whole=data.X: learn(self, whole))
        predictions.append(validate(Recipe(SVRegressor()), data, HALVES).predicted[0])
    assert (predictions[0] != predictions[1]) == leak


@pytest.mark.parametrize(
    ("table", "model", "scores", "column"),
    [
        (mill(), LinearRegressor(), "quantity_scores", "upper"),
        (graded(), LinearClassifier(), "class_scores", "probability_fail"),
    ],
    ids=["intervals", "probabilities"],
)
def test_a_fold_is_calibrated_without_its_own_results(monkeypatch, table, model, scores, column, leak):
    data = examine(table, Roles("y"))
    validation = validate(Recipe(model), data, Folds())
    if leak:
        monkeypatch.setattr(
            f"millsight.analysis.{scores}.calibration_splits",
            lambda validation, parts: [(parts == part, parts >= 0) for part in np.unique(parts)],
        )
    test = validation.splits[0][1]
    changed = data.y.copy()
    changed[test] = np.roll(data.y[test], 1)
    before = assess(data, validation).predictions.query("fold == 1")
    after = assess(replace(data, y=changed), validation).predictions.query("fold == 1")
    assert (not before[column].equals(after[column])) == leak


def test_shuffled_labels_score_as_chance_after_selection(monkeypatch, leak):
    rng = np.random.default_rng(3)
    table = pd.DataFrame(rng.normal(size=(100, 300))).rename(columns=str)
    data = examine(table.assign(y=rng.permutation(np.arange(100) % 2)), Roles("y"))
    if leak:
        show_every_row(monkeypatch, "_select", data)
    metrics = assess(data, validate(Recipe(LinearClassifier(), Chi2(k=10), cv=HALVES), data, Folds(count=3))).metrics
    assert (metrics["cv_roc_auc"] > 0.62) == bool(metrics["beats_baseline"]) == leak


class Spy(SelectorMixin, RegressorMixin, BaseEstimator):
    """A selector or a model that notes any lot on both sides of a split. The first column marks the lot."""

    overlaps: ClassVar[list] = []

    def __init__(self, C=1.0, cv=None):
        self.C = C
        self.cv = cv

    def fit(self, X, y):
        self.n_features_in_ = X.shape[1]
        self.lots_ = set(X[:, 0])
        Spy.overlaps += [set(X[train, 0]) & set(X[test, 0]) for train, test in self.cv]
        return self

    def predict(self, X):
        Spy.overlaps.append(set(X[:, 0]) & self.lots_)
        return np.zeros(len(X))

    def _get_support_mask(self):
        return np.ones(self.n_features_in_, dtype=bool)


def test_groups_reach_every_split(monkeypatch, leak):
    table = mill(90).assign(lot=np.arange(90) // 3)
    table.insert(0, "marker", np.sqrt(table.lot + 2))
    if leak:
        monkeypatch.setattr(
            "millsight.recipe.rows.Rows.splits",
            lambda rows, within=slice(None): rows.cv.split(rows.y[within], is_classification=False),
        )
    Spy.overlaps.clear()
    validate(Recipe(Spy(), Spy(), Tuner(SPACE, RandomSampler, 2)), examine(table, Roles("y", group="lot")), Folds())
    assert len(Spy.overlaps) > 100
    assert any(Spy.overlaps) == leak
