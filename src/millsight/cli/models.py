"""`millsight models`."""

from millsight.cli.parsing import parser
from millsight.cli.printing import as_text, print_json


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
        rows = [
            {"version": one["version"], "alias": ", ".join(one["aliases"]), "run": one["tags"].get("run_name", "")}
            | {"data": one["tags"].get("data", "")}
            | dict(sorted(one["metrics"].items(), reverse=True))
            | {"beats_baseline": "yes" if one["metrics"].get("beats_baseline") else "no"}
            for one in model["versions"]
        ]
        print(f"{model['name']} predicts {model['target']!r}\n{as_text(pd.DataFrame(rows))}")
        for event in model["history"][-5:]:
            forced = " (forced)" * event["forced"]
            print("  {at} {by}: {action} to version {version}{0}. {why}".format(forced, **event))
        print()
