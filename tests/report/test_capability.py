import numpy as np
import pandas as pd
import pytest

from millsight.analysis.analysis import analyse
from millsight.analysis.plan import Plan
from millsight.dataset.dataset import Roles
from millsight.dataset.roles import examine
from millsight.dataset.spec import Spec
from millsight.evaluation.splits import Folds
from millsight.models import LinearRegressor
from millsight.recipe.recipe import Recipe
from millsight.report.figures.for_run import run_figures
from millsight.report.verdict import verdict
from millsight.tables.reading import source_from_frame

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame({"speed": RNG.normal(size=150).round(3), "heat": RNG.normal(size=150).round(3)})
TABLE["y"] = (50 + 5 * TABLE.speed + RNG.normal(size=150)).round(2)


def analysed(spec, kind="kfold"):
    source = source_from_frame(TABLE)
    data = examine(source.table, Roles("y", time="rows" if kind == "forward" else None))
    return analyse(source, None, data, Recipe(LinearRegressor()), Plan(Folds(kind), spec=spec))


@pytest.mark.parametrize("kind", ["kfold", "forward"])
def test_capability_and_a_model_that_sorts(kind):
    analysis = analysed(Spec(45, 57), kind)
    ppk = (TABLE.y.mean() - 45) / (3 * TABLE.y.std())
    n_outside = (~TABLE.y.between(45, 57)).sum()
    assert analysis.metrics["ppk"] == pytest.approx(ppk)
    assert analysis.metrics["share_out_of_spec"] == pytest.approx(n_outside / 150)
    banner, capability, tolerance, *_ = verdict(analysis)
    assert "It can sort good batches from bad" in banner
    assert f"{n_outside} of the 150 rows" in capability and f"Ppk is {ppk:.2f}" in capability
    assert "of the tolerance of 12.0" in tolerance


def test_a_fine_model_cannot_sort_within_a_tolerance_narrower_than_its_error():
    analysis = analysed(Spec(49.6, 50.4))
    assert analysis.metrics["cv_r2"] > 0.9
    assert verdict(analysis)[0].startswith(("Cannot sort good from bad", "Sorts good from bad only roughly"))
    figures = run_figures(analysis)
    assert all(figures[f"figures/{name}.png"]().startswith(b"\x89PNG") for name in ("capability", "sorting"))


def test_sorting_is_not_claimed_where_no_row_fails():
    assert "not tested, as too few unseen rows were out of" in verdict(analysed(Spec(low=0), "holdout"))[0]
