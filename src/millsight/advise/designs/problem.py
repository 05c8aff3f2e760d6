"""What a design should achieve: an aim for one model, limits on others, and the settings that are free."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from millsight.advise.controls import Control, make_control, training_ranges
from millsight.advise.goals import Goal
from millsight.advise.parsing import ControlSpec, parse_number, parse_specs
from millsight.bundle.ranges import CategoryRange, NumberRange, Range
from millsight.errors import UserError

Aim = Literal["min", "max"] | float  # A number is a value to hit.
DIRECTIONS: dict[str, Aim] = {
    "min": "min",
    "minimize": "min",
    "minimise": "min",
    "max": "max",
    "maximize": "max",
    "maximise": "max",
}


class Judgement(NamedTuple):
    """Of each of some designs."""

    loss: np.ndarray  # Against the aim, in units of the model's error. Lower is better.
    miss: np.ndarray  # Of the other models' limits, in units of their errors. Zero if it meets them all.
    novelty: np.ndarray  # The greatest for any model.


@dataclass(frozen=True, kw_only=True)
class Problem:
    """Designs are given as `x`, which has a row for each design and a column for each control."""

    goal: Goal
    aim: Aim
    limits: Mapping[str, Goal]
    controls: list[Control]

    @property
    def goals(self) -> list[Goal]:
        """The model with the aim, then those with limits."""
        return [self.goal, *self.limits.values()]

    @property
    def wanted_value(self) -> float | None:
        """The value to hit, if that is the aim."""
        return None if isinstance(self.aim, str) else self.aim

    def table(self, x: np.ndarray) -> pd.DataFrame:
        """The designs as raw rows."""
        table = pd.DataFrame(x, columns=[control.name for control in self.controls])
        for control, settings in zip(self.controls, x.T, strict=True):
            if control.is_category:
                table[control.name] = control.cells(settings)
        return table

    def snap(self, x: np.ndarray) -> np.ndarray:
        """The nearest designs that the controls allow."""
        return np.column_stack([control.snap(x[:, j]) for j, control in enumerate(self.controls)])

    def judge(self, x: np.ndarray) -> Judgement:
        """Predict the designs by every model."""
        table = self.table(x)
        own = self.goal.raw_outlook(table)
        miss = np.zeros(len(x))
        novelty = own.novelty
        for limit in self.limits.values():
            outlook = limit.raw_outlook(table)
            miss += np.maximum(limit.interval_miss(outlook), 0) / limit.error
            novelty = np.maximum(novelty, outlook.novelty)
        return Judgement(loss=self._loss(own.value) / self.goal.error, miss=miss, novelty=novelty)

    def _loss(self, value: np.ndarray) -> np.ndarray:
        if self.wanted_value is not None:
            return np.abs(value - self.wanted_value)
        return value if self.aim == "min" else -value


def pose(goal: Goal, aim: str | float, fixed: ControlSpec, bounds: ControlSpec, limits: Mapping[str, Goal]) -> Problem:
    """Every input of every model is free within the range that all of them saw, unless it is fixed or bounded."""
    ranges = _common_ranges([goal, *limits.values()])
    fixed_values = parse_specs(fixed, ranges)
    specs = parse_specs(bounds, ranges)
    for name, value in fixed_values.items():
        if name in specs or value is None:
            raise UserError(f"Either fix {name!r} at one value, as COLUMN=VALUE, or give it bounds.")
        only_value = value if "levels" in ranges[name] else parse_number(value, f"The fixed value of {name!r}")
        specs[name] = {only_value}
    return Problem(
        goal=goal,
        aim=_parse_aim(aim, goal),
        limits=limits,
        controls=[make_control(name, specs.get(name), common) for name, common in ranges.items()],
    )


def _parse_aim(aim: str | float, goal: Goal) -> Aim:
    direction = DIRECTIONS.get(str(aim).lower())
    if goal.bundle.task.is_classification and direction != "min":
        raise UserError(f"{goal.bundle.target!r} has classes, so the only aim is to minimise the risk of failing.")
    return direction or parse_number(aim, 'An aim other than "min" or "max"')


def _common_ranges(goals: list[Goal]) -> dict[str, Range]:
    ranges: dict[str, Range] = {}
    for goal in goals:
        bundle = goal.bundle
        if bundle.key:
            raise UserError(f"The model of {bundle.target!r} takes batches of components. Use `suggest` on a batch.")
        for name, own in training_ranges(bundle).items():
            ranges[name] = _overlap(name, ranges[name], own) if name in ranges else own
    return ranges


def _overlap(name: str, first: Range, second: Range) -> Range:
    if "levels" in first and "levels" in second:
        return CategoryRange(levels=tuple(level for level in first["levels"] if level in second["levels"]))
    if "levels" in first or "levels" in second:
        raise UserError(f"{name!r} is a category in one model and a number in another. Train both the same way.")
    low = max(first["low"], second["low"])
    high = min(first["high"], second["high"])
    if low > high:
        raise UserError(f"The models saw no common range of {name!r}, so no design suits them all.")
    return NumberRange(low=low, high=high, whole=first["whole"] and second["whole"])
