import numpy as np
import pytest

from millsight.report.figures.watch import AXIS_LETTERS, _ticks


def test_a_name_that_many_rows_share_is_given_once():
    ticks = _ticks(np.array(["training rows"] * 300 + [f"row {k}" for k in range(30)]))
    assert list(ticks.values()) == ["training rows"]
    assert 100 < next(iter(ticks)) < 200


@pytest.mark.parametrize("name", ["{}", "2024-01-{}", "a batch with a very long name, number {}"])
def test_ticks_fit_along_the_axis(name):
    ticks = _ticks(np.array([name.format(k) for k in range(10, 99)]))
    assert len(ticks) >= 2
    assert sum(len(text) + 2 for text in ticks.values()) <= AXIS_LETTERS
