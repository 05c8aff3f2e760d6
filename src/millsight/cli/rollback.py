"""`millsight rollback`."""

from millsight.cli.parsing import parser_for


def main(argv: list[str]) -> None:
    """Bring back the previous champion."""
    parser = parser_for("rollback")
    parser.add_argument("name", help="the model's name")
    parser.add_reason()
    arguments = parser.parse_args(argv)

    from millsight.api.process import current_workspace, log_findings
    from millsight.workflows.rollback import RollbackRequest, run_rollback

    result = run_rollback(RollbackRequest(name=arguments.name, reason=arguments.reason), current_workspace())
    log_findings(result.findings)
    print(f"{result.name}/{result.change.version} is the champion again. {result.change.why}")
