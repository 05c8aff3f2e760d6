from itertools import product

import numpy as np
import pandas as pd
import pytest

from millsight.dataset.dataset import Roles
from millsight.dataset.roles import examine


def factorial():
    table = pd.DataFrame([*product([20, 80], [40, 50, 60])] * 3, columns=["infill", "speed"])
    return table.assign(y=table.infill / 2 + table.speed / 100 + np.random.default_rng(0).normal(0, 0.3, 18))


def stops(table, **roles):
    return any(finding.blocking for finding in examine(table, Roles("y", **roles)).findings)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("PtType", [1, 0, -1] * 6),
        ("CenterPt", [1] * 15 + [0] * 3),
        ("Blocks", [1] * 9 + [2] * 9),
        ("Block", ["Block 1"] * 9 + ["Block 2"] * 9),
        ("Std", np.random.default_rng(0).permutation(18) + 1),
        ("Run order", np.arange(18) // 3 + 1),
        ("Replicate", np.arange(18) // 6 + 1),
        ("Treatment", np.arange(18) % 6 + 1),
        ("Treatment", [f"T{k % 6}" for k in range(18)]),
        ("Pattern", ["−−", "−0", "−+", "+−", "+0", "++"] * 3),
        ("Variante", np.arange(18) % 6 + 1),
        ("UDI", np.arange(18) ** 2 + 21),
        ("piece", np.arange(18) ** 2 + 21),
    ],
)
def test_bookkeeping_and_serial_numbers_are_no_inputs_unless_the_user_says_so(name, values):
    table = factorial().assign(**{name: values})
    assert list(examine(table, Roles("y")).X) == ["infill", "speed"]
    assert name in examine(table, Roles("y", inputs=(name,))).X


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Treatment", ["none"] * 6 + ["anneal"] * 6 + ["quench"] * 6),
        ("Treatment", np.arange(18) // 6 + 1),
        ("Std", np.linspace(0.1, 0.9, 18) ** 2),
        ("Block", [300, 450, 600] * 6),
        ("spindle speed", np.arange(18) ** 2 * 7 + 900),
    ],
)
def test_true_inputs_with_such_names_stay(name, values):
    assert name in examine(factorial().assign(**{name: values}), Roles("y")).X


def test_a_planned_factor_is_no_copy_of_the_target():
    rng = np.random.default_rng(0)
    assert not stops(factorial()) and not stops(factorial()[1:])
    corners = [*product([-1, 1], repeat=2), (-1.41, 0), (1.41, 0), (0, -1.41), (0, 1.41), *[(0, 0)] * 5]
    surface = pd.DataFrame(corners, columns=["a", "b"])
    assert not stops(surface.assign(y=50 + 10 * surface.a + rng.normal(0, 0.3, 13)))
    cube = pd.DataFrame({name: rng.permutation(np.linspace(1, 2, 30)).round(3) for name in "ab"})
    assert not stops(cube.assign(y=50 + 10 * cube.a + rng.normal(0, 0.1, 30)))


def test_a_copy_or_a_verdict_in_an_experiment_still_stops_it():
    table = factorial()
    assert stops(table.assign(again=table.y * 2.2))
    rng = np.random.default_rng(1)
    table = pd.DataFrame([*product([1, 2], [4, 5, 6])] * 20, columns=["a", "b"])
    table["y"] = table.a + table.b + rng.normal(size=120)
    assert stops(table.assign(verdict=np.where(table.y > table.y.median(), "in", "out")))


def test_grades_say_what_was_assumed():
    table = factorial().sample(80, replace=True, random_state=0).assign(y=np.arange(80) % 4 + 1)
    said = {finding.kind: finding for finding in examine(table, Roles("y")).findings}
    assert "data.task=classification" in said["graded_target"].action
    classes = examine(table[1:], Roles("y", task="classification"))
    assert not classes.task.has_defect and any("stands out as the defect" in one.message for one in classes.findings)


@pytest.mark.parametrize("labels", [("fail", "fail", "pass"), ("streaky", "streaky", "OK"), ("NG", "NG", "A", "B")])
def test_a_common_defect_is_known_by_its_name(labels):
    table = factorial().sample(84, replace=True, random_state=0).assign(y=np.resize(labels, 84))
    data = examine(table, Roles("y"))
    assert data.task.has_defect and data.task.labels[data.task.defect] == labels[0]


def test_lost_runs_stop_nothing_and_a_verdict_stops_even_a_small_table():
    assert not stops(factorial().drop(index=[0, 6, 1, 4]))
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.normal(size=20), "y": rng.normal(size=20)})
    assert stops(table.assign(check=np.where(table.y > -0.4, "OK", "NG")))


def test_pieces_that_were_each_measured_twice_are_lots():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"Piece": np.arange(40) // 2, "a": rng.normal(size=40), "y": rng.normal(size=40)})
    data = examine(table, Roles("y"))
    assert list(data.X) == ["a"] and data.group_column == "Piece"
