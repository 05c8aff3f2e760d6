"""`millsight compare`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from millsight import shell
from millsight.cli.parsing import parser_for
from millsight.cli.printing import as_text, print_json

if TYPE_CHECKING:
    from millsight.evaluation.comparison import Comparison
    from millsight.workflows.compare import CompareResult

MAX_SHOWN_RUNS = 30
JSON_ONLY_COLUMNS = [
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
    """Rank runs, and name the leader."""
    parser = parser_for("compare")
    parser.add_argument("experiment", nargs="?", help="a study's name, or else the model's")
    parser.add_json()
    arguments = parser.parse_args(argv)

    from millsight.api.process import current_workspace
    from millsight.workflows.compare import CompareRequest, run_compare

    result = run_compare(CompareRequest(experiment=arguments.experiment), current_workspace())
    if arguments.json:
        comparisons = [_document(comparison) for comparison in result.comparisons]
        print_json({"run_id": result.run_id, "report": result.report, "comparisons": comparisons})
    else:
        print_comparisons(result)


def print_comparisons(result: CompareResult) -> None:
    """Each leaderboard with its leader, and what to do next."""
    for finding in result.findings:
        print(finding.text)
    for comparison in result.comparisons:
        _print_comparison(comparison)
    print(f"\nReport: {result.report}")
    if steps := [_next_step(comparison) for comparison in result.comparisons if comparison.versions]:
        print(f"Next: {'; '.join(steps)}")


def _print_comparison(comparison: Comparison) -> None:
    board = comparison.leaderboard.drop(columns=JSON_ONLY_COLUMNS, errors="ignore")
    board = board.merge(comparison.tests[["run", "p_holm"]], how="left")
    board["ties_for_first"] = board.ties_for_first.map({True: "yes", False: ""})
    print(f"\n{comparison.target}, {comparison.setting}: by {comparison.primary}, lowest first")
    print(as_text(board.head(MAX_SHOWN_RUNS)))
    if min(comparison.grid.shape) > 1:
        print(f"\n{as_text(comparison.grid, index=True)}")
    print(f"\n{comparison.statement}")


def _next_step(comparison: Comparison) -> str:
    best = next(entry for entry in comparison.entries.values() if entry.version)
    if best.metrics["beats_baseline"]:
        return f"millsight promote {shell.quote(str(best.version))}"
    return f"read the report, since promoting {best.version} would be refused"


def _document(comparison: Comparison) -> dict[str, object]:
    leader = comparison.leader
    return {
        "target": comparison.target,
        "setting": comparison.setting,
        "primary_metric": comparison.primary,
        "statement": comparison.statement,
        "leader": {
            "run": comparison.ties[0],
            "run_id": leader.run_id,
            "model_name": leader.version.name if leader.version else None,
            "model_version": leader.version.number if leader.version else None,
            "verdict": leader.verdict,
        },
        "ties_for_first": comparison.ties,
        "leaderboard": comparison.leaderboard.to_dict("records"),
        "selector_by_model": comparison.grid.to_dict("index"),
        "tests": comparison.tests.to_dict("records"),
    }
