"""`millsight design`, with its subcommands and the arguments of `best`."""

from argparse import Namespace

from millsight.cli.clerk import start_clerk
from millsight.cli.design_next import add_next
from millsight.cli.design_sample import add_sample
from millsight.cli.parsing import CONTROL, LEVEL_HELP, MODEL_HELP, OUTPUT_HELP, Parser, parser_for
from millsight.cli.window import add_window
from millsight.wording import cell


def main(argv: list[str]) -> None:
    """Run one of the subcommands."""
    parser = parser_for("design")
    parser.set_defaults(written="the designs")
    actions = parser.add_subparsers(dest="action", required=True, parser_class=Parser)
    add_sample(actions.add_parser("sample", help="a plan of experiments, as a sheet to fill in"))
    _add_best(actions.add_parser("best", help="the settings with the best prediction, or the least cost"))
    add_next(actions.add_parser("next", help="the runs to make next, from the results so far"))
    add_window(actions.add_parser("window", help="a setpoint and ranges for the control plan"))
    for action in actions.choices.values():
        action.add_argument("--seed", type=int, default=0)
        action.add_argument("-o", "--output", help=f"{OUTPUT_HELP} (default: print)")
    arguments, unknown = parser.parse_known_args(argv)
    actions.choices[arguments.action].refuse(unknown)  # It knows the options that may have been meant.
    if arguments.action != "sample":
        start_clerk()
    n_rows = arguments.run(arguments)
    if arguments.output is not None:
        print(f"Wrote {arguments.written.format(n_rows)} to {arguments.output}.")


def _add_best(parser: Parser) -> None:
    parser.set_defaults(run=_best)
    parser.add_argument("model", nargs="?", help=f"{MODEL_HELP}; --cheapest needs none")
    aims = parser.add_aim()
    text = "the least cost that meets every limit"
    aims.add_argument("--cheapest", dest="aim", action="store_const", const="cheapest", help=text)
    parser.add_list("--fix", dest="fixed", metavar="COLUMN=VALUE", help="hold an input still")
    parser.add_list("--control", dest="controls", metavar=CONTROL, help="an input's bounds, or =A,B,C")
    parser.add_limits()
    parser.add_constraints()
    parser.add_costs()
    parser.add_argument("--count", type=int, default=3, help="how many distinct designs (default: 3)")
    parser.add_argument("--level", type=float, help=LEVEL_HELP)
    parser.add_wanted_class()
    parser.add_page()


def _best(arguments: Namespace) -> int:
    import pandas as pd

    from millsight.api.process import current_workspace, log_findings
    from millsight.workflows.design import DesignBestRequest, run_design_best

    request = DesignBestRequest(
        model=arguments.model,
        aim=arguments.aim,
        low=arguments.min,
        high=arguments.max,
        fixed=arguments.fixed,
        controls=arguments.controls,
        limits=arguments.limits,
        constraints=arguments.constraints,
        costs=arguments.costs,
        count=arguments.count,
        level=arguments.level,
        wanted=arguments.wanted,
        seed=arguments.seed,
        output=arguments.output,
        page=arguments.page,
    )
    result = run_design_best(request, current_workspace())
    log_findings(result.findings)
    tables = {"design": result.table, "near miss": result.near_misses}
    columns = [table.map(cell).rename(lambda row, kind=kind: f"{kind} {row + 1}") for kind, table in tables.items()]
    print(pd.concat([table.T for table in columns], axis=1).to_string(na_rep=""))
    return len(result.table)
