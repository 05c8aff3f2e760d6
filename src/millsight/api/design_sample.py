"""`millsight.design_sample`."""

from collections.abc import Iterable, Sequence

import pandas as pd

from millsight.advise.parsing import ControlSpec
from millsight.advise.plans.asking import Kind, Shape
from millsight.api.process import chosen_workspace, log_findings
from millsight.workflows.design_sample import DesignSampleRequest, run_design_sample
from millsight.workflows.workspace import PathLike, Workspace


def design_sample(
    ranges: ControlSpec,
    rows: int | None = None,
    seed: int = 0,
    *,
    kind: Kind | None = None,
    shape: Shape | None = None,
    total: float | None = None,
    constraints: str | Iterable[str] = (),
    centre_points: int | None = None,
    replicates: int = 1,
    blocks: int = 1,
    targets: str | Sequence[str] = (),
    output: PathLike | None = None,
    workspace: Workspace | None = None,
) -> pd.DataFrame:
    """Plan an experiment. What the plan is, and what it can and cannot tell apart, is logged.

    Parameters
    ----------
    ranges : str, iterable of str or mapping
        The inputs. Each is "NAME=LOW:HIGH[:STEP]" or "NAME=A,B,C", or is mapped to (low, high), (low, high, step) or a
        set of values.
    rows : int, optional
        How many runs in all, with the replicates and centre points. By default it is the kind's usual size.
    seed : int, default=0
        Fixes the plan and the order of its runs.
    kind : {"space", "factorial", "screening", "surface", "mixture"}, optional
        By default, listed values get a factorial plan, and anything with a range a Latin hypercube.
    shape : {"faced", "rotatable", "box-behnken"}, optional
        Of a surface. By default it is whichever fits the rows.
    total : float, optional
        Of a mixture's parts. By default it is 1 if no part can exceed that, and otherwise 100.
    constraints : str or iterable of str
        Comparisons that every run keeps, such as "water / cement <= 0.5".
    centre_points : int, optional
        Runs at the middle of the region. By default they fill the rows that a classical plan leaves.
    replicates : int, default=1
        Copies of the plan.
    blocks : int, default=1
        Sets of runs that share a day or a lot. With more than one, the plan has a column `Block`.
    targets : str or sequence of str
        Results, each of which gets an empty column.
    output : str or path, optional
        A .csv, .tsv, .xlsx or .parquet file to write.
    workspace : Workspace, optional
        Where a relative `output` starts. By default it is the working folder.

    Returns
    -------
    DataFrame
        A row for each run, in the order to make them.

    Examples
    --------
    >>> import millsight
    >>> plan = millsight.design_sample({"holes": (2, 8, 2), "alloy": {"brass", "steel"}}, 4, targets="flow")
    >>> list(plan), sorted(plan.holes.astype(int))
    (['holes', 'alloy', 'flow'], [2, 4, 6, 8])
    >>> len(millsight.design_sample(["time=50:70", "heat=140:160"], kind="surface"))
    13
    """
    request = DesignSampleRequest(
        ranges=ranges,
        rows=rows,
        kind=kind,
        shape=shape,
        total=total,
        constraints=constraints,
        centre_points=centre_points,
        replicates=replicates,
        blocks=blocks,
        targets=[targets] if isinstance(targets, str) else targets,
        seed=seed,
        output=output,
    )
    sheet = run_design_sample(request, chosen_workspace(workspace))
    log_findings(sheet.findings)
    return sheet.table
