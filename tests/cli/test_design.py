import io

import pandas as pd
import pytest

from millsight.cli.design import main
from millsight.data import nozzle
from millsight.errors import UserError
from millsight.tables.reading import read_table
from tests.advise import mills


def test_a_plan_is_printed_or_written_for_the_reader(capsys):
    arguments = ["sample", "heat=-5:5", "oil=thin,thick", "-n", "8", "--target", "gloss"]
    main(arguments)
    printed = pd.read_csv(io.StringIO(capsys.readouterr().out))
    main([*arguments, "-o", "plan.xlsx"])
    pd.testing.assert_frame_equal(read_table("plan.xlsx")[["heat", "oil"]], printed[["heat", "oil"]])
    assert printed.shape == (8, 3)


def test_the_best_designs_are_printed_and_written(monkeypatch, capsys):
    for module in ("design", "limits"):
        monkeypatch.setattr(f"millsight.workflows.{module}.load_model", lambda name, workspace: mills.flow_model())
    main(["best", "air", "--minimize", "--limit", "air@old=10:", "--fix", f"{nozzle.CONE}=20", "-o", "best.csv"])
    designs = pd.read_csv("best.csv")
    assert "design 3" in capsys.readouterr().out and (designs[nozzle.CONE] == 20).all()
    assert nozzle.true_flow(designs)[0] == pytest.approx(10.5, abs=0.7)
    for arguments, message in [([], "--minimize"), (["--maximize", "--limit", "air=5"], "LOW:HIGH")]:
        with pytest.raises(UserError, match=message):
            main(["best", "air", *arguments])


@pytest.mark.parametrize("words", [["best", "--minimize"], ["window", "--control", nozzle.CONE, "--max", "30"]])
def test_a_table_of_results_is_never_replaced_by_advice(monkeypatch, words):
    for module in ("design", "window"):
        monkeypatch.setattr(f"millsight.workflows.{module}.load_model", lambda name, workspace: mills.flow_model())
    nozzle.simulate(20).to_csv("mill.csv", index=False)
    with pytest.raises(UserError, match="'flow' that would be lost"):
        main([words[0], "air", *words[1:], "-o", "mill.csv"])
    pd.testing.assert_frame_equal(pd.read_csv("mill.csv"), nozzle.simulate(20))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["window", "air", "--control", "fly", "ash"], r"ash\. An option takes one value.*design window --help"),
        (["best", "air", "--maximize", "--limt", "flow"], r"Did you mean '--limit'.*design best --help"),
    ],
)
def test_a_stray_word_is_explained_by_its_own_subcommand(words, message):
    with pytest.raises(UserError, match=message):
        main(words)
