"""What makes Millsight's own processes quick to start and to end. The Python API leaves its caller's as it is."""

import atexit
import gc
from functools import cache
from importlib import import_module

USUAL = gc.get_threshold()


@cache
def loading() -> None:
    """The libraries load a million objects that live for good, and the collector would walk them again and again."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


@cache
def loaded() -> None:
    """A process that works for long collects as usual, but for the objects that it has so far."""
    gc.freeze()
    gc.set_threshold(*USUAL)


def prepare_worker(*modules: str) -> None:
    loading()
    for module in modules:
        import_module(module)
    loaded()
