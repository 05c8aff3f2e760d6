import pytest

from millsight.advise.corrections.brief import Brief
from millsight.advise.corrections.corrections import find_corrections
from millsight.advise.designs.best import find_designs
from millsight.advise.designs.problem import pose
from millsight.advise.goals.asking import goal_of
from millsight.errors import UserError
from tests.advise import mills
from tests.advise.mills import DAMP, HEAT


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
