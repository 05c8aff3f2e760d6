import numpy as np

from millsight.advise.contours import map_heights
from millsight.advise.controls import make_control

CONTROLS = [make_control(name, None, {"low": 0, "high": 10, "whole": False}) for name in "abcd"]


def test_the_maps_are_of_the_controls_that_matter_most_with_the_rest_as_advised():
    maps = map_heights(lambda x: x @ [1, 0.1, -3, 2], CONTROLS, np.array([1.0, 2, 3, 4]))
    assert [(one.x.name, one.y.name) for one in maps] == [("c", "d"), ("c", "a"), ("d", "a")]
    first = maps[0]
    np.testing.assert_allclose(first.heights, 1.2 - 3 * first.x.settings + 2 * first.y.settings[:, None])


def test_two_controls_that_must_keep_their_sum_get_a_curve_and_no_empty_map():
    def height(x):
        is_both_moved = (x != 5).all(axis=1)
        return np.where(is_both_moved & (x.sum(axis=1) != 10), np.nan, x[:, 0])

    [curve] = map_heights(height, CONTROLS[:2], np.array([5.0, 5.0]), points=20)
    assert curve.y is None and curve.heights.tolist() == curve.x.settings.tolist()
