import os

import numpy as np

from millsight.cli.sweep.spare_cores import SharedCores
from millsight.dataset.dataset import Roles
from millsight.dataset.roles import examine
from millsight.evaluation.splits import Folds
from millsight.models import SVRegressor
from millsight.recipe.fitting import Fitter
from millsight.recipe.recipe import Recipe
from millsight.recipe.validation import validate
from tests.samples import mill


def test_cores_are_shared_only_once_no_job_is_starting(tmp_path):
    cores = SharedCores(tmp_path, 5)
    with cores.used_by(0):
        with cores.used_by(1):
            os.utime(tmp_path, (0, 0))
            assert cores.spare() == 1
        os.utime(tmp_path, (4e9, 4e9))
        assert cores.spare() == 0
        os.utime(tmp_path, (0, 0))
        assert cores.spare() == 4


def test_a_core_that_comes_free_changes_no_result():
    data, offers = examine(mill(), Roles("y")), iter([0, 0, 1])
    helped = validate(Recipe(SVRegressor()), data, Folds(), fitter=Fitter(spare_cores=offers.__next__))
    assert not list(offers)
    np.testing.assert_array_equal(helped.predicted, validate(Recipe(SVRegressor()), data, Folds()).predicted)
