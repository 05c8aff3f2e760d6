"""Put together what is feasible, from the controls, how the plant has been run, and the user's constraints."""

from collections.abc import Iterable, Mapping, Sequence
from typing import cast

import numpy as np

from millsight.advise.controls import NO_LEVEL, Control, make_control
from millsight.advise.feasible.constraints import Constraint, parse_constraints
from millsight.advise.feasible.feasible import Feasible
from millsight.advise.feasible.rules import ConstraintRule, LinkRule, Rule, TotalRule
from millsight.bundle.practice.links import Link
from millsight.bundle.practice.practice import Practice
from millsight.bundle.ranges import CategoryRange, Range
from millsight.errors import UserError
from millsight.preparation.encoder import text_of
from millsight.wording import series


def describe(
    controls: Sequence[Control],
    practices: Sequence[Practice] = (),
    *,
    constraints: str | Iterable[str] = (),
    ranges: Mapping[str, Range] | None = None,
) -> Feasible:
    """Only the totals and links that involve a control are kept. Constraints may also name the columns of `ranges`."""
    known = {name: seen for practice in practices for name, seen in practice.ranges.items()}
    columns = _Columns(controls, known | dict(ranges or {}))
    moving = {control.name for control in controls}
    rules: dict[object, Rule | None] = {}
    for practice in practices:
        for link in practice.links:
            if moving & {link.key, *link.columns}:
                rules.setdefault((link.key, link.columns), _link_rule(link, practice, columns))
        for total in practice.totals:
            if moving & set(total.parts):
                may_round = not any(control.is_continuous for control in controls if control.name in total.parts)
                rule = TotalRule(total=total, columns=columns.positions(total.parts), may_round=may_round)
                rules[frozenset(total.parts), total.low, total.high] = rule
    own = [_constraint_rule(constraint, columns) for constraint in parse_constraints(constraints)]
    return Feasible(
        controls=list(controls),
        others=columns.all[len(controls) :],
        rules=[*filter(None, rules.values()), *own],
        batch_totals=[total for practice in practices for total in practice.batch_totals if moving & set(total.parts)],
    )


def visited_by_all(name: str, practices: Sequence[Practice]) -> np.ndarray | None:
    """The pieces of a number that every practice has visited, or else the first's. None if all filled its range."""
    common = None
    for pieces in (practice.pieces[name] for practice in practices if name in practice.pieces):
        if common is None:
            common = pieces
            continue
        low = np.maximum.outer(common[:, 0], pieces[:, 0])
        high = np.minimum.outer(common[:, 1], pieces[:, 1])
        if (low <= high).any():
            common = np.column_stack([low[low <= high], high[low <= high]])
    return common


class _Columns:
    """The controls, and after them each other column that a rule has asked for."""

    def __init__(self, controls: Sequence[Control], ranges: Mapping[str, Range]) -> None:
        self.all = list(controls)
        self.ranges = ranges
        self._positions = {control.name: j for j, control in enumerate(controls)}
        self.names = list(dict.fromkeys([*self._positions, *ranges]))

    def positions(self, names: Iterable[str]) -> np.ndarray:
        positions = []
        for name in names:
            if name not in self._positions:
                self._positions[name] = len(self.all)
                self.all.append(make_control(name, None, self.ranges[name]))
            positions.append(self._positions[name])
        return np.array(positions)


def _constraint_rule(constraint: Constraint, columns: _Columns) -> ConstraintRule:
    positions = columns.positions(constraint.columns_among(columns.names).values())
    for column in (columns.all[j] for j in positions):
        if column.is_category:
            raise UserError(
                f"The constraint {constraint.text!r} needs numbers, but {column.name!r} is a category. "
                "List the values that it may take as its bounds instead."
            )
    return ConstraintRule(constraint=constraint, columns=positions)


def _link_rule(link: Link, practice: Practice, columns: _Columns) -> LinkRule | None:
    """In the controls' own numbering of levels. A follower whose bounds miss every state's range is let go."""
    positions = columns.positions([link.key, *link.columns])
    key, *followers = (columns.all[j] for j in positions)
    if any(column.is_category != ("levels" in practice.ranges[column.name]) for column in (key, *followers)):
        return None  # Another model takes the column otherwise.
    low = link.low.copy()
    high = link.high.copy()
    for k, follower in enumerate(followers):
        if follower.is_category:
            is_pinned = np.isfinite(low[:, k])
            own_positions = _positions_among(_levels(practice, follower.name), follower.levels)
            low[is_pinned, k] = high[is_pinned, k] = own_positions[low[is_pinned, k].astype(int)]
    least, most = np.array([follower.bounds for follower in followers]).T
    is_kept = ((low <= most) & (high >= least)).any(axis=0)
    if not is_kept.any():
        return None

    if key.is_category:  # Its states start with `NO_LEVEL`, which asks nothing.
        order = np.r_[NO_LEVEL, _positions_among(key.levels, _levels(practice, key.name))]
        low = np.where(order[:, None] == NO_LEVEL, -np.inf, low[order])
        high = np.where(order[:, None] == NO_LEVEL, np.inf, high[order])
        states = np.repeat(np.arange(NO_LEVEL, len(key.levels))[:, None], 2, axis=1)
    else:
        states = practice.pieces[key.name]
    names = [follower.name for follower, kept in zip(followers, is_kept, strict=True) if kept]
    return LinkRule(
        text=f"the {series(names)} that production has with each {key.name}",
        columns=positions[np.r_[True, is_kept]],
        states=states,
        low=low[:, is_kept],
        high=high[:, is_kept],
    )


def _levels(practice: Practice, name: str) -> tuple[str | float, ...]:
    seen = practice.ranges[name]
    return cast(CategoryRange, seen)["levels"]


def _positions_among(levels: Sequence[str | float], others: Sequence[str | float]) -> np.ndarray:
    positions = {text_of(level): position for position, level in enumerate(others)}
    return np.array([positions.get(text_of(level), NO_LEVEL) for level in levels], dtype=int)
