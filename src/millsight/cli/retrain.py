"""`millsight retrain`."""

from millsight import shell
from millsight.cli.one_run import document_of
from millsight.cli.parsing import parser_for
from millsight.cli.printing import bullets, print_json
from millsight.startup import load_scikit_learn, use_one_thread


def main(argv: list[str]) -> None:
    """Train the champion's settings on its table and new rows."""
    parser = parser_for("retrain")
    parser.add_argument("name", help="NAME (its champion), NAME@alias or NAME/3")
    parser.add_argument("file", help="new rows with results; those already trained on are passed over")
    parser.add_reading()
    parser.add_argument("--force", action="store_true", help="train even where a column looks misread")
    parser.add_json()
    arguments = parser.parse_intermixed_args(argv)
    use_one_thread()
    load_scikit_learn()

    from millsight.api.watching import retrain
    from millsight.report.verdict import verdict

    result = retrain(
        arguments.name,
        arguments.file,
        force=arguments.force,
        sheet=arguments.sheet,
        overrides=arguments.overrides,
        join=arguments.join,
    )
    trained = result.trained
    if arguments.json:
        own = {
            "retrained_from": result.retrained_from,
            "rows": result.rows,
            "would_pass": result.would_pass,
            "reasons": result.reasons,
            "recent_rows": result.recent_rows,
            "drivers": result.drivers,
            "findings": [finding.as_record() for finding in result.findings],
        }
        print_json(document_of(trained) | own)
        return
    print(f"Added {result.rows:,} rows to the table of {result.retrained_from}.")
    sections = {
        "The data": [finding.text for finding in result.findings],
        "How good it is": [sentence for sentence in verdict(trained.analysis) if sentence not in result.recent_rows],
        "Recent rows": [result.recent_rows],
        "How its drivers differ": result.drivers,
        f"The gate would {'pass' if result.would_pass else 'refuse'} it": result.reasons,
    }
    for title, lines in sections.items():
        if lines:
            print(f"\n{title}\n{bullets(lines)}")
    print(f"\nRegistered {trained.model_name}/{trained.model_version}. The champion is unchanged.")
    print(f"Report: {trained.report}")
    if result.would_pass:
        print(f"Next: millsight promote {shell.quote(trained.model_name)} {trained.model_version}")
