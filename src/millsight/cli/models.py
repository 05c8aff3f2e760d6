"""`millsight models`."""

from typing import Any

from millsight.cli.parsing import parser
from millsight.cli.printing import as_text, print_json

SHOWN_EVENTS = 5


def main(argv: list[str]) -> None:
    command = parser("models")
    command.add_argument("--json", action="store_true", help="print one JSON document")
    arguments = command.parse_args(argv)

    import pandas as pd

    from millsight.tracking.registry import catalogue
    from millsight.tracking.store import NoStore, open_store

    try:
        models = catalogue(open_store())
    except NoStore:
        models = []
    if arguments.json:
        return print_json(models)
    if not models:
        print("There are no models here yet. `millsight train` makes one.")
    for model in models:
        print(f"{model['name']} predicts {model['target']!r}" if model["target"] else model["name"])
        rows = [_row(version) for version in model["versions"]]
        print(as_text(pd.DataFrame(rows)) if rows else "  It has no versions.")
        if len(model["history"]) > SHOWN_EVENTS:
            print(f"  The last {SHOWN_EVENTS} of {len(model['history'])} changes; --json lists them all.")
        for event in model["history"][-SHOWN_EVENTS:]:
            print(f"  {_line(event)}")
        print()


def _row(version: dict[str, Any]) -> dict[str, Any]:
    metrics = version["metrics"]
    row = {
        "version": version["version"],
        "alias": ", ".join(version["aliases"]),
        "run": version["run_name"] or _without_run(version),
        "data": version["tags"].get("data", ""),
        **dict(sorted(metrics.items(), reverse=True)),
    }
    if "beats_baseline" in metrics:
        row["beats_baseline"] = "yes" if metrics["beats_baseline"] else "no"
    return row


def _without_run(version: dict[str, Any]) -> str:
    return f"{version['tags'].get('run_name', '')} (run deleted)".strip() if version["run_id"] else ""


def _line(event: dict[str, Any]) -> str:
    if event["version"] is None:
        change = "no champion"
    elif event["action"] == "outside":
        change = f"changed to version {event['version']}"
    else:
        change = f"{event['action']} to version {event['version']}"
    if event["forced"]:
        change += " (forced)"
    if event["replaced"] is not None:
        change += f", in place of version {event['replaced']}"
    return f"{event['at']} {event['by'] or 'someone'}: {change}. {event['why']}"
