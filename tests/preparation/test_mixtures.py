import numpy as np
import pandas as pd
import pytest

from millsight.explain import interaction_values
from millsight.models import AutoRegressor, LinearRegressor
from millsight.preparation.mixtures import find_mixtures
from tests import plants


def found(values):
    return [
        (mixture.parts.tolist(), mixture.total) for mixture in find_mixtures(values, np.ones(values.shape[1], bool))
    ]


@pytest.mark.parametrize(("total", "decimals"), [(1, 2), (100, 0), (100, 9), (250, 1)])
def test_a_total_is_found_among_other_columns_despite_a_typing_error(total, decimals):
    rng = np.random.default_rng(decimals)
    values = rng.normal(200, 5, (60, 7)).round(1)
    values[:, [0, 2, 3, 6]] = (total * rng.dirichlet([4, 3, 2, 0.5], 60)).round(decimals)
    values[7, 2] *= 10
    assert found(values) == [([0, 2, 3, 6], total)]


def test_two_recipes_are_two_totals_and_blank_parts_are_zeros():
    rng = np.random.default_rng(0)
    first = rng.multinomial(10, [0.5, 0.35, 0.15], 40) * 10.0
    values = np.hstack([np.where(first == 0, np.nan, first), rng.dirichlet([2, 2], 40).round(3)])
    assert sorted(found(values)) == [([0, 1, 2], 100), ([3, 4], 1)]


def test_steady_settings_and_nearly_fixed_totals_are_no_mixtures():
    rng = np.random.default_rng(0)
    assert found(rng.normal([900, 200, 50, 1], [1, 0.5, 0.2, 0.1], (40, 4)).round(1)) == []
    assert found(rng.dirichlet([9, 9, 9], 40) * rng.normal(2300, 70, (40, 1))) == []


def test_the_total_is_named_and_enforced_and_settles_a_blank():
    table, recipes = plants.mixture(60, seed=2)
    analysis = plants.trained(table, LinearRegressor())
    assert any("add up to a fixed total of 100" in finding.message for finding in analysis.data.findings)
    centre = recipes.mean().to_frame().T
    rows = pd.concat([centre * share for share in (0.8, 0.98, 1, 1.02, 1.2)], ignore_index=True)
    predicted = analysis.bundle.predict(rows, explain=True)
    assert predicted.out_of_range.tolist() == [True, True, False, True, True]
    assert "not 100" in predicted.out_of_range_reason[0]
    blank = analysis.bundle.predict(centre.assign(x1=np.nan))
    assert blank.iloc[0, :3].tolist() == pytest.approx(predicted.iloc[2, :3].tolist(), abs=0.1)


@pytest.mark.parametrize("kind", ["total", "sum column"])
def test_rounding_is_no_direction_to_learn_or_explain(kind):
    rng = np.random.default_rng(3)
    shares = rng.dirichlet([2, 2, 2], 90)
    y = 40 + 50 * shares[:, 0] + 120 * shares[:, 1] * shares[:, 2] + rng.normal(0, 0.1, 90)
    X = pd.DataFrame(shares.round(2), columns=list("abc"))
    if kind == "sum column":
        X["c"] = (shares[:, 0] + shares[:, 1]).round(2)
    model = AutoRegressor().fit(X, y)
    assert np.abs(model.predict(X.assign(c=X.c + 0.01)) - model.predict(X)).max() < 0.03 * np.ptp(y)
    assert np.abs(interaction_values(model, X[:20], X[:20]).values).max() < np.ptp(y)


def test_a_plan_and_many_runs_at_one_setpoint_have_no_total():
    plan = [(time, heat) for time in (50, 60, 70) for heat in (140, 150, 160)] + [(60, 150)] * 4
    for seed in range(20):
        held = np.random.default_rng(seed).normal([61, 149], 0.05, (25, 2)).round(1)
        assert find_mixtures(np.vstack([plan, held]), np.ones(2, dtype=bool)) == ()
