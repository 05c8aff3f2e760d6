import numpy as np
import pytest

from millsight.models import LinearClassifier, LinearRegressor
from millsight.monitoring.checkup import check_model, check_quantities
from tests import plants
from tests.samples import graded, mill


@pytest.mark.parametrize(("shift", "rows", "low", "high"), [(0, 15, 0, 0.05), (0, 200, 0, 0.02), (1.5, 30, 0.9, 1)])
def test_only_a_model_whose_errors_grew_is_called_stale(shift, rows, low, high):
    rng = np.random.default_rng(0)
    promised, y = {"cv_rmse": 1.0, "cv_rmse_se": 0.07}, np.arange(1.0, rows + 1)
    predictions = y + rng.normal(shift, 1, (200, rows))
    verdicts = [check_quantities(y, one, covered=np.ones(rows), promised=promised).stale for one in predictions]
    assert low <= np.mean(verdicts) <= high


@pytest.mark.parametrize(
    ("rows", "model", "names"),
    [
        (mill, LinearRegressor(), ["rmse", "mae", "coverage"]),
        (graded, LinearClassifier(), ["brier", "recall", "precision"]),
    ],
)
def test_a_model_is_checked_only_on_new_rows_with_a_result(rows, model, names):
    bundle = plants.trained(rows(), model).bundle
    new = bundle.read(rows(40, seed=1), with_target=True)
    checkup = check_model(bundle, new)
    assert (checkup.rows, list(checkup.scores)) == (40, names)
    assert checkup.scores[names[0]].promised >= bundle.metrics[f"cv_{names[0]}"]  # Blanks ease a promise.
    assert check_model(bundle, new.assign(y=new.y.to_numpy()[::-1])).stale
    assert check_model(bundle, new.head(5)).stale is None
    assert check_model(bundle, new.drop(columns="y")) is None
    assert check_model(bundle, bundle.read(rows(), with_target=True)) is None
