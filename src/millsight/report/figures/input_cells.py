"""An input's cells as numbers, shades or a few levels, to place and colour dots by."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from millsight.wording import cell

SHADED_PERCENTILES = [5, 95]


class Shading(NamedTuple):
    """Shades from 0 to 1, and the values at those two ends. Blanks stay NaN."""

    shades: np.ndarray
    low: float
    high: float


def is_numeric(column: pd.Series) -> bool:
    """Whether it holds numbers, and not categories."""
    return column.dtype.kind in "fiu"


def as_numbers(column: pd.Series) -> np.ndarray:
    """A category's cells are all NaN."""
    return column.to_numpy(dtype=float) if is_numeric(column) else np.full(len(column), np.nan)


def shading(values: np.ndarray) -> Shading:
    """Between two percentiles or, if those are equal, between the extremes."""
    known = values[np.isfinite(values)]
    low = high = 0.0
    if len(known):
        low, high = np.percentile(known, SHADED_PERCENTILES)
        if low == high:
            low, high = known.min(), known.max()
    shades = np.clip((values - low) / ((high - low) or 1.0), 0, 1)
    return Shading(shades=shades, low=low, high=high)


def common_levels(column: pd.Series, most: int) -> tuple[np.ndarray, list[str]]:
    """Each cell's position among at most this many levels, and their names. The rarest go together, as the last."""
    texts = column.map(cell).astype(str)
    commonest_first = texts.value_counts().index
    if len(commonest_first) <= most:
        names = sorted(commonest_first)
        return pd.Index(names).get_indexer(texts), names
    names = sorted(commonest_first[: most - 1])
    positions = pd.Index(names).get_indexer(texts)
    return np.where(positions < 0, len(names), positions), [*names, "others"]
