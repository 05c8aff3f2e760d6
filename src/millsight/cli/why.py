"""`millsight why`."""

from millsight.cli.clerk import start_clerk
from millsight.cli.parsing import MODEL_HELP, parser_for
from millsight.cli.printing import bullets, print_json

EXAMPLES = """examples:
  millsight why yield
  millsight why yield --between machine=A machine=B
  millsight why yield log.xlsx --between date=2024-01:2024-03 date=2024-04"""


def main(argv: list[str]) -> None:
    """Say why quality moved, or why it differs between two sets of rows."""
    parser = parser_for("why", epilog=EXAMPLES)
    parser.add_argument("model", help=MODEL_HELP)
    parser.add_argument("file", nargs="?", help="rows after the training table (default: those that were monitored)")
    parser.add_reading()
    parser.add_argument(
        "--between", nargs=2, default=(), metavar="COLUMN=VALUE", help="two sets of rows; a VALUE may be FIRST:LAST"
    )
    parser.add_page()
    parser.add_json()
    arguments = parser.parse_intermixed_args(argv)
    start_clerk()

    from millsight.api.watching import why

    result = why(
        arguments.model,
        arguments.file,
        between=arguments.between,
        page=arguments.page,
        sheet=arguments.sheet,
        overrides=arguments.overrides,
        join=arguments.join,
    )
    if arguments.json:
        print_json(
            {
                "sentences": result.sentences,
                "movements": [movement.as_record() for movement in result.movements],
                "report": result.report,
                "findings": [finding.as_record() for finding in result.findings],
            }
        )
        return
    print(bullets(result.sentences))
    if result.report:
        print(f"Page: {result.report}")
