"""`millsight suggest`."""

from millsight.cli.parsing import MODEL_HELP, parser

CONTROL = "COLUMN[=LOW:HIGH[:STEP]]"


def main(argv: list[str]) -> None:
    command = parser("suggest")
    add = command.add_argument
    add("model", help=MODEL_HELP)
    add("file")
    add("overrides", nargs="*", metavar="data.read.name=value", help="how to read the file")
    add("--control", action="append", required=True, metavar=CONTROL, help="a column that may move; or COLUMN=A,B,C")
    add("--min", metavar="V", help="the lowest acceptable value")
    add("--max", metavar="V", help="the highest acceptable value, or probability of a defect")
    add("-o", "--output", required=True, help="a .csv, .tsv, .xlsx or .parquet file to write")
    add("--level", type=float, help="the level of the intervals that must fit the limits (default: training's, 0.9)")
    add("--class", dest="wanted", metavar="LABEL", help="the class that passes, if there are more than two")
    add("--sheet", help="the workbook's sheet")
    add("--join", action="append", default=[], metavar="FILE", help="as in training, in the same order")
    options = vars(command.parse_intermixed_args(argv))

    from millsight.workflows.suggest import suggest

    advice = suggest(options.pop("model"), options.pop("file"), options.pop("control"), **options)
    print(f"Wrote {len(advice):,} rows to {options['output']}.")
