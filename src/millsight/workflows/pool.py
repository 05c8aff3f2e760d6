"""The one pool of workers: this machine's cores, or a Dask cluster."""

import logging
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from importlib import import_module
from threading import Lock

import joblib

from millsight.borrowing import shared_by_threads
from millsight.errors import UserError
from millsight.extras import import_extra
from millsight.forks import can_fork
from millsight.startup import collect_as_usual, is_own_process, load_scikit_learn, prepare_worker
from millsight.workflows.forked_workers import ForkedWorkers
from millsight.workflows.settings.schema import ComputeSettings

PRELOADED_MODULES = ("millsight.analysis.analysis", "millsight.report.figures.for_run")
DASK_CONNECT_SECONDS = 5
MIN_DASK_WORKERS = 2  # joblib would run the tasks of a pool of one in this process.

# joblib has one set of workers for the whole process, and kills them all when any run fails or is cancelled.
_LOCAL_WORKERS = Lock()
_forked_workers: dict[int, ForkedWorkers] = {}  # By their number. They last as long as the process.


@contextmanager
def pool(settings: ComputeSettings, *, shares_cores: bool = False) -> Iterator[int]:
    """Gives the number of workers. A job that `shares_cores` with others of its sweep has one."""
    with _started(settings, shares_cores=shares_cores) as workers:
        if is_own_process():
            collect_as_usual()
        yield workers


@contextmanager
def head_start(settings: ComputeSettings, *, shares_cores: bool = False) -> Iterator[None]:
    """Load the libraries that training needs. Workers that cannot be forked later load theirs at the same time."""
    started = ()
    if settings.backend == "local" and not _forked_workers and not can_fork():
        with _started(settings, shares_cores=shares_cores) as workers:
            started = joblib.Parallel(workers, return_as="generator")([joblib.delayed(os.getpid)()])
    try:
        load_scikit_learn()
        import_module("millsight.workflows.train")
        yield
    finally:
        with suppress(Exception):  # A broken pool is reported by the work that needed it.
            list(started)


def _started(settings: ComputeSettings, *, shares_cores: bool) -> AbstractContextManager[int]:
    workers = settings.workers or joblib.cpu_count()
    if settings.backend == "dask":
        return _dask_pool(settings, workers)
    return _local_pool(1 if shares_cores else workers)


@contextmanager
def _local_pool(workers: int) -> Iterator[int]:
    """A run that finds the workers taken by another thread's run does its own fits, with the same results."""
    has_workers = workers > 1 and _LOCAL_WORKERS.acquire(blocking=False)
    try:
        with _without_harmless_warnings(), _local_backend(workers if has_workers else 1):
            yield workers if has_workers else 1
    finally:
        if has_workers:
            _LOCAL_WORKERS.release()


def _local_backend(workers: int) -> joblib.parallel_config:
    """Forks where that is safe. It is not after torch is loaded, which may have opened a GPU."""
    if workers > 1 and not _forked_workers and can_fork() and "torch" not in sys.modules:
        _forked_workers[workers] = _fork(workers)
    if workers in _forked_workers and not _forked_workers[workers].has_lost_one:
        return joblib.parallel_config(_forked_workers[workers])
    return joblib.parallel_config("loky", initializer=prepare_worker, initargs=(os.getpid(), *PRELOADED_MODULES))


def _fork(count: int) -> ForkedWorkers:
    """Whatever each would otherwise load for itself is loaded first."""
    from millsight.forms.warming import load_numba
    from millsight.report.figures.drawing import load_matplotlib

    for module in PRELOADED_MODULES:
        import_module(module)
    load_numba()
    load_matplotlib()
    collect_as_usual()
    return ForkedWorkers(count)


@contextmanager
def _dask_pool(settings: ComputeSettings, local_workers: int) -> Iterator[int]:
    distributed = import_extra("distributed", "dask")
    with ExitStack() as stack:
        scheduler = settings.address or stack.enter_context(
            distributed.LocalCluster(
                n_workers=local_workers,
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address=None,
                silence_logs=logging.CRITICAL,
            )
        )
        try:
            client = stack.enter_context(distributed.Client(scheduler, timeout=DASK_CONNECT_SECONDS))
            client.wait_for_workers(1, timeout=settings.wait)
        except (OSError, ValueError) as error:
            raise UserError(f"No Dask scheduler with a worker answers at {settings.address}.") from error
        stack.enter_context(_without_harmless_warnings())
        stack.enter_context(joblib.parallel_config("dask", client=client))
        yield max(MIN_DASK_WORKERS, sum(client.nthreads().values()))


@shared_by_threads
@contextmanager
def _without_harmless_warnings() -> Iterator[None]:
    """joblib replaces a worker that has grown, as one does on loading torch, and drops the tasks of a stopped run."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "A worker stopped while some jobs were given to the executor")
        warnings.filterwarnings("ignore", ".*You could benefit from adjusting the input task iterator")
        yield
