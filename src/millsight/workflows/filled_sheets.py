"""Sheets of runs are filled in by hand, at the cost of the runs, so a repeated command must not replace one."""

from collections.abc import Sequence

import pandas as pd

from millsight.advise.plans.columns import BLOCK, ORDER_COLUMNS
from millsight.errors import UserError
from millsight.tables.reading import read_source
from millsight.wording import listing
from millsight.workflows.workspace import PathLike, Workspace


def check_plan_not_filled(output: PathLike, workspace: Workspace, *, plan: pd.DataFrame) -> None:
    """Refuse a file with the plan's factors and anything typed beside them, or with any of its results."""
    old = _existing(output, workspace)
    bookkeeping = {BLOCK, *ORDER_COLUMNS}
    factors = set(plan.dropna(axis=1, how="all")) - bookkeeping
    has_factors = factors <= set(old)
    typed = [name for name in old if name not in factors | bookkeeping and old[name].notna().any()]
    _refuse(output, [name for name in typed if has_factors or name in plan])


def check_no_results_lost(
    output: PathLike, workspace: Workspace, *, results: Sequence[str], kept: pd.DataFrame
) -> None:
    """Refuse a file with more of these results than the table that is to replace it."""
    old = _existing(output, workspace)
    _refuse(output, [name for name in results if name in old and old[name].count() > kept[name].count()])


def check_holds_no_results(output: PathLike | None, workspace: Workspace, *, results: Sequence[str]) -> None:
    """Refuse a file with any of these results, such as the table that a model was trained on."""
    if output is not None:
        old = _existing(output, workspace)
        _refuse(output, [name for name in dict.fromkeys(results) if name in old and old[name].notna().any()])


def _existing(output: PathLike, workspace: Workspace) -> pd.DataFrame:
    """Empty where there is no table to read. Cells stay text, since a result may be a remark such as `failed`."""
    file = workspace.resolve(output)
    if not file.exists():
        return pd.DataFrame()
    try:
        cells = read_source(file, formats={}).cells
    except UserError:
        return pd.DataFrame()
    return cells.mask(cells.eq(""))


def _refuse(output: PathLike, results: Sequence[str]) -> None:
    if results:
        message = f"{output} has entries under {listing(results)} that would be lost, so it was not replaced."
        raise UserError(f"{message} Choose another name for the output, or delete it.")
