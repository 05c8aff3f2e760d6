"""The user's rows or batches, with their controls' cells as variables, and what the model expects if those move."""

import numpy as np
import pandas as pd

from millsight.advise.controls import NO_LEVEL, Control
from millsight.advise.goals import Goal, Outlook
from millsight.sampling import row_blocks

MAX_BLOCK_CELLS = 2_000_000  # Of candidate rows held at once.
NO_ROW = -1


class Cases:
    """A case is one row, or the component rows of one batch.

    There is a variable for each control in each component, or one for a control that describes the whole batch.

    Parameters
    ----------
    goal : Goal
        The model and its limits.
    controls : list of Control
        What may move.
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

    def __init__(self, goal: Goal, controls: list[Control], *, table: pd.DataFrame, members: np.ndarray) -> None:
        self.goal = goal
        self.controls = controls
        self.table = table
        self.members = members

        assembly = goal.bundle.assembly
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
        self.is_free = ~self.is_blank if goal.bundle.key else np.ones_like(self.is_blank)
        # Without assembly, settings go straight into the codes, which is far quicker than through a table.
        self._codes = None if assembly else goal.bundle.encoder_.codes(table.iloc[members[:, 0]])

    def outlook(self, cases: np.ndarray, x: np.ndarray) -> Outlook:
        """For each of the cases, with its variables set to the matching row of `x`."""
        cells_per_case = self.members.shape[1] * self.table.shape[1]
        blocks = row_blocks(len(x), size=max(1, MAX_BLOCK_CELLS // cells_per_case))
        parts = [self.goal.outlook(self._changed_codes(cases[block], x[block])) for block in blocks]
        return Outlook(*(np.concatenate(field) for field in zip(*parts, strict=True)))

    def rows_of(self, cases: np.ndarray) -> np.ndarray:
        """The cases' rows in the table, case after case."""
        members = self.members[cases]
        return members[members != NO_ROW]

    def changes(self, cases: np.ndarray, x: np.ndarray) -> np.ndarray:
        """(rows, controls): the new settings for `rows_of` the cases, with NaN where one stays."""
        new = np.full((len(cases), self.members.shape[1], len(self.controls)), np.nan)
        new[:, self._component_of, self.control_of] = np.where(x != self.origin[cases], x, np.nan)
        new[:, :, self._is_per_batch] = new[:, :1, self._is_per_batch]
        return new[self.members[cases] != NO_ROW]

    def _present_settings(self) -> np.ndarray:
        """(cases, variables), with NaN for a blank and for a component that a case does not have."""
        by_control = [control.read(self.table[control.name])[self.members] for control in self.controls]
        present = np.stack(by_control, axis=2)
        present[self.members == NO_ROW] = np.nan
        # A setting of the whole batch may be written in only some of its rows.
        present[:, 0, self._is_per_batch] = np.fmax.reduce(present[:, :, self._is_per_batch], axis=1)
        return present[:, self._component_of, self.control_of]

    def _changed_codes(self, cases: np.ndarray, x: np.ndarray) -> np.ndarray:
        new = self.changes(cases, x)
        if self._codes is None:
            return self._assembled_codes(cases, new)
        encoder = self.goal.bundle.encoder_
        codes = self._codes[cases]
        for control, settings in zip(self.controls, new.T, strict=True):
            column = encoder.columns.index(control.name)
            moves = ~np.isnan(settings)
            values = settings[moves]
            if control.is_category:
                level_codes = encoder.keep(np.array([column])).codes(pd.DataFrame({control.name: control.levels}))
                values = level_codes[values.astype(int), 0]
            codes[moves, column] = values
        return codes

    def _assembled_codes(self, cases: np.ndarray, new: np.ndarray) -> np.ndarray:
        bundle = self.goal.bundle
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


def _blank_stand_in(control: Control) -> float:
    """For a number, the middle of its usual range, moved off the steps."""
    if control.is_category:
        return NO_LEVEL
    return float(np.mean(control.usual) + control.step / 3)
