"""`millsight train`."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import TYPE_CHECKING

from millsight.cli.clerk import start_clerk
from millsight.cli.data_words import DataWords, add_data_arguments
from millsight.cli.one_run import document_of, print_summary
from millsight.cli.parsing import parser_for
from millsight.cli.printing import bullets, print_json
from millsight.errors import Refusal, UserError
from millsight.findings import Remedy
from millsight.startup import use_one_thread

if TYPE_CHECKING:
    from millsight.workflows.settings.compose import Job

EPILOG = """\
groups:
  data        yarn, carpet, nozzle (all simulated), file
  model       auto, gp, svr, linear, decision_tree, random_forest, xgboost, bp, cnn, cnn_svr, cnn_cbam, cnn_cbam_svr
  selector    none, rfe_shap, svr_rfe, lasso, mutual_info, chi2, pearson, boruta
  optimizer   tpe, cmaes, random, grid, iaoa, aoa, woa, hho, goose, none
  validation  auto, kfold, forward, holdout
  rules       distill, te2rules, none
  compute     local, dask
  experiment  yarn, carpet, nozzle

examples:
  millsight train mill.xlsx --target "strength (cN/tex)"
  millsight train mill.xlsx --target Y model=svr selector=rfe_shap optimizer=iaoa optimizer.n_trials=200
  millsight train mix.csv --target strength --target flow --spec "strength=40:" --spec "flow=45:70" --name mix
  millsight train -m mill.xlsx --target Y model=svr,linear selector=none,lasso hydra/launcher=joblib
"""


def main(argv: list[str]) -> None:
    """Train one model, run a sweep, or show the configuration."""
    parser = parser_for("train", epilog=EPILOG)
    add_data_arguments(parser)
    parser.add_argument("-m", "--multirun", action="store_true", help="try every combination of listed values")
    parser.add_argument("--cfg", "-c", choices=["job", "hydra", "all"], help="show the configuration and stop")
    parser.add_argument("--resolve", action="store_true", help="with --cfg: fill in interpolations")
    parser.add_argument("--package", "-p", help="with --cfg: show one part")
    parser.add_argument("--info", "-i", nargs="?", const="all", help="show Hydra's own information and stop")
    arguments = parser.parse_intermixed_args(argv)
    use_one_thread()
    words = DataWords.of(arguments)
    if arguments.cfg or arguments.info:
        _show_configuration(words.for_first_target(), arguments)
    elif words.has_several_targets and arguments.multirun:
        remedy = Remedy("For each of the others", "data.outcomes", placeholder="COLUMN")
        raise UserError("A sweep ranks the models of one target. Run one for each target.", [remedy])
    elif words.has_several_targets:
        _train_several(words, as_json=arguments.json)
    elif arguments.multirun:
        _sweep(words, as_json=arguments.json)
    else:
        _train(words, as_json=arguments.json)


@contextmanager
def _ready_to_train(job: "Job") -> Iterator[None]:
    from millsight.workflows.pool import head_start

    with redirect_stdout(sys.stderr), head_start(job.settings.compute):  # A user's estimator may print.
        yield


def _train(words: DataWords, *, as_json: bool) -> None:
    from millsight.forks import meanwhile

    composing = meanwhile(words.compose)
    start_clerk("training")
    job = composing()
    with _ready_to_train(job):
        from millsight.api.process import current_workspace
        from millsight.workflows.train import TrainRequest, run_train

        result = run_train(TrainRequest(job=job, command=words.command(words.overrides)), current_workspace())
    if as_json:
        print_json(document_of(result))
    else:
        print_summary(result)


def _train_several(words: DataWords, *, as_json: bool) -> None:
    with _ready_to_train(words.for_first_target().compose()):
        from millsight.api.process import current_workspace
        from millsight.report.pages.outcomes import together
        from millsight.workflows.train_several import TrainSeveralRequest, run_train_several

        request = TrainSeveralRequest(targets=words.as_targets(), command=words.command(words.overrides))
        results = run_train_several(request, current_workspace())
    if as_json:
        print_json([document_of(result) for result in results])
        return
    for result in results:
        print(f"\n=== {result.model.target} ===")
        print_summary(result)
    print(f"\n=== Together ===\n{bullets(together([result.analysis for result in results]))}")
    print(f"One page for all: {results.report}")


def _sweep(words: DataWords, *, as_json: bool) -> None:
    from millsight.api.process import current_workspace
    from millsight.cli.sweep.launch import launch

    workspace = current_workspace()
    results, sweep = launch(words, workspace)
    failed = [result for result in results if result.error]
    if sweep is None and failed and all(result.is_users_mistake for result in failed):
        raise UserError(failed[0].error)
    documents = [result.document for result in results if not result.error]
    if as_json:
        print_json(documents)
    if sweep and documents:
        from millsight.cli.compare import print_comparisons
        from millsight.workflows.compare import CompareRequest, run_compare

        compared = run_compare(CompareRequest(sweep=sweep), workspace)
        if not as_json:
            print_comparisons(compared)
    if failed:
        listed = "".join(f"\n\n{result.label}: {result.error.strip()}" for result in failed)
        raise Refusal(f"{len(failed)} of {len(results)} jobs failed.{listed}")


def _show_configuration(words: DataWords, arguments: Namespace) -> None:
    """These options are Hydra's own, so they are handed to it."""
    from millsight.cli.sweep.application import run_hydra

    given = {"cfg": arguments.cfg, "package": arguments.package, "info": arguments.info}
    options = [f"--{name}={value}" for name, value in given.items() if value]
    if arguments.resolve:
        options.append("--resolve")
    run_hydra(words.all_overrides, options=options, config_dir=words.config_dir)
