"""A job and its result, as they are kept in the job's folder."""

import uuid
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel, JsonValue

from millsight.app.tables import Table
from millsight.findings import Finding, Remedy

if TYPE_CHECKING:
    from millsight.workflows.workspace import Workspace

State = Literal["waiting", "running", "cancelling", "done", "failed", "cancelled", "interrupted"]
ACTIVE_STATES = ("waiting", "running", "cancelling")
JOB_FILE = "job.json"
RESULT_FILE = "result.json"


class JobResult(BaseModel):
    """What a job's page shows, in this order. Files are named as they are in the job's folder."""

    lines: list[str] = []  # The answer, in sentences.
    findings: list[Finding] = []
    tables: list[Table] = []
    figures: dict[str, str] = {}  # From a PNG file to what it shows, in words.
    downloads: dict[str, str] = {}  # From a file to its link's words.
    page: str = ""  # An HTML file, shown in a frame.
    values: dict[str, JsonValue] = {}  # Anything else, for the job's own template.


# Called in the worker with a workspace and the job's folder. It must pickle, as a `partial` of a function does.
Work = Callable[["Workspace", Path], JobResult]


class Problem(BaseModel):
    """Why a job failed."""

    message: str
    remedies: list[Remedy] = []
    is_in_the_choices: bool = False  # If so, the same choices would fail again.


class Job(BaseModel):
    """What was asked, and how it ended."""

    id: str
    title: str
    command: str
    section: str  # Of the navigation.
    template: str  # It extends `job.html`, and fills the block `result`.
    form_path: str  # A GET shows the form again, and a POST starts the job again.
    form_query: str
    is_training: bool
    owner: tuple[int, float]  # The server's process: its id, and when it began.
    asked_at: float
    started_at: float | None = None
    ended_at: float | None = None
    state: State = "waiting"
    problem: Problem | None = None

    @property
    def path(self) -> str:
        """Its page in the app."""
        return f"/jobs/{self.id}"

    @property
    def is_active(self) -> bool:
        """Whether it has yet to end."""
        return self.state in ACTIVE_STATES


def write_whole(file: Path, record: BaseModel) -> None:
    """A reader finds the old record or the new, never a part."""
    draft = file.with_name(f".{uuid.uuid4().hex}.tmp")
    draft.write_text(record.model_dump_json(), encoding="utf-8")
    draft.replace(file)
