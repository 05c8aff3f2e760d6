"""Plan an experiment."""

from dataclasses import dataclass

from millsight.advise.plans.asking import Wishes
from millsight.advise.plans.sheet import Sheet, make_sheet
from millsight.tables.writing import check_destination, write_table
from millsight.workflows.filled_sheets import check_plan_not_filled
from millsight.workflows.workspace import PathLike, Workspace


@dataclass(frozen=True, kw_only=True)
class DesignSampleRequest(Wishes):
    """A plan, and where to write it."""

    output: PathLike | None = None


def run_design_sample(request: DesignSampleRequest, workspace: Workspace) -> Sheet:
    """It needs no model and no store."""
    if request.output is not None:
        check_destination(workspace.resolve(request.output))
    sheet = make_sheet(request)
    workspace.checkpoint()
    if request.output is not None:
        check_plan_not_filled(request.output, workspace, plan=sheet.table)
        write_table(workspace.resolve(request.output), sheet.table)
    return sheet
