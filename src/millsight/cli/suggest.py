"""`millsight suggest`."""

from millsight.cli.clerk import start_clerk
from millsight.cli.parsing import CONTROL, parser_for

REPEATED_OPTIONS = ("--control", "--limit", "--constraint", "--cost")


def main(argv: list[str]) -> None:
    """Write a table with the advised settings."""
    parser = parser_for("suggest")
    parser.add_model_and_rows()
    parser.add_argument(
        "--control", action="append", required=True, metavar=CONTROL, help="a column that may move; or COLUMN=A,B,C"
    )
    parser.add_limits()
    parser.add_constraints()
    parser.add_costs()
    parser.add_argument(
        "--level", type=float, help="the level of the intervals that must fit the limits (default: training's, 0.9)"
    )
    parser.add_wanted_class()
    parser.add_page()
    arguments = parser.parse_intermixed_args(argv)
    second_values = {word for option, word in zip(argv, argv[2:], strict=False) if option in REPEATED_OPTIONS}
    parser.refuse([word for word in arguments.overrides if word in second_values and not word.startswith("data.")])
    start_clerk()

    from millsight.api.advice import suggest

    advice = suggest(
        arguments.model,
        arguments.file,
        arguments.control,
        min=arguments.min,
        max=arguments.max,
        limits=arguments.limits,
        constraints=arguments.constraints,
        costs=arguments.costs,
        level=arguments.level,
        wanted=arguments.wanted,
        output=arguments.output,
        page=arguments.page,
        sheet=arguments.sheet,
        overrides=arguments.overrides,
        join=arguments.join,
    )
    print(f"Wrote {len(advice):,} rows to {arguments.output}.")
