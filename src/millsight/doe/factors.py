"""An experiment's factors in coded units: −1 to 1, contrasts between a category's levels, or shares of a mixture."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from millsight.preparation.encoder import Encoder
from millsight.wording import compact

COMPOSITE_LEVELS = 5
MAX_ASYMMETRY = 0.02  # As a share of the range.


@dataclass(frozen=True, eq=False, kw_only=True)
class Factor:
    """One input, and how its coded variables come from the encoder's matrix."""

    name: str
    n_levels: int
    labels: tuple[str, ...]  # One for each variable.
    coding: np.ndarray  # (the matrix's columns, variables)
    offset: np.ndarray  # (variables,)
    units: str  # What the coded values stand for, in words.
    implied_label: str = ""  # Of a category's first level, whose effect is what balances the others'.
    is_numeric: bool = True
    is_part: bool = False


def code_factors(table: pd.DataFrame, encoder: Encoder, parts: Collection[str] = ()) -> list[Factor]:
    """A factor for each of the encoder's inputs. The `parts` of a mixture become pseudo-components."""
    amounts = table[list(parts)]
    free_amount = float(amounts.sum(axis=1).median() - amounts.min().sum())
    factors = []
    for position, name in enumerate(encoder.columns):
        if encoder.categorical[position]:
            factors.append(_category(encoder, position))
            continue
        column = table[name]
        if name in parts:
            zero, unit = float(column.min()), free_amount
            units = f"0 is {compact(zero)} and 1 is {compact(zero + unit)}"
        else:
            low, high = cube_ends(column)
            zero, unit = (low + high) / 2, (high - low) / 2
            units = f"−1 is {compact(low)} and 1 is {compact(high)}"
        own_column = (encoder.input_of_column == position)[:, None]
        factor = Factor(
            name=name,
            n_levels=column.nunique(),
            labels=(name,),
            coding=own_column * encoder.scale[position] / unit,
            offset=np.array([(encoder.offset[position] - zero) / unit]),
            units=units,
            is_part=name in parts,
        )
        factors.append(factor)
    return factors


def cube_ends(column: pd.Series) -> tuple[float, float]:
    """The least and the greatest, but for the axial runs of a central composite design, which lie beyond them."""
    counts = column.value_counts().sort_index()
    levels = counts.index.to_numpy(dtype=float)
    if len(levels) == COMPOSITE_LEVELS:
        is_symmetric = np.ptp(levels + levels[::-1]) <= MAX_ASYMMETRY * np.ptp(levels)
        if is_symmetric and counts.iloc[[0, -1]].sum() < counts.iloc[[1, -2]].sum():
            return levels[1], levels[-2]
    return levels[0], levels[-1]


def _category(encoder: Encoder, position: int) -> Factor:
    """Each level but the first, against the mean of all. A level that was never run gets that mean."""
    name = encoder.columns[position]
    levels = (encoder.levels[position] or ())[: encoder.widths[position]]
    first, *others = np.argsort(levels)
    indicators = np.eye(len(encoder.input_of_column))[:, encoder.input_of_column == position]
    has_two = len(others) == 1
    return Factor(
        name=name,
        n_levels=len(levels),
        labels=(name,) if has_two else tuple(f"{name} [{levels[level]}]" for level in others),
        coding=indicators[:, others] - indicators[:, [first]],
        offset=np.zeros(len(others)),
        units=f"−1 is {levels[first]} and 1 is {levels[others[0]]}" if has_two else "each level against their mean",
        implied_label="" if has_two else f"{name} [{levels[first]}]",
        is_numeric=False,
    )
