"""`millsight.design_window`."""

from collections.abc import Iterable

import pandas as pd

from millsight.advise.parsing import ControlSpec
from millsight.api.process import chosen_workspace, log_findings
from millsight.dataset.task import Label
from millsight.workflows.limits import Limits
from millsight.workflows.loading import ModelReference
from millsight.workflows.window import DesignWindowRequest, run_design_window
from millsight.workflows.workspace import PathLike, Workspace


def design_window(
    model: ModelReference,
    controls: ControlSpec,
    min: float | str | None = None,
    max: float | str | None = None,
    *,
    limits: Limits = (),
    constraints: str | Iterable[str] = (),
    level: float = 0.9,
    wanted: Label | None = None,
    seed: int = 0,
    output: PathLike | None = None,
    page: PathLike | None = None,
    workspace: Workspace | None = None,
) -> pd.DataFrame:
    """Find a setpoint, and the widest ranges of the controls within which batches meet their limits.

    The other inputs vary as they did in the training table.

    Parameters
    ----------
    model : str, path or Bundle
        A model, or a reference to one as `load` takes it.
    controls : str, iterable of str or mapping
        The columns that the plant sets, with any bounds, as in `suggest`.
    min : float, optional
        The lowest acceptable value. By default it is the saved specification's.
    max : float, optional
        The highest acceptable value, or probability of a defect. By default it is the saved specification's.
    limits : mapping or iterable of str
        Other models, each mapped to (low, high), or written "MODEL=LOW:HIGH". A model alone has its saved
        specification, or must give its passing class.
    constraints : str or iterable of str
        Comparisons that must hold throughout the window, such as "water / cement <= 0.5".
    level : float, default=0.9
        The share of batches that must meet every limit, with the controls spread evenly over their ranges.
    wanted : str, number or bool, optional
        The class that passes, if there are more than two.
    seed : int, default=0
        Fixes the search.
    output : str or path, optional
        A .csv, .tsv, .xlsx or .parquet file to write.
    page : str or path, optional
        An .html file to write the page to. Advice from a registered model also keeps it in a run.
    workspace : Workspace, optional
        By default the working folder, with the store that MLflow has been told of.

    Returns
    -------
    DataFrame
        A row for each control, with `control`, `low`, `target`, `high` and the window's `probability_in_spec`. If no
        window exists, `low` and `high` are blank, and the rest give the best setpoint and its chance.

    Examples
    --------
    >>> import millsight
    >>> window = millsight.design_window("strength", ["yarn number", "drafting multiple"], min=160)
    >>> list(window)
    ['control', 'low', 'target', 'high', 'probability_in_spec']
    >>> bool(window.probability_in_spec[0] >= 0.9)
    True
    """
    request = DesignWindowRequest(
        model=model,
        controls=controls,
        low=min,
        high=max,
        limits=limits,
        constraints=constraints,
        level=level,
        wanted=wanted,
        seed=seed,
        output=output,
        page=page,
    )
    result = run_design_window(request, chosen_workspace(workspace))
    log_findings(result.findings)
    return result.table
