"""What makes Millsight's own processes quick to start and to end. The Python API leaves its caller's as it is."""

import atexit
import gc
import os
import time
from contextlib import suppress
from functools import cache
from importlib import import_module
from threading import Thread

from millsight.deferring import defer_imports, passing_over

USUAL_GC_THRESHOLDS = gc.get_threshold()
ALLOCATIONS_PER_COLLECTION_WHILE_IMPORTING = 50_000
PARENT_CHECK_SECONDS = 0.5
THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
# SciPy imports all that NumPy has, and scikit-learn's first fit would load a library of progress bars.
UNUSED_MODULES = ("numpy.f2py", "numpy.testing", "sklearn.callback")


@cache
def own_process() -> None:
    """Say that this process is Millsight's alone, from its start to its end, and not a caller's."""
    defer_imports(UNUSED_MODULES)


def is_own_process() -> bool:
    """Whether `own_process` has been called."""
    return own_process.cache_info().currsize > 0


def load_scikit_learn() -> None:
    """It imports all of SciPy's statistics for one function, which takes longer than the rest of it."""
    if is_own_process():
        with passing_over("scipy.stats"):
            import_module("sklearn.base")


def use_one_thread() -> None:
    """Where processes share the cores, libraries that load from now on should start no threads of their own."""
    if is_own_process():
        for name in THREAD_VARIABLES:
            os.environ.setdefault(name, "1")


@cache
def collect_rarely() -> None:
    """The libraries load a million objects that live for good, and the collector would walk them again and again."""
    gc.set_threshold(ALLOCATIONS_PER_COLLECTION_WHILE_IMPORTING)
    atexit.register(gc.freeze)


@cache
def collect_as_usual() -> None:
    """A process that works for long collects garbage as usual, but for the objects that it has so far."""
    gc.freeze()
    gc.set_threshold(*USUAL_GC_THRESHOLDS)


@cache
def end_with(parent: int) -> None:
    """End this worker when that process ends. One that is killed outright cannot tell its workers."""
    import psutil

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(PARENT_CHECK_SECONDS)
        os._exit(1)

    Thread(target=watch, daemon=True).start()


def prepare_worker(parent: int, *modules: str) -> None:
    """Tie a new worker to its parent process, and import these modules before it has any work."""
    end_with(parent)
    own_process()
    collect_rarely()
    load_scikit_learn()
    for module in modules:
        import_module(module)
    collect_as_usual()
