"""`millsight.suggest` and `design_best`."""

from collections.abc import Iterable, Sequence

import pandas as pd

from millsight.advise.parsing import ControlSpec
from millsight.api.process import chosen_workspace, log_findings
from millsight.dataset.task import Label
from millsight.workflows.design import (
    DesignBestRequest,
    run_design_best,
)
from millsight.workflows.limits import Limits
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
    limits: Limits = (),
    constraints: str | Iterable[str] = (),
    costs: ControlSpec = (),
    level: float | None = None,
    wanted: Label | None = None,
    output: PathLike | None = None,
    page: PathLike | None = None,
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
        The lowest acceptable value. By default it is that of the model's saved specification.
    max : float, optional
        The highest acceptable value, with the same default, or the highest probability of a defect.
    limits : mapping or iterable of str
        Other models whose outcomes must meet their limits too, as in `design_best`.
    constraints : str or iterable of str
        Comparisons that every changed row must meet, such as "water / cement <= 0.5".
    costs : mapping or iterable of str
        The price of one unit of a column, mapped from its name or written "COLUMN=PRICE". Cheaper changes come first.
    level : float, optional
        The level of the intervals that must fit the limits. By default it is training's.
    wanted : str, number or bool, optional
        The class that passes, if there are more than two.
    output : str or path, optional
        A .csv, .tsv, .xlsx or .parquet file to write.
    page : str or path, optional
        An .html file to write the advice's page to.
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
        The table with the advised settings in its control columns, then `status`, and the predictions and
        `probability_in_spec` after and before.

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
        limits=limits,
        constraints=constraints,
        costs=costs,
        level=level,
        wanted=wanted,
        output=output,
        page=page,
    )
    result = run_suggest(request, chosen_workspace(workspace))
    log_findings(result.findings)
    return result.table


def design_best(
    model: ModelReference | None = None,
    aim: str | float = "min",
    *,
    cheapest: bool = False,
    min: float | str | None = None,
    max: float | str | None = None,
    fixed: ControlSpec = (),
    controls: ControlSpec = (),
    limits: Limits = (),
    constraints: str | Iterable[str] = (),
    costs: ControlSpec = (),
    count: int = 3,
    level: float | None = None,
    wanted: Label | None = None,
    seed: int = 0,
    output: PathLike | None = None,
    page: PathLike | None = None,
    workspace: Workspace | None = None,
) -> pd.DataFrame:
    """Find the feasible settings with the best prediction or the least cost, where the training data support them.

    Parameters
    ----------
    model : str, path or Bundle, optional
        A model, or a reference to one as `load` takes it. The cheapest design needs only `limits`.
    aim : {"min", "max", "cheapest"} or float, default="min"
        A number is a value to hit.
    cheapest : bool, default=False
        Whether the aim is the least cost that meets every limit, the model's saved specification included.
    min : float, optional
        A lower limit on the model's own outcome.
    max : float, optional
        An upper limit on it, or on its probability of a defect.
    fixed : mapping or iterable of str
        Inputs to hold still, each mapped to its value or written "COLUMN=VALUE".
    controls : mapping or iterable of str
        Bounds on other inputs, as in `suggest`.
    limits : mapping or iterable of str
        Other models, each mapped to (low, high), where either may be None, or written "MODEL=LOW:HIGH". A model with
        neither side has its saved specification.
    constraints : str or iterable of str
        Comparisons that every design must meet, such as "water / cement <= 0.5".
    costs : mapping or iterable of str
        The price of one unit of an input, mapped from its name or written "COLUMN=PRICE".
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
    page : str or path, optional
        An .html file to write the page to, with the near misses and the trade-off curve.
    workspace : Workspace, optional
        By default the working folder, with the store that MLflow has been told of.

    Returns
    -------
    DataFrame
        A row for each design, best first, with its settings, each model's predictions, and flags. Limits
        add `probability_in_spec`, and prices add `cost`.

    Examples
    --------
    >>> import millsight
    >>> designs = millsight.design_best("strength", "max", count=1)
    >>> designs.out_of_range.tolist()
    [False]
    """
    request = DesignBestRequest(
        model=model,
        aim="cheapest" if cheapest else aim,
        low=min,
        high=max,
        fixed=fixed,
        controls=controls,
        limits=limits,
        constraints=constraints,
        costs=costs,
        count=count,
        level=level,
        wanted=wanted,
        seed=seed,
        output=output,
        page=page,
    )
    result = run_design_best(request, chosen_workspace(workspace))
    log_findings(result.findings)
    return result.table
