"""`millsight design next`."""

from argparse import Namespace

from millsight.cli.parsing import CONTROL, Parser


def add_next(parser: Parser) -> None:
    """Its arguments, but for those that every design has."""
    parser.set_defaults(run=_next, written="{:,} new runs")
    parser.add_argument("file", help="the runs so far; a row with a blank result is under way")
    parser.add_argument("--target", required=True, metavar="COLUMN", help="the result to improve")
    parser.add_aim()
    parser.add_argument("-n", "--rows", type=int, default=4, help="how many runs to propose (default: 4)")
    parser.add_list("--control", dest="controls", metavar=CONTROL, help="a factor's bounds, or =A,B,C")
    parser.add_list("--fix", dest="fixed", metavar="COLUMN=VALUE", help="hold a factor still")
    parser.add_argument("--candidates", metavar="FILE", help="choose among these rows")
    parser.add_argument(
        "--limit", "--spec", action="append", default=[], metavar="COLUMN=LOW:HIGH", help="limits on another result"
    )
    parser.add_constraints()
    parser.add_argument("--ignore", "--outcome", action="append", default=[], metavar="COLUMN", help="no factor")
    parser.add_list("--category", dest="categories", metavar="COLUMN", help="a factor whose numbers are names")
    recording = parser.add_mutually_exclusive_group()
    recording.add_argument("--campaign", metavar="NAME", help="its name in MLflow (default: the target)")
    recording.add_argument("--no-record", action="store_true", help="record nothing in MLflow")
    parser.add_page()
    parser.add_argument("--sheet", help="the workbook's sheet")
    parser.add_argument("overrides", nargs="*", metavar="data.read.name=value", help="how to read it, right after it")


def _next(arguments: Namespace) -> int:
    from millsight.api.process import current_workspace, log_findings
    from millsight.cli.printing import as_text
    from millsight.dataset.proposals import ROUND
    from millsight.wording import cell
    from millsight.workflows.design_next import DesignNextRequest, run_design_next
    from millsight.workflows.settings.reading import FileSettings

    request = DesignNextRequest(
        table=arguments.file,
        target=arguments.target,
        aim=arguments.aim,
        count=arguments.rows,
        candidates=arguments.candidates,
        seed=arguments.seed,
        controls=arguments.controls,
        fixed=arguments.fixed,
        limits=arguments.limit,
        constraints=arguments.constraints,
        ignore=arguments.ignore,
        categories=arguments.categories,
        campaign=None if arguments.no_record else arguments.campaign or arguments.target,
        output=arguments.output,
        page=arguments.page,
        settings=FileSettings.from_overrides(arguments.overrides, sheet=arguments.sheet),
    )
    result = run_design_next(request, current_workspace())
    log_findings(result.findings)
    print(result.answer)
    print(as_text(result.table.drop(columns=ROUND).dropna(axis=1, how="all").map(cell)))
    return len(result.table)
