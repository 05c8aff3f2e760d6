"""Windows are judged by the laws that made the simulated tables."""

import re
from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, ndtr

from benchmarks.processes import PAINTS, PARTS, PROCESSES
from millsight import design_window
from millsight.analysis.analysis import analyse_table
from millsight.dataset.dataset import Roles
from millsight.dataset.spec import Spec
from millsight.errors import UserError
from millsight.models import LinearClassifier, LinearRegressor

NOISE = 0.3
DAMP_SPREAD = 1.0
SPREAD = np.hypot(NOISE, DAMP_SPREAD)  # Of the gloss, at fixed settings.
CONTROLS = ["heat", "speed"]


@cache
def model(target="gloss"):
    """gloss = heat + 2 speed + damp, which varies by itself. Wear is the speed, and cold batches crack."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(0, 10, (400, 3)).round(2), columns=[*CONTROLS, "dust"])
    table["damp"] = rng.normal(0, DAMP_SPREAD, len(table)).round(2)
    results = {
        "gloss": table.heat + 2 * table.speed + table.damp + rng.normal(0, NOISE, len(table)),
        "wear": table.speed + rng.normal(0, NOISE, len(table)),
        "grade": np.where(rng.random(len(table)) < crack_risk(table.heat), "cracked", "sound"),
    }
    learner = LinearClassifier() if target == "grade" else LinearRegressor()
    return analyse_table(table.assign(**{target: results[target]}), Roles(target), learner).bundle


@cache
def plant(name):
    return PROCESSES[name].train(next(iter(PROCESSES[name].outcomes)), model=LinearRegressor())


def crack_risk(heat):
    return expit(2 * (2 - heat))


def grid(heat, speed):
    shares = (np.arange(24) + 0.5) / 24
    return np.meshgrid(*(low + shares * (high - low) for low, high in (heat, speed)))


def gloss_chance(heat, speed, low=12, high=22):
    return ndtr((high - heat - 2 * speed) / SPREAD) - ndtr((low - heat - 2 * speed) / SPREAD)


def ranges(window):
    return window.set_index("control")[["low", "high"]].apply(tuple, axis=1)


@pytest.mark.parametrize("level", [0.8, 0.97])
def test_a_window_passes_at_its_level_and_is_nearly_the_largest(level):
    window = design_window(model(), CONTROLS, 12, 22, level=level)
    assert list(window) == ["control", "low", "target", "high", "probability_in_spec"]
    assert (window.low < window.target).all() and (window.target < window.high).all()
    true_rate = gloss_chance(*grid(*ranges(window))).mean()
    assert level - 0.02 < true_rate == pytest.approx(window.probability_in_spec[0], abs=0.02)

    halves = product(np.linspace(0.1, 5, 40), np.linspace(0.1, 4, 40))  # The best are centred on a gloss of 17.
    largest = max(4 * a * b for a, b in halves if gloss_chance(*grid((5 - a, 5 + a), (6 - b, 6 + b))).mean() >= level)
    assert (window.high - window.low).prod() > 0.65 * largest


def test_the_page_owns_up_to_the_worst_corner():
    window = design_window(model(), CONTROLS, 12, 22, page="window.html")
    worst = min(gloss_chance(*corner) for corner in product(*ranges(window)))
    stated = re.search(r"worst corner.*? it is (\d+)%", Path("window.html").read_text(encoding="utf-8"))[1]
    assert int(stated) / 100 == pytest.approx(worst, abs=0.06)


def test_no_edge_of_a_window_is_much_riskier_than_its_level():
    """By the average alone, the range would go on to where half the batches fail."""
    window = design_window(model("wear"), "speed", max=8)
    assert 0.65 < ndtr((8 - window.high[0]) / NOISE) < 0.9


def test_where_other_inputs_vary_too_much_the_answer_is_the_best_chance(caplog):
    window = design_window(model(), CONTROLS, 16, 18)
    best = gloss_chance(5, 6, low=16, high=18)
    assert window[["low", "high"]].isna().all(axis=None) and "No window exists" in caplog.text
    assert window.probability_in_spec[0] == pytest.approx(best, abs=0.04)
    assert gloss_chance(*window.target, low=16, high=18) > best - 0.02
    assert design_window(model(), [*CONTROLS, "damp"], 16, 18).low.notna().all()


def test_other_outcomes_and_a_pass_or_fail_model_must_all_pass_together():
    window = design_window(model(), CONTROLS, 12, 22, limits={model("wear"): (None, 6), model("grade"): None})
    heat, speed = grid(*ranges(window))
    chances = gloss_chance(heat, speed) * ndtr((6 - speed) / NOISE) * (1 - crack_risk(heat))
    assert 0.88 < chances.mean() < 0.96


def test_a_highest_risk_raises_the_level():
    window = design_window(model("grade"), "heat", max=0.02)
    assert window.probability_in_spec[0] >= 0.975 and window.high[0] > 9.9
    assert crack_risk(np.linspace(*ranges(window).heat)).mean() < 0.03


def test_limits_default_to_the_saved_specification_and_a_seed_fixes_the_window():
    saved = design_window(replace(model(), spec=Spec(12, 22)), CONTROLS)
    pd.testing.assert_frame_equal(saved, design_window(model(), CONTROLS, 12, 22))


def test_bounds_steps_and_constraints_hold_in_every_corner():
    window = design_window(model(), ["heat=2:9:0.5", "speed", "dust"], 12, 22, constraints="heat / speed <= 1")
    heat, speed, dust = ranges(window)
    assert heat[1] <= speed[0] and 2 <= heat[0] < heat[1] and not (window.iloc[0, 1:4] % 0.5).any()
    assert np.ptp(dust) > 9.8  # It does not matter.


def test_in_an_equation_one_control_follows_the_others():
    window = design_window(model(), CONTROLS, 12, 22, constraints="heat + speed == 11")
    heat, speed = ranges(window)
    assert [heat[0] + speed[1], window.target.sum(), heat[1] + speed[0]] == pytest.approx([11] * 3)
    assert np.ptp(heat) > 3


def test_one_part_of_a_recipe_makes_up_the_rest():
    window = design_window(plant("compound"), PARTS, min=44).set_index("control")
    others = window.drop(index="resin")
    assert window.target.sum() == pytest.approx(100) and (window.high - window.low > 3).all()
    assert [window.low.resin + others.high.sum(), window.high.resin + others.low.sum()] == pytest.approx([100, 100])
    assert window.high.resin <= plant("compound").ranges["resin"]["high"]


def test_a_window_keeps_to_levels_and_to_one_side_of_a_gap(caplog):
    window = design_window(plant("steel"), ["carbon", "hardening", "valve"], min=720).set_index("control")
    assert 825 <= window.low.hardening < window.high.hardening <= 900
    assert set(window.loc["valve", ["low", "target", "high"]]) <= {0, 0.1}
    assert "for such batches only" in caplog.text  # Batches that were not hardened had no soak.


def test_a_named_recipe_keeps_its_amounts():
    window = design_window(plant("coating"), ["paint", "binder", "oven", "coats"], min=50).set_index("control")
    assert window.low.paint == window.target.paint == window.high.paint
    binder = PAINTS[window.target.paint][1]
    assert [window.low.binder, window.high.binder] == pytest.approx([binder, binder], abs=0.21)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min": None}, "Say what 'gloss' must be"),
        ({"max": 5}, "crossed"),
        ({"controls": "heet"}, "Did you mean 'heat'"),
        ({"controls": []}, "Name 1 to"),
        ({"level": 90}, "such as 0.9, not 90"),
        ({"level": float("nan")}, "such as 0.9, not nan"),
        ({"constraints": ["heat >= 6", "heat + speed <= 5"]}, "'heat >= 6' and the constraint 'heat . speed <= 5'"),
        ({"page": "window.pdf"}, "end its name in .html"),
    ],
)
def test_a_mistake_gets_one_message_and_writes_nothing(options, message):
    with pytest.raises(UserError, match=message):
        design_window(model(), **{"controls": CONTROLS, "min": 12, "output": "window.csv"} | options)
    assert not list(Path().iterdir())


def test_an_idle_setting_of_an_optional_step_is_usual_for_the_rows_that_had_the_step():
    rng = np.random.default_rng(0)
    is_hardened = np.arange(300) % 20 >= 9
    table = pd.DataFrame({"oven": np.where(is_hardened, rng.uniform(820, 870, 300).round(), 30)})
    table["carbon"] = rng.uniform(0, 1, 300).round(2)
    table["strength"] = 10 * is_hardened + 10 * table.carbon + rng.normal(0, 1, 300)
    steel = analyse_table(table, Roles("strength"), LinearRegressor()).bundle
    oven = design_window(steel, ["oven", "carbon"], min=9).iloc[0]
    assert (oven.low, oven.high) == (820, 870) and oven.target == pytest.approx(845, abs=5)
