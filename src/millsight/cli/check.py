"""`millsight check`."""

from millsight.cli.parsing import add_data_arguments, parser, split_words
from millsight.cli.printing import as_text, bullets, print_json

SHOWN_COLUMNS = 80


def main(argv: list[str]) -> None:
    command = parser("check")
    add_data_arguments(command)
    arguments = command.parse_intermixed_args(argv)
    flags, overrides = split_words(arguments)

    import pandas as pd

    from millsight.dataset.roles import describe_columns
    from millsight.workflows.intake import read, take_in
    from millsight.workflows.settings.compose import as_overrides, compose

    job = compose([*as_overrides(flags), *overrides], arguments.config_dir)
    used: list[str] = []
    if job.config["data"]["target"] is None:
        source, data = read(job.config["data"]), None
    else:
        intake = take_in(job.config["data"], job.choices["data"])
        source, data = intake.source, intake.data
        used = intake.assembly.sources(data.X, source.table) if intake.assembly else data.X.columns.tolist()
        used = [name for name in used if not intake.assembly or name != intake.assembly.key]
    columns, findings = describe_columns(source.table), (data or source).findings
    rows, inputs = (len(data.y), data.X.columns.tolist()) if data else (len(source.table), [])
    if arguments.json:
        return print_json(
            {
                "rows": rows,
                "inputs": inputs,
                "findings": [finding.as_record() for finding in findings],
                "columns": columns,
            }
        )
    table = pd.DataFrame.from_dict(columns, orient="index")
    table["role"] = ["input" if name in used else "target" if data and name == data.target else "" for name in columns]
    print(as_text(table.head(SHOWN_COLUMNS), index=True))
    if len(table) > SHOWN_COLUMNS:
        print(f"... and {len(table) - SHOWN_COLUMNS} more columns; --json lists them all.")
    if data is None:
        print(f"\n{rows:,} rows. Add --target COLUMN to check what could mislead.")
    else:
        kind = f"{len(data.task.labels)} classes" if data.task.labels else "a quantity"
        clock = repr(data.time_column) if data.time_column else "the order of the rows"
        split = "in shuffled folds" if data.times is None else f"forward in {clock}"
        print(f"\n{rows:,} rows and {len(inputs):,} inputs. {data.target!r} is {kind}, to be validated {split}.")
    print(bullets(f"{'STOPS TRAINING: ' * one.blocking}{one.message} {one.action}".strip() for one in findings))
