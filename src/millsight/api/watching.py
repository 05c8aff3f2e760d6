"""`millsight.monitor`, `why` and `retrain`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from millsight.api.process import chosen_workspace, log_findings
from millsight.workflows.loading import ModelReference
from millsight.workflows.monitor import MonitorRequest, MonitorResult, run_monitor
from millsight.workflows.new_rows import NewRows
from millsight.workflows.reading import Table
from millsight.workflows.settings.arguments import as_words
from millsight.workflows.settings.reading import FileSettings
from millsight.workflows.why import WhyRequest, WhyResult, run_why
from millsight.workflows.workspace import PathLike, Workspace

if TYPE_CHECKING:
    from millsight.workflows.retrain import RetrainResult


def monitor(
    model: ModelReference,
    table: Table,
    *,
    page: PathLike | None = None,
    sheet: str | int | None = None,
    overrides: Sequence[str] = (),
    join: Sequence[PathLike] = (),
    workspace: Workspace | None = None,
) -> MonitorResult:
    """Add a table's rows to a model's history, and say whether the model and the process are as they were.

    Parameters
    ----------
    model : str, path or Bundle
        NAME (its champion), NAME@alias or NAME/3. A model in memory or in a folder is tested with no history.
    table : DataFrame, str or path
        The rows, with or without results. Those that were sent before count once.
    page : str or path, optional
        An .html file that gets a copy of the page of control charts.
    sheet : str or int, optional
        The workbook's sheet.
    overrides : sequence of str
        How to read the file, such as "data.read.decimal=comma".
    join : sequence of str or path
        Files to take columns from, in the order that training had them.
    workspace : Workspace, optional
        By default the working folder, with the store that MLflow has been told of.

    Returns
    -------
    MonitorResult
        Whether there is an `alarm`, the `rows` newly scored, and the `findings`.

    Examples
    --------
    >>> import millsight
    >>> from millsight.data import yarn
    >>> week = yarn.simulate(25, seed=13)
    >>> model = millsight.load("strength")
    >>> result = millsight.monitor(model, week.assign(strength=week.strength - 3 * model.metrics["cv_rmse"]))
    >>> result.alarm, result.findings[0].kind
    (True, 'bias')
    """
    rows = NewRows(table, FileSettings.from_overrides(overrides, sheet=sheet, join=join))
    result = run_monitor(MonitorRequest(model=model, rows=rows, page=page), chosen_workspace(workspace))
    log_findings(result.findings)
    return result


def why(
    model: str,
    table: Table | None = None,
    *,
    between: Sequence[str] = (),
    page: PathLike | None = None,
    sheet: str | int | None = None,
    overrides: Sequence[str] = (),
    join: Sequence[PathLike] = (),
    workspace: Workspace | None = None,
) -> WhyResult:
    """Find when quality changed, or compare two sets of rows, and split the difference between the inputs.

    Parameters
    ----------
    model : str
        NAME (its champion), NAME@alias or NAME/3.
    table : DataFrame, str or path, optional
        Rows that came after the training table. By default, those that `monitor` has been sent.
    between : pair of str, optional
        Two sets of rows, each as COLUMN=VALUE or COLUMN=FIRST:LAST, such as "machine=B" or "date=2024-03".
    page : str or path, optional
        An .html file to write, with figures.
    sheet : str or int, optional
        The workbook's sheet.
    overrides : sequence of str
        How to read the file, such as "data.read.decimal=comma".
    join : sequence of str or path
        Files to take columns from, in the order that training had them.
    workspace : Workspace, optional
        By default the working folder, with the store that MLflow has been told of.

    Returns
    -------
    WhyResult
        The `sentences`, and the figures behind them as `movements`.

    Examples
    --------
    >>> import millsight
    >>> movement = millsight.why("strength", between=("rows=1:30", "rows=31:60")).movements[0]
    >>> abs(sum(cause.effect for cause in movement.causes) + movement.remainder - movement.change) < 1e-9
    True
    """
    settings = FileSettings.from_overrides(overrides, sheet=sheet, join=join)
    rows = None if table is None else NewRows(table, settings)
    sets = as_words("between", between, example="machine=B")
    request = WhyRequest(model=model, rows=rows, between=tuple(sets), page=page)
    result = run_why(request, chosen_workspace(workspace))
    log_findings(result.findings)
    return result


def retrain(
    name: str,
    table: Table,
    *,
    force: bool = False,
    sheet: str | int | None = None,
    overrides: Sequence[str] = (),
    join: Sequence[PathLike] = (),
    workspace: Workspace | None = None,
) -> "RetrainResult":
    """Repeat the champion's settings on its own table and new rows. The new version is not promoted.

    Parameters
    ----------
    name : str
        The registered model. NAME/3 or NAME@alias starts from that version.
    table : DataFrame, str or path
        The new rows. Those that the champion was trained on, and those with no result, are passed over.
    force : bool, default=False
        Train even where a column looks misread.
    sheet : str or int, optional
        The workbook's sheet.
    overrides : sequence of str
        How to read the file, such as "data.read.decimal=comma".
    join : sequence of str or path
        Files to take columns from, in the order that training had them.
    workspace : Workspace, optional
        By default the working folder, with the store that MLflow has been told of.

    Returns
    -------
    RetrainResult
        The `trained` run, whether it `would_pass` the gate, and how its `drivers` differ.

    Examples
    --------
    >>> import millsight
    >>> from millsight.data import yarn
    >>> millsight.retrain("strength", yarn.simulate(25, seed=14)).trained.model_name
    'strength'
    """
    from millsight.workflows.retrain import RetrainRequest, run_retrain  # It loads all that training needs.

    rows = NewRows(table, FileSettings.from_overrides(overrides, sheet=sheet, join=join))
    return run_retrain(RetrainRequest(name=name, rows=rows, force=force), chosen_workspace(workspace))
