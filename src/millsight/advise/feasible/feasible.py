"""The settings that can be run: test rows against them, move rows onto them, and draw from them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from millsight.advise.controls import Control
from millsight.advise.feasible.repair import Repair
from millsight.advise.feasible.rules import Rule, TotalRule
from millsight.bundle.practice.totals import Total
from millsight.errors import UserError
from millsight.findings import Finding
from millsight.wording import compact, series

MIN_DRAWS = 500
MAX_ROUNDS = 5


@dataclass(frozen=True, kw_only=True)
class Feasible:
    """Each control's own bounds, steps, levels and gaps, and the rules between columns. `describe` makes one.

    Settings are given as `x`, with a row for each candidate and a column for each control. Rules may also read
    `others`, which do not move: their values are the `context`, with a row for each candidate, and are unknown without
    it. `origin` is the controls' settings today, which may stay as they are. NaN is a blank, and stays one.

    Examples
    --------
    >>> from millsight.advise.controls import make_control
    >>> from millsight.advise.feasible.describing import describe
    >>> controls = [make_control(name, None, {"low": 0, "high": 10, "whole": True}) for name in "ab"]
    >>> feasible = describe(controls, constraints="a + b == 8")
    >>> feasible.allows(np.array([[4.0, 4.0], [7.0, 3.0]])).tolist()
    [True, False]
    >>> feasible.repair(np.array([[7.0, 3.0]])).tolist()
    [[6.0, 2.0]]
    >>> feasible.sample(3, np.random.default_rng(0)).sum(axis=1).tolist()
    [8.0, 8.0, 8.0]
    """

    controls: list[Control]
    others: Sequence[Control] = ()
    rules: Sequence[Rule] = ()
    batch_totals: Sequence[Total] = ()  # Of controls, over a batch's rows. `across_batch` describes them.

    @property
    def findings(self) -> tuple[Finding, ...]:
        """What the user should know about the bounds that they gave."""
        return tuple(finding for control in self.controls for finding in control.findings)

    @property
    def summary(self) -> list[str]:
        """What it keeps besides the bounds, a phrase each."""
        phrases = []
        for control in self.controls:
            if len(control.choices) > 1 and not control.is_category:
                phrases.append(f"{control.name} on its levels, {series(map(compact, control.choices))}")
            if len(control.pieces) > 1:
                pieces = (" to ".join(map(compact, sorted(set(piece)))) for piece in control.pieces)
                phrases.append(f"{control.name} where production ran it, at {series(pieces)}")
        phrases += [f"the total over each batch ({total})" for total in self.batch_totals]
        return list(dict.fromkeys([*phrases, *map(str, self.rules)]))

    def across_batch(self, variables: list[Control]) -> "Feasible":
        """For candidates that set a whole batch, in which a control comes once for each component."""
        rules = []
        for total in self.batch_totals:
            columns = np.flatnonzero([variable.name in total.parts for variable in variables])
            rules.append(TotalRule(total=total, columns=columns, may_round=not variables[columns[0]].is_continuous))
        return Feasible(controls=variables, rules=rules)

    def read(self, table: pd.DataFrame) -> np.ndarray:
        """Raw rows as `x`. A column that they lack is blank."""
        return _read(self.controls, table)

    def context(self, table: pd.DataFrame) -> np.ndarray:
        """What the rules need to know of raw rows besides the controls."""
        return _read(self.others, table)

    def table(self, x: np.ndarray) -> pd.DataFrame:
        """Settings as raw rows."""
        table = pd.DataFrame(x, columns=[control.name for control in self.controls])
        for control, settings in zip(self.controls, x.T, strict=True):
            if control.is_category:
                table[control.name] = control.cells(settings)
        return table

    def allows(self, x: np.ndarray, context: np.ndarray | None = None, origin: np.ndarray | None = None) -> np.ndarray:
        """Which candidates are feasible."""
        is_allowed = self._keep_rules(*self._cells(x, context, origin))
        for control, settings in zip(self.controls, x.T, strict=True):
            is_allowed &= control.allows(settings) | np.isnan(settings)
        return is_allowed

    def snap(self, x: np.ndarray) -> np.ndarray:
        """The nearest settings that each control allows on its own."""
        snapped = np.column_stack([control.snap(x[:, j]) for j, control in enumerate(self.controls)])
        return np.where(np.isnan(x), np.nan, snapped)

    def repair(
        self,
        x: np.ndarray,
        context: np.ndarray | None = None,
        origin: np.ndarray | None = None,
        *,
        held: np.ndarray | None = None,
    ) -> np.ndarray:
        """Move settings that each control allows to nearby ones that keep the rules too. It may fail: ask `allows`.

        The cells of `x` that are `held` move only where the others cannot do it alone.
        """
        if not self.rules:
            return x
        cells, present = self._cells(x, context, origin)
        is_known = ~np.isnan(x)
        repaired = cells.copy()
        rows = np.arange(len(x))
        for is_free in [is_known] if held is None else [is_known & ~held, is_known]:
            rows = rows[~self._keep_rules(repaired[rows], None if present is None else present[rows], exactly=True)]
            if not len(rows):
                break
            trial = cells[rows]
            trial_origin = None if present is None else present[rows]
            Repair(self.controls, trial, origin=trial_origin, is_free=is_free[rows]).run(self.rules)
            repaired[rows] = trial
        return repaired[:, : len(self.controls)]

    def spread(self, shares: np.ndarray, context: np.ndarray | None = None) -> np.ndarray:
        """Settings for points of the unit cube, repaired. Some may not be feasible."""
        x = np.column_stack([control.spread(shares[:, j]) for j, control in enumerate(self.controls)])
        return self.repair(x, context)

    def sample(self, count: int, rng: np.random.Generator, context: np.ndarray | None = None) -> np.ndarray:
        """Up to `count` random feasible settings, each for some row of the context. None, if none was found."""
        found = np.zeros((0, len(self.controls)))
        n_draws = max(count, MIN_DRAWS)
        for _ in range(MAX_ROUNDS):
            drawn = None if context is None else context[rng.integers(len(context), size=n_draws)]
            x = self.spread(rng.random((n_draws, len(self.controls))), drawn)
            found = np.vstack([found, x[self.allows(x, drawn)]])
            if len(found) >= count:
                break
        return found[:count]

    def check(self, context: np.ndarray | None = None) -> None:
        """Refuse rules that no setting keeps, in any row of the context."""
        if self.rules and not self._is_possible(self.rules, context):
            raise self.conflict(context)

    def conflict(self, context: np.ndarray | None = None) -> UserError:
        """The error for rules that no setting keeps. It names only those that conflict."""
        conflict = list(self.rules)
        for rule in self.rules:
            without = [other for other in conflict if other is not rule]
            if without and not self._is_possible(without, context):
                conflict = without
        involved = {j for rule in conflict for j in rule.columns.tolist()}
        bounds = [control.bounds_in_words for j, control in enumerate(self.controls) if j in involved]
        rules = list(dict.fromkeys(map(str, conflict)))
        together = " together" if len(rules) > 1 else ""
        within = f", with {series(bounds, most=8)}" if bounds else ", since it names no column that may move"
        return UserError(f"No setting meets {series(rules)}{together}{within}. Ease a constraint or a bound.")

    def _is_possible(self, rules: Sequence[Rule], context: np.ndarray | None) -> bool:
        return bool(len(replace(self, rules=rules).sample(1, np.random.default_rng(0), context)))

    def _cells(
        self, x: np.ndarray, context: np.ndarray | None, origin: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """The candidates and their origins, as the rules read them."""
        others = np.broadcast_to(np.nan if context is None else context, (len(x), len(self.others)))
        return np.hstack([x, others]), None if origin is None else np.hstack([np.broadcast_to(origin, x.shape), others])

    def _keep_rules(self, cells: np.ndarray, origin: np.ndarray | None, *, exactly: bool = False) -> np.ndarray:
        keeps = np.ones(len(cells), dtype=bool)
        for rule in self.rules:
            keeps &= rule.is_met(cells, origin) if exactly else rule.holds(cells, origin)
        return keeps


def _read(controls: Sequence[Control], table: pd.DataFrame) -> np.ndarray:
    values = np.full((len(table), len(controls)), np.nan)
    for j, control in enumerate(controls):
        if control.name in table:
            values[:, j] = control.read(table[control.name])
    return values
