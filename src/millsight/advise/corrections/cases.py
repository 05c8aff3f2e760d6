"""The user's rows or batches, with their controls' cells as variables, and what the model expects if those move."""

import numpy as np
import pandas as pd

from millsight.advise.controls import Control
from millsight.advise.goals import Goal, Outlook

CELLS = 2_000_000  # Cells of candidate rows held at once.


class Cases:
    """A case is one row, or the component rows of one batch. `members` lists each case's rows, padded with −1.

    There is a variable for each control in each component, or one for a control that describes the whole batch.
    """

    def __init__(self, goal: Goal, controls: list[Control], table: pd.DataFrame, members: np.ndarray) -> None:
        self.goal, self.controls, self.table, self.members = goal, controls, table, members
        assembly = goal.bundle.assembly
        shared = [assembly is not None and control.name in assembly.per_batch for control in controls]
        slots = range(members.shape[1])
        self.slot, self.owner = np.array([(s, c) for s in slots for c in range(len(controls)) if not s * shared[c]]).T
        self.variables = [controls[c] for c in self.owner]
        self.shared = shared
        present = np.stack([control.read(table[control.name])[members] for control in controls], axis=2)
        present[members < 0] = np.nan
        present[:, 0, shared] = np.fmax.reduce(present[:, :, shared], axis=1)
        present = present[:, self.slot, self.owner]
        self.blank = np.isnan(present)
        # A component's blank often means that the step does not apply to it, so it stays.
        self.free = ~self.blank if goal.bundle.key else np.ones_like(self.blank)
        self.origin = np.where(
            self.blank, [-1 if v.levels else np.mean(v.usual) + v.step / 3 for v in self.variables], present
        )
        self.codes = None if assembly else goal.bundle.encoder_.codes(table.iloc[members[:, 0]])

    def outlook(self, cases: np.ndarray, x: np.ndarray) -> Outlook:
        """For each of the cases, with its variables set to the matching row of `x`."""
        step = max(1, CELLS // (self.members.shape[1] * self.table.shape[1]))
        blocks = [slice(start, start + step) for start in range(0, len(x), step)]
        parts = [self.goal.outlook(self._codes(cases[block], x[block])) for block in blocks]
        return Outlook(*map(np.concatenate, zip(*parts, strict=True)))

    def changes(self, cases: np.ndarray, x: np.ndarray) -> np.ndarray:
        """The new settings, with a row for each component row of the cases and NaN where one stays."""
        new = np.full((len(cases), self.members.shape[1], len(self.controls)), np.nan)
        new[:, self.slot, self.owner] = np.where(x != self.origin[cases], x, np.nan)
        new[:, :, self.shared] = new[:, :1, self.shared]
        return new[self.members[cases] >= 0]

    def _codes(self, cases: np.ndarray, x: np.ndarray) -> np.ndarray:
        bundle, new = self.goal.bundle, self.changes(cases, x)
        encoder = bundle.encoder_
        if self.codes is not None:
            codes = self.codes[cases]
            for control, values in zip(self.controls, new.T, strict=True):
                j, moved = encoder.columns.index(control.name), ~np.isnan(values)
                values = values[moved]
                if control.levels:
                    levels = pd.DataFrame({control.name: control.levels})
                    values = encoder.keep(np.array([j])).codes(levels)[values.astype(int), 0]
                codes[moved, j] = values
            return codes
        candidate, slot = np.nonzero(self.members[cases] >= 0)
        rows = with_settings(self.table.iloc[self.members[cases[candidate], slot]], self.controls, new)
        if bundle.key:
            rows[bundle.key] = candidate
        return encoder.codes(bundle.assemble(rows))


def with_settings(table: pd.DataFrame, controls: list[Control], new: np.ndarray) -> pd.DataFrame:
    """A copy of the table, with each control's cells overwritten where its column of `new` is not NaN."""
    table = table.reset_index(drop=True)
    for control, values in zip(controls, new.T, strict=True):
        moved = ~np.isnan(values)
        table.loc[moved, control.name] = control.cells(values[moved]).tolist() if control.levels else values[moved]
    return table
