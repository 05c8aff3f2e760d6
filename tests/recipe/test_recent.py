import numpy as np

from millsight.evaluation.splits import Folds
from millsight.models import LinearRegressor
from millsight.recipe.recent import RecentRecipe
from tests.lines import SLOPES, Line

INPUTS = list(SLOPES)
TIMES = np.arange(240.0)


def fitted(table):
    return RecentRecipe(LinearRegressor(), cv=Folds("forward")).fit(table[INPUTS], table.y, times=TIMES)


def test_it_follows_a_lasting_shift():
    recipe = fitted(Line().table(240, 0, shift=3.0 * (TIMES >= 220)))
    later = Line().table(500, 1, shift=3.0)
    assert abs(np.mean(later.y - recipe.predict(later[INPUTS]))) < 0.5


def test_a_lucky_test_span_does_not_keep_the_old_level():
    later = Line().table(500, 99, shift=3.0)
    for seed in range(6):
        recipe = fitted(Line().table(240, seed, shift=3.0 * (TIMES >= 200)))
        assert abs(np.mean(later.y - recipe.predict(later[INPUTS]))) < 0.5


def test_it_drops_old_rows_when_the_law_has_changed():
    table = Line().table(240, 0)
    later = Line().table(500, 1)
    recipe = fitted(table.assign(y=table.y - 3 * (table.heat - 160) * (TIMES < 170) + 2 * (TIMES < 170)))
    assert recipe.favour_.first_kept > 150 and np.std(later.y - recipe.predict(later[INPUTS])) < 1.2


def test_a_steady_process_keeps_all_its_rows_as_they_are():
    assert fitted(Line().table(240, 0)).favour_.n_recent == 0
