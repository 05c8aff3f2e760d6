import pytest

from millsight.dataset.bounds import Bounds
from millsight.portable import Portable


def test_a_tag_that_is_taken_is_refused():
    with pytest.raises(TypeError, match=r"'bounds', which belongs to millsight\.dataset\.bounds\.Bounds"):

        class Limits(Portable, tag="bounds"):
            pass

    assert Portable.tagged["bounds"] is Bounds


def test_a_class_may_be_defined_again_as_when_its_module_is_reloaded(monkeypatch):
    monkeypatch.setattr(Portable, "tagged", {})
    for _ in range(2):

        class Limits(Portable, tag="limits"):
            pass

    assert Portable.tagged == {"limits": Limits}
