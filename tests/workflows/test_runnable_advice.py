"""Totals, recipes, constraints, chances and prices in `suggest` and `design best`, against the simulators' laws."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog
from scipy.stats import norm
from sklearn.linear_model import LinearRegression

from benchmarks.processes import PARTS, PROCESSES
from millsight import design_best, suggest
from millsight.assembly.assembly import Assembly
from millsight.dataset.dataset import Roles
from millsight.dataset.spec import Spec
from millsight.errors import UserError
from millsight.workflows.design import DesignBestRequest, run_design_best
from millsight.workflows.workspace import Workspace
from tests.advise import mills
from tests.advise.mills import DAMP, HEAT, HUM, OIL, PASSES, linear_model

NEW = mills.press(40, seed=1)
HELD = {OIL: "thin", PASSES: 4}


def moved(advice):
    return advice[advice.status.isin(["changed", "improved"])]


@pytest.mark.parametrize("is_format_1", [False, True])
@pytest.mark.parametrize("name", ["compound", "steel", "concrete", "coating"])
def test_the_plant_can_run_all_that_is_advised(name, is_format_1):
    process = PROCESSES[name]
    target, outcome = next(iter(process.outcomes.items()))
    model = replace(linear_model(name, target), practice=None) if is_format_1 else linear_model(name, target)
    rows = process.simulate(12, seed=1)
    advice = moved(suggest(model, rows, process.controls, outcome.low, constraints=process.constraints))
    designs = design_best(model, "min" if is_format_1 else "max", count=1, constraints=process.constraints)
    advised = pd.concat([advice[advice.get("flow", advice.status) != 0], designs])
    assert len(advice) >= 3
    assert process.can_run(advised).all()
    assert all(advised.eval(constraint).all() for constraint in process.constraints)


def test_a_part_is_traded_for_one_other_and_cannot_move_alone(caplog):
    model, rows = linear_model("compound", "strength"), PROCESSES["compound"].simulate(12, seed=1)
    advice = suggest(model, rows, PARTS, 46)
    assert (advice[PARTS] != rows[PARTS]).sum(axis=1)[advice.status == "changed"].median() == 2
    assert moved(suggest(model, rows, "fibre", 46)).empty and "cannot move alone" in caplog.text


def test_every_row_gets_its_true_chance_and_a_narrow_limit_an_improvement():
    advice = suggest(mills.gloss_model(), NEW, [HEAT, DAMP], min=48, max=50.5)
    for chance, rows in ((advice.probability_in_spec, advice), (advice.probability_in_spec_before, NEW)):
        true = norm.cdf(50.5 - mills.true_gloss(rows)) - norm.cdf(48 - mills.true_gloss(rows))
        assert np.abs(chance - true).mean() < 0.05
    improved = advice[advice.status == "improved"]
    assert len(improved) > 25 and "changed" not in set(advice.status)
    assert improved.probability_in_spec.median() > 0.7
    assert (improved.probability_in_spec > improved.probability_in_spec_before + 0.04).all()


def test_limits_default_to_the_saved_specification():
    model = replace(mills.gloss_model(), spec=Spec(low=52))
    pd.testing.assert_frame_equal(suggest(model, NEW, HEAT), suggest(mills.gloss_model(), NEW, HEAT, 52))
    with pytest.raises(UserError, match=r"crossed.*specification is at least 52"):
        suggest(model, NEW, HEAT, max=40)


def test_a_stated_limit_replaces_the_saved_one():
    model = replace(mills.gloss_model(), spec=Spec(low=52))
    assert design_best(model, count=1, limits={model: None}).prediction[0] > 52
    assert design_best(model, "max", count=1, limits={model: (None, 45)}).prediction[0] < 45


def test_a_limit_protects_another_outcome():
    process = PROCESSES["compound"]
    arguments = (linear_model("compound", "strength"), process.simulate(15, seed=1), ["fibre", "solvent", "resin"], 48)
    careless = suggest(*arguments)
    careful = suggest(*arguments, limits={linear_model("compound", "viscosity"): (35, 50)})
    assert process.outcomes["viscosity"].holds(careless[careless.status == "changed"]).mean() < 0.7
    changed = careful[careful.status == "changed"]
    assert len(changed) >= 5 and process.outcomes["viscosity"].holds(changed).all()
    assert (changed.probability_in_spec >= 0.895).all() and (changed.viscosity_upper <= 50).all()


def test_the_cheaper_change_is_preferred():
    dear_heat = suggest(mills.gloss_model(), NEW, [HEAT, PASSES], 50, costs={HEAT: 10, PASSES: 1})
    dear_passes = suggest(mills.gloss_model(), NEW, [HEAT, PASSES], 50, costs={HEAT: 0.1, PASSES: 50})
    assert dear_heat[HEAT].sum() < dear_passes[HEAT].sum() - 50
    added = 10 * (dear_heat[HEAT] - NEW[HEAT]) + dear_heat[PASSES] - NEW[PASSES]
    assert dear_heat.added_cost.to_numpy() == pytest.approx(added.to_numpy())


def test_a_constraint_may_name_a_column_that_only_the_new_table_has():
    table = NEW.assign(ceiling=np.linspace(-5, 15, len(NEW)))
    advice = moved(suggest(mills.gloss_model(), table, HEAT, 50, constraints=f"`{HEAT}` <= ceiling"))
    assert len(advice) > 5 and (advice[HEAT] <= advice.ceiling).all()


def test_a_constraint_holds_in_every_component_of_a_batch():
    advice = moved(
        suggest(mills.shade_model(), mills.dye_house(12, seed=1), "dye", max=33, constraints="dye / kg >= 1.5")
    )
    assert len(advice) > 5 and (advice.dye / advice.kg >= 1.5).all()


def test_the_shares_of_a_batchs_components_keep_their_total():
    table = mills.dye_house(80).drop(columns="bath")
    table["kg"] = 100 * table.kg / table.groupby("mix").kg.transform("sum")
    table["tone"] = np.random.default_rng(0).uniform(0, 20, len(table))
    table["shade"] = (table.tone * table.kg / 100).groupby(table.mix).transform("sum") + table.shade / 50
    model = mills.fit(table.drop(columns="dye"), Roles("shade"), LinearRegression(), Assembly(key="mix", weight="kg"))
    advice = moved(suggest(model, table[table.mix < "M2"], "kg", max=10))
    assert advice.mix.nunique() >= 2
    assert advice.groupby("mix").kg.sum().to_numpy() == pytest.approx(100)


def test_the_stated_risk_is_the_true_one_where_failure_has_several_causes():
    process = PROCESSES["weld"]
    advice = suggest(linear_model("weld", "grade"), process.simulate(100, seed=1), process.controls)
    changed = moved(advice)
    assert len(changed) > 20 and process.outcomes["grade"].holds(changed).mean() >= 0.9
    assert changed.probability_in_spec.mean() == pytest.approx(process.chance(changed).mean(), abs=0.07)


@pytest.fixture(scope="module")
def cheapest():
    limits = {mills.gloss_model(): (55, None)}
    request = DesignBestRequest(aim="cheapest", limits=limits, costs={HEAT: 1, DAMP: -6}, fixed=HELD)
    return run_design_best(request, Workspace())


def test_the_cheapest_design_is_the_linear_programmes(cheapest):
    best = cheapest.table.iloc[0]
    gloss = mills.true_gloss(cheapest.table)[0]
    equally_safe = linprog([1, -6], [[-0.5, 4]], [58 - gloss], bounds=[(-20, 20), (0, 5)])
    assert best.cost == pytest.approx(equally_safe.fun, abs=0.3)
    assert 55 < gloss < 58 and best.meets_limits
    assert best[HUM] == pytest.approx(mills.press()[HUM].median(), abs=0.05)


def test_near_misses_and_the_trade_off_come_with_their_chances(cheapest):
    misses = cheapest.near_misses
    assert len(misses) and (misses.cost < cheapest.table.cost[0]).all()
    assert misses.probability_in_spec.to_numpy() == pytest.approx(norm.cdf(mills.true_gloss(misses) - 55), abs=0.2)
    assert "near_miss" in [finding.kind for finding in cheapest.findings]
    curve = cheapest.trade_off
    assert len(curve) > 8 and curve.cost.is_monotonic_increasing and curve.probability_in_spec.is_monotonic_increasing


def test_the_best_design_ties_with_itself_and_is_less_sure_than_a_usual_row():
    best = design_best(mills.flow_model(), "max", count=1)
    plain = mills.flow_model().predict(best)
    assert best.tied_with_best[0] and "probability_in_spec" not in best
    assert best.lower[0] < plain.lower[0] and best.upper[0] > plain.upper[0]


def test_a_part_that_the_model_does_not_use_still_makes_up_the_total():
    table = PROCESSES["compound"].simulate().drop(columns="viscosity")
    model = linear_model("compound", "strength")
    narrow = mills.fit(table[["fibre", "resin", "strength"]], Roles("strength"), LinearRegression())
    designs = design_best(replace(narrow, practice=model.practice), "max", count=1)
    assert PROCESSES["compound"].can_run(designs).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"constraints": ["damp >= 3", "damp + passes <= 3"]}, r"'damp >= 3' and .* 'damp \+ passes <= 3' together"),
        ({"constraints": "damp >= 30"}, "'damp >= 30', with damp from"),
        ({"constraints": "dampp >= 3"}, "Did you mean 'damp'"),
        ({"costs": "dampp=3"}, "Did you mean 'damp'"),
        ({"costs": "oil=3"}, "is a category"),
        ({"costs": "damp"}, "COLUMN=PRICE"),
        ({"min": 60, "max": 50}, "crossed"),
    ],
)
def test_both_commands_name_a_conflict(options, message):
    with pytest.raises(UserError, match=message):
        suggest(mills.gloss_model(), NEW, [DAMP, PASSES], **{"min": 50} | options)
    with pytest.raises(UserError, match=message):
        design_best(mills.gloss_model(), **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [({}, "Name the model"), ({"cheapest": True}, "needs the price"), ({"cheapest": True, "costs": "a=1"}, "a limit")],
)
def test_a_design_needs_an_aim(options, message):
    with pytest.raises(UserError, match=message):
        design_best(**options)


@pytest.mark.system
def test_both_commands_write_a_page_and_a_summary_sheet():
    model = replace(linear_model("compound", "strength"), spec=Spec(low=48))
    process = PROCESSES["compound"]
    suggest(model, process.simulate(5, seed=1), PARTS, output="a.xlsx", page="a.html")
    design_best(model, cheapest=True, costs=process.prices, count=1, output="b.xlsx", page="b.html")
    for name in "ab":
        assert "resin + filler + fibre + solvent is 100" in Path(f"{name}.html").read_text(encoding="utf-8")
        _, summary = pd.read_excel(f"{name}.xlsx", sheet_name=None, header=None, engine="calamine").values()
        assert "strength at least 48" in summary[1].tolist()
    assert "Near misses" in Path("b.html").read_text(encoding="utf-8")


def test_an_input_whose_effect_is_only_chance_stays_at_its_usual_value_in_the_cheapest_design():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"cement": rng.uniform(200, 400, 80), "sand": rng.uniform(600, 800, 80)}).round()
    noise = rng.normal(0, 1.5, 80)
    noise -= LinearRegression().fit(table, noise).predict(table)
    chance_effect = 3.2 / np.sqrt(80) * noise.std() * (table.sand - table.sand.mean()) / table.sand.std()
    table["strength"] = 0.15 * table.cement + noise + chance_effect
    model = mills.fit(table, Roles("strength"), LinearRegression())
    best = design_best(cheapest=True, limits={model: (40, None)}, costs={"cement": 1}, count=1)
    assert best.sand[0] == pytest.approx(table.sand.median(), abs=5)
