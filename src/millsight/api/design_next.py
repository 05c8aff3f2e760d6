"""`millsight.design_next`."""

from collections.abc import Iterable, Sequence

import pandas as pd

from millsight.advise.parsing import ControlSpec
from millsight.api.process import chosen_workspace, log_findings
from millsight.workflows.design_next import DesignNextRequest, run_design_next
from millsight.workflows.reading import Table
from millsight.workflows.settings.reading import FileSettings
from millsight.workflows.workspace import PathLike, Workspace


def design_next(
    table: Table,
    target: str,
    aim: str | float = "max",
    count: int = 4,
    candidates: Table | None = None,
    *,
    seed: int = 0,
    controls: ControlSpec = (),
    fixed: ControlSpec = (),
    limits: ControlSpec = (),
    constraints: str | Iterable[str] = (),
    ignore: Sequence[str] = (),
    categories: Sequence[str] = (),
    campaign: str | None = None,
    output: PathLike | None = None,
    page: PathLike | None = None,
    sheet: str | int | None = None,
    overrides: Sequence[str] = (),
    workspace: Workspace | None = None,
) -> pd.DataFrame:
    """Propose the next runs from the results so far.

    Parameters
    ----------
    table : DataFrame, str or path
        The runs, of which at least four have a result. A row whose target is blank is under way.
    target : str
        The result to improve.
    aim : {"max", "min"} or float, default="max"
        A number is a value to hit.
    count : int, default=4
        How many runs to propose, up to 100.
    candidates : DataFrame, str or path, optional
        The only settings to choose from.
    seed : int, default=0
        Fixes the proposals.
    controls : mapping or iterable of str
        Factors, each mapped to (low, high), (low, high, step) or a set of values, or written "COLUMN=LOW:HIGH[:STEP]"
        or "COLUMN=A,B,C". Any other factor stays within what the table has of it.
    fixed : mapping or iterable of str
        Factors to hold still, each mapped to its value or written "COLUMN=VALUE".
    limits : mapping or iterable of str
        Other results, each mapped to (low, high), where either may be None, or written "COLUMN=LOW:HIGH".
    constraints : str or iterable of str
        Comparisons that every run must meet, such as "water / cement <= 0.5".
    ignore : sequence of str
        Columns that are no factors, such as results without limits.
    categories : sequence of str
        Factors whose numbers are names.
    campaign : str, optional
        A name to record the round under in MLflow. Without one, no store is opened.
    output : str or path, optional
        A .csv, .tsv, .xlsx or .parquet file to write, with the table and the new rows under it.
    page : str or path, optional
        An HTML file to write, with the new rows and the campaign's course.
    sheet : str or int, optional
        The workbook's sheet.
    overrides : sequence of str
        How to read the file, such as "data.read.decimal=comma".
    workspace : Workspace, optional
        By default the working folder, with the store that MLflow has been told of.

    Returns
    -------
    DataFrame
        A row for each new run, best first, with its settings, blank results, `design_round`, `why`,
        `probability_better`, `prediction`, `prediction_lower`, `prediction_upper` and, with limits,
        `probability_in_spec`. Candidates keep their own index.

    Examples
    --------
    >>> import millsight
    >>> import pandas as pd
    >>> runs = pd.DataFrame({"speed": [10, 20, 40, 50], "strength": [3.1, 5.8, 6.1, 2.9]})
    >>> speeds = pd.DataFrame({"speed": [5, 30, 55]}, index=["slow", "middling", "fast"])
    >>> millsight.design_next(runs, "strength", "max", count=1, candidates=speeds)[["speed", "why"]]
              speed        why
    middling     30  promising
    """
    request = DesignNextRequest(
        table=table,
        target=str(target),
        aim=aim,
        count=count,
        candidates=candidates,
        seed=seed,
        controls=controls,
        fixed=fixed,
        limits=limits,
        constraints=constraints,
        ignore=[ignore] if isinstance(ignore, str) else ignore,
        categories=[categories] if isinstance(categories, str) else categories,
        campaign=campaign,
        output=output,
        page=page,
        settings=FileSettings.from_overrides(overrides, sheet=sheet),
    )
    result = run_design_next(request, chosen_workspace(workspace))
    log_findings(result.findings)
    return result.table
