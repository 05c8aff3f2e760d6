"""`millsight.load` and `predict`."""

from collections.abc import Sequence

from millsight.api.process import chosen_workspace, log_findings
from millsight.bundle.bundle import Bundle
from millsight.dataset.spec import Limit
from millsight.workflows.loading import ModelReference, load_model
from millsight.workflows.new_rows import NewRows
from millsight.workflows.predict import PredictRequest, PredictResult, run_predict
from millsight.workflows.reading import Table
from millsight.workflows.settings.reading import FileSettings
from millsight.workflows.workspace import PathLike, Workspace


def load(model: ModelReference, *, workspace: Workspace | None = None) -> Bundle:
    """Load a trained model.

    Parameters
    ----------
    model : str or path
        NAME (its champion), NAME@alias, NAME/3, an MLflow URI or a model's folder.
    workspace : Workspace, optional
        By default the working folder, with the store that MLflow has been told of.

    Returns
    -------
    Bundle
        The model. Its `predict` takes a DataFrame of raw rows.

    Examples
    --------
    >>> import millsight
    >>> from millsight.data import yarn
    >>> millsight.load("strength").predict(yarn.simulate(3, seed=1)).shape
    (3, 4)
    """
    return load_model(model, chosen_workspace(workspace))


def predict(
    model: ModelReference,
    table: Table,
    *,
    explain: bool = False,
    level: float | None = None,
    min: Limit = None,
    max: Limit = None,
    waterfall: int | None = None,
    output: PathLike | None = None,
    sheet: str | int | None = None,
    overrides: Sequence[str] = (),
    join: Sequence[PathLike] = (),
    workspace: Workspace | None = None,
) -> PredictResult:
    """Predict for a table's rows and, if it holds results, say whether the model still holds.

    Parameters
    ----------
    model : str, path or Bundle
        A model, or a reference to one as `load` takes it.
    table : DataFrame, str or path
        The rows, or a file that holds them. It is read as the training table was.
    explain : bool, default=False
        Add each row's main reasons.
    level : float, optional
        The share of results that an interval should hold. By default it is training's.
    min, max : float, optional
        The limits of a quantity, which add `probability_in_spec`. Each defaults to the model's specification.
    waterfall : int, optional
        A row, from 1, whose reasons to draw.
    output : str or path, optional
        A .csv, .tsv, .xlsx or .parquet file to write, with the table's own cells and the predictions.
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
    PredictResult
        The `predictions`, the `checkup` and the `findings`.

    Examples
    --------
    >>> import millsight
    >>> from millsight.data import yarn
    >>> result = millsight.predict("strength", yarn.simulate(3, seed=1), explain=True)
    >>> result.predictions.reasons.shape
    (3,)
    """
    request = PredictRequest(
        model=model,
        rows=NewRows(table, FileSettings.from_overrides(overrides, sheet=sheet, join=join)),
        output=output,
        explain=explain,
        level=level,
        low=min,
        high=max,
        waterfall=waterfall,
    )
    result = run_predict(request, chosen_workspace(workspace))
    log_findings(result.findings)
    return result
