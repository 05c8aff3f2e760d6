from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

from millsight.analysis.analysis import analyse_table
from millsight.bundle.held_out_errors import HeldOutErrors, class_scores, correlation_of, quantity_scores
from millsight.bundle.joint import JointChance, Requirement
from millsight.models import LinearRegressor

PLANTED = 0.8


def plant(rows=200, seed=0):
    rng = np.random.default_rng(seed)
    errors = rng.multivariate_normal([0, 0], [[1, PLANTED], [PLANTED, 1]], rows)
    table = pd.DataFrame({"speed": rng.normal(size=rows).round(3), "line": rng.choice(["A", "B"], rows)})
    return table.assign(a=0.5 * table.speed + errors[:, 0], b=errors[:, 1] - (table.line == "B"))


@cache
def model(target):
    return analyse_table(plant()[["speed", "line", target]], target, LinearRegressor()).bundle


def errors_of(table, target):
    known = table.reset_index(drop=True).dropna(subset=target)
    inputs = known.drop(columns=["a", "b"])
    return HeldOutErrors.of(quantity_scores(known[target].to_numpy()), positions=known.index.to_numpy(), inputs=inputs)


def test_the_joint_chance_is_what_happens_where_the_product_is_not():
    new = plant(20_000, seed=1)
    requirements = [Requirement(bundle=model("a"), low=0), Requirement(bundle=model("b"), high=-0.5)]
    codes = model("a").encoder_.codes(new)
    bands = [one.band(codes, one.bundle.encoder_.expand(codes)) for one in requirements]
    happened = ((new.a >= 0) & (new.b <= -0.5)).mean()
    assert JointChance(requirements)(bands).mean() == pytest.approx(happened, abs=0.03)
    assert (bands[0].probability * bands[1].probability).mean() > happened + 0.08


def test_a_model_of_format_1_counts_as_independent():
    old = replace(model("a"), held_out_errors=None)
    joint = JointChance([Requirement(bundle=old), Requirement(bundle=model("b"))])
    np.testing.assert_array_equal(joint.correlation, np.eye(2))


def test_rows_are_found_in_a_table_that_was_sorted_and_cut_but_not_in_another():
    table = plant(400)
    expected = table.a.corr(table.b)
    first = errors_of(table, "a")
    changed = errors_of(table.sort_values("speed").iloc[50:].assign(extra=1.0), "b")
    assert correlation_of([first, changed], [0, 0])[0, 1] == pytest.approx(expected, abs=0.06)
    assert abs(correlation_of([first, errors_of(plant(400, seed=1), "b")], [0, 0])[0, 1]) < 0.15


def test_replicates_pair_up_although_one_target_has_blanks():
    table = plant(400).drop(columns="speed")
    gappy = table.assign(b=table.b.mask(table.index % 7 == 0))
    found = correlation_of([errors_of(gappy, "a"), errors_of(gappy, "b")], [0, 0])[0, 1]
    assert found == pytest.approx(table.a.corr(table.b), abs=0.06)


def test_a_pass_or_fail_outcome_gives_the_correlation_of_what_lies_under_it():
    rng = np.random.default_rng(0)
    noise = rng.multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], 2000)
    rows = {"positions": np.arange(2000), "inputs": pd.DataFrame({"x": rng.normal(size=2000)})}
    quantity = HeldOutErrors.of(quantity_scores(noise[:, 0]), **rows)
    grade = HeldOutErrors.of(class_scores((noise[:, 1] > 1).astype(int), np.tile([0.841, 0.159], (2000, 1))), **rows)
    assert correlation_of([quantity, grade], [0, 0])[0, 1] == pytest.approx(0.6, abs=0.06)
    assert correlation_of([quantity, grade], [0, 1])[0, 1] == pytest.approx(-0.6, abs=0.06)
