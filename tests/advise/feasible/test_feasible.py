import numpy as np
import pytest

from benchmarks.processes import PARTS, PROCESSES
from millsight.advise.controls import make_control
from millsight.advise.feasible.describing import describe
from millsight.bundle.practice.practice import learn_practice
from millsight.errors import UserError


def feasible_in(process, specs=None, constraints=()):
    """With no model, as a plan of experiments has none."""
    practice = learn_practice(PROCESSES[process].inputs(200, np.random.default_rng(0)))
    specs = specs or dict.fromkeys(practice.ranges)
    controls = [make_control(name, specs[name], practice.ranges[name], practice.pieces.get(name)) for name in specs]
    return describe(controls, [practice], constraints=constraints)


def draw(feasible, count=300):
    return feasible.table(feasible.sample(count, np.random.default_rng(0)))


@pytest.mark.parametrize("process", ["compound", "steel", "concrete", "coating"])
def test_the_plant_can_run_whatever_is_drawn(process):
    table = draw(feasible_in(process))
    assert len(table.drop_duplicates()) > 290
    assert PROCESSES[process].can_run(table).all()


def test_both_sides_of_a_gap_are_drawn():
    assert 0.1 < (draw(feasible_in("steel")).hardening == 30).mean() < 0.6


@pytest.mark.parametrize(
    "constraint",
    ["resin / fibre <= 0.9", "20 <= resin + solvent < 45", "filler * cure > 6000", "resin == 2 * fibre", "resin > 40"],
)
def test_constraints_hold_together_with_a_total(constraint):
    table = draw(feasible_in("compound", constraints=constraint))
    assert len(table) == 300
    assert PROCESSES["compound"].can_run(table).all()
    assert np.allclose(table.resin, 2 * table.fibre) if "==" in constraint else table.eval(constraint).all()


def test_a_repair_keeps_what_is_held_and_what_does_not_move():
    feasible = feasible_in("compound", dict.fromkeys(["fibre", "solvent"]))
    assert [column.name for column in feasible.others] == PARTS[:2]
    origin = np.array([[20.0, 15.03]])
    x = np.array([[28.0, 15.03]])
    for context in (np.array([[34.97, 30.0]]), None):  # Without the other parts, these keep their own sum.
        assert not feasible.allows(x, context, origin)[0]
        assert feasible.repair(x, context, origin, held=x != origin)[0] == pytest.approx([28, 7.03])


def test_the_users_own_steps_and_values_overrule_levels_but_steps_keep_out_of_gaps():
    table = draw(feasible_in("steel", {"valve": "0:0.1:0.05", "hardening": "0:900:10", "soak": None, "flow": "0:5000"}))
    assert set(table.valve) == {0, 0.05, 0.1}
    assert set(table.hardening) <= {30, *range(830, 901, 10)}
    assert table.flow.min() >= 4400
    assert [finding.kind for finding in feasible_in("steel", {"hardening": "200:400"}).findings] == ["bounds_in_gap"]


def test_a_conflict_names_only_its_own_rules():
    feasible = feasible_in("compound", constraints=["cure >= 130", "resin >= 45", "fibre + filler >= 60"])
    with pytest.raises(UserError, match=r"total.*is 100.*'resin >= 45'.*'fibre \+ filler >= 60' together") as caught:
        feasible.check()
    assert "cure" not in str(caught.value)


@pytest.mark.parametrize(
    ("constraint", "message"),
    [
        ("ovn <= 3", "names 'ovn'.*Did you mean 'oven'"),
        ("oven", "two sides"),
        ("oven != 3", "two sides"),
        ("1 < 2", "two numbers"),
        ("paint <= 2", "is a category"),
        ("print(oven) < 1", "cannot use"),
    ],
)
def test_a_mistyped_constraint_is_named(constraint, message):
    with pytest.raises(UserError, match=message):
        feasible_in("coating", constraints=constraint)
