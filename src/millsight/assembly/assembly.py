"""From a batch's component rows to one row a batch. No batch's values depend on another's."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype, is_numeric_dtype

from millsight.assembly.formulas import Formula, derive, parse_formulas
from millsight.assembly.joins import as_labels, some
from millsight.errors import UserError
from millsight.portable import Portable


@dataclass(frozen=True)
class Assembly(Portable, tag="assembly"):
    """The `data.assembly` block. Which columns come out depends only on it and on the raw columns' names and kinds."""

    key: str | None = None  # Without one, rows stay as they are and only gain `formulas`.
    weight: str | None = None  # Without one, components weigh the same.
    amounts: tuple[str, ...] = ()  # Totals for a component, to be divided by its weight.
    per_batch: tuple[str, ...] = ()  # Columns that describe the whole batch.
    block: str | None = None
    blocks: tuple[str | float, ...] = ()  # The values of `block`, each summarised apart.
    formulas: dict[str, str] = field(default_factory=dict)
    batch_formulas: dict[str, str] = field(default_factory=dict)
    extremes: bool = True
    derived: bool = True
    circular_hues: bool = True  # Whether hues are summarised the short way round. In format 1 they were not.

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Assembly":
        return replace(cls(**state), circular_hues=state.get("circular_hues", False))

    def __post_init__(self) -> None:
        for name in ("amounts", "per_batch", "blocks"):
            value = getattr(self, name) or ()
            object.__setattr__(self, name, (value,) if isinstance(value, str) else tuple(value))
        for name in ("formulas", "batch_formulas"):
            texts = dict(getattr(self, name) or {})
            object.__setattr__(self, name, {str(column): str(text) for column, text in texts.items()})
            parse_formulas(getattr(self, name))
        needs = {"weight": "key", "per_batch": "key", "batch_formulas": "key", "amounts": "weight", "blocks": "block"}
        for name, needed in [*needs.items(), ("block", "key"), ("block", "blocks")]:
            if getattr(self, name) and not getattr(self, needed):
                raise UserError(f"data.assembly.{name} needs data.assembly.{needed}. Set that too.")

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
        parts = [self._carry(pd.DataFrame({name: table.get(name, components[name]) for name in carried}), batch)]
        components = components.drop(columns=[*carried, *self._structure])
        numeric = [name for name, kind in components.dtypes.items() if is_numeric_dtype(kind)]
        parts += self._summarise(components[numeric], batch, self._block_of(table), weights)
        for name, values in components.drop(columns=numeric).items():
            if is_datetime64_any_dtype(values):
                parts.append(values.groupby(batch).min().rename(f"{name} (first)"))
            else:
                parts.append(_heaviest(values, batch, weights).rename(f"{name} (main)"))
        assembled = pd.concat(parts, axis=1).reset_index(drop=True)
        if (repeated := assembled.columns.duplicated()).any():
            raise UserError(f"Assembly would make two columns named {some(assembled.columns[repeated])}. Rename one.")
        return derive(assembled, self._batch_formulas)

    def batch_of(self, table: pd.DataFrame) -> np.ndarray:
        """Each raw row's position in the assembled table."""
        if self.key is None:
            return np.arange(len(table))
        _require([self.key], table.columns)
        batch = pd.factorize(table[self.key])[0]
        if (batch < 0).any():
            rows = some(np.flatnonzero(batch < 0) + 1)
            raise UserError(f"{self.key!r} is blank in data row {rows}. Every component needs its batch.")
        return batch

    def sources(self, assembled_columns: Iterable[str], raw_columns: Iterable[str]) -> list[str]:
        """The raw columns, in their own order, from which those assembled columns can be made."""
        raw_columns = list(raw_columns)
        origins, wanted = self._origins(raw_columns), list(assembled_columns)
        _require(wanted, origins)
        needed = set(self._structure).union(*(origins[name] for name in wanted))
        return [name for name in raw_columns if name in needed]

    def summaries_of(self, column: str) -> list[str]:
        """The names under which a component's column may come out, whatever its kind."""
        return [*self._summaries(column), f"{column} (main)", f"{column} (first)"]

    def check(self, raw_columns: Iterable[str], results: Iterable[str] = ()) -> None:
        """Before training, refuse a column that the table lacks, and an input derived from the target or an outcome.

        Calling the assembly is more lenient, since a prediction file holds only the columns that the model uses.
        """
        whole, raw_columns, results = replace(self, extremes=True, derived=True), list(raw_columns), set(results)
        _require([*self._structure, *self.amounts, *self.per_batch], raw_columns)
        for formula in whole._row_formulas:
            _require(formula.columns, [*raw_columns, *self.formulas])
        origins = whole._origins(raw_columns)
        summarised = {*raw_columns, *self.formulas} - {*self.per_batch, *results}
        for formula in whole._batch_formulas:
            _require(formula.columns, (origins.keys() - summarised) | self.batch_formulas.keys())
        for formula in [*self._row_formulas, *self._batch_formulas]:
            if formula.name not in results and (leaked := origins[formula.name] & results):
                raise UserError(
                    f"The formula for {formula.name!r} uses the result {some(sorted(leaked))}, which is unknown when "
                    "predicting. Remove the formula, or name it as an outcome."
                )

    @cached_property
    def _row_formulas(self) -> list[Formula]:
        return parse_formulas(self.formulas if self.derived else {})

    @cached_property
    def _batch_formulas(self) -> list[Formula]:
        return parse_formulas(self.batch_formulas if self.derived else {})

    @property
    def _structure(self) -> list[str]:
        return [name for name in (self.key, self.weight, self.block) if name]

    @property
    def _statistics(self) -> tuple[str, ...]:
        return ("mean", "min", "max") if self.extremes else ("mean",)

    @property
    def _totals(self) -> list[str]:
        return [f"{self.weight or 'components'} (total)", *(f"{self.block} ({value} share)" for value in self.blocks)]

    def _summaries(self, column: str) -> list[str]:
        name = f"{column} per {self.weight}" if column in self.amounts else column
        blocks = [f"{value} " for value in self.blocks] or [""]
        return [f"{name} ({block}{statistic})" for block in blocks for statistic in self._statistics]

    def _origins(self, raw_columns: list[str]) -> dict[str, set[str]]:
        """Every name that assembly could make, whatever the columns' kinds, with the raw columns behind it."""
        origins = {name: {name} for name in raw_columns}

        def trace(formulas: list[Formula]) -> None:
            for formula in formulas:
                if origins.keys() >= set(formula.columns):
                    origins[formula.name] = {formula.name}.union(*(origins[name] for name in formula.columns))

        trace(self._row_formulas)
        if self.key is not None:
            for name, behind in list(origins.items()):
                origins |= dict.fromkeys(self.summaries_of(name), behind)
            origins |= {name: set() for name in self._totals}
            trace(self._batch_formulas)
        return origins

    def _weights(self, table: pd.DataFrame, batch: np.ndarray) -> np.ndarray:
        if self.weight is None:
            return np.ones(len(table))
        weights = pd.to_numeric(table[self.weight], errors="coerce").to_numpy(float)
        for wrong, problem in [
            (~np.isfinite(weights) | (weights < 0), "is blank, negative or not a number"),
            (np.bincount(batch, weights)[batch] == 0, "adds up to zero"),
        ]:
            if wrong.any():
                batches = some(table[self.key][wrong])
                raise UserError(f"{self.weight!r} {problem} in {self.key} {batches}. Correct or remove those rows.")
        return weights

    def _per_weight(self, table: pd.DataFrame, weights: np.ndarray) -> pd.DataFrame:
        table = table.copy(deep=False)
        for name in table.columns.intersection(self.amounts):
            if not is_numeric_dtype(table[name]):
                raise UserError(f"The amount {name!r} holds text or dates. Correct it, or remove it from the amounts.")
            table[name] = table[name] / np.where(weights > 0, weights, np.nan)
        return table

    def _block_of(self, table: pd.DataFrame) -> np.ndarray:
        if self.block is None:
            return np.zeros(len(table), dtype=int)
        codes, values = pd.factorize(table[self.block], use_na_sentinel=False)
        labels = as_labels(pd.Series(self.blocks)).tolist()
        found = as_labels(pd.Series(values)).tolist()
        if unknown := [label for label in found if label not in labels]:
            raise UserError(
                f"{self.block!r} holds {some(unknown)}, but the assembly's blocks are {some(labels)}. Correct those "
                "rows, or add to data.assembly.blocks and train again."
            )
        return np.array([labels.index(label) for label in found], dtype=int)[codes]

    def _carry(self, columns: pd.DataFrame, batch: np.ndarray) -> pd.DataFrame:
        first = columns.groupby(batch).first()
        for name, values in columns.items():
            differs = values.notna().to_numpy() & (values.array != first[name].array.take(batch))
            if differs.any():
                example = some(values[batch == batch[differs][0]].dropna())
                raise UserError(
                    f"{name!r} must be the same within a batch, but differs in {self.key} "
                    f"{some(columns[self.key][differs])} (the first has {example}). Correct or remove those rows."
                )
        return first

    def _summarise(
        self, numbers: pd.DataFrame, batch: np.ndarray, block: np.ndarray, weights: np.ndarray
    ) -> list[pd.DataFrame]:
        batches, blocks = batch.max(initial=-1) + 1, len(self.blocks) or 1
        cell = batch * blocks + block
        mass = np.bincount(cell, weights, batches * blocks).reshape(batches, blocks)
        total = mass.sum(axis=1, keepdims=True)
        totals = np.hstack([total, mass / total] if self.blocks else [total])
        values = numbers.to_numpy(float, copy=True)
        hues = numbers.columns.isin([formula.name for formula in self._row_formulas if formula.is_angle])
        hues &= self.circular_hues
        values[:, hues] = _unwrapped(values[:, hues], cell)
        statistics = _mean_min_max(values, cell, weights, mass.size)[: len(self._statistics)]
        statistics[..., hues] %= 360
        names = [summary for name in numbers for summary in self._summaries(name)]
        values = statistics.reshape(len(statistics), batches, blocks, numbers.shape[1]).transpose(1, 3, 2, 0)
        return [
            pd.DataFrame(totals, columns=self._totals),
            pd.DataFrame(values.reshape(batches, len(names)), columns=names, copy=False),
        ]


def _unwrapped(degrees: np.ndarray, cell: np.ndarray) -> np.ndarray:
    """The angles, each moved by a whole turn where that brings it nearer to its cell's mean direction."""
    if not degrees.size:
        return degrees
    radians = pd.DataFrame(np.radians(degrees))
    sines, cosines = (part(radians).groupby(cell).transform("sum").to_numpy() for part in (np.sin, np.cos))
    direction = np.degrees(np.arctan2(sines, cosines)) % 360
    return degrees + 360 * np.round((direction - degrees) / 360)


def _mean_min_max(values: np.ndarray, cell: np.ndarray, weights: np.ndarray, cells: int) -> np.ndarray:
    """An array of (3, cells, columns), over the components that weigh something and were measured."""
    rows = np.flatnonzero(weights > 0)
    rows = rows[np.argsort(cell[rows], kind="stable")]
    present, starts = np.unique(cell[rows], return_index=True)
    values, weights = values[rows], weights[rows, None]
    known = np.isfinite(values)
    values[~known] = np.nan
    low, high = np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)
    with np.errstate(invalid="ignore"):
        mean = np.add.reduceat(np.where(known, values * weights, 0), starts) / np.add.reduceat(known * weights, starts)
    statistics = np.full((3, cells, values.shape[1]), np.nan)
    statistics[:, present] = np.clip(mean, low, high), low, high  # Clipped, so that equal values average exactly.
    return statistics


def _heaviest(values: pd.Series, batch: np.ndarray, weights: np.ndarray) -> pd.Series:
    """Each batch's value with the most weight behind it; of equals, the first in alphabetical order."""
    mass = pd.Series(weights).groupby([batch, values.to_numpy()]).sum().sort_values(ascending=False, kind="stable")
    leaders = mass.index[~mass.index.get_level_values(0).duplicated()]
    return pd.Series(leaders.get_level_values(1), leaders.get_level_values(0), dtype=values.dtype)


def _require(names: Sequence[str], available: Iterable[str]) -> None:
    available = list(available)
    for name in names:
        if name not in available:
            nearest = get_close_matches(name, available) or [other for other in available if name in other]
            hint = f"Did you mean {nearest[0]!r}?" if nearest else "Add it, or correct data.assembly."
            raise UserError(f"Assembly needs the column {name!r}, which is not there. {hint}")
