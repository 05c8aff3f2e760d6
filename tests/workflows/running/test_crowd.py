import os

import numpy as np
from millsight.workflows.running.crowd import Crowd

from millsight.dataset.dataset import Roles
from millsight.dataset.roles import examine
from millsight.evaluation.splits import Folds
from millsight.models import SVRegressor
from millsight.recipe.recipe import Recipe
from millsight.recipe.validation import validate
from tests.samples import mill


def test_cores_are_shared_only_once_no_job_is_starting(tmp_path):
    crowd = Crowd(tmp_path, 5)
    with crowd.joined(0):
        with crowd.joined(1):
            os.utime(tmp_path, (0, 0))
            assert crowd.spare() == 1
        os.utime(tmp_path, (4e9, 4e9))
        assert crowd.spare() == 0
        os.utime(tmp_path, (0, 0))
        assert crowd.spare() == 4


def test_a_core_that_comes_free_changes_no_result():
    data, offers = examine(mill(), Roles("y")), iter([0, 0, 1])
    helped = validate(Recipe(SVRegressor()), data, Folds(), spare=offers.__next__)
    assert not list(offers)
    np.testing.assert_array_equal(helped.predicted, validate(Recipe(SVRegressor()), data, Folds()).predicted)
