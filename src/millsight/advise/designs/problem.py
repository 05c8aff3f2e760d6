"""What a design should achieve: an aim, limits on outcomes, and the settings that are free."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from millsight.advise.controls import Control
from millsight.advise.demands import Demands
from millsight.advise.feasible.feasible import Feasible
from millsight.advise.feasible.plant import Plant
from millsight.advise.goals.goal import Goal
from millsight.advise.parsing import ControlSpec, parse_number, parse_specs
from millsight.advise.prices import parse_prices, price_of_each
from millsight.errors import UserError
from millsight.findings import Remedy

Aim = Literal["min", "max", "cheapest"] | float  # A number is a value to hit.
CHEAPEST: Aim = "cheapest"
NAMED_AIMS: dict[str, Aim] = {
    "min": "min",
    "minimize": "min",
    "minimise": "min",
    "max": "max",
    "maximize": "max",
    "maximise": "max",
    "cheapest": CHEAPEST,
}
COST_UNIT_SHARE = 0.005  # Of the range of costs. A smaller saving is hardly worth telling apart.


class Judgement(NamedTuple):
    """Of each of some designs."""

    loss: np.ndarray  # Against the aim, in the problem's `loss_unit`. Lower is better.
    miss: np.ndarray  # Of the limits, in units of the models' errors. Zero if it meets them all.
    novelty: np.ndarray  # The greatest for any model.
    rough_chance: np.ndarray  # Of meeting the limits, as if the models erred independently.


@dataclass(frozen=True, kw_only=True)
class Problem:
    """Designs are given as `x`, which has a row for each design and a column for each control."""

    goal: Goal | None  # The main model. The cheapest design needs none.
    aim: Aim
    limits: Mapping[str, Goal]
    plant: Plant
    feasible: Feasible
    prices: Mapping[str, float] = field(default_factory=dict)
    keeps_own_limits: bool = False  # Whether the main model's limits bind, and are not only reported on.

    @property
    def controls(self) -> list[Control]:
        """One for each input."""
        return self.feasible.controls

    @cached_property
    def goals(self) -> dict[str, Goal]:
        """Every model, by what its columns start with."""
        others = {f"{name}_": limit for name, limit in self.limits.items()}
        return others if self.goal is None else {"": self.goal} | others

    @cached_property
    def demands(self) -> Demands:
        """The limits that a design must meet, if there are any."""
        return Demands([goal for prefix, goal in self.goals.items() if prefix or self.keeps_own_limits])

    @cached_property
    def stated_demands(self) -> Demands:
        """Those whose chance is given: the same, or else the main model's saved specification."""
        has_spec = self.goal is not None and self.goal.bundle.spec is not None
        return Demands([self.goal]) if self.goal and has_spec and not self.demands.goals else self.demands

    @property
    def wanted_value(self) -> float | None:
        """The value to hit, if that is the aim."""
        return None if isinstance(self.aim, str) else self.aim

    @cached_property
    def unit_prices(self) -> np.ndarray:
        """For each control."""
        return price_of_each(self.controls, self.prices)

    @cached_property
    def cost_unit(self) -> float:
        """The least difference in cost that counts."""
        widths = np.array([np.ptp(control.usual) for control in self.controls])
        return COST_UNIT_SHARE * float(np.abs(self.unit_prices) @ widths) or 1.0

    @property
    def loss_unit(self) -> float:
        """The main model's error, unless the aim is the cost."""
        return self.cost_unit if self.goal is None or self.aim == CHEAPEST else self.goal.error

    @cached_property
    def production(self) -> np.ndarray:
        """The models' training rows, with NaN where one has no usable setting."""
        x = np.vstack([self.feasible.read(practice.rows) for practice in self.plant.practices])
        is_category = [control.is_category for control in self.controls]
        return np.where(is_category & (x < 0), np.nan, x)

    @cached_property
    def usual(self) -> np.ndarray:
        """Each input's median in production, or its commonest level, as near as its control allows."""
        usual = np.array([control.spread(np.array([0.5]))[0] for control in self.controls])
        for j, (control, settings) in enumerate(zip(self.controls, self.production.T, strict=True)):
            known = settings[~np.isnan(settings)]
            if len(known) and control.is_category:
                usual[j] = np.bincount(known.astype(int)).argmax()
            elif len(known):
                usual[j] = np.quantile(known, 0.5, method="lower")
        return self.feasible.snap(usual[None])[0]

    def table(self, x: np.ndarray) -> pd.DataFrame:
        """The designs as raw rows."""
        return self.feasible.table(x)

    def cost(self, x: np.ndarray) -> np.ndarray:
        """Of each design."""
        return x @ self.unit_prices

    def judge(self, x: np.ndarray) -> Judgement:
        """Predict the designs by every model."""
        table = self.table(x)
        outlooks = [goal.raw_outlook(table) for goal in self.goals.values()]
        novelty = np.max([outlook.novelty for outlook in outlooks], axis=0)
        loss = self._loss(x, outlooks[0].value) / self.loss_unit
        if not self.demands.goals:
            return Judgement(loss=loss, miss=np.zeros(len(x)), novelty=novelty, rough_chance=np.ones(len(x)))
        standing = self.demands.standing(outlooks[-len(self.demands.goals) :])
        miss = np.maximum(standing.miss, 0)
        return Judgement(loss=loss, miss=miss, novelty=novelty, rough_chance=standing.rough_chance)

    def _loss(self, x: np.ndarray, value: np.ndarray) -> np.ndarray:
        if self.aim == CHEAPEST:
            return self.cost(x)
        if self.wanted_value is not None:
            return np.abs(value - self.wanted_value)
        return value if self.aim == "min" else -value


def pose(
    goal: Goal | None,
    aim: str | float,
    *,
    fixed: ControlSpec = (),
    bounds: ControlSpec = (),
    limits: Mapping[str, Goal] | None = None,
    constraints: str | Iterable[str] = (),
    costs: ControlSpec = (),
    has_own_limits: bool = False,
) -> Problem:
    """Every input of every model is free within the range that all of them saw, unless it is fixed or bounded.

    `has_own_limits` says that the user put limits on the main model. Its saved ones bind only the cheapest design.
    """
    limits = {name: limit.pressed() for name, limit in (limits or {}).items()}
    parsed_aim = _parse_aim(aim, goal)
    if parsed_aim == CHEAPEST:
        _check_cheapest(goal, limits, costs)
    goal = goal and goal.pressed()
    bundles = [each.bundle for each in (goal, *limits.values()) if each is not None]
    for bundle in bundles:
        if bundle.key:
            raise UserError(f"The model of {bundle.target!r} takes batches of components. Use `suggest` on a batch.")

    plant = Plant(bundles)
    feasible = plant.feasible(_specs(plant, fixed, bounds), constraints)
    return Problem(
        goal=goal,
        aim=parsed_aim,
        limits=limits,
        plant=plant,
        feasible=feasible,
        prices=parse_prices(costs, plant.ranges),
        keeps_own_limits=goal is not None and goal.has_limits and (has_own_limits or parsed_aim == CHEAPEST),
    )


def _specs(plant: Plant, fixed: ControlSpec, bounds: ControlSpec) -> dict[str, object]:
    specs = parse_specs(bounds, plant.ranges)
    for name, value in parse_specs(fixed, plant.ranges).items():
        if name in specs or value is None:
            raise UserError(f"Either fix {name!r} at one value, as COLUMN=VALUE, or give it bounds.")
        is_category = "levels" in plant.ranges[name]
        specs[name] = {value if is_category else parse_number(value, f"The fixed value of {name!r}")}
    return {name: specs.get(name) for name in plant.ranges}


def _parse_aim(aim: str | float, goal: Goal | None) -> Aim:
    named = NAMED_AIMS.get(str(aim).lower())
    if named == CHEAPEST:
        return CHEAPEST
    if goal is None:
        remedy = Remedy("Or, for the least cost within limits", "--cheapest")
        raise UserError("Name the model whose prediction is the aim.", [remedy])
    if goal.bundle.task.is_classification and named != "min":
        raise UserError(f"{goal.bundle.target!r} has classes, so the only aim is to minimise the risk of failing.")
    return named or parse_number(aim, 'An aim other than "min" or "max"')


def _check_cheapest(goal: Goal | None, limits: Mapping[str, Goal], costs: ControlSpec) -> None:
    if not costs:
        remedy = Remedy("For each", "--cost", placeholder="COLUMN=PRICE")
        raise UserError("The cheapest design needs the price of at least one input.", [remedy])
    if not limits and not (goal and goal.has_limits):
        remedy = Remedy("For each outcome", "--limit", placeholder="MODEL=LOW:HIGH")
        raise UserError("The cheapest design needs a limit to meet.", [remedy])
