"""`millsight monitor`."""

from millsight.cli.clerk import start_clerk
from millsight.cli.parsing import MODEL_HELP, parser_for
from millsight.cli.printing import bullets, print_json

ALARM_CODE = 3


def main(argv: list[str]) -> int:
    """Add a table to a model's history, and give the exit code."""
    parser = parser_for("monitor", epilog=f"It exits with {ALARM_CODE} on an alarm.")
    parser.add_argument("model", help=MODEL_HELP)
    parser.add_argument("file", help="new rows, with or without results")
    parser.add_reading()
    parser.add_page()
    parser.add_json()
    arguments = parser.parse_intermixed_args(argv)
    start_clerk()

    from millsight.api.process import current_workspace
    from millsight.workflows.monitor import MonitorRequest, run_monitor
    from millsight.workflows.new_rows import NewRows
    from millsight.workflows.settings.reading import FileSettings

    settings = FileSettings.from_overrides(arguments.overrides, sheet=arguments.sheet, join=arguments.join)
    request = MonitorRequest(model=arguments.model, rows=NewRows(arguments.file, settings), page=arguments.page)
    result = run_monitor(request, current_workspace())
    if arguments.json:
        print_json(
            {
                "model": result.model,
                "alarm": result.alarm,
                "stale": result.stale,
                "verdict": result.verdict,
                "rows": result.rows,
                "history_rows": result.history_rows,
                "waiting_rows": result.waiting_rows,
                "findings": [finding.as_record() | {"alarm": finding in result.alarms} for finding in result.findings],
                "movements": [movement.as_record() for movement in result.movements],
                "report": result.report,
                "run_id": result.run_id,
            }
        )
    else:
        waiting = f", {result.waiting_rows:,} of them with no result yet" if result.waiting_rows else ""
        rows = "row" if result.rows == 1 else "rows"
        print(f"Scored {result.rows:,} new {rows}. The history of {result.model} has {result.history_rows:,}{waiting}.")
        print(result.verdict)
        if result.findings:
            print(bullets(finding.text for finding in result.findings))
        if result.report:
            print(f"Control charts: {result.report}")
    return ALARM_CODE if result.alarm else 0
