"""`millsight check`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from millsight.cli.data_words import DataWords, add_data_arguments
from millsight.cli.parsing import parser_for
from millsight.cli.printing import as_text, bullets, print_json

if TYPE_CHECKING:
    from millsight.workflows.check import CheckResult

MAX_SHOWN_COLUMNS = 80


def main(argv: list[str]) -> None:
    """Show how a table is read, and what could mislead."""
    parser = parser_for("check")
    add_data_arguments(parser)
    arguments = parser.parse_intermixed_args(argv)
    words = DataWords.of(arguments)

    from millsight.forks import meanwhile

    composing = meanwhile(words.for_first_target().compose)

    from millsight.api.process import current_workspace
    from millsight.workflows.check import CheckRequest, run_check, run_check_several

    job = composing()
    if words.has_several_targets:
        results = run_check_several(words.as_targets(), current_workspace())
    else:
        results = [run_check(CheckRequest(job=job), current_workspace())]
    if arguments.json:
        documents = [_document(result) for result in results]
        print_json(documents if words.has_several_targets else documents[0])
        return
    columns = results[0].columns.copy()
    for result in results[1:]:
        columns.loc[result.columns.index[result.columns.role == "target"], "role"] = "target"
    print(as_text(columns.head(MAX_SHOWN_COLUMNS), index=True))
    if len(columns) > MAX_SHOWN_COLUMNS:
        print(f"... and {len(columns) - MAX_SHOWN_COLUMNS} more columns; --json lists them all.")
    for result in results:
        print(f"\n{_overview(result)}")
        print(bullets(f"STOPS TRAINING: {one.text}" if one.blocking else one.text for one in result.findings))


def _document(result: CheckResult) -> dict[str, object]:
    columns = result.columns.drop(columns="role").to_dict("index")
    for column in columns.values():
        if column["kind"] != "numeric":
            column.pop("mean", None)
    return {
        "rows": result.rows,
        "inputs": result.inputs,
        "findings": [finding.as_record() for finding in result.findings],
        "columns": columns,
    }


def _overview(result: CheckResult) -> str:
    data = result.data
    if data is None:
        return f"{result.rows:,} rows. Add --target COLUMN to check what could mislead."
    kind = f"{data.task.n_classes} classes" if data.task.is_classification else "a quantity"
    if data.experiment is not None:
        split = "by leaving out each run in turn"
    elif data.times is None:
        split = "in shuffled folds"
    elif data.time_column:
        split = f"forward in {data.time_column!r}"
    else:
        split = "forward in the order of the rows"
    return (
        f"{result.rows:,} rows and {len(result.inputs):,} inputs. {data.target!r} is {kind}, to be validated {split}."
    )
