import pandas as pd
import pytest

import millsight
from millsight.errors import Refusal
from tests import plants
from tests.samples import QUICK, mill

pytestmark = [pytest.mark.system, pytest.mark.usefixtures("store", "no_figures")]  # Several whole commands each.
WEAK = ["model=decision_tree", *QUICK[1:]]


def test_on_a_grown_table_both_shared_and_new_rows_count():
    old, new = mill(), mill(40, seed=1)
    millsight.train(old, "y", QUICK)
    millsight.promote("y")
    for table, rows in (
        (
            pd.concat([old, new]),
            "80 held-out rows that they share and the [34]. rows that the champion never trained on",
        ),
        (pd.concat([new[:4], old]), "80 held-out rows that they share and the 4 rows"),
        (old[6:].drop(columns="dust"), "74 held-out rows that they share "),
        (new, "40 rows that the champion never trained on"),
    ):
        millsight.train(table, "y", WEAK)
        with pytest.raises(Refusal, match=f"worse than the champion, version 1, on the {rows}"):
            millsight.promote("y")
    millsight.train(pd.concat([old, new[:4]]), "y", QUICK)
    assert millsight.promote("y").version == 6


def test_a_forward_run_meets_a_shuffled_champion_on_equal_terms():
    table = plants.drifting(120, seed=4)
    champion = millsight.train(table, "y", QUICK, time="none")
    millsight.promote("y")
    challenger = millsight.train(table, "y", QUICK)
    assert challenger.metrics["cv_rmse"] > 1.2 * champion.metrics["cv_rmse"]
    assert "both are scored by their shuffled folds" in millsight.promote("y").why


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
    millsight.train(mill(seed=1).drop(columns="dust"), "y", QUICK)
    assert "Only 0 rows can be scored by both" in millsight.promote("y").why
    millsight.train(mill(noise=30).assign(lot=list("ABCD") * 20), "y", QUICK, group="lot")
    with pytest.raises(Refusal, match="only 4 groups"):
        millsight.promote("y")


def test_new_rows_in_another_unit_do_not_let_a_worse_model_through():
    millsight.train(mill(), "y", QUICK)
    millsight.promote("y")
    table = pd.concat([mill(), mill(10, seed=1)])
    millsight.train(table.assign(heat=1.8 * table.heat + 32, y=table.y.round(1)), "y", WEAK)
    with pytest.raises(Refusal, match="worse than the champion, version 1, on the 80 held-out rows that they share"):
        millsight.promote("y")
