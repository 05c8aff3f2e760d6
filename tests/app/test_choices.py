import json
from urllib.parse import urlencode

import pytest

from millsight.app.choices import Choices
from millsight.app.forms import Form
from millsight.app.jobs.pace import Pace
from millsight.app.uploads import Uploads
from millsight.recipe.progress import Progress
from millsight.report import methods
from millsight.workflows.events import NextTarget


def remedied(state, setting, value):
    sent = {"remedy-state": state, "remedy-setting": setting, "remedy-value": json.dumps(value)}
    return Choices(Form.parse(urlencode(sent)))


def test_a_remedy_takes_a_column_from_its_old_role_and_adds_to_the_new():
    choices = remedied("data.target=y&data.ignore=lot&data.inputs=heat", "data.inputs", ["lot"])
    assert choices.roles == {"y": "data.target", "heat": "data.inputs", "lot": "data.inputs"}
    assert remedied("data.time=day", "data.time", "none").adjustments == {"data.time": "The order does not matter"}


def test_a_form_sets_only_what_the_page_offers(tmp_path):
    sent = Form([("example", "nozzle"), ("data.target", "flow"), ("data.file", "other.csv"), ("data.bounds", "0:${x}")])
    data = Choices(sent).request(Uploads(tmp_path)).only_job().settings.data
    assert (data.file, data.bounds) == (None, "0:${x}")


@pytest.mark.parametrize("text", ["1,500", "nan", "1e999", "4 5"])
def test_a_doubtful_number_is_an_error_beside_its_field(text):
    form = Form([("limit", text)])
    assert form.number("limit") is None and list(form.errors) == ["limit"]


def test_every_built_in_method_is_offered():
    from importlib.resources import files

    for group, offered in (
        ("model", methods.MODELS),
        ("selector", methods.SELECTORS),
        ("optimizer", methods.OPTIMIZERS),
    ):
        assert {file.name.removesuffix(".yaml") for file in (files("millsight.conf") / group).iterdir()} == set(offered)


def test_time_left_follows_the_fits_and_then_the_targets():
    now = [0.0]
    pace = Pace(clock=lambda: now[0])
    pace.hear(NextTarget(name="a", position=1, total=2))
    pace.hear(Progress(stage="Fits", done=0, total=6))
    now[0] = 10
    pace.hear(Progress(stage="Fits", done=2, total=6))
    assert pace.time_left == "about 50 s left"
    now[0] = 40
    pace.hear(NextTarget(name="b", position=2, total=2))
    assert pace.time_left == "about 40 s left"
