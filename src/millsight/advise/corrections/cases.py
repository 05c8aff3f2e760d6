"""The user's rows or batches, with their controls' cells as variables, and what the model expects if those move."""

import numpy as np
import pandas as pd

from millsight.advise.controls import NO_LEVEL, Control
from millsight.advise.demands import Demands
from millsight.advise.feasible.feasible import Feasible
from millsight.advise.feasible.rules import has_moved
from millsight.advise.goals.goal import Outlook
from millsight.bundle.bundle import Bundle
from millsight.sampling import row_blocks

MAX_BLOCK_CELLS = 2_000_000  # Of candidate rows held at once.
NO_ROW = -1


class Cases:
    """A case is one row, or the component rows of one batch.

    There is a variable for each control in each component, or one for a control that describes the whole batch.

    Parameters
    ----------
    demands : Demands
        The models and their limits, the main one first.
    feasible : Feasible
        What may move, and how.
    table : DataFrame
        The raw rows.
    members : ndarray of shape (cases, components)
        Each case's rows in the table, padded with `NO_ROW`.

    Attributes
    ----------
    variables : list of Control
        Each variable's control.
    control_of : ndarray of shape (variables,)
        That control's position in `controls`.
    origin : ndarray of shape (cases, variables)
        The present settings. A blank's is one that no control allows, so that any setting counts as a change.
    is_blank, is_free : ndarray of shape (cases, variables)
        Whether each cell is blank, and whether it may move.
    """

    def __init__(self, demands: Demands, feasible: Feasible, *, table: pd.DataFrame, members: np.ndarray) -> None:
        self.demands = demands
        self.feasible = feasible
        self.controls = controls = feasible.controls
        self.table = table
        self.members = members

        self._bundles = [goal.bundle for goal in demands.goals]
        self._is_batch = bool(self._bundles[0].key)
        assembly = self._bundles[0].assembly
        self._is_per_batch = [assembly is not None and control.name in assembly.per_batch for control in controls]
        places = [
            (component, position)
            for component in range(members.shape[1])
            for position in range(len(controls))
            if component == 0 or not self._is_per_batch[position]
        ]
        self._component_of, self.control_of = np.array(places).T
        self.variables = [controls[position] for position in self.control_of]

        present = self._present_settings()
        self.is_blank = np.isnan(present)
        self.origin = np.where(self.is_blank, [_blank_stand_in(variable) for variable in self.variables], present)
        # A component's blank often means that the step does not apply to it, so it stays.
        self.is_free = ~self.is_blank if self._is_batch else np.ones_like(self.is_blank)
        # Without assembly, settings go straight into the codes, which is far quicker than through a table.
        first_rows = table.iloc[members[:, 0]]
        self._codes = [None if bundle.assembly else bundle.encoder_.codes(first_rows) for bundle in self._bundles]
        self._context = feasible.context(table.iloc[members.ravel()]).reshape(*members.shape, len(feasible.others))
        self._across = feasible.across_batch(self.variables)

    @property
    def has_rules(self) -> bool:
        """Whether candidates may need a repair."""
        return bool(self.feasible.rules or self._across.rules)

    def outlook(self, position: int, cases: np.ndarray, x: np.ndarray) -> Outlook:
        """By the model at this position, for each of the cases with its variables set to the matching row of `x`."""
        goal = self.demands.goals[position]
        cells_per_case = self.members.shape[1] * self.table.shape[1]
        blocks = row_blocks(len(x), size=max(1, MAX_BLOCK_CELLS // cells_per_case))
        parts = [goal.outlook(self._changed_codes(position, cases[block], x[block])) for block in blocks]
        return Outlook(*(np.concatenate(field) for field in zip(*parts, strict=True)))

    def outlooks(self, cases: np.ndarray, x: np.ndarray) -> list[Outlook]:
        """The same by every model."""
        return [self.outlook(position, cases, x) for position in range(len(self.demands.goals))]

    def repair(self, cases: np.ndarray, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The candidates moved onto the rules, and which of them then keep them."""
        origin = self._by_component(cases, self.origin[cases])
        context = self._context[cases].reshape(len(origin), len(self.feasible.others))
        settings = self._by_component(cases, x)
        settings = self.feasible.repair(settings, context, origin, held=_held(settings, origin))
        repaired = settings.reshape(len(x), -1, len(self.controls))[:, self._component_of, self.control_of]

        present = np.where(self.is_blank[cases], np.nan, self.origin[cases])
        repaired = self._across.repair(repaired, origin=present, held=_held(repaired, present))
        keeps_batch_totals = self._across.allows(repaired, origin=present)
        repaired = np.where(np.isnan(repaired), x, repaired)

        settings = self._by_component(cases, repaired)
        is_allowed = self.feasible.allows(settings, context, origin)
        if self._is_batch:  # The rules are not for a component to which a control does not apply.
            is_allowed |= np.isnan(origin).any(axis=1) & ~has_moved(settings, origin).any(axis=1)
            is_allowed |= self.members[cases].ravel() == NO_ROW
        return repaired, keeps_batch_totals & is_allowed.reshape(len(x), -1).all(axis=1)

    def rows_of(self, cases: np.ndarray) -> np.ndarray:
        """The cases' rows in the table, case after case."""
        members = self.members[cases]
        return members[members != NO_ROW]

    def changes(self, cases: np.ndarray, x: np.ndarray) -> np.ndarray:
        """(rows, controls): the new settings for `rows_of` the cases, with NaN where one stays."""
        new = self._spread_out(np.where(x != self.origin[cases], x, np.nan))
        return new[self.members[cases] != NO_ROW]

    def _spread_out(self, x: np.ndarray) -> np.ndarray:
        """(candidates, components, controls), from (candidates, variables)."""
        settings = np.full((len(x), self.members.shape[1], len(self.controls)), np.nan)
        settings[:, self._component_of, self.control_of] = x
        settings[:, :, self._is_per_batch] = settings[:, :1, self._is_per_batch]
        return settings

    def _by_component(self, cases: np.ndarray, x: np.ndarray) -> np.ndarray:
        """A row for each component of each candidate, padding included, with NaN for a cell that stays blank."""
        stays_blank = self.is_blank[cases] & (x == self.origin[cases])
        return self._spread_out(np.where(stays_blank, np.nan, x)).reshape(-1, len(self.controls))

    def _present_settings(self) -> np.ndarray:
        """(cases, variables), with NaN for a blank and for a component that a case does not have."""
        by_control = [control.read(self.table[control.name])[self.members] for control in self.controls]
        present = np.stack(by_control, axis=2)
        present[self.members == NO_ROW] = np.nan
        # A setting of the whole batch may be written in only some of its rows.
        present[:, 0, self._is_per_batch] = np.fmax.reduce(present[:, :, self._is_per_batch], axis=1)
        return present[:, self._component_of, self.control_of]

    def _changed_codes(self, position: int, cases: np.ndarray, x: np.ndarray) -> np.ndarray:
        """For the model at this position."""
        new = self.changes(cases, x)
        present_codes = self._codes[position]
        if present_codes is None:
            return self._assembled_codes(self._bundles[position], cases, new)
        encoder = self._bundles[position].encoder_
        codes = present_codes[cases]
        for control, settings in zip(self.controls, new.T, strict=True):
            if control.name not in encoder.columns:
                continue
            column = encoder.columns.index(control.name)
            moves = ~np.isnan(settings)
            values = settings[moves]
            if control.is_category:
                level_codes = encoder.keep(np.array([column])).codes(pd.DataFrame({control.name: control.levels}))
                values = level_codes[values.astype(int), 0]
            codes[moves, column] = values
        return codes

    def _assembled_codes(self, bundle: Bundle, cases: np.ndarray, new: np.ndarray) -> np.ndarray:
        rows = with_settings(self.table.iloc[self.rows_of(cases)], self.controls, new)
        if bundle.key:  # A case may come many times, and each candidate is a batch of its own.
            candidate, _ = np.nonzero(self.members[cases] != NO_ROW)
            rows[bundle.key] = candidate
        return bundle.encoder_.codes(bundle.assemble(rows))


def with_settings(table: pd.DataFrame, controls: list[Control], new: np.ndarray) -> pd.DataFrame:
    """A copy of the table, with each control's cells overwritten where its column of `new` is not NaN."""
    changed = table.reset_index(drop=True)
    for control, settings in zip(controls, new.T, strict=True):
        moves = ~np.isnan(settings)
        cells = control.cells(settings[moves])
        changed.loc[moves, control.name] = cells.tolist() if control.is_category else cells
    return changed


def _held(settings: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """A cell that moves alone is made up for by the others. Several that move make up for each other, if they can."""
    is_moved = has_moved(settings, origin)
    return np.where(is_moved.sum(axis=1, keepdims=True) > 1, ~is_moved, is_moved)


def _blank_stand_in(control: Control) -> float:
    """For a number, the middle of its usual range, moved off the steps."""
    if control.is_category:
        return NO_LEVEL
    return float(np.mean(control.usual) + control.step / 3)
