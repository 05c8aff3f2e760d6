"""The one pool of workers: this machine's cores, or a Dask cluster."""

import logging
import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import joblib
from joblib.parallel import LokyBackend

from millsight.borrowing import shared_by_threads
from millsight.errors import UserError, import_extra
from millsight.startup import end_with, prepare_worker
from millsight.workflows.running.crowd import Crowd
from millsight.workflows.settings.compose import Job

PRELOADED = ("millsight.analysis.analysis", "millsight.report.figures.for_run")


@contextmanager
def pool(job: Job) -> Iterator[int]:
    """Gives the number of workers. Where a launcher already runs jobs side by side, each job has one."""
    settings = job.config["compute"]
    workers = settings["workers"] or joblib.cpu_count()
    if not isinstance(workers, int) or workers < 1:
        raise UserError(f"compute.workers is a whole number from 1 up, not {workers!r}.")
    if settings["backend"] == "local":
        with (
            _without_restart_warning(),
            joblib.parallel_config("loky", initializer=prepare_worker, initargs=(os.getpid(), *PRELOADED)),
        ):
            yield workers if job.launcher == "basic" else 1
        return
    distributed = import_extra("distributed", "dask")
    with ExitStack() as stack:
        local = {
            "host": "127.0.0.1",
            "dashboard_address": None,
            "threads_per_worker": 1,
            "silence_logs": logging.CRITICAL,
        }
        address = settings["address"] or stack.enter_context(distributed.LocalCluster(n_workers=workers, **local))
        try:
            client = stack.enter_context(distributed.Client(address, timeout=5))
            client.wait_for_workers(1, timeout=settings["wait"])
        except (OSError, ValueError) as error:
            raise UserError(f"No Dask scheduler with a worker answers at {settings['address']}.") from error
        stack.enter_context(joblib.parallel_config("dask"))
        yield max(2, sum(client.nthreads().values()))


@shared_by_threads
@contextmanager
def _without_restart_warning() -> Iterator[None]:
    """joblib replaces a worker that has grown, as one does on loading torch, and nothing is lost."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "A worker stopped while some jobs were given to the executor")
        yield


@contextmanager
def launchers_workers_end_with_us() -> Iterator[None]:
    """Hydra's joblib launcher names its backend and takes no initializer, so the name is made to bring one."""
    joblib.register_parallel_backend("loky", partial(LokyBackend, initializer=end_with, initargs=(os.getpid(),)))
    try:
        yield
    finally:
        joblib.register_parallel_backend("loky", LokyBackend)


@contextmanager
def head_start(job: Job) -> Iterator[None]:
    """This machine's workers load their libraries while the caller loads its own."""
    started = ()
    if job.config["compute"]["backend"] == "local":
        with pool(job) as workers:
            started = joblib.Parallel(workers, return_as="generator")([joblib.delayed(int)()])
    try:
        yield
    finally:
        with suppress(Exception):  # A broken pool is reported by the work that needed it.
            list(started)


@contextmanager
def spare_cores(job: Job, runtime: Any, folder: Path) -> Iterator[Callable[[], int]]:
    """Under the joblib launcher, the last jobs take up the cores that the finished ones leave."""
    if job.launcher != "joblib" or job.config["compute"]["backend"] != "local":
        yield int
        return
    asked = runtime.launcher.n_jobs
    crowd = Crowd(folder, min(joblib.cpu_count(), asked if asked > 0 else joblib.cpu_count() + 1 + asked))
    with crowd.joined(runtime.job.get("num", 0)):
        yield crowd.spare
