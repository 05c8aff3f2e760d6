"""The unit or percent sign that a column's numbers were written with."""

import re

import numpy as np
import pandas as pd

from millsight.tables.cells import Cells
from millsight.tables.formats import Format

# Units that are known even where no space parts them from the number.
BARE_UNITS = '" % ‰ ° °C °F € $ £ ¥ mm cm μm nm kg mg g ml s ms min h rpm bar Pa kPa MPa cN tex Hz kW ppm'.split()  # noqa: SIM905
BRACKETED_UNIT = r"[(\[（]([^\s\d()\[\]][^\s()\[\]]{0,9})[)\]）]\s*$"
SAMPLE_VALUES = 1000
SHARE_DECIMALS = 14  # So that 9.2% is 0.092, without the error of a division.


def unit_in_name(name: str) -> str:
    """The unit in brackets that ends a column's name, if it is surely one.

    >>> [unit_in_name(name) for name in ("strength (cN/tex)", "stress [MPa]", "strength (wet)")]
    ['cN/tex', 'MPa', '']
    """
    found = re.search(BRACKETED_UNIT, name)
    if found is None or found[1] == "%":  # A percentage may be held as a share of one.
        return ""
    return found[1] if found[1] in BARE_UNITS or "/" in found[1] else ""


def typical(values: np.ndarray) -> float:
    """The usual size of the values that are not zero."""
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    if not len(sizes):
        return 0.0
    step = len(sizes) // SAMPLE_VALUES + 1
    return float(np.median(sizes[::step]))


def nearer(first: np.ndarray, second: np.ndarray, size: float) -> bool:
    """Whether the first reading is nearer to this size than the second, by ratio."""
    first_size = typical(first)
    second_size = typical(second)
    is_above_their_middle = size**2 > first_size * second_size
    return is_above_their_middle == (first_size > second_size)


def one_unit(cells: Cells, units: np.ndarray, trained: Format | None) -> str:
    """Training's unit, or else the commonest of the rows' `units`. A cell with another is refused."""
    has_unit = units != ""
    unit = trained.get("unit") if trained else None
    if not unit:
        unit = str(pd.Series(units[has_unit]).mode()[0])
    is_stray_text = not trained and unit not in BARE_UNITS and has_unit.sum() < cells.filled.sum() / 2
    odd = has_unit if is_stray_text else has_unit & (units != unit)
    if odd.any():
        raise cells.refusal(
            odd,
            "holds numbers, but some cells have another unit or text",
            "Give every cell in one unit.",
            remedies=[cells.ignore_remedy, cells.category_remedy],
        )
    return unit


def keeps_percent_whole(name: str, values: np.ndarray, *, has_sign: np.ndarray, trained: Format | None) -> bool:
    """12% is 0.12, as in a spreadsheet, unless training, the other values or the name say 12."""
    if trained and "whole_percent" in trained:
        return trained["whole_percent"]
    size = trained.get("typical") if trained else typical(values[~has_sign])
    if not size:
        return "%" in name
    return nearer(values[has_sign], values[has_sign] / 100, size)


def as_shares(values: np.ndarray, *, has_sign: np.ndarray) -> np.ndarray:
    """The values, with each percentage as a share of one."""
    return np.where(has_sign, np.round(values / 100, SHARE_DECIMALS), values)
