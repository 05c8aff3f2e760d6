import numpy as np
import pytest

from millsight.assembly import colour

WHITE = np.array(colour.WHITE)


def test_greys_have_known_lightness_and_no_chroma():
    assert colour.lab(*WHITE / 8) == pytest.approx((42, 0, 0))
    assert colour.lab(*WHITE / 1000)[0] == pytest.approx(0.9033, abs=1e-4)
    assert colour.delta_e(*WHITE, *WHITE / 8) == pytest.approx(58)
    assert colour.depth(np.array([100, 50])) == pytest.approx([0, 0.25])


@pytest.mark.parametrize(("scale", "hue", "chroma"), [((1, 1, 1 / 8), 90, 100), ((1 / 8, 1, 1), 180, 250)])
def test_less_blue_is_yellow_and_less_red_is_green(scale, hue, chroma):
    assert (colour.hue(*WHITE * scale), colour.chroma(*WHITE * scale)) == pytest.approx((hue, chroma))
