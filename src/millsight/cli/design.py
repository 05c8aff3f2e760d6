"""`millsight design sample` and `millsight design best`."""

from typing import Any

from millsight.cli.parsing import MODEL_HELP, parser
from millsight.cli.suggest import CONTROL

RANGE = "NAME=LOW:HIGH[:STEP]"


def main(argv: list[str]) -> None:
    command = parser("design")
    actions = command.add_subparsers(dest="action", required=True)
    _add_sample(actions.add_parser("sample", help="a Latin hypercube plan, as a sheet to fill in", allow_abbrev=False))
    _add_best(actions.add_parser("best", help="the settings with the best prediction", allow_abbrev=False))
    for action in actions.choices.values():
        action.add_argument("--seed", type=int, default=0)
        action.add_argument("-o", "--output", help="a .csv, .tsv, .xlsx or .parquet file to write (default: print)")
    options = vars(command.parse_args(argv))
    sample, output = options.pop("action") == "sample", options.pop("output")

    from millsight.tables.writing import check_destination, write_table
    from millsight.workflows.design import design_best, design_sample

    if output is not None:
        check_destination(output)
    if sample:
        table = design_sample(options.pop("ranges") + options.pop("more"), **options)
    else:
        table = design_best(**options)
        shown = table.map(lambda cell: f"{cell:.6g}" if isinstance(cell, float) else cell)
        print(shown.set_axis([f"design {number + 1}" for number in table.index]).T.to_string())
    if output is not None:
        write_table(output, table)
        print(f"Wrote {len(table):,} designs to {output}.")
    elif sample:
        print(table.to_csv(index=False, lineterminator="\n", float_format="%.12g"), end="")


def _add_sample(command: Any) -> None:
    add = command.add_argument
    add("ranges", nargs="*", metavar=RANGE, help="an input and its range; or NAME=A,B,C")
    add("--range", dest="more", action="append", default=[], metavar=RANGE, help="the same, as an option")
    add("-n", "--rows", type=int, required=True, help="how many runs to plan")
    add("--target", dest="targets", action="append", default=[], metavar="NAME", help="an empty column for a result")


def _add_best(command: Any) -> None:
    add, aims = command.add_argument, command.add_mutually_exclusive_group(required=True)
    add("model", help=MODEL_HELP)
    aims.add_argument("--minimize", "--minimise", dest="aim", action="store_const", const="min")
    aims.add_argument("--maximize", "--maximise", dest="aim", action="store_const", const="max")
    aims.add_argument("--value", dest="aim", type=float, metavar="V", help="hit this value")
    add("--fix", dest="fixed", action="append", default=[], metavar="COLUMN=VALUE", help="hold an input still")
    add("--control", dest="controls", action="append", default=[], metavar=CONTROL, help="an input's bounds, or =A,B,C")
    add("--limit", dest="limits", action="append", default=[], metavar="MODEL=LOW:HIGH", help="such as strength=200:")
    add("--count", type=int, default=3, help="how many distinct designs (default: 3)")
    add("--level", type=float, help="the intervals' level (default: training's, 0.9)")
    add("--class", dest="wanted", metavar="LABEL", help="the class that passes, if there are more than two")
