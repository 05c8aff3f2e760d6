"""`millsight predict`."""

from pathlib import Path
from typing import Any

from millsight.cli.parsing import MODEL_HELP, parser
from millsight.errors import UserError


def main(argv: list[str]) -> None:
    command = parser("predict")
    command.add_argument("model", help=MODEL_HELP)
    command.add_argument("file")
    command.add_argument("overrides", nargs="*", metavar="data.read.name=value", help="how to read the file")
    command.add_argument("-o", "--output", required=True, help="a .csv, .tsv, .xlsx or .parquet file to write")
    command.add_argument("--sheet", help="the workbook's sheet")
    command.add_argument(
        "--join", action="append", default=[], metavar="FILE", help="as in training, in the same order"
    )
    command.add_argument("--explain", action="store_true", help="add each row's main reasons")
    command.add_argument("--waterfall", type=int, metavar="ROW", help="draw one row's reasons beside the output")
    command.add_argument("--level", type=float, help="the intervals' level (default: training's, 0.9)")
    arguments = command.parse_intermixed_args(argv)

    from millsight.tables.writing import check_destination
    from millsight.workflows.predict import load, predict, read_inputs

    check_destination(arguments.output, arguments.file, *arguments.join)
    bundle = load(arguments.model)
    source = read_inputs(bundle, arguments.file, arguments.sheet, arguments.overrides, arguments.join)
    picture = None if arguments.waterfall is None else _waterfall(bundle, source, arguments.waterfall)
    result = predict(bundle, source, arguments.output, arguments.explain, arguments.level)
    if picture is not None:
        output = Path(arguments.output).expanduser()
        (path := output.with_name(f"{output.stem}_row{arguments.waterfall}.png")).write_bytes(picture)
        print(f"Drew row {arguments.waterfall} in {path}.")
    print(f"Wrote {len(result.added):,} predictions of {bundle.target!r} to {arguments.output}.")
    if strange := result.added.out_of_range.sum():
        print(f"{strange:,} of them are out of range: unlike the training data, so less sure. --explain says why.")
    if checkup := result.checkup:
        print(f"On the {checkup.rows:,} rows that have a result and were not trained on:")
        for name, (now, promised) in checkup.scores.items():
            print(
                f"  {name:<10}{now:.4g}" + (f"  (validation promised {promised:.4g})" if promised == promised else "")
            )
        verdicts: dict[bool | None, str] = {
            True: "The model has gone stale: train it again on recent rows.",
            False: "The model still holds.",
        }
        print(verdicts.get(checkup.stale, "These are too few rows to tell whether the model still holds."))
    elif bundle.target in result.table:
        print("No row both has a result and is new to the model, so no error is reported.")


def _waterfall(bundle: Any, source: Any, row: int) -> bytes:
    from millsight.report.figures.for_run import waterfall

    table = bundle.assemble(source.table)
    if not 1 <= row <= len(table):
        raise UserError(f"--waterfall takes a row from 1 to {len(table)}, not {row}.")
    values, cells, base = bundle.predictor.breakdown(table.iloc[[row - 1]])
    return waterfall(values, cells, base, f"{bundle.target}, row {row}")
