"""What a correction should achieve, with what, and at what prices."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from millsight.advise.controls import Control
from millsight.advise.demands import Demands
from millsight.advise.feasible.feasible import Feasible
from millsight.advise.feasible.plant import Plant
from millsight.advise.feasible.rules import ConstraintRule, TotalRule
from millsight.advise.goals.goal import Goal
from millsight.advise.parsing import ControlSpec, parse_specs
from millsight.advise.prices import parse_prices
from millsight.bundle.bundle import Bundle
from millsight.bundle.ranges import ranges_of
from millsight.errors import UserError
from millsight.findings import Finding, Remedy
from millsight.tables.formats import Format


@dataclass(frozen=True, kw_only=True)
class Brief:
    """What the user asks of each row."""

    goal: Goal
    controls: ControlSpec
    limits: Mapping[str, Goal] = field(default_factory=dict)  # On other outcomes, by the name that their columns get.
    constraints: str | Iterable[str] = ()
    costs: ControlSpec = ()

    @cached_property
    def demands(self) -> Demands:
        """All the limits, the main model's first."""
        return Demands([self.goal, *self.limits.values()])

    @cached_property
    def plant(self) -> Plant:
        """What all the models know."""
        return Plant([goal.bundle for goal in self.demands.goals])

    @cached_property
    def prices(self) -> dict[str, float]:
        """Of one unit of each column that has one."""
        return parse_prices(self.costs, self.plant.ranges)

    @cached_property
    def specs(self) -> dict[str, object]:
        """Each control's name, with what the user said of it."""
        specs = parse_specs(self.controls, self.plant.ranges)
        if not specs:
            remedy = Remedy("For each", "--control", placeholder="COLUMN")
            raise UserError("Name at least one column that may be changed.", [remedy])
        return specs

    @property
    def formats(self) -> dict[str, Format]:
        """How to read every column that may matter. A table may lack one that is no control and no model's input."""
        formats = {}
        for practice in self.plant.practices:
            for name, own in practice.formats.items():
                if "joined" not in own:
                    formats[name] = own if name in self.specs else own | {"optional": True}
        for bundle in reversed(self.plant.bundles):
            formats |= bundle.formats
        return formats

    def check(self) -> None:
        """Refuse what no table could mend."""
        bundle = self.goal.bundle
        for name in self.specs:
            _check_control(self.plant.control(name, self.specs[name]), self.formats.get(name), bundle)
        if not self.goal.has_limits:
            remedies = [Remedy("Give either or both", option, placeholder="V") for option in ("--min", "--max")]
            raise UserError(f"Say what {bundle.target!r} must be.", remedies)
        for name, limit in self.limits.items():
            if limit.bundle.key != bundle.key:
                raise UserError(f"The models {name!r} and {bundle.target!r} do not take the same rows as one batch.")

    def feasible(self, table: pd.DataFrame) -> Feasible:
        """Constraints may name any column of the table. Those that no row can meet are refused."""
        feasible = self.plant.feasible(self.specs, self.constraints, ranges_of(table))
        own = [rule for rule in feasible.rules if isinstance(rule, ConstraintRule)]
        Feasible(controls=feasible.controls, others=feasible.others, rules=own).check(feasible.context(table))
        return feasible


def stuck_parts(feasible: Feasible) -> Iterator[Finding]:
    """A finding for each control that is the only one in a fixed total."""
    for rule in feasible.rules:
        if not isinstance(rule, TotalRule) or rule.total.exact is None:
            continue
        moving = [control.name for control in feasible.controls if control.name in rule.total.parts]
        if len(moving) == 1:
            yield Finding(
                "part_cannot_move",
                f"{moving[0]!r} cannot move alone, since {rule.total}.",
                columns=tuple(moving),
                remedies=(Remedy("To let another part make up for it", "--control", placeholder="COLUMN"),),
            )


def _check_control(control: Control, column_format: Format | None, bundle: Bundle) -> None:
    assembly = bundle.assembly
    structure = (assembly.key, assembly.block) if assembly else ()
    name = control.name
    if column_format is None:
        raise UserError(f"The model does not use {name!r}, so it cannot change a prediction.")
    if column_format["kind"] == "date" or name in structure:
        raise UserError(f"{name!r} is a date or part of a batch's structure, so it cannot be a control.")
    if assembly and name == assembly.weight and control.bounds[0] <= 0:
        raise UserError(f"Give {name!r} a lower bound above zero, since a batch must weigh something.")
