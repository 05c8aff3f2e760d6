"""The form for one batch, against `Bundle.predict`, on the kept models of both formats."""

import html
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import millsight
from millsight.analysis.analysis import analyse_table
from millsight.models import LinearRegressor
from millsight.report.batch.fields import Field
from millsight.report.batch.form import ADD, COMPONENTS, HIGH, LOW, MAX_COMPONENTS, BatchForm, sent_form
from millsight.report.batch.page import OperatorPage, batch_html
from millsight.tables.reading import read_source
from millsight.wording import percent

KEPT = Path(__file__).resolve().parents[1] / "saved_models"
HOSTILE = '"><script>window.hacked=1</script>'


def usual_texts(form):
    """A value that training saw, for every field."""
    entries = [*form.shared, *(entry for entries in form.components for entry in entries)]
    return {
        key: field.levels[k % len(field.levels)] if field.levels else f"{(field.seen['low'] + field.seen['high']) / 2}"
        for k, (key, field) in enumerate(entries)
    }


def as_table(form, typed):
    rows = [{field.name: typed[key] for key, field in (*form.shared, *own)} for own in form.components or [[]]]
    return pd.DataFrame(rows).assign(**({form.bundle.key: "7"} if form.bundle.key else {}))


def tiles(form):
    return {tile.name: tile.value for tile in form.answer.tiles}


@pytest.fixture(scope="module")
def plain():
    """Percentages, a unit, and awkward names."""
    rng = np.random.default_rng(0)
    moisture, length = rng.uniform(5, 15, 40).round(1), rng.uniform(20, 30, 40).round(1)
    table = pd.DataFrame(
        {
            "moisture": [f"{value}%" for value in moisture],
            "长度": [f"{value} mm" for value in length],
            HOSTILE: rng.choice([HOSTILE, "b"], 40),
            "y": 3 * moisture - length + rng.normal(0, 0.5, 40),
        }
    )
    return analyse_table(table, "y", LinearRegressor()).bundle


def keys(bundle):
    return {field.name: key for key, field in BatchForm(bundle=bundle).shared}


@pytest.mark.parametrize("version", ["format1", "format2"])
@pytest.mark.parametrize("name", ["linear", "three_classes", "batches_and_rules"])
def test_the_answer_is_what_predict_gives(version, name):
    bundle = millsight.load(KEPT / version / name)
    blank = BatchForm(bundle=bundle)
    typed = usual_texts(blank)
    form = sent_form(bundle, typed)
    expected = bundle.predict(as_table(blank, typed), explain=True).iloc[0]
    shown = tiles(form)
    if bundle.classes:
        assert shown["Prediction"] == str(expected.prediction)
        first = bundle.classes[0]
        label = "Chance of passing" if len(bundle.classes) == 2 else f"Chance of {first}"
        assert shown[label] == percent(expected[f"probability_{first}"])
    else:
        numbers = [float(text) for text in (shown["Prediction"], *shown["Interval"].split(" to "))]
        width = expected.upper - expected.lower
        assert numbers == pytest.approx([expected.prediction, expected.lower, expected.upper], abs=width / 100)
    name, sign = re.match(r"(.*?) = .*? \(([-+])", expected.reasons).groups()
    assert (form.answer.reasons[0].input, form.answer.reasons[0].share) == (name, float(f"{sign}1"))
    assert shown["Prediction"] in html.unescape(batch_html(form))


def test_a_percentage_is_typed_as_the_table_wrote_it(plain):
    key = keys(plain)
    form = sent_form(plain, {key["moisture"]: "10", key["长度"]: "25 mm", key[HOSTILE]: "b", LOW: "5"})
    assert float(tiles(form)["Prediction"]) == pytest.approx(3 * 10 - 25, abs=0.4)
    expected = plain.predict(pd.DataFrame({"moisture": [0.1], "长度": [25.0], HOSTILE: ["b"]}), min=5)
    assert tiles(form)["Chance of passing"] == percent(expected.probability_in_spec[0])
    assert (form.answer.headline, form.answer.cautions) == ("In doubt", [])
    assert re.search(r"Usually 5\S* to 1\S+ %.*Usually 2\S+ to \S+ mm", batch_html(form), re.DOTALL)


def test_each_error_is_beside_its_field_and_nothing_typed_is_lost(plain):
    key = keys(plain)
    form = sent_form(plain, {key["moisture"]: "10", key["长度"]: "2 kg", key[HOSTILE]: HOSTILE, HIGH: HOSTILE})
    assert (list(form.errors), form.focus, form.answer) == ([key["长度"], HIGH], key["长度"], None)
    assert form.errors[key["长度"]].startswith("Type a number in mm")
    page = OperatorPage(bundle=plain, model_name=HOSTILE).html(form)
    assert "<script" not in page
    assert 'value="2 kg"' in page


@pytest.mark.parametrize("text", ["1e400", "inf", "1e300", "-0", "n/a", "１２", "1,5", "9" * 5000, "\x00", "1e-400"])
def test_odd_cells_get_an_answer_or_an_error(plain, text):
    form = sent_form(plain, {keys(plain)["长度"]: text, keys(plain)["moisture"]: "10", LOW: text, COMPONENTS: text})
    assert bool(form.errors) != bool(form.answer)
    assert "nan" not in re.sub(r"<[^>]*>", "", batch_html(form))


def test_blanks_and_strange_batches_are_said(plain):
    assert "Nothing is filled in" in sent_form(plain, {}).errors[""]
    assert "crossed" in sent_form(plain, {keys(plain)["moisture"]: "10", LOW: "9", HIGH: "1"}).errors[""]
    answer = sent_form(plain, {keys(plain)["moisture"]: "90", LOW: "0"}).answer
    assert answer.tone == "weak"
    assert "do not rely" in answer.headline
    assert "unlike those" in answer.cautions[0]
    assert "Left blank: 长度" in answer.cautions[1]


def test_components_are_added_and_empty_ones_passed_over():
    bundle = millsight.load(KEPT / "format2" / "batches_and_rules")
    typed = usual_texts(BatchForm(bundle=bundle))
    longer = sent_form(bundle, typed | {ADD: "1", COMPONENTS: "2"})
    assert (len(longer.components), longer.answer, longer.focus) == (3, None, longer.components[2][0].key)
    assert sent_form(bundle, typed | {COMPONENTS: "3"}).answer == sent_form(bundle, typed).answer
    assert len(sent_form(bundle, {ADD: "1", COMPONENTS: str(MAX_COMPONENTS)}).components) == MAX_COMPONENTS
    [weight] = [key for key, field in longer.components[1] if field.name == bundle.assembly.weight]
    assert list(sent_form(bundle, typed | {weight: ""}).errors) == [weight]


def test_units_in_a_row_of_their_own_are_shown_beside_the_fields(tmp_path):
    rows = "".join(f"{180 + k},{2 + k % 3},{k % 4},{'AB'[k % 2]}\n" for k in range(12))
    (tmp_path / "log.csv").write_text(f"heat,force,passes,line\n°C,[kN],-,\n{rows}", encoding="utf-8")
    formats = read_source(tmp_path / "log.csv").formats
    assert [Field(name=name, format=found).unit for name, found in formats.items()] == ["°C", "kN", "", ""]
