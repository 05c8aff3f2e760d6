"""Plan experiments, and find the best settings by registered models."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from millsight.advise.controls import Settings, bounds_of, named
from millsight.advise.designs.best import best_designs
from millsight.advise.designs.problem import pose
from millsight.advise.designs.sampling import latin_hypercube
from millsight.advise.goals import TRIAL, Goal, goal_of
from millsight.bundle.bundle import Bundle
from millsight.errors import UserError

log = logging.getLogger(__name__)

Limits = str | Iterable[str] | Mapping[str | Bundle, Any]


def design_sample(ranges: Settings, rows: int, seed: int = 0, *, targets: str | Sequence[str] = ()) -> pd.DataFrame:
    """A Latin hypercube, with an empty column for each of the `targets`.

    `ranges` lists `"NAME=LOW:HIGH[:STEP]"` or `"NAME=A,B,C"`, or maps each name to `(low, high)`, `(low, high, step)`
    or a set of values.
    """
    return latin_hypercube(ranges, rows, seed, [targets] if isinstance(targets, str) else targets)


def design_best(
    model: str | Bundle,
    aim: str | float = "min",
    *,
    fixed: Settings = (),
    controls: Settings = (),
    limits: Limits = (),
    count: int = 3,
    level: float | None = None,
    wanted: Any = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Up to `count` distinct designs, best first. `aim` is "min", "max" or a value to hit.

    `fixed` maps inputs to values, and `controls` bounds others as in `suggest`. `limits` maps other models to
    `(low, high)`, where either may be None, or lists `"MODEL=LOW:HIGH"`.
    """
    from millsight.workflows.predict import load  # Loads MLflow, which a sampling plan does not need.

    goal = goal_of(load(model), level=level, label=wanted)
    others: dict[str, Goal] = {}
    said: Mapping[Any, Any] = limits if isinstance(limits, Mapping) else named(limits)
    for other, value in said.items():
        bundle = load(other)
        name = other if isinstance(other, str) else bundle.target
        low, high, step = bounds_of(name, value) or (None, None, 1)
        if step is not None or (low is None and high is None and not bundle.classes):
            raise UserError(f"Give the limits on {name!r} as LOW:HIGH, LOW: or :HIGH, such as {name}=200:")
        others[name if name not in others else f"{name}_{len(others) + 1}"] = goal_of(bundle, low, high, level)
    designs = best_designs(pose(goal, aim, fixed, controls, others), count, seed)
    log.info(TRIAL)
    return designs
