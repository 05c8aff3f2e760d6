"""`millsight models`."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING

from millsight.cli.parsing import parser_for
from millsight.cli.printing import as_text, print_json

if TYPE_CHECKING:
    from millsight.tracking.catalogue import ModelSummary, VersionSummary
    from millsight.tracking.history import Change

MAX_SHOWN_CHANGES = 5


def main(argv: list[str]) -> None:
    """List each model's versions, and its last changes of champion."""
    parser = parser_for("models")
    parser.add_json()
    arguments = parser.parse_args(argv)

    from millsight.api.process import current_workspace, log_findings
    from millsight.workflows.models import ModelsRequest, run_models

    result = run_models(ModelsRequest(), current_workspace())
    log_findings(result.findings)
    if arguments.json:
        print_json([asdict(model) for model in result.models])
        return
    if not result.models:
        print("There are no models here yet. `millsight train` makes one.")
    for model in result.models:
        _print_model(model)


def _print_model(model: ModelSummary) -> None:
    import pandas as pd

    print(f"{model.name} predicts {model.target!r}" if model.target else model.name)
    print(as_text(pd.DataFrame(map(_row, model.versions))) if model.versions else "  It has no versions.")
    if len(model.history) > MAX_SHOWN_CHANGES:
        print(f"  The last {MAX_SHOWN_CHANGES} of {len(model.history)} changes; --json lists them all.")
    for change in model.history[-MAX_SHOWN_CHANGES:]:
        print(f"  {_line(change)}")
    print()


def _row(version: VersionSummary) -> dict[str, object]:
    row = {
        "version": version.version,
        "alias": ", ".join(version.aliases),
        "run": _run_name(version),
        "data": version.tags.get("data", ""),
        **dict(sorted(version.metrics.items(), reverse=True)),
    }
    if "beats_baseline" in version.metrics:
        row["beats_baseline"] = "yes" if version.metrics["beats_baseline"] else "no"
    return row


def _run_name(version: VersionSummary) -> str:
    if version.run_name or not version.run_id:
        return version.run_name or ""
    return f"{version.tags.get('run_name', '')} (run deleted)".strip()


def _line(change: Change) -> str:
    if change.version is None:
        what = "no champion"
    elif change.action == "outside":
        what = f"changed to version {change.version}"
    else:
        what = f"{change.action} to version {change.version}"
    if change.forced:
        what += " (forced)"
    if change.replaced is not None:
        what += f", in place of version {change.replaced}"
    return f"{change.at} {change.by or 'someone'}: {what}. {change.why}"
