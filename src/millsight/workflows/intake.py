"""Read, assemble and check: the steps that `check` and `train` share."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import pandas as pd

from millsight.assembly.assembly import Assembly
from millsight.dataset.assembled_roles import assemble_for
from millsight.dataset.bounds import Bounds, parse_bounds
from millsight.dataset.dataset import Dataset, Roles
from millsight.dataset.experiment import as_experiment, find_experiment
from millsight.dataset.roles import examine
from millsight.dataset.spec import Spec
from millsight.dataset.target import MIN_ROWS, too_few_rows
from millsight.errors import UserError
from millsight.findings import Finding, Remedy
from millsight.tables.source import ReadOptions, Source
from millsight.wording import listing
from millsight.workflows.reading import Join, Reader, Table
from millsight.workflows.settings.components import build
from millsight.workflows.settings.compose import Job
from millsight.workflows.settings.schema import DataSettings
from millsight.workflows.stated_specs import target_spec
from millsight.workflows.workspace import Workspace

SIMULATED = Finding("simulated", "These data are simulated: no mill produced them.")
OWN_METHOD = Finding(
    "designed_but_chosen",
    "This looks like a designed experiment, but it is modelled and validated as you chose.",
    "Without a choice of model, selector or validation, it would be analysed as one.",
)
SIMULATORS = ("yarn", "carpet", "nozzle")
MAX_LISTED_COLUMNS = 40


@dataclass(frozen=True, kw_only=True)
class Intake:
    """A table as it was read, and as it is ready to train on."""

    source: Source
    assembly: Assembly | None
    data: Dataset
    origin: str  # The file's name, or that the data are simulated.
    simulated: bool
    spec: Spec | None = None

    @cached_property
    def data_hash(self) -> str:
        """Of the table's content as it was read, whatever the file's name or dialect."""
        table = self.source.table
        cells = pd.util.hash_pandas_object(table, index=False).to_numpy().tobytes()
        return hashlib.sha256("\0".join(table.columns).encode() + cells).hexdigest()


def read_and_check(job: Job, workspace: Workspace, frame: pd.DataFrame | None = None) -> Intake:
    """A `frame` takes the place of the job's file."""
    settings = job.settings.data
    _assembly(settings)  # A mistake in it is refused before the table is read.
    source = read(settings, workspace, frame)
    is_simulated = frame is None and settings.file is None
    return check_source(job, source, workspace, origin=_origin(job, frame), simulated=is_simulated)


def check_source(job: Job, source: Source, workspace: Workspace, *, origin: str, simulated: bool) -> Intake:
    """Assemble and check a table that is already read."""
    settings = job.settings.data
    assembly = _assembly(settings)
    roles = _roles(settings, source)
    findings = [SIMULATED, *source.findings] if simulated else list(source.findings)
    table = source.table
    if assembly:
        table, roles, assembly_findings = assemble_for(source.table, assembly, roles)
        findings += assembly_findings
    workspace.checkpoint()
    percent_columns = [name for name, column_format in source.formats.items() if column_format.get("unit") == "%"]
    data = examine(table, roles, findings=findings, percent_columns=percent_columns)
    data = _with_experiment(data, table, roles=roles, job=job)
    spec, spec_findings = target_spec(settings, data, source.table.columns)
    return Intake(
        source=source,
        assembly=assembly,
        data=replace(data, findings=(*data.findings, *spec_findings)),
        origin=origin,
        simulated=simulated,
        spec=spec,
    )


def read(settings: DataSettings, workspace: Workspace, frame: pd.DataFrame | None = None) -> Source:
    """The table, with the columns of any joined files."""
    workspace.checkpoint()
    ignore = [name for name in (*settings.ignore, *settings.outcomes) if name != settings.target]
    # A zero in these is what happened, and never a sensor's dropout.
    results = [settings.target, *settings.outcomes, settings.assembly.weight, *settings.assembly.amounts]
    reader = Reader(
        workspace=workspace,
        options=ReadOptions(**settings.read.model_dump()),
        ignore=ignore,
        categories=settings.categories,
        results=[name for name in results if name is not None],
    )
    source = reader.read(_table(settings) if frame is None else frame)
    never_inputs = ignore if settings.target is None else [*ignore, settings.target]
    for position, (file, key) in enumerate(zip(settings.join, _join_keys(settings), strict=True)):
        source = Join(file=file, position=position, key=key, never_inputs=never_inputs).apply(source, reader)
    return source


def _with_experiment(data: Dataset, table: pd.DataFrame, *, roles: Roles, job: Job) -> Dataset:
    """A designed experiment is analysed as one, unless the user has chosen how it is to be modelled or validated."""
    designed = job.settings.data.designed
    is_own_choice = _has_own_method(job)
    if designed and is_own_choice:
        remedy = Remedy("To keep your choice", "data.designed", value=False)
        raise UserError("A designed experiment has its own model and validation, so choose neither.", [remedy])
    experiment = None if designed is False else find_experiment(data, table, roles, is_stated=bool(designed))
    if experiment is None and len(data.y) < MIN_ROWS:
        raise too_few_rows(len(data.y), data.target)
    if experiment is None:
        return data
    return replace(data, findings=(*data.findings, OWN_METHOD)) if is_own_choice else as_experiment(data, experiment)


def _has_own_method(job: Job) -> bool:
    has_own_model = job.choices.model != "auto" or job.overrides_key("model") or job.overrides_within("model")
    return has_own_model or not job.settings.selector.is_empty or job.settings.validation.kind != "auto"


def _table(settings: DataSettings) -> Table:
    if settings.file is not None:
        return settings.file
    if settings.simulator is None or settings.simulator.is_empty:
        simulated = [Remedy("For simulated data", "data", name) for name in SIMULATORS]
        raise UserError("Name a file to read.", simulated)
    return build(settings.simulator, "data.simulator", _simulate)


def _simulate(simulator: partial[object]) -> pd.DataFrame:
    table = pd.DataFrame(simulator())
    if table.empty:
        raise ValueError("It gives no rows.")
    return table


def _origin(job: Job, frame: pd.DataFrame | None) -> str:
    if frame is not None:
        return "a DataFrame"
    file = job.settings.data.file
    return f"simulated {job.choices.data}" if file is None else Path(file).name


def _join_keys(settings: DataSettings) -> list[str]:
    """One for each joined file."""
    if len(settings.join_on) == len(settings.join):
        return list(settings.join_on)
    if settings.join and len(settings.join_on) != 1:
        key = Remedy("To name it", "data.join_on", placeholder="COLUMN")
        raise UserError("A join needs the column that the tables share: one for all the files, or one for each.", [key])
    return [settings.join_on[0] for _ in settings.join]


def _roles(settings: DataSettings, source: Source) -> Roles:
    if settings.target is None:
        raise UserError(
            f"Which column is to be predicted? There are {listing(source.table.columns, MAX_LISTED_COLUMNS)}.",
            [Remedy("To name it", "data.target", placeholder="COLUMN")],
        )
    return Roles(
        settings.target,
        outcomes=settings.outcomes,
        ignore=settings.ignore,
        inputs=settings.inputs,
        categories=settings.categories,
        group=settings.group,
        time=settings.time,
        baseline=settings.baseline,
        product=settings.product,
        task=settings.task,
        defect=settings.defect,
        keep_classes=settings.keep_classes,
        bounds=_bounds(settings),
        may_be_designed=settings.designed is not False,
    )


def _bounds(settings: DataSettings) -> Bounds:
    try:
        return parse_bounds(settings.bounds)
    except UserError as error:
        raise UserError(f"data.bounds is wrong. {error.message}", error.remedies) from error


def _assembly(settings: DataSettings) -> Assembly | None:
    assembly = Assembly(**settings.assembly.model_dump())
    return assembly if assembly.key or assembly.formulas else None
