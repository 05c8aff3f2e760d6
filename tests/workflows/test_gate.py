import pandas as pd
import pytest

import millsight
from millsight.errors import Refusal
from tests.tables import QUICK, mill

pytestmark = pytest.mark.usefixtures("store", "no_figures")
WEAK = ["model=decision_tree", *QUICK[1:]]


def test_on_other_data_only_rows_new_to_the_champion_count():
    old, new = mill(), mill(40, seed=1)
    millsight.train(old, "y", QUICK)
    millsight.promote("y")
    millsight.train(pd.concat([old, new]), "y", WEAK)
    with pytest.raises(Refusal, match="on the 40 rows that the champion never trained on"):
        millsight.promote("y")
    millsight.train(pd.concat([old, new[:4]]), "y", WEAK)
    assert "Only 4 rows" in millsight.promote("y").why


@pytest.mark.parametrize("change", [lambda table: table[::-1], lambda table: table.assign(note="new")])
def test_the_same_rows_sorted_or_annotated_are_the_same_data(change):
    champion = millsight.train(mill(), "y", QUICK)
    millsight.promote("y")
    challenger = millsight.train(change(mill()), "y", WEAK)
    scores = f"{challenger.metrics['cv_rmse']:.4g} against {champion.metrics['cv_rmse']:.4g}"
    with pytest.raises(Refusal, match=rf"on the 80 held-out rows that they share \({scores}\)"):
        millsight.promote("y")


def test_the_gate_says_when_its_tests_are_weak():
    millsight.train(mill(), "y", QUICK)
    millsight.promote("y")
    millsight.train(mill(), "y", [*QUICK, "validation=holdout"])
    assert "the easier split" in millsight.promote("y", force=True).why
    millsight.train(mill().drop(columns="dust"), "y", QUICK)
    assert "cannot read the new table" in millsight.promote("y").why
    millsight.train(mill(noise=30).assign(lot=list("ABCD") * 20), "y", QUICK, group="lot")
    with pytest.raises(Refusal, match="only 4 groups"):
        millsight.promote("y")
