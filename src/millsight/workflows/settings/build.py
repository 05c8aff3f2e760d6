"""Build the recipe and the plan that a job's settings describe, refusing what cannot work before anything is run."""

from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from hydra.errors import InstantiationException
from hydra.utils import instantiate
from optuna.samplers import BaseSampler
from sklearn.base import is_classifier

from millsight.analysis.plan import Plan
from millsight.dataset.dataset import Dataset
from millsight.errors import UserError, import_extra
from millsight.evaluation.splits import Folds
from millsight.preparation.encoder import Preparation
from millsight.recipe.cache import Cache
from millsight.recipe.recipe import Recipe
from millsight.recipe.tuning import Search, distribution
from millsight.recipe.validation import outer_splits
from millsight.workflows.intake import names
from millsight.workflows.settings.compose import Job

CACHE = Path("mlruns", "cache")


def build_recipe(job: Job, data: Dataset) -> Recipe:
    config, seed = job.config, _whole(job.config["seed"], "seed", 0)
    if not config.get("model", {}).keys() & {"regression", "classification"}:
        raise UserError("A model's YAML file needs its _target_ under `regression:`, `classification:` or both.")
    if not (model := dict(config["model"].get(data.task.name) or {})):
        raise UserError(_mismatch(f"model={job.choices['model']}", data))
    specs, trusted = model.pop("space", None) or {}, names(model.pop("trusted", None))
    estimator, selector = _estimator(model, "model", data, seed), dict(config["selector"])
    if data.task.name not in selector.pop("tasks", [data.task.name]):
        raise UserError(_mismatch(f"selector={job.choices['selector']}", data))
    if is_classifier(estimator) != bool(data.task.labels):
        raise UserError(f"{model['_target_']} is listed under `{data.task.name}:`, and is not made for that task.")
    if odd := [name for name, spec in specs.items() if spec and not isinstance(spec, dict)]:
        raise UserError(f"The search space of {odd[0]} is written as {{low: 1, high: 9}} or {{choices: [a, b]}}.")
    if unknown := specs.keys() - estimator.get_params().keys():
        raise UserError(f"The model's search space names {', '.join(sorted(unknown))}, which it does not take.")
    # A parameter that the user sets is not searched.
    specs = {
        name: spec for name, spec in specs.items() if spec and not job.overridden(f"model.{data.task.name}.{name}")
    }
    inner = replace(_folds(job, data), count=_whole(config["validation"]["inner_folds"], "validation.inner_folds", 2))
    return Recipe(
        estimator,
        _estimator(selector, "selector", data, seed) if selector else None,
        _search(dict(config["optimizer"]), specs, seed),
        _preparation(config["preparation"]),
        inner,
        Cache(CACHE.resolve()),
        trusted,
        bounds_rule=data.bounds_rule,
    )


def build_plan(job: Job, data: Dataset, in_sweep: bool) -> Plan:
    config, folds = job.config, _folds(job, data)
    outer_splits(data, folds)
    if not _is_number(level := config["intervals"]["level"]) or not 0 < level < 1:
        raise UserError(f"intervals.level is between 0 and 1, such as 0.9, not {level!r}.")
    if not _is_number(hours := config["compute"]["max_hours"]):
        raise UserError(f"compute.max_hours is a number, not {hours!r}.")
    costs = (config["costs"]["miss"], config["costs"]["false_alarm"])
    if costs != (None, None) and not (
        len(data.task.labels) == 2 and all(_is_number(cost) and cost > 0 for cost in costs)
    ):
        raise UserError("costs.miss and costs.false_alarm go together, are above zero, and need a pass/fail target.")
    constrained = folds.kind == "forward" or len(np.unique(data.groups)) < 0.95 * len(data.y)
    shuffled = config["validation"]["compare_shuffled"] and constrained and folds.kind != "holdout" and not in_sweep
    return Plan(folds, level, costs if all(costs) else None, _rules(job, data, in_sweep), shuffled)


def _folds(job: Job, data: Dataset) -> Folds:
    kind = job.config["validation"]["kind"]
    if kind == "auto":
        kind = "kfold" if data.times is None else "forward"
    if kind not in ("kfold", "forward", "holdout"):
        raise UserError(f"validation.kind is auto, kfold, forward or holdout, not {kind!r}.")
    if kind == "forward" and data.times is None:
        raise UserError(
            "validation=forward needs a column that orders the rows. Name it with --time, or give --time rows."
        )
    return Folds(kind, _whole(job.config["validation"]["outer_folds"], "validation.outer_folds", 2), job.config["seed"])


def _estimator(settings: dict[str, Any], group: str, data: Dataset, seed: int) -> Any:
    """It is told the seed and the task wherever it takes them and its YAML is silent."""
    estimator, told = _instantiate(settings, group), {"random_state": seed, "task": data.task.name}
    if not hasattr(estimator, "get_params"):
        raise UserError(f"The {group}'s _target_ is not a scikit-learn estimator.")
    if not hasattr(estimator, needed := "get_support" if group == "selector" else "predict"):
        raise UserError(f"{settings['_target_']} cannot be a {group}: it has no `{needed}` method.")
    wanted = [name for name in estimator.get_params() if name.rpartition("__")[2] in told and name not in settings]
    return estimator.set_params(**{name: told[name.rpartition("__")[2]] for name in wanted})


def _search(settings: dict[str, Any], specs: dict[str, Any], seed: int) -> Search | None:
    trials = _whole(settings.pop("n_trials", 40), "optimizer.n_trials", 1)
    if not settings or not specs:
        return None
    try:
        search = Search(
            {name: distribution(spec) for name, spec in specs.items()},
            _instantiate(settings | {"_partial_": True}, "optimizer"),
            trials,
            seed,
        )
        if not isinstance(search.build_sampler(), BaseSampler):
            raise TypeError(f"{settings['_target_']} is not an Optuna sampler.")
    except (TypeError, ValueError) as error:
        raise UserError(f"The search cannot be set up: {error}") from error
    return search


def _instantiate(settings: dict[str, Any], group: str) -> Any:
    if "_target_" not in settings:
        raise UserError(f"The {group}'s YAML file needs a _target_ that names its class.")
    try:
        return instantiate(settings, _convert_="all")
    except InstantiationException as error:
        cause = str(error.__cause__ or error).splitlines()
        raise UserError(f"The {group} {settings['_target_']} cannot be built: {' '.join(cause[:2])}") from error


def _preparation(settings: dict[str, Any]) -> Preparation:
    scale, missing, cap = settings["scale"], settings["max_missing"], settings["cap_outliers"]
    if (
        scale not in ("standard", "minmax")
        or not (_is_number(missing) and 0 <= missing <= 1)
        or not (cap is None or (_is_number(cap) and cap > 0))
    ):
        raise UserError(
            "preparation.scale is standard or minmax, max_missing a share, and cap_outliers null or above 0."
        )
    return Preparation(scale, missing, cap)


def _rules(job: Job, data: Dataset, in_sweep: bool) -> tuple[str, ...]:
    settings, asked = job.config["rules"], job.overridden("rules")
    methods = names(settings["methods"])
    if asked and methods and not data.task.labels:
        raise UserError(_mismatch(f"rules={job.choices['rules']}", data))
    if len(data.task.labels) != 2 and not (asked and data.task.labels):
        return ()
    suits = job.choices["model"] in ("random_forest", "xgboost") and len(data.task.labels) == 2
    if "te2rules" in methods:
        import_extra("te2rules", "te2rules")
        if not suits:
            raise UserError(
                "rules=te2rules needs a pass/fail target and model=random_forest or xgboost. Use rules=distill."
            )
    extra = methods == ("distill",) and settings["also_te2rules"] and suits and not in_sweep and find_spec("te2rules")
    return (*methods, "te2rules") if extra else methods


def _mismatch(option: str, data: Dataset) -> str:
    other = "regression" if data.task.labels else "classification"
    held = f"{len(data.task.labels)} classes" if data.task.labels else "a quantity"
    problem = f"{option} does not do {data.task.name}, and {data.target!r} is {held}."
    return f"{problem} Choose another, or set data.task={other}."


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _whole(value: Any, key: str, least: int) -> int:
    if not isinstance(value, int) or isinstance(value, bool) or not least <= value < 2**32:
        raise UserError(f"{key} is a whole number from {least} up, not {value!r}.")
    return value
