"""`millsight.train`."""

from collections.abc import Sequence
from dataclasses import replace

from millsight.api.jobs import targets_of
from millsight.api.process import chosen_workspace
from millsight.dataset.task import Label
from millsight.workflows.reading import Table
from millsight.workflows.settings.overrides import Columns, DataArguments, Files, Specs, TargetBounds, names_several
from millsight.workflows.targets import Targets
from millsight.workflows.train import TrainRequest, TrainResult, run_train
from millsight.workflows.train_several import TrainResults, TrainSeveralRequest, run_train_several
from millsight.workflows.workspace import PathLike, Workspace


def train(
    table: Table | None = None,
    target: Columns | None = None,
    overrides: str | Sequence[str] = (),
    *,
    outcome: Columns | None = None,
    ignore: Columns | None = None,
    input: Columns | None = None,
    category: Columns | None = None,
    group: str | None = None,
    time: str | None = None,
    bounds: TargetBounds | None = None,
    spec: Specs | None = None,
    defect: Label | None = None,
    sheet: str | int | None = None,
    join: Files | None = None,
    on: Columns | None = None,
    name: str | None = None,
    config_dir: PathLike | None = None,
    workspace: Workspace | None = None,
) -> TrainResult | TrainResults:
    """Validate, explain and register a model, as `millsight train` does.

    Parameters
    ----------
    table : DataFrame, str or path, optional
        The rows, or a file that holds them. By default they are simulated.
    target : str or iterable of str, optional
        The column to predict. Of several, each gets a model on the same folds, and none is another's input.
    overrides : str or sequence of str
        Settings as the command takes them, such as "model=svr" or "optimizer.n_trials=100".
    outcome : str or iterable of str, optional
        Other results, which are never inputs.
    ignore : str or iterable of str, optional
        Columns to leave out.
    input : str or iterable of str, optional
        True inputs, whatever the checks suspect.
    category : str or iterable of str, optional
        Columns whose numbers are names.
    group : str, optional
        Rows that share this column's value stay in one fold. "none" says that there are no lots.
    time : str, optional
        The column to validate forward along, "rows" for the rows' order, or "none" for shuffled folds.
    bounds : str or (low, high), optional
        What the target can be, such as (0, 100), or "none". An end that is None is decided from the data.
    spec : str, (low, high), iterable of str or mapping, optional
        The limits within which a result passes, as "flow=45:70", "strength=40:" or {"flow": (45, 70)}. One target's may
        be just (45, 70), with None for no limit.
    defect : str, number or bool, optional
        The class to catch. By default it is one named like a defect, or the rarest.
    sheet : str or int, optional
        The workbook's sheet.
    join : str, path or iterable of them, optional
        Other files to take columns from.
    on : str or iterable of str, optional
        The column to join on: one for all the files, or one for each.
    name : str, optional
        The registered model's name. By default it comes from the target. Several targets each add their own to it.
    config_dir : str or path, optional
        A folder of your own models, selectors, samplers or studies.
    workspace : Workspace, optional
        By default the working folder, with the store that MLflow has been told of.

    Returns
    -------
    TrainResult or TrainResults
        The run, with its `metrics`, `model`, `findings` and `report`. A list of targets gives a sequence of those.

    Raises
    ------
    UserError
        For a mistake in the table or the settings. Nothing is registered.

    Examples
    --------
    >>> import millsight
    >>> from millsight.data import nozzle
    >>> quick = ["model=linear", "optimizer=none", "compute.workers=1"]
    >>> result = millsight.train(nozzle.simulate(40), "flow", quick, name="air")
    >>> result.model_version, result.metrics["cv_r2"] > 0.8
    (1, True)
    """
    arguments = DataArguments(
        target=target,
        outcome=outcome,
        ignore=ignore,
        input=input,
        category=category,
        group=group,
        time=time,
        bounds=bounds,
        spec=spec,
        defect=defect,
        sheet=sheet,
        join=join,
        on=on,
        name=name,
    )
    here = chosen_workspace(workspace)
    targets = targets_of(table, arguments, overrides=overrides, config_dir=config_dir, workspace=here)
    if names_several(target):
        return run_train_several(TrainSeveralRequest(targets=targets, command=_call(targets)), here)
    job = targets.only_job()
    frame = targets.frame
    command = None if frame is None else f"millsight.train(table, overrides={list(job.overrides)!r})"
    return run_train(TrainRequest(job=job, frame=frame, command=command), here)


def _call(targets: Targets) -> str:
    """The call that trains them all again."""
    arguments = targets.arguments
    table = "None" if targets.frame is None else "table"
    implied = replace(arguments, target=None).as_overrides()
    return f"millsight.train({table}, {arguments.targets!r}, overrides={[*implied, *targets.overrides]!r})"
