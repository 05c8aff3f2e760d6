import re

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

from millsight.advise.corrections.brief import Brief
from millsight.advise.corrections.corrections import find_corrections
from millsight.advise.designs.best import find_designs
from millsight.advise.designs.problem import pose
from millsight.advise.goals.asking import goal_of
from millsight.dataset.dataset import Roles
from millsight.errors import UserError
from tests.advise import mills
from tests.advise.mills import DAMP, HEAT, HUM, OIL, PASSES


def correct(controls, **limits):
    model = mills.gloss_model()
    return find_corrections(Brief(goal=goal_of(model, **limits), controls=controls), model.read(mills.press(3)))


def test_corrections_hand_back_what_their_controls_found_and_log_nothing(caplog):
    [finding] = correct({DAMP: (100, 500), HEAT: None}, low=50).findings
    assert (finding.kind, finding.columns) == ("bounds_outside_training", (DAMP,))
    assert correct(DAMP, low=50).findings == ()
    assert not caplog.records


def test_designs_hand_back_what_cannot_be_done_and_log_nothing(caplog):
    model = mills.gloss_model()
    limits = {"again": goal_of(model, low=500)}
    problem = pose(goal_of(model), aim=1000, fixed=(), bounds={DAMP: (100, 500)}, limits=limits)
    kinds = [finding.kind for finding in find_designs(problem, count=1).findings]
    assert kinds == ["bounds_outside_training", "designs_out_of_range", "limits_missed", "value_not_reached"]
    assert not caplog.records


@pytest.mark.parametrize(("controls", "options"), [([], ["--control"]), (DAMP, ["--min", "--max"])])
def test_an_error_carries_its_options_as_remedies(controls, options):
    with pytest.raises(UserError) as caught:
        correct(controls)
    assert [remedy.setting for remedy in caught.value.remedies] == options
    assert "--" not in caught.value.message


def test_an_unreachable_row_names_the_outcome_that_cannot_be_reached():
    """Gloss is furthest from its limit at first, but heat mends that. Nothing that may move mends the wear."""
    table = mills.press()
    table["wear"] = table[DAMP] + np.random.default_rng(1).normal(0, 0.3, len(table))
    wear = mills.fit(table.drop(columns="gloss"), Roles("wear"), LinearRegression())
    row = mills.press(1).assign(**{HEAT: -19.0, PASSES: 3, OIL: "thin", DAMP: 3.0})
    brief = Brief(goal=goal_of(mills.gloss_model(), low=45), controls=HEAT, limits={"wear": goal_of(wear, high=2.3)})
    [note] = find_corrections(brief, wear.read(row)).added["note"]
    nearest = re.fullmatch(r"The nearest prediction of wear within the bounds is (.*)\.", note)
    assert nearest and float(nearest[1]) == pytest.approx(3, abs=0.2)


def test_a_design_that_misses_says_which_interval_does_not_fit():
    """Its chance may be above the level, and would then alone explain nothing."""
    model = mills.gloss_model()
    fixed = {HEAT: 0, PASSES: 3, OIL: "thin", DAMP: 2, HUM: 0}

    def designs(high):
        return find_designs(pose(goal_of(model, high=high), "max", fixed=fixed, has_own_limits=True), count=1)

    upper = designs(100).table["upper"][0]
    missed = designs(upper - 0.05)
    assert missed.table["probability_in_spec"][0] > 0.9
    [message] = [finding.message for finding in missed.findings if finding.kind == "limits_missed"]
    assert f"The 90% interval of 'gloss' must fit too, and it reaches {upper:.5g}." in message
