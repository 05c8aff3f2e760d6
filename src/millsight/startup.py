"""What makes Millsight's own processes quick to start and to end. A caller's process is left as it is."""

import atexit
import gc
from importlib import import_module


def collect_less() -> None:
    """The libraries load a million objects that live for good, and the collector would walk them again and again."""
    gc.set_threshold(50_000)
    atexit.unregister(gc.freeze)
    atexit.register(gc.freeze)


def prepare_worker(*modules: str) -> None:
    collect_less()
    for module in modules:
        import_module(module)
