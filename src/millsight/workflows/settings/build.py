"""Build the recipe and the plan that a job's settings describe, refusing what cannot work before anything is run."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from typing import cast

import numpy as np
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler
from sklearn.base import BaseEstimator, clone, is_classifier

from millsight.analysis.plan import Plan
from millsight.dataset.dataset import Dataset
from millsight.dataset.task import Classification, Regression
from millsight.errors import UserError
from millsight.evaluation.splits import Folds
from millsight.extras import import_extra
from millsight.findings import Remedy
from millsight.models.parameters import check_parameters
from millsight.preparation.encoder import Preparation
from millsight.recipe.cache import Cache
from millsight.recipe.recent import RecentRecipe
from millsight.recipe.recipe import NO_CACHE, Recipe
from millsight.recipe.rows import parameters_named
from millsight.recipe.tuning import Tuner, distribution
from millsight.recipe.validation import outer_splits
from millsight.wording import did_you_mean
from millsight.workflows.settings.components import build, check_switches
from millsight.workflows.settings.compose import Job
from millsight.workflows.settings.schema import Component, EstimatorSettings, SearchRange

MODELS_FOR_TE2RULES = ("random_forest", "xgboost")
MIN_GROUPS_PER_ROW_AS_IF_UNGROUPED = 0.95
STAND_IN_SPACE = {"x": distribution({"low": 0.0, "high": 1.0})}  # To try a sampler that has nothing to search.


def build_recipe(job: Job, data: Dataset, *, cache: Cache = NO_CACHE) -> Recipe:
    """The recipe for this table's task."""
    settings = job.settings
    task = data.task.name
    by_task = settings.model.by_task
    if task not in by_task:
        raise _mismatch("model", job.choices.model, data)
    if task not in settings.selector.tasks:
        raise _mismatch("selector", job.choices.selector, data)
    for other in by_task.keys() - {task}:  # It is not used, but a mistake in it is a mistake all the same.
        if job.overrides_within(f"model.{other}"):
            _model(job, other)
    model, space = _model(job, task)
    kind_of_recipe = RecentRecipe if settings.validation.favour_recent and data.experiment is None else Recipe
    return kind_of_recipe(
        model,
        selector=_selector(job, task),
        search=_tuner(job, space),
        preparation=Preparation(**settings.preparation.model_dump()),
        cv=replace(_folds(job, data), count=settings.validation.inner_folds),
        cache=cache,
        trusted=by_task[task].trusted,
        bounds_rule=data.bounds_rule,
    )


def build_plan(job: Job, data: Dataset, *, in_sweep: bool = False) -> Plan:
    """A run in a sweep leaves out what does not help to rank it."""
    folds = _folds(job, data)
    if data.experiment is not None:
        _rule_methods(job, data, in_sweep=in_sweep)  # Raises if the user asked for rules.
        return Plan(folds, level=job.settings.intervals.level, costs=_costs(job, data))
    outer_splits(data, folds)  # Raises if the rows are too few.
    is_grouped = len(np.unique(data.groups)) < MIN_GROUPS_PER_ROW_AS_IF_UNGROUPED * len(data.y)
    differs_from_shuffled = folds.kind == "forward" or (folds.kind == "kfold" and is_grouped)
    return Plan(
        folds,
        level=job.settings.intervals.level,
        costs=_costs(job, data),
        rules=_rule_methods(job, data, in_sweep=in_sweep),
        shuffled=job.settings.validation.compare_shuffled and differs_from_shuffled and not in_sweep,
    )


def _model(job: Job, task: str) -> tuple[BaseEstimator, dict[str, BaseDistribution]]:
    """The estimator for a task, and the parameters to search."""
    settings = job.settings.model.by_task[task]
    key = f"model.{task}"
    model = _estimator(settings, key, task=task, seed=job.settings.seed, method="predict")
    if is_classifier(model) != (task == Classification.name):
        raise UserError(f"{settings.import_path} is listed under `{task}:`, and is not made for that task.")
    space = _space(settings, key, model)
    return model, {name: values for name, values in space.items() if not job.overrides_key(f"{key}.{name}")}


def _selector(job: Job, task: str) -> BaseEstimator | None:
    if job.settings.selector.is_empty:
        return None
    return _estimator(job.settings.selector, "selector", task=task, seed=job.settings.seed, method="get_support")


def _estimator(settings: Component, key: str, *, task: str, seed: int, method: str) -> BaseEstimator:
    """It is told the seed and the task wherever it takes them and its YAML is silent."""

    def finish(bound: partial[BaseEstimator]) -> BaseEstimator:
        estimator = bound()
        if not hasattr(estimator, "get_params"):
            raise TypeError("It is not a scikit-learn estimator.")
        if not hasattr(estimator, method):
            raise TypeError(f"It has no `{method}` method.")
        for name, value in {"random_state": seed, "task": task}.items():
            unset = set(parameters_named(name, estimator)) - bound.keywords.keys()
            estimator.set_params(**dict.fromkeys(unset, value))
        check_parameters(estimator)
        return estimator

    return build(settings, key, finish)


def _space(settings: EstimatorSettings, key: str, model: BaseEstimator) -> dict[str, BaseDistribution]:
    space = {}
    for name, search_range in (settings.space or {}).items():
        if name not in model.get_params():
            question = did_you_mean(name, model.get_params())
            raise UserError(f"{key}.space names {name}, which the model does not take. {question}".strip())
        if search_range is not None:
            space[name] = _distribution(search_range, f"{key}.space.{name}")
            _check_ends(model, name, search_range, key=f"{key}.space.{name}")
    return space


def _check_ends(model: BaseEstimator, name: str, search_range: SearchRange, *, key: str) -> None:
    """Refuse a range or a choice that the model would refuse, before any trial is spent on it."""
    ends = [("low", search_range.low), ("high", search_range.high)]
    choices = [("choices", choice) for choice in search_range.choices or ()]
    has_fractions = isinstance(search_range.low, float) or isinstance(search_range.high, float)
    for field, value in choices or ends:
        tried = float(value) if has_fractions and isinstance(value, int) else value
        try:
            check_parameters(clone(model).set_params(**{name: tried}))
        except ValueError as error:
            raise UserError(f"{key}.{field} cannot be {value!r}. {error}") from error


def _distribution(search_range: SearchRange, key: str) -> BaseDistribution:
    try:
        return distribution(search_range.model_dump(exclude_none=True))
    except (TypeError, ValueError) as error:
        raise UserError(f"{key} cannot be searched. {error}") from error


def _tuner(job: Job, space: Mapping[str, BaseDistribution]) -> Tuner | None:
    settings = job.settings.optimizer

    def finish(sampler: partial[object]) -> Tuner:
        check_switches(sampler)
        make_sampler = cast("partial[BaseSampler]", sampler)  # Checked below.
        tuner = Tuner(dict(space or STAND_IN_SPACE), make_sampler, settings.n_trials, seed=job.settings.seed)
        if not isinstance(tuner.build_sampler(), BaseSampler):
            raise TypeError("It is not an Optuna sampler.")
        return tuner

    if settings.is_empty:
        return None
    if space:
        return build(settings, "optimizer", finish)
    if job.overrides_within("optimizer"):
        build(settings, "optimizer", finish)
    return None


def _folds(job: Job, data: Dataset) -> Folds:
    settings = job.settings.validation
    kind = settings.kind
    if kind == "auto":
        kind = "kfold" if data.times is None else "forward"
    if kind == "forward" and data.times is None:
        by_column = Remedy("To name it", "data.time", placeholder="COLUMN")
        by_position = Remedy("If the rows are in order", "data.time", "rows")
        raise UserError("Forward validation needs a column that orders the rows.", [by_column, by_position])
    return Folds(kind=kind, count=settings.outer_folds, seed=job.settings.seed)


def _costs(job: Job, data: Dataset) -> tuple[float, float] | None:
    costs = job.settings.costs
    if costs.miss is None or costs.false_alarm is None:
        return None
    if data.task.n_classes != 2:
        raise UserError("costs.miss and costs.false_alarm need a pass/fail target.")
    return costs.miss, costs.false_alarm


def _rule_methods(job: Job, data: Dataset, *, in_sweep: bool) -> tuple[str, ...]:
    """A pass/fail target has rules by default, and more classes have them if the user asks."""
    settings = job.settings.rules
    is_pass_fail = data.task.n_classes == 2
    if not settings.methods or not (is_pass_fail or job.overrides_key("rules")):
        return ()
    if not data.task.is_classification:
        raise _mismatch("rules", job.choices.rules, data)
    suits_te2rules = is_pass_fail and job.choices.model in MODELS_FOR_TE2RULES
    if "te2rules" in settings.methods:
        import_extra("te2rules", "te2rules")
        if not suits_te2rules:
            raise UserError(
                "te2rules needs a pass/fail target, and a random forest or XGBoost.",
                [Remedy("For any other", "rules", "distill")],
            )
        return settings.methods
    if settings.also_te2rules and suits_te2rules and not in_sweep and find_spec("te2rules"):
        return (*settings.methods, "te2rules")
    return settings.methods


def _mismatch(group: str, option: str, data: Dataset) -> UserError:
    if data.task.is_classification:
        held = f"{data.task.n_classes} classes"
        other_task = Remedy("If it is a quantity", "data.task", Regression.name)
    else:
        held = "a quantity"
        other_task = Remedy("If it is classes", "data.task", Classification.name)
    another = Remedy("To choose another", group, placeholder="NAME")
    message = f"{group}={option} does not do {data.task.name}, and {data.target!r} is {held}."
    return UserError(message, [another, other_task])
