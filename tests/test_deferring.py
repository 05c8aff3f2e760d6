import sys
from importlib import import_module
from pathlib import Path

import pytest

from millsight.deferring import defer_imports, hidden, passing_over


@pytest.fixture(autouse=True)
def slow_module(monkeypatch):
    """It leaves a file when it is loaded."""
    Path("slow_to_load.py").write_text("open('loaded', 'x').close()\nANSWER = 42\n")
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))
    yield
    sys.modules.pop("slow_to_load", None)


def test_a_deferred_module_is_loaded_once_when_something_in_it_is_asked_for():
    defer_imports(["slow_to_load"])
    module = import_module("slow_to_load")
    assert import_module("slow_to_load") is module and not Path("loaded").exists()
    assert module.ANSWER == module.ANSWER == 42
    assert not hasattr(module, "QUESTION")


def test_a_module_that_was_passed_over_can_be_imported_afterwards():
    with passing_over("slow_to_load"):
        import_module("slow_to_load")
    assert not Path("loaded").exists()
    assert import_module("slow_to_load").ANSWER == 42


def test_or_even_within_the_block():
    with passing_over("slow_to_load"):
        assert import_module("slow_to_load").ANSWER == 42
    assert import_module("slow_to_load").ANSWER == 42


def test_a_hidden_module_is_missing_only_within_the_block():
    with hidden("slow_to_load"), pytest.raises(ImportError):
        import_module("slow_to_load")
    assert import_module("slow_to_load").ANSWER == 42
