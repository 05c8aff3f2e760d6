"""`millsight train`."""

import shlex
from typing import Any

from millsight.cli.parsing import add_data_arguments, parser, split_words
from millsight.cli.printing import bullets, print_json
from millsight.errors import Refusal, UserError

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
  millsight train -m mill.xlsx --target Y model=svr,linear selector=none,lasso hydra/launcher=joblib
"""


def main(argv: list[str]) -> None:
    from argparse import RawDescriptionHelpFormatter

    command = parser("train", epilog=EPILOG, formatter_class=RawDescriptionHelpFormatter)
    add_data_arguments(command)
    command.add_argument("-m", "--multirun", action="store_true", help="try every combination of listed values")
    command.add_argument("--cfg", "-c", choices=["job", "hydra", "all"], help="show the configuration and stop")
    command.add_argument("--resolve", action="store_true", help="with --cfg: fill in interpolations")
    command.add_argument("--package", "-p", help="with --cfg: show one part")
    command.add_argument("--info", "-i", nargs="?", const="all", help="show Hydra's own information and stop")
    arguments = command.parse_intermixed_args(argv)
    flags, overrides = split_words(arguments)

    from millsight.workflows.running.launch import launch, show
    from millsight.workflows.settings.compose import as_overrides

    if arguments.cfg or arguments.info:
        options = [f"--{name}={value}" for name in ("cfg", "package", "info") if (value := getattr(arguments, name))]
        return show(
            options + ["--resolve"] * arguments.resolve, [*as_overrides(flags), *overrides], arguments.config_dir
        )
    typed = _retyped(flags | {"config-dir": arguments.config_dir})
    outcomes, sweep = launch(typed, as_overrides(flags), overrides, arguments.config_dir, arguments.multirun, summarise)
    failed = [outcome for outcome in outcomes if outcome.error]
    if sweep is None and failed and all(outcome.users_mistake for outcome in failed):
        raise UserError(failed[0].error)
    documents = [outcome.summary["json"] for outcome in outcomes if not outcome.error]
    if arguments.json:
        print_json(documents if arguments.multirun else documents[0])
    elif not arguments.multirun:
        print(outcomes[0].summary["text"])
    if sweep and documents:
        from millsight.cli.compare import show_comparison
        from millsight.workflows.compare import compare

        compared = compare(sweep=sweep)
        if not arguments.json:
            show_comparison(compared)
    if failed:
        listed = "".join(f"\n\n{outcome.label}: {outcome.error.strip()}" for outcome in failed)
        raise Refusal(f"{len(failed)} of {len(outcomes)} jobs failed.{listed}")


def summarise(result: Any) -> dict[str, Any]:
    from millsight.report.verdict import drivers, verdict

    analysis, name = result.analysis, shlex.quote(result.model_name)
    notes = [f"{finding.message} {finding.action}".strip() for finding in analysis.data.findings]
    step = (
        f"millsight promote {name}"
        if result.metrics["beats_baseline"]
        else "read the report; promotion would be refused"
    )
    sections = {"The data": notes, "How good it is": verdict(analysis), "What matters": drivers(analysis)}
    text = [f"\n{title}\n{bullets(lines)}" for title, lines in sections.items() if lines]
    text += [f"\nRegistered {result.model_name}/{result.model_version}.", f"Report: {result.report}", f"Next: {step}"]
    fields = ("run_id", "model_name", "model_version", "metrics", "inputs", "selected", "report")
    return {"text": "\n".join(text), "json": {field: getattr(result, field) for field in fields}}


def _retyped(flags: dict[str, Any]) -> list[str]:
    """The plain arguments, for the command that repeats a run."""
    words = []
    for flag, value in flags.items():
        for item in value if isinstance(value, list) else [] if value is None else [value]:
            words += [item] if flag == "file" else [f"--{flag}={item}"] if item.startswith("-") else [f"--{flag}", item]
    return words
