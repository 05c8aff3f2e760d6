"""What a design should achieve: an aim for one model, limits on others, and the settings that are free."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from millsight.advise.controls import Control, Range, Settings, control, inputs_of, named, number
from millsight.advise.goals import Goal
from millsight.errors import UserError

APART = 0.15  # Two designs differ by at least this share of its range in some input that matters.
MISSED, UNSUPPORTED, REPEATED = 1e4, 1e7, 1e10  # Penalties that rank faults before any gain.
AIMS = {"min": 1, "minimize": 1, "minimise": 1, "max": -1, "maximize": -1, "maximise": -1}


@dataclass(frozen=True)
class Problem:
    goal: Goal
    sign: int  # 1 to minimise, −1 to maximise, or 0 to hit `value`.
    value: float
    limits: Mapping[str, Goal]
    controls: list[Control]

    def table(self, x: np.ndarray) -> pd.DataFrame:
        table = pd.DataFrame(x, columns=[c.name for c in self.controls])
        for c, values in zip(self.controls, x.T, strict=True):
            if c.levels:
                table[c.name] = c.cells(values)
        return table

    def snap(self, x: np.ndarray) -> np.ndarray:
        return np.column_stack([c.snap(values) for c, values in zip(self.controls, x.T, strict=True)])

    def judge(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The loss and the miss of the limits, both in units of the models' errors, and the greatest novelty."""
        table, goals = self.table(x), [self.goal, *self.limits.values()]
        own, *others = (goal.outlook(goal.bundle.encoder_.codes(goal.bundle.assemble(table))) for goal in goals)
        loss = self.sign * own.value if self.sign else np.abs(own.value - self.value)
        miss = np.zeros(len(x))
        for goal, outlook in zip(goals[1:], others, strict=True):
            miss += np.maximum(goal.interval_miss(outlook), 0) / goal.error
        return loss / self.goal.error, miss, np.max([outlook.novelty for outlook in (own, *others)], axis=0)

    def ranking(self, x: np.ndarray, taken: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Lower is better. `weights` turn differences from the designs already `taken` into shares of a range."""
        loss, miss, novelty = self.judge(x)
        faults = np.where(miss > 0, MISSED * (1 + np.tanh(miss / 100)), 0)
        faults += np.where(novelty > 1, UNSUPPORTED * np.minimum(1 + np.ceil(novelty * 20) / 1e2, 99), 0)
        for design in taken:
            faults += REPEATED * ((np.abs(x - design) * weights).max(axis=1) < APART)
        return faults + np.arcsinh(loss)


def pose(goal: Goal, aim: Any, fixed: Settings, bounds: Settings, limits: Mapping[str, Goal]) -> Problem:
    """Every input of every model is free within the range that all of them saw, unless it is fixed or bounded."""
    seen: dict[str, Range] = {}
    for bundle in (goal.bundle, *(limit.bundle for limit in limits.values())):
        if bundle.key:
            raise UserError(f"The model of {bundle.target!r} takes batches of components. Use `suggest` on a batch.")
        for name, own in inputs_of(bundle).items():
            seen[name] = _common(name, seen.get(name, own), own)
    held, said = named(fixed, seen), named(bounds, seen)
    for name, value in held.items():
        if name in said or value is None:
            raise UserError(f"Either fix {name!r} at one value, as COLUMN=VALUE, or give it bounds.")
        said[name] = {value if "levels" in seen[name] else number(value, f"The fixed value of {name!r}")}
    sign = AIMS.get(str(aim).lower(), 0)
    if goal.bundle.classes and sign != 1:
        raise UserError(f"{goal.bundle.target!r} has classes, so the only aim is to minimise the risk of failing.")
    value = 0.0 if sign else number(aim, 'An aim other than "min" or "max"')
    return Problem(goal, sign, value, limits, [control(name, said.get(name), own) for name, own in seen.items()])


def _common(name: str, first: Range, second: Range) -> Range:
    if "levels" in first and "levels" in second:
        return {"levels": tuple(level for level in first["levels"] if level in second["levels"])}
    if "levels" in first or "levels" in second:
        raise UserError(f"{name!r} is a category in one model and a number in another. Train both the same way.")
    low, high = max(first["low"], second["low"]), min(first["high"], second["high"])
    if low > high:
        raise UserError(f"The models saw no common range of {name!r}, so no design suits them all.")
    return {"low": low, "high": high, "whole": first["whole"] and second["whole"]}
