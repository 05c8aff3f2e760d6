"""`millsight predict`."""

from __future__ import annotations

import math
from dataclasses import asdict
from typing import TYPE_CHECKING

from millsight.cli.clerk import start_clerk
from millsight.cli.parsing import LEVEL_HELP, parser_for
from millsight.cli.printing import bullets, print_json
from millsight.wording import compact

if TYPE_CHECKING:
    from millsight.workflows.predict import PredictResult


def main(argv: list[str]) -> None:
    """Write predictions beside a table's own cells."""
    parser = parser_for("predict")
    parser.add_model_and_rows()
    parser.add_argument("--explain", action="store_true", help="add each row's main reasons")
    parser.add_argument("--waterfall", type=int, metavar="ROW", help="draw one row's reasons beside the output")
    parser.add_argument("--level", type=float, help=LEVEL_HELP)
    parser.add_argument("--min", metavar="VALUE", help="the least result that passes (default: the model's --spec)")
    parser.add_argument("--max", metavar="VALUE", help="the greatest result that passes (default: the model's --spec)")
    parser.add_json()
    arguments = parser.parse_intermixed_args(argv)
    start_clerk("fetching")

    from millsight.api.predicting import predict

    result = predict(
        arguments.model,
        arguments.file,
        explain=arguments.explain,
        level=arguments.level,
        min=arguments.min,
        max=arguments.max,
        waterfall=arguments.waterfall,
        output=arguments.output,
        sheet=arguments.sheet,
        overrides=arguments.overrides,
        join=arguments.join,
    )
    if arguments.json:
        print_json(_document(result, output=arguments.output))
        return
    if result.waterfall_file:
        print(f"Drew row {arguments.waterfall} in {result.waterfall_file}.")
    print(f"Wrote {len(result.predictions):,} predictions of {result.target!r} to {arguments.output}.")
    _print_summary(result)


def _document(result: PredictResult, *, output: str) -> dict[str, object]:
    predictions = result.predictions
    document: dict[str, object] = {
        "target": result.target,
        "rows": len(predictions),
        "output": output,
        "out_of_range": int(predictions.out_of_range.sum()),
        "spec": None,
        "checkup": None,
        "waterfall": None if result.waterfall_file is None else str(result.waterfall_file),
        "findings": [finding.as_record() for finding in result.findings],
    }
    if result.spec:
        from millsight.report.predictions import count_chances

        document["spec"] = asdict(result.spec) | count_chances(predictions.probability_in_spec)._asdict()
    if result.checkup:
        scores = {name: score._asdict() for name, score in result.checkup.scores.items()}
        document["checkup"] = {
            "rows": result.checkup.rows,
            "scores": scores,
            "stale": result.checkup.stale,
            "alarms": [alarm.as_record() for alarm in result.checkup.alarms],
        }
    return document


def _print_summary(result: PredictResult) -> None:
    from millsight.report.predictions import chances_sentence, checkup_sentence

    if result.spec:
        print(chances_sentence(result.predictions.probability_in_spec, result.spec))
    if n_novel := result.predictions.out_of_range.sum():
        print(f"{n_novel:,} of them are out of range: unlike the training data, so less sure. --explain says why.")
    if result.checkup:
        print(f"On the {result.checkup.rows:,} rows that have a result and were not trained on:")
        for name, (now, promised) in result.checkup.scores.items():
            promise = "" if math.isnan(promised) else f"  (validation promised {compact(promised, digits=4)})"
            print(f"  {name:<10}{compact(now, digits=4)}{promise}")
        print(checkup_sentence(result.checkup))
        if result.checkup.alarms:
            print(bullets(alarm.text for alarm in result.checkup.alarms))
    elif result.has_results:
        print("No row both has a result and is new to the model, so no error is reported.")
