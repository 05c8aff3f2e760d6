import pytest

from millsight.models import LinearClassifier, LinearRegressor
from tests.lines import Line


@pytest.fixture(scope="package")
def plain():
    return Line().trained(Line().table(200, 0), LinearRegressor(), time=None).bundle


@pytest.fixture(scope="package")
def pass_fail():
    line = Line(defect_rate=0.1)
    return line.trained(line.table(300, 0), LinearClassifier(), time=None).bundle
