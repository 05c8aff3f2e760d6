"""`millsight compare`."""

import shlex
from typing import Any

from millsight.cli.parsing import parser
from millsight.cli.printing import as_text, print_json

SHOWN_RUNS = 30
HIDDEN = [
    "run_id",
    "verdict",
    "model",
    "selector",
    "optimizer",
    "tic",
    "wia",
    "bias",
    "false_positive_rate",
    "average_precision",
]


def main(argv: list[str]) -> None:
    command = parser("compare")
    command.add_argument("experiment", nargs="?", help="a study's name, or else the model's")
    command.add_argument("--json", action="store_true", help="print one JSON document")
    arguments = command.parse_args(argv)

    from millsight.workflows.compare import compare

    compared = compare(arguments.experiment)
    if not arguments.json:
        return show_comparison(compared)
    arenas = [
        {
            "target": one.target,
            "setting": one.setting,
            "primary_metric": one.primary,
            "statement": one.statement,
            "leader": {
                "run": one.ties[0],
                "run_id": one.leader.run_id,
                "model_name": one.leader.version.name if one.leader.version else None,
                "model_version": one.leader.version.number if one.leader.version else None,
                "verdict": one.leader.verdict,
            },
            "ties_for_first": one.ties,
            "leaderboard": one.leaderboard.to_dict("records"),
            "selector_by_model": one.grid.to_dict("index"),
            "tests": one.tests.to_dict("records"),
        }
        for one in compared.comparisons
    ]
    print_json({"run_id": compared.run_id, "report": compared.report, "comparisons": arenas})


def show_comparison(compared: Any) -> None:
    if len(compared.comparisons) > 1:
        print("These runs differ in data, target or validation, so each kind is ranked apart.")
    for one in compared.comparisons:
        board = one.leaderboard.drop(columns=HIDDEN, errors="ignore").merge(one.tests[["run", "p_holm"]], how="left")
        board["ties_for_first"] = board.ties_for_first.map({True: "yes", False: ""})
        print(f"\n{one.target}, {one.setting}: by {one.primary}, lowest first")
        print(as_text(board.head(SHOWN_RUNS)))
        if min(one.grid.shape) > 1:
            print(f"\n{as_text(one.grid, index=True)}")
        print(f"\n{one.statement}")
    print(f"\nReport: {compared.report}")
    if offers := [_offer(one) for one in compared.comparisons if one.versions]:
        print(f"Next: {'; '.join(offers)}")


def _offer(comparison: Any) -> str:
    best = next(entry for entry in comparison.entries.values() if entry.version)
    if best.metrics["beats_baseline"]:
        return f"millsight promote {shlex.quote(str(best.version))}"
    return f"read the report, since promoting {best.version} would be refused"
