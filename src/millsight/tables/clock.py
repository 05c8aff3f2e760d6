"""Times of day and durations."""

import numpy as np
import pandas as pd

from millsight.names import words
from millsight.tables.cells import Cells
from millsight.tables.patterns import extract, floats

SECONDS_A_MINUTE = 60
SECONDS_AN_HOUR = 3600
HOURS_TO_NOON = 12
TIME = (
    r"^(?P<hour>\d{1,3})[:h.-] ?(?P<minute>[0-5]\d)"
    r"(?:[:.m-](?P<second>[0-5]\d(?:[.,]\d+)?))? ?(?:(?P<half>[ap])\.?m\.?|h|s|uhr)?$"
)
SURELY_A_TIME = r"\d[:h] ?\d|^\d\d?[.-]\d\d[.-]\d\d$|\d ?[ap]\.?m"  # 8.30 alone is a number.
RATIO_WORDS = {"ratio", "blend", "dilution", "浴比"}


def read_clock(cells: Cells) -> np.ndarray | None:
    """Times of day and durations, in hours, or None if most cells are something else."""
    text = cells.values.str.lower()
    if _holds_ratios(cells.name, text) or not text.str.contains(SURELY_A_TIME).any():
        return None
    hours = cells.spread(seconds_of(extract(text, TIME)) / SECONDS_AN_HOUR)
    if np.isfinite(hours).sum() <= cells.filled.sum() / 2:
        return None
    unread = cells.filled & np.isnan(hours)
    if unread.any():
        raise cells.refusal(
            unread,
            "holds times, but some cells are not times",
            "Correct or empty those cells.",
            remedies=[cells.ignore_remedy],
        )
    return hours


def seconds_of(parts: pd.DataFrame) -> np.ndarray:
    """The seconds since midnight, from the texts of an `hour`, a `minute`, a `second` and a `half` of the day."""
    hour = floats(parts["hour"])
    hour = np.where(parts["half"] == "", hour, hour % HOURS_TO_NOON)
    hour = np.where(parts["half"] == "p", hour + HOURS_TO_NOON, hour)
    minute = np.nan_to_num(floats(parts["minute"]))
    second = np.nan_to_num(floats(parts["second"].str.replace(",", ".")))
    return hour * SECONDS_AN_HOUR + minute * SECONDS_A_MINUTE + second


def _holds_ratios(name: str, text: pd.Series) -> bool:
    """Whether 1:15 is a ratio here, going by the name or by a cell such as 1:8."""
    is_named = not RATIO_WORDS.isdisjoint(words(name)) and "time" not in name.lower()
    return is_named or bool(text.str.fullmatch(r"1:\d").any())
