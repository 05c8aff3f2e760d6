"""Keep advice as a run with a page, and write that page to a file if asked.

A workflow calls `check_page` before its work, and `record_advice` after it has written its table.
"""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from millsight.bundle.bundle import Bundle
from millsight.errors import StoreError, UserError
from millsight.findings import Finding, Remedy
from millsight.report.pages.advice import Advice, Basis, advice_figures, advice_page
from millsight.tables.writing import check_destination, write_page
from millsight.tracking import tags
from millsight.tracking.entries import REPORT_FILE, Files, ending_with
from millsight.workflows.loading import ModelReference, is_in_store
from millsight.workflows.workspace import PathLike, Workspace

if TYPE_CHECKING:
    from millsight.tracking.desk import Desk

MAX_KEPT_ROWS = 10_000  # Of the table that a run keeps. The command's own output has them all.
PAGE_SUFFIXES = (".html", ".htm")
TO_A_FILE = Remedy("To write its page to a file", "--page", placeholder="FILE.html")


@dataclass(frozen=True, kw_only=True)
class Record:
    """Where advice was kept."""

    run_id: str | None = None
    report: str | None = None  # The page's path, or its address on a server.
    findings: tuple[Finding, ...] = ()  # Where the page is, or why no run was recorded.


def check_page(page: PathLike | None, workspace: Workspace) -> None:
    """Refuse a place where the page cannot go."""
    if page is None:
        return
    if Path(page).suffix.lower() not in PAGE_SUFFIXES:
        raise UserError(f"A page is HTML, so end its name in .html, not as in {os.fspath(page)}.")
    check_destination(workspace.resolve(page))


def record_advice(
    describe: Callable[[], Advice],
    models: Sequence[tuple[ModelReference, Bundle]],
    workspace: Workspace,
    *,
    page: PathLike | None = None,
    campaign: str | None = None,
) -> Record:
    """It is a run only if a model came from the store, or it is a round of a `campaign`, which may create the store.

    A store that fails costs the run, not the advice.
    `describe` is called only if there is to be a page, so that advice from a model in memory pays for no figure.
    `models` holds each model as the user named it and as it was loaded, the main one first.
    """
    is_stored = campaign is not None or any(is_in_store(reference, workspace) for reference, _ in models)
    if not is_stored and page is None:
        return Record()
    recording = _Recording(describe, models, workspace, campaign=campaign)
    record = recording.as_run() if is_stored else Record()
    report = record.report if page is None else recording.as_file(page)
    if report is None:
        return replace(record, findings=tuple(replace(finding, remedies=(TO_A_FILE,)) for finding in record.findings))
    located = Finding("advice_page", f"A page to mail: {report}")
    return Record(run_id=record.run_id, report=report, findings=(*record.findings, located))


class _Recording:
    """Makes the page once, for the run and for a file."""

    def __init__(
        self,
        describe: Callable[[], Advice],
        models: Sequence[tuple[ModelReference, Bundle]],
        workspace: Workspace,
        *,
        campaign: str | None,
    ) -> None:
        self._campaign = campaign
        self._describe = describe
        self._models = models
        self._workspace = workspace
        self._bases = [Basis(bundle=bundle) for _, bundle in models]
        self._page: str | None = None

    def as_run(self) -> Record:
        try:
            desk = self._workspace.open_desk(create=self._campaign is not None)
            self._bases = [self._basis(desk, reference, bundle) for reference, bundle in self._models]
            desk.check_writable()
            return self._write_run(desk)
        except StoreError as error:
            message = f"This advice was not recorded as a run. {error.message}"
            return Record(findings=(Finding("not_recorded", message),))

    def as_file(self, page: PathLike) -> str:
        if self._page is None:
            advice = self._describe()
            self._page = self._fill(advice, advice_figures(advice))
        path = self._workspace.resolve(page)
        write_page(path, self._page)
        return str(path)

    def _basis(self, desk: "Desk", reference: ModelReference, bundle: Bundle) -> Basis:
        if isinstance(reference, Bundle) or not is_in_store(reference, self._workspace):
            return Basis(bundle=bundle)
        known = desk.lineage(os.fspath(reference))
        name = known.name and f"{known.name}/{known.version}"
        return Basis(bundle=bundle, name=name, data=known.data, verdict=known.verdict, simulated=known.simulated)

    def _fill(self, advice: Advice, images: dict[str, bytes]) -> str:
        return advice_page(advice, images, self._bases, versions=f"millsight {version('millsight')}")

    def _write_run(self, desk: "Desk") -> Record:
        advice = self._describe()
        images = advice_figures(advice)
        self._page = self._fill(advice, images)
        files: Files = {REPORT_FILE: self._page, **_tables(advice), **images}
        names = [basis.name or basis.bundle.target for basis in self._bases]
        run_tags = {
            tags.DESCRIPTION_TAG: advice.answer[: tags.MAX_TAG_CHARACTERS],
            tags.SIMULATED_TAG: str(any(basis.simulated for basis in self._bases)).lower(),
        }
        course = advice.course
        self._workspace.checkpoint()
        run_id = desk.start_advice_run(
            model_name=self._campaign or self._bases[0].name.rpartition("/")[0] or names[0],
            name=f"round {course.round}" if course else f"{advice.command} {names[0]}",
            tags=run_tags,
        )
        with ending_with(partial(desk.end_run, run_id)):
            subject = {"campaign": self._campaign} if course else {"models": ", ".join(names)}
            params = {"command": advice.command, **subject, **advice.asked}
            best = pd.Series(course.best) if course else None
            desk.log_values(run_id, params=params, metrics=advice.figures, curve=best, curve_name="best_so_far")
            desk.log_files(run_id, files)
        return Record(run_id=run_id, report=desk.report_address(run_id))


def _tables(advice: Advice) -> dict[str, pd.DataFrame]:
    tables = {"tables/advice.csv": advice.table.head(MAX_KEPT_ROWS)}
    if advice.near_misses is not None and len(advice.near_misses):
        tables["tables/near_misses.csv"] = advice.near_misses
    if curve := advice.trade_off:
        points = zip(curve.x, curve.y, strict=True)
        tables["tables/trade_off.csv"] = pd.DataFrame(points, columns=[curve.x_label, curve.y_label])
    return tables
