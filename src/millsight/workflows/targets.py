"""Read one table for several targets: none is another's input, and all are validated in the same way."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from millsight.dataset.dataset import ROW_ORDER, Dataset
from millsight.dataset.order.row_order import LOOKS_LIKE_TIME
from millsight.errors import UserError
from millsight.findings import Finding, Remedy
from millsight.workflows.intake import Intake, read_and_check
from millsight.workflows.settings.compose import Job, compose
from millsight.workflows.settings.overrides import DataArguments, quote
from millsight.workflows.stated_specs import UNUSED_SPEC, column_of
from millsight.workflows.workspace import Workspace

# Where quantities and classes are mixed, these turn off the settings that are meant for the other kind.
WITHOUT_CLASS_SETTINGS = ("data.defect=null", "costs.miss=null", "costs.false_alarm=null")
WITHOUT_QUANTITY_SETTINGS = ("data.bounds=null",)


@dataclass(frozen=True, kw_only=True)
class Targets:
    """The arguments of `check` or `train`, from which each target's job is composed."""

    arguments: DataArguments
    overrides: Sequence[str] = ()
    config_dir: Path | None = None
    frame: pd.DataFrame | None = None  # In place of the arguments' file.

    def only_job(self) -> Job:
        """Where there is one target, or none."""
        implied = self.arguments.as_overrides(has_table=self.frame is not None)
        return compose([*implied, *self.overrides], self.config_dir)

    def job(self, target: str, added: Sequence[str] = ()) -> Job:
        """With the other targets as outcomes, even if an override lists outcomes of its own."""
        alone = replace(self, arguments=replace(self.arguments, target=target), overrides=[*self.overrides, *added])
        stated = alone.only_job().settings.data
        if stated.target != target:
            raise UserError("Several targets are named, so data.target cannot be set too.")
        others = [name for name in self.arguments.targets if name != target]
        outcomes = ",".join(map(quote, dict.fromkeys([*stated.outcomes, *others])))
        return replace(alone, overrides=[*alone.overrides, f"data.outcomes=[{outcomes}]"]).only_job()


@dataclass(frozen=True)
class ReadTarget:
    """One target's job, and the table as that reads it."""

    job: Job
    intake: Intake


def read_targets(request: Targets, workspace: Workspace) -> list[ReadTarget]:
    """In the order that they were named."""
    targets = request.arguments.targets
    if not targets:
        raise UserError("The list of targets is empty. Name a column to predict.")

    def read(target: str, added: Sequence[str]) -> ReadTarget:
        job = request.job(target, added)
        return ReadTarget(job, read_and_check(job, workspace, request.frame))

    first = request.job(targets[0])
    _check_specs_are_named(first, n_targets=len(targets))
    added: list[Sequence[str]] = [() for _ in targets]
    if _has_settings_of_one_task(first):
        plain = [read(target, (*WITHOUT_CLASS_SETTINGS, *WITHOUT_QUANTITY_SETTINGS)) for target in targets]
        added = _settings_turned_off([one.intake.data for one in plain])
    found = [read(target, own) for target, own in zip(targets, added, strict=True)]
    names = _distinct_names(found)

    timed = next((one.intake.data for one in found if one.intake.data.times is not None), None)
    for j, one in enumerate(found):
        if timed is not None and _time_of(one.intake.data) != _time_of(timed):
            again = read(targets[j], [*added[j], f"data.time={quote(_time_of(timed))}"])
            found[j] = _with_findings(again, _with_borrowed_time(again.intake.data.findings, timed))
    return [_with_findings(one, _less_used_specs(one.intake.data.findings, names)) for one in found]


def _check_specs_are_named(job: Job, *, n_targets: int) -> None:
    for text in job.settings.data.spec:
        if n_targets > 1 and column_of(text) is None:
            remedy = Remedy("To say which", "data.spec", placeholder="COLUMN=LOW:HIGH")
            raise UserError(f"There are several targets, and the specification {text!r} names none.", [remedy])


def _has_settings_of_one_task(job: Job) -> bool:
    settings = job.settings
    return any(value is not None for value in (settings.data.defect, settings.data.bounds, settings.costs.miss))


def _settings_turned_off(datasets: list[Dataset]) -> list[Sequence[str]]:
    """Where all are of one kind, nothing is turned off, so that a setting which none can use is refused."""
    has_classes = [data.task.is_classification for data in datasets]
    if len(set(has_classes)) == 1:
        return [() for _ in datasets]
    return [WITHOUT_QUANTITY_SETTINGS if classes else WITHOUT_CLASS_SETTINGS for classes in has_classes]


def _distinct_names(found: list[ReadTarget]) -> list[str]:
    names = [one.intake.data.target for one in found]
    for name in names:
        if names.count(name) > 1:
            raise UserError(f"{name!r} is named twice as a target. Name it once.")
    return names


def _time_of(data: Dataset) -> str | None:
    """The value of `data.time` that gives these times."""
    return None if data.times is None else data.time_column or ROW_ORDER


def _with_borrowed_time(findings: Sequence[Finding], lender: Dataset) -> list[Finding]:
    """Without the one that says that the user chose the order of the rows."""
    if lender.time_column is not None:
        return list(findings)
    borrowed = replace(
        LOOKS_LIKE_TIME, message=f"The order of the rows is taken as time, as it is for {lender.target!r}."
    )
    return [borrowed if finding.kind == "row_order" else finding for finding in findings]


def _less_used_specs(findings: Sequence[Finding], targets: list[str]) -> list[Finding]:
    return [finding for finding in findings if finding.kind != UNUSED_SPEC or finding.columns[0] not in targets]


def _with_findings(one: ReadTarget, findings: Sequence[Finding]) -> ReadTarget:
    data = replace(one.intake.data, findings=tuple(findings))
    return replace(one, intake=replace(one.intake, data=data))
