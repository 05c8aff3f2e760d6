from pathlib import Path

import pytest

from millsight import suggest
from millsight.cli.suggest import main
from millsight.errors import UserError
from tests.advise import mills


def test_the_file_keeps_its_dialect_and_every_other_cell(monkeypatch):
    monkeypatch.setattr("millsight.workflows.suggest.load_model", lambda name, workspace: mills.gloss_model())
    table = mills.press(30, seed=1).assign(lot=[f"{k:04}" for k in range(30)])
    table.to_csv("in.csv", sep=";", decimal=",", index=False)
    control = f"{mills.HEAT}=-15:19"
    main(["gloss", "in.csv", "--control", control, "--min", "50", "-o", "out.csv"])
    old, new = (
        [line.split(";") for line in Path(name).read_text("utf-8-sig").splitlines()] for name in ("in.csv", "out.csv")
    )
    expected = suggest("gloss", "in.csv", control, min=50)
    assert [row[1:7] for row in new] == [row[1:] for row in old]
    assert [row[7] for row in new] == ["status", *expected.status] and "changed" in set(expected.status)
    assert [float(row[0].replace(",", ".")) for row in new[1:]] == expected[mills.HEAT].tolist()
    with pytest.raises(UserError, match="never overwritten"):
        main(["gloss", "in.csv", "--control", control, "--min", "50", "-o", "in.csv"])


def test_a_negative_limit_needs_no_equals_sign(monkeypatch):
    monkeypatch.setattr("millsight.workflows.suggest.load_model", lambda name, workspace: mills.gloss_model())
    mills.press(5, seed=1).to_csv("in.csv", index=False)
    main(["gloss", "in.csv", "--control", "damp", "--min", "-1e3", "--max", "-.5e2", "-o", "out.csv"])
    assert Path("out.csv").read_text("utf-8-sig").count("unreachable") == 5


def test_the_page_names_each_row(monkeypatch):
    monkeypatch.setattr("millsight.workflows.suggest.load_model", lambda name, workspace: mills.gloss_model())
    mills.press(3, seed=1).assign(lot=["<a>7", "0042", "L9"]).to_csv("in.csv", index=False)
    main(["gloss", "in.csv", "--control", "damp", "--min", "500", "-o", "out.csv", "--page", "page.html"])
    page = Path("page.html").read_text("utf-8")
    assert all(f">{name}<" in page for name in ("&lt;a&gt;7", "0042", "L9"))


@pytest.mark.parametrize("words", [["--control", "damp", "oil"], ["--control", "damp", "--cost", "damp=1", "oil=2"]])
def test_a_second_value_of_one_option_is_no_setting_for_reading(words):
    with pytest.raises(UserError, match=r"oil.*takes one value"):
        main(["gloss", "in.csv", *words, "-o", "out.csv"])
