"""`millsight predict`."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from millsight.cli.parsing import LEVEL_HELP, parser_for

if TYPE_CHECKING:
    from millsight.monitor.checkup import Checkup


def main(argv: list[str]) -> None:
    """Write predictions beside a table's own cells."""
    parser = parser_for("predict")
    parser.add_model_and_rows()
    parser.add_argument("--explain", action="store_true", help="add each row's main reasons")
    parser.add_argument("--waterfall", type=int, metavar="ROW", help="draw one row's reasons beside the output")
    parser.add_argument("--level", type=float, help=LEVEL_HELP)
    arguments = parser.parse_intermixed_args(argv)

    from millsight.api.predicting import predict

    result = predict(
        arguments.model,
        arguments.file,
        explain=arguments.explain,
        level=arguments.level,
        waterfall=arguments.waterfall,
        output=arguments.output,
        sheet=arguments.sheet,
        overrides=arguments.overrides,
        join=arguments.join,
    )
    if result.waterfall_file:
        print(f"Drew row {arguments.waterfall} in {result.waterfall_file}.")
    print(f"Wrote {len(result.predictions):,} predictions of {result.target!r} to {arguments.output}.")
    if n_novel := result.predictions.out_of_range.sum():
        print(f"{n_novel:,} of them are out of range: unlike the training data, so less sure. --explain says why.")
    if result.checkup:
        _print_checkup(result.checkup)
    elif result.has_results:
        print("No row both has a result and is new to the model, so no error is reported.")


def _print_checkup(checkup: Checkup) -> None:
    print(f"On the {checkup.rows:,} rows that have a result and were not trained on:")
    for name, (now, promised) in checkup.scores.items():
        promise = "" if math.isnan(promised) else f"  (validation promised {promised:.4g})"
        print(f"  {name:<10}{now:.4g}{promise}")
    if checkup.stale is None:
        print("These are too few rows to tell whether the model still holds.")
    elif checkup.stale:
        print("The model has gone stale: train it again on recent rows.")
    else:
        print("The model still holds.")
