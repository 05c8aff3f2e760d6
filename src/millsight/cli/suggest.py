"""`millsight suggest`."""

from millsight.cli.parsing import CONTROL, parser_for


def main(argv: list[str]) -> None:
    """Write a table with the advised settings."""
    parser = parser_for("suggest")
    parser.add_model_and_rows()
    parser.add_argument(
        "--control", action="append", required=True, metavar=CONTROL, help="a column that may move; or COLUMN=A,B,C"
    )
    parser.add_argument("--min", metavar="V", help="the lowest acceptable value")
    parser.add_argument("--max", metavar="V", help="the highest acceptable value, or probability of a defect")
    parser.add_argument(
        "--level", type=float, help="the level of the intervals that must fit the limits (default: training's, 0.9)"
    )
    parser.add_wanted_class()
    arguments = parser.parse_intermixed_args(argv)

    from millsight.api.advice import suggest

    advice = suggest(
        arguments.model,
        arguments.file,
        arguments.control,
        min=arguments.min,
        max=arguments.max,
        level=arguments.level,
        wanted=arguments.wanted,
        output=arguments.output,
        sheet=arguments.sheet,
        overrides=arguments.overrides,
        join=arguments.join,
    )
    print(f"Wrote {len(advice):,} rows to {arguments.output}.")
