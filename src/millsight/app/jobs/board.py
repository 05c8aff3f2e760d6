"""All the jobs of a workspace: those that wait, those that run, and those that have ended."""

import pickle
import re
import secrets
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from millsight.app.forms import Form
from millsight.app.jobs.lane import Lane
from millsight.app.jobs.pace import Pace
from millsight.app.jobs.record import JOB_FILE, RESULT_FILE, Job, JobResult, Work, write_whole
from millsight.app.jobs.worker import Order
from millsight.errors import UserError
from millsight.tracking.caller import Caller

JOB_ID = re.compile(r"\d{8}-\d{6}-[0-9a-f]{6}")
DOUBLE_CLICK_SECONDS = 2
WARM_SECONDS = 20
SAME_START_SECONDS = 2  # The system's record of when a process began moves a little with the clock.


@dataclass(kw_only=True)
class _Active:
    job: Job
    order: Order
    pace: Pace = field(default_factory=Pace)
    cancelled: threading.Event = field(default_factory=threading.Event)
    lane: Lane | None = None


class Jobs:
    """Training takes every core, so such jobs take turns. A second worker spares other jobs from waiting for them."""

    def __init__(self, folder: Path, caller: Caller) -> None:
        self._folder = folder / "mlruns" / "app"
        self._main = Lane(folder, caller)
        self._spare = Lane(folder, caller)
        self._owner = (psutil.Process().pid, psutil.Process().create_time())
        self._lock = threading.RLock()  # Also over the records, since Windows cannot replace a file that is open.
        self._active: dict[str, _Active] = {}
        self._newest: Job | None = None
        self._warm_until = 0.0
        self._is_closed = False

    def start(
        self,
        work: Work,
        *,
        title: str,
        command: str,
        form: Form,
        form_path: str,
        section: str = "use",
        template: str = "job.html",
        is_training: bool = False,
    ) -> Job:
        """Queue the work. If the same command is under way, as after a double click, that job is given instead.

        A GET of `form_path` shows the form filled in, and a POST to it starts the job, which is how remedies repeat it.
        """
        with self._lock:
            twin = self._twin(command, form.query)
            if twin is not None:
                return twin
            job = Job(
                id=f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}",
                title=title,
                command=command,
                section=section,
                template=template,
                form_path=form_path,
                form_query=form.query,
                is_training=is_training,
                owner=self._owner,
                asked_at=time.time(),
            )
            order = Order(work=pickle.dumps(work), folder=self.folder(job))
            order.folder.mkdir(parents=True)
            write_whole(order.folder / JOB_FILE, job)
            self._active[job.id] = _Active(job=job, order=order)
            self._newest = job
            self._dispatch()
            return job

    def cancel(self, job: Job) -> None:
        """Nothing happens to one that has ended."""
        with self._lock:
            active = self._active.get(job.id)
            if active is None:
                return
            active.cancelled.set()
            active.job.state = "cancelling"
            if active.lane is None:
                active.job.state = "cancelled"
                self._finish(active)

    def get(self, job_id: str) -> Job:
        """As it now stands."""
        with self._lock:
            if job_id in self._active:
                return self._active[job_id].job.model_copy()
            job = self._read(job_id)
        if job is None:
            raise UserError("There is no such result here. It may have been deleted, or belong to another folder.")
        return job

    def recent(self, most: int) -> list[Job]:
        """The newest first."""
        jobs = []
        for name in sorted((folder.name for folder in self._folder.glob("*")), reverse=True)[:most]:
            with suppress(UserError):
                jobs.append(self.get(name))
        return sorted(jobs, key=lambda job: job.asked_at, reverse=True)

    def under_way(self) -> list[Job]:
        """This app's jobs that have yet to end."""
        with self._lock:
            return [active.job for active in self._active.values()]

    def pace(self, job: Job) -> Pace | None:
        """None unless this app has the job in hand."""
        active = self._active.get(job.id)
        return active.pace if active else None

    def folder(self, job: Job) -> Path:
        """Where its files are."""
        return self._folder / job.id

    def result(self, job: Job) -> JobResult:
        """Of a job that is done."""
        return JobResult.model_validate_json((self.folder(job) / RESULT_FILE).read_bytes())

    def warm_up(self) -> None:
        """Get ready for a job that may come soon."""
        if not self._active and time.monotonic() > self._warm_until:
            self._warm_until = time.monotonic() + WARM_SECONDS
            self._main.warm_up()

    def close(self) -> None:
        """End the workers. Jobs under way are found interrupted at the next start."""
        with self._lock:
            self._is_closed = True
        self._main.close()
        self._spare.close()

    def _twin(self, command: str, query: str) -> Job | None:
        jobs = self.under_way()
        if self._newest is not None and time.time() - self._newest.asked_at < DOUBLE_CLICK_SECONDS:
            jobs.append(self._newest)
        wanted = (job for job in jobs if job.state not in ("cancelling", "cancelled"))
        return next(
            (job for job in wanted if job.command == command and (job.is_training or job.form_query == query)), None
        )

    def _dispatch(self) -> None:
        for active in self._active.values():
            taken = [other.lane for other in self._active.values()]
            lanes = [self._main] if active.job.is_training else [self._main, self._spare]
            free = [lane for lane in lanes if lane not in taken]
            if active.lane is None and free and not self._is_closed:
                active.lane = free[0]
                active.job.state = "running"
                active.job.started_at = time.time()
                threading.Thread(target=self._run, args=(active, free[0]), daemon=True).start()

    def _run(self, active: _Active, lane: Lane) -> None:
        ending = lane.run(active.order, listener=active.pace.hear, cancelled=active.cancelled)
        with self._lock:
            is_cut_short = self._is_closed and ending.state != "done"
            active.job.state = "interrupted" if is_cut_short else ending.state
            active.job.problem = None if is_cut_short else ending.problem
            self._finish(active)

    def _finish(self, active: _Active) -> None:
        active.job.ended_at = time.time()
        with suppress(OSError):  # On a full disk the job is then found interrupted, and the others go on.
            write_whole(active.order.folder / JOB_FILE, active.job)
        del self._active[active.job.id]
        self._dispatch()

    def _read(self, job_id: str) -> Job | None:
        if not JOB_ID.fullmatch(job_id):
            return None
        try:
            job = Job.model_validate_json((self._folder / job_id / JOB_FILE).read_bytes())
        except (OSError, ValueError):
            return None
        if job.is_active and (self.folder(job) / RESULT_FILE).exists():
            job.state = "done"
        elif job.is_active and (job.owner == self._owner or not _is_running(*job.owner)):
            job.state = "interrupted"
        return job


def _is_running(pid: int, began: float) -> bool:
    try:
        process = psutil.Process(pid)
        return abs(process.create_time() - began) < SAME_START_SECONDS and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
