"""What training saw of each raw column. The keys are part of the saved format."""

from typing import TypedDict, final

import pandas as pd

from millsight.preparation.encoder import text_of


@final
class NumberRange(TypedDict):
    """A number's least and greatest values, and whether all were whole."""

    low: float
    high: float
    whole: bool


@final
class CategoryRange(TypedDict):
    """A category's values, sorted."""

    levels: tuple[str | float, ...]


Range = NumberRange | CategoryRange


def ranges_of(raw: pd.DataFrame) -> dict[str, Range]:
    """Each column's range, without its blanks."""
    return {name: _range_of(column.dropna()) for name, column in raw.items()}


def _range_of(cells: pd.Series) -> Range:
    if pd.api.types.is_numeric_dtype(cells) and len(cells):
        return NumberRange(low=float(cells.min()), high=float(cells.max()), whole=bool((cells % 1 == 0).all()))
    levels = {text_of(cell) for cell in cells.unique()}
    return CategoryRange(levels=tuple(sorted(levels)))
