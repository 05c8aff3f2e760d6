"""`millsight design window`."""

from argparse import Namespace

from millsight.cli.parsing import CONTROL, MODEL_HELP, Parser
from millsight.wording import cell


def add_window(parser: Parser) -> None:
    """Its arguments, but for those that all of `design` shares."""
    parser.set_defaults(run=_window, written="the settings")
    parser.add_argument("model", help=MODEL_HELP)
    parser.add_list("--control", dest="controls", metavar=CONTROL, help="a column that the plant sets; or COLUMN=A,B,C")
    parser.add_limits()
    parser.add_constraints()
    text = "the share of batches that must meet every limit (default: 0.9)"
    parser.add_argument("--level", type=float, default=0.9, help=text)
    parser.add_wanted_class()
    parser.add_page()


def _window(arguments: Namespace) -> int:
    from millsight.api.process import current_workspace, log_findings
    from millsight.workflows.window import DesignWindowRequest, run_design_window

    request = DesignWindowRequest(
        model=arguments.model,
        controls=arguments.controls,
        low=arguments.min,
        high=arguments.max,
        limits=arguments.limits,
        constraints=arguments.constraints,
        level=arguments.level,
        wanted=arguments.wanted,
        seed=arguments.seed,
        output=arguments.output,
        page=arguments.page,
    )
    result = run_design_window(request, current_workspace())
    answer, *notes = result.findings
    columns = ["low", "target", "high"] if result.exists else ["target"]
    print(answer.message)
    print(result.table.set_index("control").rename_axis(None)[columns].map(cell).to_string())
    log_findings(notes)
    return len(result.table)
