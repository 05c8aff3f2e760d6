"""`millsight rollback`."""

from millsight.cli.parsing import parser


def main(argv: list[str]) -> None:
    command = parser("rollback")
    command.add_argument("name")
    command.add_argument("--reason", default="", help="your own words, for the record")
    arguments = command.parse_args(argv)

    from millsight.workflows.promote import rollback

    event = rollback(arguments.name, reason=arguments.reason)
    print(f"{arguments.name}/{event.version} is the champion again. {event.why}")
