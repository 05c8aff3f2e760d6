"""`millsight.suggest`, `design_best` and `design_sample`."""

from collections.abc import Sequence

import pandas as pd

from millsight.advise.parsing import ControlSpec
from millsight.api.process import current_workspace, log_findings
from millsight.dataset.task import Label
from millsight.workflows.design import (
    DesignBestRequest,
    DesignSampleRequest,
    Limits,
    run_design_best,
    run_design_sample,
)
from millsight.workflows.loading import ModelReference
from millsight.workflows.new_rows import NewRows
from millsight.workflows.reading import Table
from millsight.workflows.settings.reading import FileSettings
from millsight.workflows.suggest import SuggestRequest, run_suggest
from millsight.workflows.workspace import PathLike, Workspace


def suggest(
    model: ModelReference,
    table: Table,
    controls: ControlSpec,
    min: float | str | None = None,
    max: float | str | None = None,
    *,
    level: float | None = None,
    wanted: Label | None = None,
    output: PathLike | None = None,
    sheet: str | int | None = None,
    overrides: Sequence[str] = (),
    join: Sequence[PathLike] = (),
    workspace: Workspace | None = None,
) -> pd.DataFrame:
    """Find the smallest changes that bring each row within limits.

    Parameters
    ----------
    model : str, path or Bundle
        A model, or a reference to one as `load` takes it.
    table : DataFrame, str or path
        The rows, or a file that holds them.
    controls : str, iterable of str or mapping
        The columns that may move. Each is "COLUMN", "COLUMN=LOW:HIGH[:STEP]" or "COLUMN=A,B,C", or is mapped to None,
        (low, high), (low, high, step) or a set of values.
    min : float, optional
        The lowest acceptable value.
    max : float, optional
        The highest acceptable value, or probability of a defect.
    level : float, optional
        The level of the intervals that must fit the limits. By default it is training's.
    wanted : str, number or bool, optional
        The class that passes, if there are more than two.
    output : str or path, optional
        A .csv, .tsv, .xlsx or .parquet file to write.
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
    DataFrame
        The table with the advised settings in its control columns, then `status` and the predictions after and before.

    Examples
    --------
    >>> import millsight
    >>> from millsight.data import yarn
    >>> advice = millsight.suggest("strength", yarn.simulate(3, seed=1), {"drafting multiple": (30, 45)}, min=50)
    >>> advice.status.tolist()
    ['in_spec', 'in_spec', 'in_spec']
    """
    request = SuggestRequest(
        model=model,
        rows=NewRows(table, FileSettings.from_overrides(overrides, sheet=sheet, join=join)),
        controls=controls,
        low=min,
        high=max,
        level=level,
        wanted=wanted,
        output=output,
    )
    result = run_suggest(request, workspace or current_workspace())
    log_findings(result.findings)
    return result.table


def design_best(
    model: ModelReference,
    aim: str | float = "min",
    *,
    fixed: ControlSpec = (),
    controls: ControlSpec = (),
    limits: Limits = (),
    count: int = 3,
    level: float | None = None,
    wanted: Label | None = None,
    seed: int = 0,
    output: PathLike | None = None,
    workspace: Workspace | None = None,
) -> pd.DataFrame:
    """Find the settings with the best prediction, where the training data support them.

    Parameters
    ----------
    model : str, path or Bundle
        A model, or a reference to one as `load` takes it.
    aim : {"min", "max"} or float, default="min"
        A number is a value to hit.
    fixed : mapping or iterable of str
        Inputs to hold still, each mapped to its value or written "COLUMN=VALUE".
    controls : mapping or iterable of str
        Bounds on other inputs, as in `suggest`.
    limits : mapping or iterable of str
        Other models, each mapped to (low, high), where either may be None, or written "MODEL=LOW:HIGH".
    count : int, default=3
        The most distinct designs to give.
    level : float, optional
        The intervals' level. By default it is training's.
    wanted : str, number or bool, optional
        The class that passes, if there are more than two.
    seed : int, default=0
        Fixes the search.
    output : str or path, optional
        A .csv, .tsv, .xlsx or .parquet file to write.
    workspace : Workspace, optional
        By default the working folder, with the store that MLflow has been told of.

    Returns
    -------
    DataFrame
        A row for each design, best first, with its settings, each model's predictions, and flags.

    Examples
    --------
    >>> import millsight
    >>> designs = millsight.design_best("strength", "max", count=1)
    >>> designs.out_of_range.tolist()
    [False]
    """
    request = DesignBestRequest(
        model=model,
        aim=aim,
        fixed=fixed,
        controls=controls,
        limits=limits,
        count=count,
        level=level,
        wanted=wanted,
        seed=seed,
        output=output,
    )
    result = run_design_best(request, workspace or current_workspace())
    log_findings(result.findings)
    return result.table


def design_sample(
    ranges: ControlSpec,
    rows: int,
    seed: int = 0,
    *,
    targets: str | Sequence[str] = (),
    output: PathLike | None = None,
    workspace: Workspace | None = None,
) -> pd.DataFrame:
    """Plan experiments as a Latin hypercube.

    Parameters
    ----------
    ranges : str, iterable of str or mapping
        The inputs. Each is "NAME=LOW:HIGH[:STEP]" or "NAME=A,B,C", or is mapped to (low, high), (low, high, step) or a
        set of values.
    rows : int
        How many runs to plan.
    seed : int, default=0
        Fixes the plan.
    targets : str or sequence of str
        Results, each of which gets an empty column.
    output : str or path, optional
        A .csv, .tsv, .xlsx or .parquet file to write.
    workspace : Workspace, optional
        Where a relative `output` starts. By default it is the working folder.

    Returns
    -------
    DataFrame
        A row for each run.

    Examples
    --------
    >>> import millsight
    >>> plan = millsight.design_sample({"holes": (2, 8, 2), "alloy": {"brass", "steel"}}, 4, targets="flow")
    >>> list(plan), sorted(plan.holes.astype(int))
    (['holes', 'alloy', 'flow'], [2, 4, 6, 8])
    """
    names = [targets] if isinstance(targets, str) else targets
    request = DesignSampleRequest(ranges=ranges, rows=rows, targets=names, seed=seed, output=output)
    result = run_design_sample(request, workspace or current_workspace())
    log_findings(result.findings)
    return result.table
