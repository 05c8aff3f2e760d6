"""Predict for a table's rows, and say whether the model still holds."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from millsight.assembly.assembly import Assembly
from millsight.bundle.bundle import Bundle
from millsight.dataset.spec import Limit, Spec
from millsight.errors import UserError
from millsight.findings import Finding, Remedy
from millsight.monitoring.checkup import Checkup, check_model
from millsight.report.predictions import prediction_summary
from millsight.tables.source import Source
from millsight.tables.writing import write_table
from millsight.workflows.loading import ModelReference, load_model
from millsight.workflows.new_rows import NewRows
from millsight.workflows.workspace import PathLike, Workspace


@dataclass(frozen=True, kw_only=True)
class PredictRequest:
    """A model, and the rows to apply it to."""

    model: ModelReference
    rows: NewRows
    output: PathLike | None = None  # Gets the table's own cells, and then the predictions.
    explain: bool = False
    level: float | None = None
    low: Limit = None  # This and `high` default to the model's specification.
    high: Limit = None
    waterfall: int | None = None  # The row, from 1, whose reasons are drawn.


@dataclass(frozen=True, kw_only=True)
class PredictResult:
    """Predictions, and how they compare with any results that the table holds.

    Parameters
    ----------
    target : str
        The column that is predicted.
    predictions : DataFrame
        What `millsight predict` adds: `prediction`, its interval or probabilities, `probability_in_spec` where
        there are limits, and `out_of_range`. A batch model gives one row a batch.
    spec : Spec or None
        The `low` and `high` limits that applied.
    has_results : bool
        Whether the table holds the target.
    checkup : Checkup or None
        The `scores` on the `rows` that have a result and were not trained on, and whether the model is `stale`.
    waterfall : bytes or None
        The PNG image of one row's reasons, if one was asked for.
    waterfall_file : Path or None
        Where that image was written, beside the output.
    findings : tuple of Finding
        What the reader passed over, and what could not be checked.

    Examples
    --------
    >>> import millsight
    >>> from millsight.data import yarn
    >>> result = millsight.predict("strength", yarn.simulate(30, seed=1))
    >>> result.checkup.rows, list(result.predictions)
    (30, ['prediction', 'lower', 'upper', 'out_of_range'])
    """

    target: str
    predictions: pd.DataFrame
    spec: Spec | None
    has_results: bool
    checkup: Checkup | None
    waterfall: bytes | None
    waterfall_file: Path | None
    findings: tuple[Finding, ...]


def run_predict(request: PredictRequest, workspace: Workspace) -> PredictResult:
    """Nothing is written unless all of it can be computed."""
    if request.output is not None:
        request.rows.check_destination(request.output, workspace)
    bundle = load_model(request.model, workspace)
    spec = bundle.limits(request.low, request.high)
    source = request.rows.read(bundle, workspace, with_labels=True)
    table, assembly_findings = _assemble(bundle, source)
    waterfall = None if request.waterfall is None else _draw_waterfall(bundle, table, request.waterfall)
    predictions = bundle.evaluate(table, explain=request.explain, level=request.level, spec=spec)
    checkup = check_model(bundle, table)
    findings = (*source.findings, *assembly_findings)
    workspace.checkpoint()
    waterfall_file = None
    if request.output is not None:
        output = workspace.resolve(request.output)
        beside = _one_row_a_batch(source, bundle.assembly) if bundle.assembly and bundle.key else source
        summary = {
            **_origins(request, bundle),
            **prediction_summary(bundle, predictions, spec=spec, level=request.level, checkup=checkup),
            **{f"Note {position}": finding.message for position, finding in enumerate(findings, 1)},
        }
        write_table(output, predictions, beside, summary=summary)
        if waterfall is not None:
            waterfall_file = output.with_name(f"{output.stem}_row{request.waterfall}.png")
            waterfall_file.write_bytes(waterfall)
    if isinstance(request.rows.table, pd.DataFrame) and not bundle.key:
        predictions = predictions.set_axis(request.rows.table.index)
    return PredictResult(
        target=bundle.target,
        predictions=predictions,
        spec=spec,
        has_results=bundle.target in table,
        checkup=checkup,
        waterfall=waterfall,
        waterfall_file=waterfall_file,
        findings=findings,
    )


def _origins(request: PredictRequest, bundle: Bundle) -> dict[str, object]:
    """By name alone, since a workbook may be mailed."""
    origins: dict[str, object] = {"Predicted": bundle.target}
    if not isinstance(request.model, Bundle):
        model = Path(request.model)
        origins["Model"] = model.name if model.is_absolute() else str(request.model)
    if not isinstance(request.rows.table, pd.DataFrame):
        origins["Table"] = Path(request.rows.table).name
    return origins


def _assemble(bundle: Bundle, source: Source) -> tuple[pd.DataFrame, list[Finding]]:
    """A fault in the results, such as two for one batch, costs only the check against them."""
    for_the_check = (bundle.target, *bundle.label_formats)
    try:
        return bundle.assemble(source.table, for_the_check), []
    except UserError as error:
        inputs = source.table.drop(columns=list(for_the_check), errors="ignore")
        unchecked = Finding("not_checked", f"The predictions were not checked against the results. {error.message}")
        return bundle.assemble(inputs), [unchecked]


def _draw_waterfall(bundle: Bundle, table: pd.DataFrame, row: int) -> bytes:
    from millsight.report.figures.for_run import waterfall

    if not 1 <= row <= len(table):
        another = Remedy("To choose one", "--waterfall", placeholder="ROW")
        raise UserError(f"A waterfall is drawn for a row from 1 to {len(table)}, not {row}.", [another])
    values, cells, base = bundle.predictor.breakdown(table.iloc[[row - 1]])
    return waterfall(values, cells, base=base, title=f"{bundle.target}, row {row}")


def _one_row_a_batch(source: Source, assembly: Assembly) -> Source:
    """The file's own cells, in the key and the other columns that are the same throughout each batch."""
    batch_of_row = assembly.batch_of(source.table)
    first_rows = np.unique(batch_of_row, return_index=True)[1]
    key_position = source.positions.get(str(assembly.key))
    kept = []
    for position in range(source.cells.shape[1]):
        codes = pd.factorize(source.cells.iloc[:, position])[0]
        if position == key_position or (codes == codes[first_rows][batch_of_row]).all():
            kept.append(position)
    return replace(
        source,
        table=source.table.iloc[first_rows].reset_index(drop=True),
        cells=source.cells.iloc[first_rows, kept],
        lines=source.lines[first_rows],
        positions={name: kept.index(position) for name, position in source.positions.items() if position in kept},
        headings=tuple(source.headings[position] for position in kept),
    )
