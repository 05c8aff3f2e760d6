"""Batches as the plant would make them: some settings of the controls, with all else as in a row of its records."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from millsight.advise.controls import Control
from millsight.advise.feasible.feasible import Feasible
from millsight.advise.feasible.plant import Plant
from millsight.advise.feasible.rules import ConstraintRule, LinkRule, TotalRule
from millsight.bundle.joint import JointChance
from millsight.errors import UserError
from millsight.wording import listing

MIN_MATCHING_ROWS = 5  # Fewer do not show how the other inputs vary.


class Chances(NamedTuple):
    """Of each of some batches."""

    joint: np.ndarray  # Of meeting every limit.
    each: np.ndarray  # (batches, outcomes)
    is_feasible: np.ndarray
    is_supported: np.ndarray  # Whether it is feasible, and like the training rows.

    @property
    def vouched(self) -> np.ndarray:
        """The joint chance, where a batch that no model can vouch for counts as failed."""
        return self.joint * self.is_supported


@dataclass(frozen=True, kw_only=True, eq=False)
class Production:
    """Settings are given as `x`, with a column for each free control, and `rows` are positions in the `records`.

    The controls of `feasible` are the free ones, then the *followers*, which move as far as the rules require: the
    controls that make up a total, and the other inputs of a total or a recipe.
    """

    feasible: Feasible
    n_free: int
    records: pd.DataFrame
    joint: JointChance

    @classmethod
    def of(
        cls, plant: Plant, specs: Mapping[str, object], *, constraints: str | Iterable[str], joint: JointChance
    ) -> Self:
        """`specs` has each control, with what the user said of it."""
        records = _records(plant)
        asked = plant.feasible(specs, constraints)
        balances = _balances(asked)
        free = {name: spec for name, spec in specs.items() if name not in balances}
        following = {name: specs.get(name) for name in [*balances, *_following_inputs(asked)]}
        feasible = plant.feasible(free | following, constraints)
        feasible.check(feasible.context(records))
        if not free:
            raise UserError(f"The constraints settle {listing(specs)}, so there is no range to find. Add a control.")
        return cls(feasible=feasible, n_free=len(free), records=records, joint=joint)

    @property
    def controls(self) -> list[Control]:
        """The free ones."""
        return self.feasible.controls[: self.n_free]

    @property
    def followers(self) -> list[Control]:
        """In the order of their columns in what `settle` gives."""
        return self.feasible.controls[self.n_free :]

    @property
    def link_keys(self) -> list[str]:
        """The columns that name a recipe or a route, which others follow."""
        columns = [*self.feasible.controls, *self.feasible.others]
        return list(dict.fromkeys(columns[link.columns[0]].name for link in self._links))

    @cached_property
    def recorded(self) -> np.ndarray:
        """Each record's own settings, of the free controls and the followers."""
        return self.feasible.read(self.records)

    def settle(self, x: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The settings with the followers' beside them, and which of those batches are feasible."""
        wanted = np.hstack([x, self._followers_as_allowed[rows]])
        is_free = np.arange(wanted.shape[1]) < self.n_free
        context = self._context[rows]
        if is_free.all():
            return wanted, self.feasible.allows(wanted, context)
        settled = self.feasible.repair(wanted, context, held=np.broadcast_to(is_free, wanted.shape))
        is_feasible = (settled[:, is_free] == x).all(axis=1) & self.feasible.allows(settled, context)
        return np.where(is_feasible[:, None], settled, wanted), is_feasible

    def chances(self, x: np.ndarray, rows: np.ndarray) -> Chances:
        """Predict the batches by every model."""
        settled, is_feasible = self.settle(x, rows)
        is_supported = is_feasible.copy()
        raw = self._raw(settled, rows)
        bands = []
        for requirement in self.joint.requirements:
            bundle = requirement.bundle
            codes = bundle.encoder_.codes(bundle.assemble(raw))
            matrix = bundle.encoder_.expand(codes)
            bands.append(requirement.band(codes, matrix))
            is_supported &= bundle.domain.novelty(codes, matrix) <= 1
        each = np.column_stack([band.probability for band in bands])
        return Chances(joint=self.joint(bands), each=each, is_feasible=is_feasible, is_supported=is_supported)

    def mean_chances(self, x: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The vouched chance of each setting, on average over the same rows."""
        chances = self.chances(np.repeat(x, len(rows), axis=0), np.tile(rows, len(x)))
        return chances.vouched.reshape(len(x), len(rows)).mean(axis=1)

    def draw_rows(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Positions in random order, each as often as any other."""
        return rng.permutation(np.resize(rng.permutation(len(self.records)), count))

    def like(self, setpoint: np.ndarray) -> Self:
        """Only the records of the same recipe or route as these settings, if there are enough of them."""
        links = replace(self.feasible, rules=self._links)
        x = np.hstack([np.tile(setpoint, (len(self.records), 1)), self._followers_as_allowed])
        is_matching = links.allows(x, self._context)
        if is_matching.all() or is_matching.sum() < MIN_MATCHING_ROWS:
            return self
        return replace(self, records=self.records[is_matching].reset_index(drop=True))

    def usual_row(self, setpoint: np.ndarray) -> int:
        """The record whose followers and context are nearest their medians, of those feasible at these settings."""
        rows = np.arange(len(self.records))
        _, is_feasible = self.settle(np.tile(setpoint, (len(rows), 1)), rows)
        ranks = pd.DataFrame(np.hstack([self._followers_as_allowed, self._context])).rank(pct=True).fillna(2)
        oddness = np.square(ranks - 0.5).sum(axis=1)
        return int(np.argmin(np.where(is_feasible, oddness, np.inf)))

    @property
    def _links(self) -> list[LinkRule]:
        return [rule for rule in self.feasible.rules if isinstance(rule, LinkRule)]

    @cached_property
    def _context(self) -> np.ndarray:
        return self.feasible.context(self.records)

    @cached_property
    def _followers_as_allowed(self) -> np.ndarray:
        """A blank part of a total was not used."""
        parts = {j for rule in self.feasible.rules if isinstance(rule, TotalRule) for j in rule.columns.tolist()}
        is_part = np.isin(np.arange(self.recorded.shape[1]), list(parts))
        cells = np.where(np.isnan(self.recorded) & is_part, 0.0, self.recorded)
        stays = np.column_stack([control.allows(cells[:, j]) for j, control in enumerate(self.feasible.controls)])
        return np.where(stays, cells, self.feasible.snap(cells))[:, self.n_free :]

    def _raw(self, settled: np.ndarray, rows: np.ndarray) -> pd.DataFrame:
        columns = {name: cells[rows] for name, cells in self._columns.items()}
        for control, settings in zip(self.feasible.controls, settled.T, strict=True):
            is_blank = np.isnan(settings)
            columns[control.name] = np.where(is_blank, np.nan, control.cells(np.nan_to_num(settings)))
        return pd.DataFrame(columns)

    @cached_property
    def _columns(self) -> dict[str, np.ndarray]:
        return {name: cells.to_numpy() for name, cells in self.records.items()}


def _records(plant: Plant) -> pd.DataFrame:
    """The first model's rows, with any more columns from the other models' rows. Of one table, these line up."""
    tables = [practice.rows for practice in plant.practices]
    columns: dict[str, np.ndarray] = {}
    for bundle, table in zip(plant.bundles, tables, strict=True):
        if bundle.key:
            raise UserError(f"The model of {bundle.target!r} takes batches of components, so it has no one setpoint.")
        if missing := [name for name in bundle.formats if name not in table]:
            raise UserError(
                f"The model of {bundle.target!r} did not save how {listing(missing)} varied. Train it anew."
            )
        columns = {name: np.resize(cells.to_numpy(), len(tables[0])) for name, cells in table.items()} | columns
    return pd.DataFrame(columns)


def _balances(asked: Feasible) -> list[str]:
    """For each equation that no other input takes up, the control that does: a fine one with the most room."""
    names: list[str] = []
    for rule in asked.rules:
        own = [asked.controls[j] for j in rule.columns if j < len(asked.controls)]
        is_whole_total = isinstance(rule, TotalRule) and rule.total.exact is not None and len(own) == len(rule.columns)
        is_equation = isinstance(rule, ConstraintRule) and rule.constraint.is_equation
        movable = [control for control in own if control.name not in names and np.ptp(control.bounds)]
        if movable and (is_whole_total or is_equation):
            names.append(max(movable, key=lambda control: (not control.choices, np.ptp(control.bounds))).name)
    return names


def _following_inputs(asked: Feasible) -> list[str]:
    """The inputs that are no controls, but share a total with one or follow one in a recipe."""
    n_controls = len(asked.controls)
    positions: list[int] = []
    for rule in asked.rules:
        if isinstance(rule, TotalRule) or (isinstance(rule, LinkRule) and rule.columns[0] < n_controls):
            positions += [j for j in rule.columns.tolist() if j >= n_controls]
    return [asked.others[j - n_controls].name for j in dict.fromkeys(positions)]
