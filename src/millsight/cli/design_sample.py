"""`millsight design sample`."""

import sys
from argparse import Namespace

from millsight.cli.parsing import Parser

RANGE = "NAME=LOW:HIGH[:STEP]"
KINDS = ("space", "factorial", "screening", "surface", "mixture")
SHAPES = ("faced", "rotatable", "box-behnken")


def add_sample(parser: Parser) -> None:
    """Its arguments, less the seed and the output, which every subcommand of `design` has."""
    parser.set_defaults(run=_sample, written="{:,} runs")
    parser.add_argument("ranges", nargs="*", metavar=RANGE, help="an input and its range; or NAME=A,B,C")
    parser.add_list("--range", dest="more_ranges", metavar=RANGE, help="the same, as an option")
    parser.add_argument("-n", "--rows", type=int, help="how many runs in all (default: the kind's usual size)")
    parser.add_argument("--kind", choices=KINDS, help="default: factorial for listed values, space with a range")
    parser.add_argument("--shape", choices=SHAPES, help="of a surface (default: whichever fits the rows)")
    parser.add_argument("--total", type=float, metavar="V", help="of a mixture's parts (default: 1 or 100)")
    parser.add_list("--constraint", dest="constraints", metavar="EXPR", help='such as "water / cement <= 0.5"')
    parser.add_argument("--centre-points", "--center-points", type=int, metavar="N", help="runs at the middle")
    parser.add_argument("--replicates", type=int, default=1, metavar="N", help="copies of the plan (default: 1)")
    parser.add_argument("--blocks", type=int, default=1, metavar="N", help="such as days or lots (default: 1)")
    parser.add_list("--target", dest="targets", metavar="NAME", help="an empty column for a result")


def _sample(arguments: Namespace) -> int:
    from millsight.api.process import current_workspace
    from millsight.workflows.design_sample import DesignSampleRequest, run_design_sample

    request = DesignSampleRequest(
        ranges=[*arguments.ranges, *arguments.more_ranges],
        rows=arguments.rows,
        kind=arguments.kind,
        shape=arguments.shape,
        total=arguments.total,
        constraints=arguments.constraints,
        centre_points=arguments.centre_points,
        replicates=arguments.replicates,
        blocks=arguments.blocks,
        targets=arguments.targets,
        seed=arguments.seed,
        output=arguments.output,
    )
    sheet = run_design_sample(request, current_workspace())
    for finding in sheet.findings:
        print(finding.text, file=sys.stderr if arguments.output is None else sys.stdout)
    if arguments.output is None:
        print(sheet.table.to_csv(index=False, lineterminator="\n", float_format="%.12g"), end="")
    return len(sheet.table)
