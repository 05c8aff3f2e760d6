"""Show how a table is read and what could mislead, without training."""

from dataclasses import dataclass

import pandas as pd

from millsight.dataset.dataset import Dataset
from millsight.dataset.roles import describe_columns
from millsight.findings import Finding
from millsight.tables.source import Source
from millsight.workflows.intake import Intake, read, read_and_check
from millsight.workflows.settings.compose import Job
from millsight.workflows.targets import Targets, read_targets
from millsight.workflows.workspace import Workspace


@dataclass(frozen=True, kw_only=True)
class CheckRequest:
    """Without a target in the job's settings, the table is only read."""

    job: Job
    frame: pd.DataFrame | None = None  # In place of the job's file.


@dataclass(frozen=True, kw_only=True)
class CheckResult:
    """How a table is read, and what could mislead.

    Parameters
    ----------
    rows : int
        The rows, or batches, that have a target. Without a target, all rows.
    inputs : list of str
        What training would offer the model. It is empty without a target.
    columns : DataFrame
        A row for each column as it was read: its `kind`, how many cells are `missing`, its `mean`, and its `role`,
        which is "input", "target" or "".
    findings : tuple of Finding
        Those that are `blocking` would stop training.
    data : Dataset or None
        The table as training would split it, with its `task`, `groups` and `times`. None without a target.

    Examples
    --------
    >>> import millsight
    >>> from millsight.data import nozzle
    >>> result = millsight.check(nozzle.simulate(40), "flow")
    >>> result.rows, result.columns.role["flow"]
    (40, 'target')
    """

    rows: int
    inputs: list[str]
    columns: pd.DataFrame
    findings: tuple[Finding, ...]
    data: Dataset | None


def run_check(request: CheckRequest, workspace: Workspace) -> CheckResult:
    """A finding that would stop training does not stop this."""
    settings = request.job.settings.data
    if settings.target is None:
        source = read(settings, workspace, request.frame)
        columns = _columns(source, roles={})
        return CheckResult(rows=len(source.table), inputs=[], columns=columns, findings=source.findings, data=None)
    return _checked(read_and_check(request.job, workspace, request.frame))


def run_check_several(request: Targets, workspace: Workspace) -> list[CheckResult]:
    """One result for each target, with the table as training them together would read it."""
    return [_checked(one.intake) for one in read_targets(request, workspace)]


def _checked(intake: Intake) -> CheckResult:
    data = intake.data
    roles = {data.target: "target"} | dict.fromkeys(_raw_inputs(intake), "input")
    return CheckResult(
        rows=len(data.y),
        inputs=data.X.columns.tolist(),
        columns=_columns(intake.source, roles=roles),
        findings=data.findings,
        data=data,
    )


def _columns(source: Source, *, roles: dict[str, str]) -> pd.DataFrame:
    described = pd.DataFrame.from_dict(describe_columns(source.table), orient="index")
    return described.assign(role=[roles.get(name, "") for name in described.index])


def _raw_inputs(intake: Intake) -> list[str]:
    """The file's columns that the inputs are made from."""
    if intake.assembly is None:
        return intake.data.X.columns.tolist()
    sources = intake.assembly.sources(intake.data.X.columns, intake.source.table.columns)
    return [name for name in sources if name != intake.assembly.key]
