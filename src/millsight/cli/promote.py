"""`millsight promote`."""

import re
import shlex

from millsight.cli.parsing import parser


def main(argv: list[str]) -> None:
    command = parser("promote")
    command.add_argument("name", help="NAME, or NAME/3")
    command.add_argument(
        "version", nargs="?", type=int, help="default: the leader that `compare` named, or the newest run"
    )
    command.add_argument("--force", action="store_true", help="override the gate; this is recorded")
    command.add_argument("--reason", default="", help="your own words, for the record")
    arguments = command.parse_intermixed_args(argv)

    if arguments.version is None and (numbered := re.fullmatch(r"(.+)/([0-9]+)", arguments.name)):
        arguments.name, arguments.version = numbered[1], int(numbered[2])

    from millsight.workflows.promote import promote

    event = promote(arguments.name, arguments.version, force=arguments.force, reason=arguments.reason)
    print(f"{arguments.name}/{event.version} is the champion{', by force' * event.forced}. {event.why}")
    print(f"Next: millsight predict {shlex.quote(arguments.name)} FILE -o predictions.csv")
