"""The limits that a request puts on other models' outcomes."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from millsight.advise.goals.asking import goal_of
from millsight.advise.goals.goal import Goal
from millsight.advise.parsing import parse_range, parse_specs
from millsight.bundle.bundle import Bundle
from millsight.errors import UserError
from millsight.workflows.loading import ModelReference, load_model
from millsight.workflows.workspace import Workspace

Limits = str | Iterable[str] | Mapping[str | Bundle, object]


class LoadedLimits(NamedTuple):
    """Each model with its limits, by the name that its columns get, and as the user named it."""

    goals: dict[str, Goal]
    models: list[tuple[ModelReference, Bundle]]


def load_limits(limits: Limits, workspace: Workspace, *, level: float | None) -> LoadedLimits:
    """A model that is named alone has its saved specification, or a classifier's own threshold."""
    specs = limits.items() if isinstance(limits, Mapping) else parse_specs(limits).items()
    loaded = LoadedLimits(goals={}, models=[])
    for model, spec in specs:
        bundle = load_model(model, workspace)
        name = model if isinstance(model, str) else bundle.target
        unique_name = f"{name}_{len(loaded.goals) + 1}" if name in loaded.goals else name
        loaded.goals[unique_name] = _goal(name, spec, bundle, level=level)
        loaded.models.append((model, bundle))
    return loaded


def _goal(name: str, spec: object, bundle: Bundle, *, level: float | None) -> Goal:
    stated = parse_range(name, spec)
    if stated is not None and stated.step is None:
        has_an_end = stated.low is not None or stated.high is not None
        goal = goal_of(
            replace(bundle, spec=None) if has_an_end else bundle, low=stated.low, high=stated.high, level=level
        )
        if goal.has_limits:
            return goal
    raise UserError(f"Give the limits on {name!r} as LOW:HIGH, LOW: or :HIGH, such as {name}=200:")
