"""What each job of a sweep does, in whichever process and on whichever machine its launcher puts it."""

from __future__ import annotations

import json
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from millsight.api.process import current_workspace
from millsight.cli.data_words import DataWords
from millsight.cli.one_run import document_of
from millsight.cli.sweep.spare_cores import SharedCores
from millsight.errors import StoreError, UserError, disk_trouble
from millsight.startup import collect_as_usual, collect_rarely, end_with
from millsight.tracking.tags import PROCESS_TAG
from millsight.workflows.settings.compose import Job
from millsight.workflows.settings.overrides import key_of

if TYPE_CHECKING:
    from millsight.tracking.desk import Desk


@dataclass(frozen=True, kw_only=True)
class JobResult:
    """What a job leaves for the process that launched it."""

    label: str
    document: dict[str, object] = field(default_factory=dict)
    error: str = ""
    is_users_mistake: bool = False


@dataclass(frozen=True, kw_only=True)
class Sweep:
    """What a sweep's jobs share. It is sent to each, and they answer through its folder."""

    folder: Path
    words: DataWords
    fixed_keys: frozenset[str]  # The settings that do not vary.
    owner: str  # The launching process, as a run's tag names it.
    owner_pid: int

    def run_job(self, config: DictConfig) -> None:
        """Train, and leave the result. A job that fails stops no other."""
        collect_rarely()
        number = HydraConfig.get().job.num
        label = " ".join(self._varying_overrides())
        try:
            result = JobResult(label=label, document=self._train(Job.from_hydra(config)))
        except Exception as error:
            result = _failure(label, error)
        print(f"Job {number + 1} {'failed' if result.error else 'finished'}: {label}", file=sys.stderr)
        (self.folder / f"{number:06}.json").write_text(json.dumps(asdict(result)), encoding="utf-8")

    def results(self) -> list[JobResult]:
        """Those that have been left, in the jobs' order."""
        files = sorted(self.folder.glob("*.json"))
        return [JobResult(**json.loads(file.read_text(encoding="utf-8"))) for file in files]

    def run_id(self) -> str | None:
        """The sweep's own run, if a job has started it."""
        return self._run_id_file.read_text(encoding="utf-8") if self._run_id_file.exists() else None

    @property
    def _run_id_file(self) -> Path:
        return self.folder / "run_id"

    def _train(self, job: Job) -> dict[str, object]:
        launcher = HydraConfig.get().runtime.choices["hydra/launcher"]
        if launcher == "submitit_local":
            end_with(self.owner_pid)
        from millsight.workflows.pool import head_start

        shares_cores = launcher != "basic"
        with head_start(job.settings.compute, shares_cores=shares_cores), self._spare_cores(launcher) as spare_cores:
            collect_as_usual()
            from millsight.workflows.train import SweepMember, TrainRequest, run_train

            member = SweepMember(
                varying=tuple(self._varying_overrides()),
                sweep_run=self._start_run_once,
                shares_cores=shares_cores,
                spare_cores=spare_cores,
            )
            request = TrainRequest(job=job, command=self.words.command(self._typed_overrides()), sweep=member)
            return document_of(run_train(request, current_workspace()))

    @contextmanager
    def _spare_cores(self, launcher: str) -> Iterator[Callable[[], int]]:
        from joblib import cpu_count

        if launcher != "joblib":
            yield lambda: 0
            return
        runtime = HydraConfig.get()
        asked = runtime.launcher.n_jobs
        cores = min(asked, cpu_count()) if asked > 0 else cpu_count() + 1 + asked  # To joblib, -1 is all of them.
        shared = SharedCores(self.folder, cores)
        with shared.used_by(runtime.job.num):
            yield shared.spare

    def _typed_overrides(self) -> list[str]:
        """This job's, less those that stand for plain arguments."""
        implied = self.words.arguments.as_overrides()
        return [override for override in HydraConfig.get().overrides.task if override not in implied]

    def _varying_overrides(self) -> list[str]:
        return [override for override in self._typed_overrides() if key_of(override) not in self.fixed_keys]

    def _start_run_once(self, desk: Desk, experiment: str) -> str:
        """The first job that passes its checks starts the sweep's run, so that a mistake leaves no run behind."""
        with FileLock(self.folder / "lock"):
            if run_id := self.run_id():
                return run_id
            varying = dict.fromkeys(map(key_of, self._varying_overrides()))
            name = f"sweep: {', '.join(varying)}" if varying else "sweep"
            run_id = desk.start_run(experiment, name=name, kind="sweep", tags={PROCESS_TAG: self.owner})
            self._run_id_file.write_text(run_id, encoding="utf-8")
            return run_id


def _failure(label: str, error: Exception) -> JobResult:
    if isinstance(error, StoreError):  # It is said at once, since the other jobs may take long to fail too.
        print(error, file=sys.stderr)
    message = str(error) if isinstance(error, UserError) else disk_trouble(error)
    if message is None:
        return JobResult(label=label, error="".join(traceback.format_exception(error)))
    return JobResult(label=label, error=message, is_users_mistake=True)
