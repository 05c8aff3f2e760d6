from pathlib import Path

import pytest

from millsight import Workspace, predict
from millsight.errors import UserError
from millsight.workflows.new_rows import NewRows
from millsight.workflows.settings.reading import FileSettings
from tests.advise import mills


def read_inputs(model, file, overrides=()):
    settings = FileSettings.from_overrides(overrides, sheet=None, join=())
    return NewRows(file, settings).read(model, Workspace(), with_labels=False)


def test_blanks_and_rows_that_were_passed_over_are_told(caplog):
    table = mills.press(4, seed=1).astype(object)
    table.loc[0] = ["tbd", "tbd", "wax?", "tbd", "tbd", "tbd"]
    table.loc[2, mills.DAMP] = "off"
    table.to_csv("new.csv", index=False)
    source = read_inputs(mills.gloss_model(), "new.csv", overrides=["data.read.missing=[off]"])
    assert source.table[mills.DAMP].isna().tolist() == [False, True, False]
    result = predict(mills.gloss_model(), "new.csv", overrides=["data.read.missing=[off]"])
    assert "not as data: row 2" in result.findings[0].message and "not as data: row 2" in caplog.text
    assert result.predictions.out_of_range[1]


def test_two_results_in_a_batch_do_not_stop_its_prediction(caplog):
    model, table = mills.shade_model(), mills.dye_house(20, seed=1)
    result = predict(model, table.assign(shade=table.index))
    assert result.predictions.prediction.to_numpy() == pytest.approx(mills.true_shade(table), abs=1.5)
    assert result.checkup is None and "not checked" in caplog.text


def test_a_workbook_named_with_its_sheet_is_never_overwritten(cli):
    Path("mill.xlsx").write_bytes(b"PK")
    code, _, messages = cli("predict", "gloss", "mill.xlsx#May", "-o", "mill.xlsx")
    assert code == 2 and "never overwritten" in messages


def test_a_name_garbled_by_its_encoding_gets_the_fix():
    Path("new.csv").write_text("heat=set: [Â°C], top;passes;oil;damp;hum\n1;2;wax;3;4\n", encoding="utf-8")
    with pytest.raises(UserError, match=r"data\.read\.encoding"):
        read_inputs(mills.gloss_model(), "new.csv")


def test_settings_may_be_empty_or_a_code_pages_number():
    mills.press(3).to_csv("new.csv", index=False, encoding="cp1252")
    source = read_inputs(mills.gloss_model(), "new.csv", overrides=["data.read.missing=", "data.read.encoding=1252"])
    assert source.table[mills.HEAT].tolist() == mills.press(3)[mills.HEAT].tolist()


def test_a_refused_prediction_draws_nothing(cli, monkeypatch):
    monkeypatch.setattr("millsight.workflows.predict.load_model", lambda name, workspace: mills.gloss_model())
    mills.press(3).to_csv("new.csv", index=False)
    assert cli("predict", "gloss", "new.csv", "-o", "out.csv", "--waterfall", 1, "--level", 90)[0] == 2
    assert [path.name for path in Path().iterdir()] == ["new.csv"]
    assert cli("predict", "gloss", "new.csv", "-o", "out.csv", "--waterfall", 1)[0] == 0
    assert Path("out_row1.png").read_bytes().startswith(b"\x89PNG")
