"""Launch a sweep's jobs, and end its run when they have ended."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from functools import partial
from pathlib import Path
from tempfile import mkdtemp

import joblib
from hydra.core.override_parser.overrides_parser import OverridesParser
from joblib.parallel import LokyBackend

from millsight.cli.data_words import DataWords
from millsight.cli.sweep.application import run_hydra
from millsight.cli.sweep.jobs import JobResult, Sweep
from millsight.errors import StoreError, UserError
from millsight.extras import has_networks, import_extra
from millsight.startup import end_with
from millsight.tracking.address import database_of
from millsight.tracking.failures import NoStore
from millsight.tracking.owner import this_process
from millsight.tracking.tags import COMMAND_TAG, MAX_TAG_CHARACTERS
from millsight.workflows.settings.components import check_extras
from millsight.workflows.settings.compose import launcher_of, model_classes_of_sweep, readable_errors
from millsight.workflows.settings.overrides import key_of, quote
from millsight.workflows.workspace import Workspace


def launch(words: DataWords, workspace: Workspace) -> tuple[list[JobResult], str | None]:
    """Each job's result, and the identifier of the sweep's run if any job got so far as to start it."""
    fixed = _fixed_overrides(words)
    launcher = _launcher(fixed, words.config_dir)
    _check_models(words)
    _check_store(workspace, launcher)
    sweep = Sweep(
        folder=_new_folder(workspace, launcher),
        words=words,
        fixed_keys=frozenset(map(key_of, fixed)),
        owner=this_process(),
        owner_pid=os.getpid(),
    )
    overrides = [f"hydra.run.dir={quote(sweep.folder)}", f"hydra.sweep.dir={quote(sweep.folder)}", *words.all_overrides]
    status = "KILLED"
    try:
        with redirect_stdout(sys.stderr), _workers_that_end_with_us():
            run_hydra(overrides, options=["--multirun"], config_dir=words.config_dir, job=sweep.run_job)
        results = sweep.results()
        status = "FAILED" if any(result.error for result in results) else "FINISHED"
        return results, sweep.run_id()
    finally:
        _end_run(sweep, workspace, status)
        shutil.rmtree(sweep.folder, ignore_errors=True)


def _fixed_overrides(words: DataWords) -> list[str]:
    """Those with one value."""
    overrides = words.all_overrides
    with readable_errors(overrides, words.config_dir):
        parsed = OverridesParser.create().parse_overrides(overrides)
    return [text for text, override in zip(overrides, parsed, strict=True) if not override.is_sweep_override()]


def _launcher(fixed: list[str], config_dir: Path | None) -> str:
    """Only the choice of a group can change it. A setting within a group may depend on what varies."""
    choices = [override for override in fixed if "." not in key_of(override)]
    if any("submitit" in choice for choice in choices if key_of(choice) == "hydra/launcher"):
        import_extra("hydra_plugins.hydra_submitit_launcher", "slurm")
    return launcher_of(choices, config_dir)


def _check_models(words: DataWords) -> None:
    """A network that cannot be trained here is reported once, and before any job."""
    if not has_networks():
        for import_path in model_classes_of_sweep(words.all_overrides, words.config_dir):
            check_extras(import_path)


def _check_store(workspace: Workspace, launcher: str) -> None:
    """A store that cannot be used is reported once, and before any job."""
    if "slurm" in launcher and database_of(workspace.address().tracking):
        raise UserError(
            "Jobs on several machines cannot share a SQLite store, since its locks fail on network disks. "
            "Start a tracking server and set MLFLOW_TRACKING_URI."
        )
    with suppress(NoStore):
        workspace.open_store().client.check_writable()


def _new_folder(workspace: Workspace, launcher: str) -> Path:
    """Jobs on other machines see the workspace, but not this machine's temporary files."""
    parent = None
    if "submitit" in launcher:
        parent = workspace.own_folder
        parent.mkdir(exist_ok=True)
    return Path(mkdtemp(prefix="millsight-", dir=parent)).resolve()


@contextmanager
def _workers_that_end_with_us() -> Iterator[None]:
    """Hydra's joblib launcher names its backend and takes no initializer, so the name is made to bring one."""
    joblib.register_parallel_backend("loky", partial(LokyBackend, initializer=end_with, initargs=(os.getpid(),)))
    try:
        yield
    finally:
        joblib.register_parallel_backend("loky", LokyBackend)


def _end_run(sweep: Sweep, workspace: Workspace, status: str) -> None:
    run_id = sweep.run_id()
    if run_id is None:
        return
    command = sweep.words.command(sweep.words.overrides, is_sweep=True)
    with suppress(StoreError):  # The jobs have reported it, and a later command ends the run.
        store = workspace.open_store()
        store.client.set_tag(run_id, COMMAND_TAG, command[:MAX_TAG_CHARACTERS])
        store.client.set_terminated(run_id, status)
