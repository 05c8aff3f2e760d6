"""`train` as a Hydra application: one job, or a sweep under any launcher."""

import json
import os
import shlex
import shutil
import sys
import traceback
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import hydra
from filelock import FileLock
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser

from millsight.errors import StoreError, UserError, disk_trouble, import_extra
from millsight.startup import end_with, loaded, loading
from millsight.tracking.owner import this_process
from millsight.tracking.tags import COMMAND_TAG, PROCESS_TAG
from millsight.workflows.settings.compose import (
    PACKAGES,
    Job,
    check_config_dir,
    compose,
    key_of,
    quote,
    readable_errors,
)


@dataclass(frozen=True)
class Outcome:
    """What a job leaves for the process that launched it, which may be on another machine."""

    label: str
    summary: dict[str, Any] = field(default_factory=dict)
    error: str = ""
    users_mistake: bool = False


@dataclass(frozen=True)
class Launch:
    folder: Path  # Hydra's, which is removed afterwards.
    arguments: tuple[str, ...]  # The plain arguments as typed,
    implied: tuple[str, ...]  # and the overrides that they became.
    fixed: frozenset[str] | None  # In a sweep, the keys that every job shares.
    owner: str
    pid: int
    summarise: Callable[[Any], dict[str, Any]]

    def work(self, config: Any) -> None:
        from millsight.workflows.running.pool import head_start, spare_cores

        loading()
        runtime = HydraConfig.get()
        own = [override for override in runtime.overrides.task if override not in self.implied]
        varying = [] if self.fixed is None else [override for override in own if key_of(override) not in self.fixed]
        label, command = " ".join(varying), shlex.join(["millsight", "train", *self.arguments, *own])
        try:
            job = Job.of(config, runtime)
            if job.launcher == "submitit_local":
                end_with(self.pid)
            with readable_errors(()), head_start(job), spare_cores(job, runtime, self.folder) as spare:
                from millsight.workflows.train import run_job

                loaded()
                parent = None if self.fixed is None else self.parent
                outcome = Outcome(label, self.summarise(run_job(job, command, None, varying, parent, spare)))
        except Exception as error:
            message = str(error) if isinstance(error, UserError) else disk_trouble(error)
            mistake = message is not None
            if self.fixed is None and not mistake:  # Hydra would add a line of its own to a mistake's message.
                raise
            outcome = Outcome(label, error=message or traceback.format_exc(), users_mistake=mistake)
            if self.fixed is not None and isinstance(error, StoreError):  # The other jobs may take long to say so.
                print(error, file=sys.stderr)
        if self.fixed is not None:
            print(f"Job {runtime.job.num + 1} {'failed' if outcome.error else 'finished'}: {label}", file=sys.stderr)
        number = 0 if self.fixed is None else runtime.job.num
        (self.folder / f"{number:06}.json").write_text(json.dumps(asdict(outcome)), encoding="utf-8")

    def parent(self, store: Any, experiment: str) -> str:
        """The first job that passes its checks starts the sweep's run, so that a mistake leaves no run behind."""
        from millsight.tracking.runs import start_run

        with FileLock(self.folder / "lock"):
            if not (note := self.folder / "parent").exists():
                tags = {PROCESS_TAG: self.owner}
                own = dict.fromkeys(key_of(override) for override in HydraConfig.get().overrides.task)
                name = f"sweep: {', '.join(key for key in own if key not in (self.fixed or ()))}".rstrip(": ")
                note.write_text(start_run(store, experiment, name, "sweep", tags).info.run_id, encoding="utf-8")
            return note.read_text(encoding="utf-8")


def show(options: Sequence[str], overrides: Sequence[str], config_dir: str | None) -> None:
    """Hydra's own `--cfg`, `--info` and the like."""
    _run_hydra(lambda config: None, options, overrides, config_dir)


def launch(
    arguments: Sequence[str],
    implied: Sequence[str],
    overrides: Sequence[str],
    config_dir: str | None,
    sweep: bool,
    summarise: Callable[[Any], dict[str, Any]],
) -> tuple[list[Outcome], str | None]:
    """Each job's outcome, and the sweep's run. `summarise` turns a job's result into JSON, wherever the job ran."""
    from millsight.workflows.running.pool import launchers_workers_end_with_us

    overrides = [*implied, *overrides]
    fixed, shared = _survey(overrides, config_dir) if sweep else (None, False)
    if shared:  # Other machines must see the folder.
        Path("mlruns").mkdir(exist_ok=True)
    folder = Path(mkdtemp(prefix="millsight-", dir="mlruns" if shared else None)).resolve()
    plan = Launch(folder, tuple(arguments), tuple(implied), fixed, this_process(), os.getpid(), summarise)
    places = [f"hydra.{mode}.dir={quote(folder)}" for mode in ("run", "sweep")]
    status = "KILLED"
    try:
        with redirect_stdout(sys.stderr), launchers_workers_end_with_us():
            _run_hydra(plan.work, ["--multirun"] * sweep, [*places, *overrides], config_dir)
        outcomes = [Outcome(**json.loads(path.read_text(encoding="utf-8"))) for path in sorted(folder.glob("*.json"))]
        status = "FAILED" if any(outcome.error for outcome in outcomes) else "FINISHED"
    finally:
        parent = _end_sweep(
            folder, status, shlex.join(["millsight", "train", "-m", *arguments, *overrides[len(implied) :]])
        )
        shutil.rmtree(folder, ignore_errors=True)
    return outcomes, parent


def _survey(overrides: Sequence[str], config_dir: str | None) -> tuple[frozenset[str], bool]:
    """The keys that do not vary, and whether jobs leave this process's machine or folder."""
    from millsight.tracking.address import current_address, database_of
    from millsight.tracking.store import NoStore, open_store

    with readable_errors(overrides, config_dir):
        parsed = OverridesParser.create().parse_overrides(list(overrides))
    fixed = [text for text, override in zip(overrides, parsed, strict=True) if not override.is_sweep_override()]
    if any("submitit" in text for text in fixed if key_of(text) == "hydra/launcher"):
        import_extra("hydra_plugins.hydra_submitit_launcher", "slurm")
    launcher = compose([text for text in fixed if "." not in key_of(text)], config_dir).launcher
    if "slurm" in launcher and database_of(current_address().tracking):
        raise UserError(
            "Jobs on several machines cannot share a SQLite store, since its locks fail on network disks. "
            "Start a tracking server and set MLFLOW_TRACKING_URI."
        )
    with suppress(NoStore):
        open_store().client.check_writable()  # A store that cannot be used is reported once, and now.
    return frozenset(map(key_of, fixed)), "submitit" in launcher


def _end_sweep(folder: Path, status: str, command: str) -> str | None:
    from millsight.tracking.store import open_store

    if not (folder / "parent").exists():
        return None
    parent = (folder / "parent").read_text(encoding="utf-8")
    with suppress(StoreError):  # The jobs have reported it, and a later command ends the run.
        store = open_store()
        store.client.set_tag(parent, COMMAND_TAG, command[:5000])
        store.client.set_terminated(parent, status)
    return parent


def _run_hydra(
    work: Callable[[Any], None], options: Sequence[str], overrides: Sequence[str], config_dir: str | None
) -> None:
    def train(config: Any) -> None:
        work(config)

    if config_dir is not None:
        check_config_dir(Path(config_dir))
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Errors are raised to us, not printed.
    typed, sys.argv = (
        sys.argv,
        ["millsight", *overrides, *options, *(["--config-dir", config_dir] if config_dir else [])],
    )
    try:
        with readable_errors(overrides, config_dir):
            hydra.main(f"pkg://{PACKAGES[0]}", "config", "1.3")(train)()
    finally:
        sys.argv = typed
