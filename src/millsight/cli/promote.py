"""`millsight promote`."""

import re

from millsight import shell
from millsight.cli.parsing import parser_for


def main(argv: list[str]) -> None:
    """Make a version the champion."""
    parser = parser_for("promote")
    parser.add_argument("name", help="NAME, or NAME/3")
    parser.add_argument(
        "version", nargs="?", type=int, help="default: the leader that `compare` named, or the newest run"
    )
    parser.add_argument("--force", action="store_true", help="override the gate; this is recorded")
    parser.add_reason()
    arguments = parser.parse_intermixed_args(argv)
    name = arguments.name
    version = arguments.version
    numbered = re.fullmatch(r"(?P<name>.+)/(?P<version>[0-9]+)", name)
    if numbered and version is None:
        name = numbered["name"]
        version = int(numbered["version"])

    from millsight.api.process import current_workspace, log_findings
    from millsight.workflows.promote import PromoteRequest, run_promote

    request = PromoteRequest(name=name, version=version, force=arguments.force, reason=arguments.reason)
    result = run_promote(request, current_workspace())
    log_findings(result.findings)
    change = result.change
    print(f"{name}/{change.version} is the champion{', by force' if change.forced else ''}. {change.why}")
    print(f"Next: millsight predict {shell.quote(name)} FILE -o predictions.csv")
