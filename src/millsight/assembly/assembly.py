"""From a batch's component rows to one row a batch. No batch's values depend on another's."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype, is_numeric_dtype

from millsight.assembly.colour import FULL_TURN_DEGREES
from millsight.assembly.formulas import Formula, derive, parse_formulas
from millsight.assembly.settings import checked_settings
from millsight.assembly.statistics import STATISTICS, heaviest, mean_min_max, unwrapped
from millsight.errors import UserError
from millsight.findings import Remedy
from millsight.names import column_remedies, nearest
from millsight.portable import Portable
from millsight.preparation.encoder import text_of
from millsight.tables.cells import distinct_texts
from millsight.wording import series


@dataclass(frozen=True, kw_only=True)
class Assembly(Portable, tag="assembly"):
    """The `data.assembly` block. Which columns come out depends only on it and on the raw columns' names and kinds."""

    key: str | None = None  # Without one, rows stay as they are and only gain `formulas`.
    weight: str | None = None  # Without one, components weigh the same.
    amounts: tuple[str, ...] = ()  # Totals for a component, to be divided by its weight.
    per_batch: tuple[str, ...] = ()  # Columns that describe the whole batch.
    block: str | None = None
    blocks: tuple[str | float, ...] = ()  # The values of `block`, each summarised apart.
    formulas: Mapping[str, str] = field(default_factory=dict)  # New columns of each component.
    batch_formulas: Mapping[str, str] = field(default_factory=dict)  # New columns of each batch.
    extremes: bool = True  # Whether the least and the greatest value stand beside each mean.
    derived: bool = True  # Whether the formulas are used.
    circular_hues: bool = True  # Whether hues are summarised the short way round. In format 1 they were not.

    def __post_init__(self) -> None:
        for name, value in checked_settings(self.state()).items():
            object.__setattr__(self, name, value)

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Assembly":
        """A saved assembly, which summarises hues as it did when it was saved."""
        return replace(cls(**state), circular_hues=state.get("circular_hues", False))

    def __call__(self, table: pd.DataFrame, carry: Iterable[str] = ()) -> pd.DataFrame:
        """One row a batch, in order of first appearance, with every column that the table allows.

        Columns in `carry` keep their names, and must be the same within a batch.
        """
        if self.key is None:
            return derive(table, self._row_formulas)
        _require(self._structure, table.columns)
        batch = self.batch_of(table)
        weights = self._weights(table, batch)
        components = derive(self._per_weight(table, weights), self._row_formulas)

        carried = [name for name in dict.fromkeys([self.key, *self.per_batch, *carry]) if name in components]
        as_given = pd.DataFrame({name: table.get(name, components[name]) for name in carried})
        components = components.drop(columns=[*carried, *self._structure])
        numeric = [name for name, dtype in components.dtypes.items() if is_numeric_dtype(dtype)]
        parts = [
            self._shared_values(as_given, batch),
            *self._summarise(components[numeric], batch=batch, block=self._block_of(table), weights=weights),
            *(_first_or_main(column, batch, weights) for _, column in components.drop(columns=numeric).items()),
        ]

        assembled = pd.concat(parts, axis=1).reset_index(drop=True)
        repeated = assembled.columns[assembled.columns.duplicated()]
        if len(repeated):
            raise UserError(f"Assembly would make two columns named {series(repeated.unique())}. Rename one.")
        return derive(assembled, self._batch_formulas)

    def batch_of(self, table: pd.DataFrame) -> np.ndarray:
        """Each raw row's position in the assembled table."""
        if self.key is None:
            return np.arange(len(table))
        _require([self.key], table.columns)
        batch = pd.factorize(table[self.key])[0]
        if (batch < 0).any():
            rows = series(str(row + 1) for row in np.flatnonzero(batch < 0))
            raise UserError(f"{self.key!r} is blank in data row {rows}. Every component needs its batch.")
        return batch

    def sources(self, assembled_columns: Iterable[str], raw_columns: Iterable[str]) -> list[str]:
        """The raw columns, in their own order, from which those assembled columns can be made."""
        raw = list(raw_columns)
        wanted = list(assembled_columns)
        origins = self._origins(raw)
        _require(wanted, origins)
        needed = set(self._structure).union(*(origins[name] for name in wanted))
        return [name for name in raw if name in needed]

    def summaries_of(self, column: str) -> list[str]:
        """The names under which a component's column may come out, whatever its kind."""
        return [*self._statistic_names(column), f"{column} (main)", f"{column} (first)"]

    def check(self, raw_columns: Iterable[str], results: Iterable[str] = ()) -> None:
        """Before training, refuse a column that the table lacks, and an input derived from the target or an outcome.

        Calling the assembly is more lenient, since a prediction file holds only the columns that the model uses.
        """
        raw = list(raw_columns)
        result_names = set(results)
        whole = replace(self, extremes=True, derived=True)
        _require([*self._structure, *self.amounts, *self.per_batch], raw)
        for formula in whole._row_formulas:
            _require(formula.columns, [*raw, *self.formulas])
        origins = whole._origins(raw)
        summarised = {*raw, *self.formulas} - {*self.per_batch, *result_names}
        of_a_batch = [*(name for name in origins if name not in summarised), *self.batch_formulas]
        for formula in whole._batch_formulas:
            _require(formula.columns, of_a_batch)
        for formula in [*self._row_formulas, *self._batch_formulas]:
            if formula.name in result_names:
                continue
            leaked = sorted(origins[formula.name] & result_names)
            if leaked:
                raise UserError(
                    f"The formula for {formula.name!r} uses the result {series(leaked)}, which is unknown when "
                    "predicting. Remove the formula.",
                    column_remedies("If it is a result too", "data.outcomes", [formula.name]),
                )

    @cached_property
    def _row_formulas(self) -> list[Formula]:
        return parse_formulas(self.formulas) if self.derived else []

    @cached_property
    def _batch_formulas(self) -> list[Formula]:
        return parse_formulas(self.batch_formulas) if self.derived else []

    @property
    def _structure(self) -> list[str]:
        """The columns that say how components make up a batch."""
        return [name for name in (self.key, self.weight, self.block) if name]

    @property
    def _statistics(self) -> tuple[str, ...]:
        return STATISTICS if self.extremes else STATISTICS[:1]

    @property
    def _total_names(self) -> list[str]:
        shares = [f"{self.block} ({value} share)" for value in self.blocks]
        return [f"{self.weight or 'components'} (total)", *shares]

    def _statistic_names(self, column: str) -> list[str]:
        name = f"{column} per {self.weight}" if column in self.amounts else column
        blocks = [f"{value} " for value in self.blocks] or [""]
        return [f"{name} ({block}{statistic})" for block in blocks for statistic in self._statistics]

    def _origins(self, raw_columns: list[str]) -> dict[str, set[str]]:
        """Every name that assembly could make, whatever the columns' kinds, with the raw columns behind it."""
        origins = {name: {name} for name in raw_columns}
        _add_origins(origins, self._row_formulas)
        if self.key is not None:
            for name, behind in list(origins.items()):
                origins |= dict.fromkeys(self.summaries_of(name), behind)
            origins |= {name: set() for name in self._total_names}
            _add_origins(origins, self._batch_formulas)
        return origins

    def _weights(self, table: pd.DataFrame, batch: np.ndarray) -> np.ndarray:
        if self.weight is None:
            return np.ones(len(table))
        weights = pd.to_numeric(table[self.weight], errors="coerce").to_numpy(float)
        problems = {
            "is blank, negative or not a number": ~np.isfinite(weights) | (weights < 0),
            "adds up to zero": np.bincount(batch, weights)[batch] == 0,
        }
        for problem, rows in problems.items():
            if rows.any():
                batches = series(distinct_texts(table[self.key][rows]))
                raise UserError(f"{self.weight!r} {problem} in {self.key} {batches}. Correct or remove those rows.")
        return weights

    def _per_weight(self, table: pd.DataFrame, weights: np.ndarray) -> pd.DataFrame:
        """The table, with each amount divided by its component's weight."""
        divided = table.copy(deep=False)
        for name in table.columns.intersection(self.amounts):
            if not is_numeric_dtype(table[name]):
                raise UserError(f"The amount {name!r} holds text or dates. Correct it, or remove it from the amounts.")
            divided[name] = table[name] / np.where(weights > 0, weights, np.nan)
        return divided

    def _block_of(self, table: pd.DataFrame) -> np.ndarray:
        """Each raw row's position among the blocks."""
        if self.block is None:
            return np.zeros(len(table), dtype=int)
        codes, values = pd.factorize(table[self.block], use_na_sentinel=False)
        known = [text_of(value) for value in self.blocks]
        found = [text_of(value) for value in values]
        unknown = [label for label in found if label not in known]
        if unknown:
            named = [label for label in unknown if label]
            remedy = Remedy("To train again with more blocks", "data.assembly.blocks", (*known, *named))
            raise UserError(
                f"{self.block!r} holds {series(label or 'blank' for label in unknown)}, but the assembly's blocks are "
                f"{series(known)}. Correct those rows.",
                [remedy] if named else [],
            )
        return np.array([known.index(label) for label in found], dtype=int)[codes]

    def _shared_values(self, columns: pd.DataFrame, batch: np.ndarray) -> pd.DataFrame:
        """Each batch's one value in each column."""
        first = columns.groupby(batch).first()
        for name, values in columns.items():
            differs = values.notna().to_numpy() & (values.array != first[name].array.take(batch))
            if differs.any():
                batches = series(distinct_texts(columns[self.key][differs]))
                example = series(distinct_texts(values[batch == batch[differs][0]].dropna()))
                raise UserError(
                    f"{name!r} must be the same within a batch, but differs in {self.key} {batches} (the first has "
                    f"{example}). Correct or remove those rows."
                )
        return first

    def _summarise(
        self, numbers: pd.DataFrame, *, batch: np.ndarray, block: np.ndarray, weights: np.ndarray
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Each batch's total weight and its blocks' shares of it, and the statistics of its numbers."""
        n_batches = batch.max(initial=-1) + 1
        n_blocks = len(self.blocks) or 1
        group = batch * n_blocks + block
        mass = np.bincount(group, weights, minlength=n_batches * n_blocks).reshape(n_batches, n_blocks)
        total = mass.sum(axis=1, keepdims=True)
        totals = np.hstack([total, mass / total]) if self.blocks else total

        is_hue = numbers.columns.isin(self._hues)
        values = numbers.to_numpy(float, copy=True)
        values[:, is_hue] = unwrapped(values[:, is_hue], group)
        statistics = mean_min_max(values, group, weights, n_groups=mass.size)[: len(self._statistics)]
        statistics[..., is_hue] %= FULL_TURN_DEGREES

        names = [summary for name in numbers for summary in self._statistic_names(name)]
        statistics = statistics.reshape(len(statistics), n_batches, n_blocks, numbers.shape[1])
        by_batch = statistics.transpose(1, 3, 2, 0).reshape(n_batches, len(names))  # By column, block and statistic.
        return pd.DataFrame(totals, columns=self._total_names), pd.DataFrame(by_batch, columns=names, copy=False)

    @property
    def _hues(self) -> list[str]:
        """The columns that are summarised round a circle."""
        return [formula.name for formula in self._row_formulas if formula.is_angle and self.circular_hues]


def _first_or_main(column: pd.Series, batch: np.ndarray, weights: np.ndarray) -> pd.Series:
    """Each batch's earliest date, or its category with the most weight."""
    if is_datetime64_any_dtype(column):
        return column.groupby(batch).min().rename(f"{column.name} (first)")
    return heaviest(column, batch, weights).rename(f"{column.name} (main)")


def _add_origins(origins: dict[str, set[str]], formulas: list[Formula]) -> None:
    for formula in formulas:
        if origins.keys() >= set(formula.columns):
            origins[formula.name] = {formula.name}.union(*(origins[name] for name in formula.columns))


def _require(names: Iterable[str], available: Iterable[str]) -> None:
    known = list(available)
    for name in names:
        if name not in known:
            raise UserError(f"Assembly needs the column {name!r}, which is not there. {nearest(name, known)}".strip())
