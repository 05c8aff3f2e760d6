from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from millsight import design_sample
from millsight.advise.plans.arrays import regular_fraction
from millsight.advise.plans.asking import Wishes
from millsight.advise.plans.sheet import make_sheet
from millsight.errors import UserError


def each(names, spec):
    return [f"{name}={spec}" for name in names]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("more", [[], ["x=0:1"]])
def test_three_factors_of_two_levels_in_eight_runs_are_the_full_factorial(seed, more):
    plan = design_sample(["A=100,200", "B=1,2", "C=10,20", *more], 8, seed)
    assert len(plan[["A", "B", "C"]].drop_duplicates()) == 8


@pytest.mark.parametrize(
    ("ranges", "rows"),
    [(each("abcd", "1,2,3"), 9), (each("abcdefg", "x,y"), 12), (["z=u,v", *each("abcde", "1,2,3")], 18)],
)
def test_listed_levels_are_orthogonal(ranges, rows):
    plan = design_sample(ranges, rows)
    assert all(np.ptp(pd.crosstab(plan[a], plan[b]).to_numpy()) == 0 for a, b in combinations(plan, 2))


@pytest.mark.parametrize(
    ("factors", "runs", "words"), [(5, 16, [0, 0]), (8, 16, [0, 14]), (9, 32, [0, 6]), (9, 16, [4, 14])]
)
def test_fractions_have_the_published_least_aberration(factors, runs, words):
    columns = regular_fraction(factors, runs).T
    assert [sum(np.ptp(np.prod(word, axis=0)) == 0 for word in combinations(columns, n)) for n in (3, 4)] == words


def test_a_plan_names_its_aliases_and_what_its_blocks_hide():
    half = make_sheet(Wishes(ranges=each("abcd", "1,2"), rows=8))
    assert "resolution IV" in half.findings[0].message and "a × b = c × d" in half.findings[1].message
    plan = design_sample(each("abc", "-1,1"), blocks=2)
    assert plan.Block.is_monotonic_increasing and abs(plan.Block.corr(plan.a * plan.b * plan.c)) == pytest.approx(1)
    assert "from the blocks" in make_sheet(Wishes(ranges=each("abc", "1,2"), blocks=4)).findings[1].message


def test_rows_count_replicates_and_centre_points_and_the_order_is_shuffled():
    options = {"ranges": each("ab", "0:4"), "rows": 11, "kind": "factorial", "replicates": 2, "centre_points": 3}
    plan = design_sample(**options)
    assert plan.value_counts().to_dict() == {(2, 2): 3, (0, 0): 2, (0, 4): 2, (4, 0): 2, (4, 4): 2}
    assert plan.equals(design_sample(**options)) and not plan.equals(design_sample(**options, seed=1))


@pytest.mark.parametrize(
    ("rows", "shape", "radii"),
    [(15, None, {0: 3, 2: 12}), (20, None, {0: 6, 1: 6, 3: 8}), (20, "rotatable", {0: 6, 1: 6, 1.06: 8})],
)
def test_surfaces_are_the_classical_ones_within_the_ranges(rows, shape, radii):
    plan = design_sample(each("abc", "-1:1"), rows, kind="surface", shape=shape)
    assert (plan**2).sum(axis=1).round(2).value_counts().to_dict() == radii


def test_an_optimal_plan_is_as_good_as_brute_force_finds():
    def determinant(points):
        a, b = np.transpose(points)
        F = np.column_stack([a**0, a, b, a * b, a**2, b**2])
        return np.linalg.det(F.T @ F)

    plan = design_sample(each("ab", "-1,0,1"), 6, kind="surface", constraints="a + b <= 1")
    allowed = [(a, b) for a in (-1, 0, 1) for b in (-1, 0, 1) if a + b <= 1]
    assert determinant(plan[["a", "b"]].to_numpy()) == pytest.approx(max(map(determinant, combinations(allowed, 6))))


@pytest.mark.parametrize("kind", ["space", "factorial", "screening", "surface", "mixture"])
def test_every_kind_keeps_its_constraints(kind):
    plan = design_sample(each("abc", "10:70"), 14, kind=kind, constraints="a / b <= 1.5")[["a", "b", "c"]]
    assert len(plan) == 14 and (plan.a / plan.b <= 1.5 + 1e-9).all() and plan.stack().between(10, 70).all()
    assert np.linalg.matrix_rank(plan) == 3
    assert kind != "mixture" or np.allclose(plan.sum(axis=1), 100)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rows": 3, "kind": "screening"}, "Too few rows: .* needs 4 or more, not 3"),
        ({"rows": 9, "kind": "surface"}, "Too few rows: .* needs 10 or more, not 9"),
        ({"rows": 8, "blocks": 5}, "Too few rows"),
        ({"rows": 9, "replicates": 2}, "Ask for 8 or 10"),
        ({"constraints": "a + b > 30"}, "No setting meets"),
        ({"kind": "mixture"}, "No setting meets"),
        ({"kind": "taguchi"}, "one of space"),
    ],
)
def test_a_plan_that_cannot_be_gets_one_message(options, message):
    with pytest.raises(UserError, match=message):
        design_sample(each("abc", "0:10"), **options)
