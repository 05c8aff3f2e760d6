"""Word the result of one job, trained alone or as one of a sweep's."""

from __future__ import annotations

from typing import TYPE_CHECKING

from millsight import shell
from millsight.cli.printing import bullets

if TYPE_CHECKING:
    from millsight.workflows.train import TrainResult


def document_of(result: TrainResult) -> dict[str, object]:
    """What `--json` prints."""
    return {
        "run_id": result.run_id,
        "model_name": result.model_name,
        "model_version": result.model_version,
        "target": result.model.target,
        "metrics": result.metrics,
        "inputs": result.inputs,
        "selected": result.selected,
        "report": result.report,
    }


def print_summary(result: TrainResult) -> None:
    """The findings, the verdict, the drivers, and what to do next."""
    from millsight.report.drivers import drivers
    from millsight.report.movements import run_movements
    from millsight.report.verdict import verdict

    sections = {
        "The data": [finding.text for finding in result.findings],
        "How good it is": verdict(result.analysis),
        "What matters": drivers(result.analysis),
        "Over time": run_movements(result.analysis),
    }
    for title, lines in sections.items():
        if lines:
            print(f"\n{title}\n{bullets(lines)}")
    print(f"\nRegistered {result.model_name}/{result.model_version}.")
    print(f"Report: {result.report}")
    if result.metrics["beats_baseline"]:
        print(f"Next: millsight promote {shell.quote(result.model_name)}")
    else:
        print("Next: read the report; promotion would be refused")
