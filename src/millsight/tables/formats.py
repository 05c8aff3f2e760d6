"""How a column was read, so that a later file's column can be read the same way.

Formats are saved with each model as plain dictionaries, so their keys can never change.
"""

from collections.abc import Mapping, Sequence
from typing import Literal, Required, TypedDict, cast


class Joined(TypedDict):
    """Where a column of a joined file came from."""

    file: int  # The file's position among those that were joined.
    column: str  # The column's name in that file.
    key: str
    key_format: "Format"


class Format(TypedDict, total=False):
    """One column's format. Lists come back from a saved model as tuples."""

    kind: Required[Literal["number", "text", "date"]]

    # Any kind.
    as_shown: bool  # A sheet's numbers were read as they are shown. Models of format 1 read them as they are stored.
    missing: Sequence[str]  # As in the reading options.
    not_missing: Sequence[str]
    flag: bool  # The values are a yes and a no, however a later file writes them.
    optional: bool  # A later file may lack the column, or have damage in it.
    joined: Joined

    # Numbers.
    decimal: str
    unit: str
    stated_unit: str  # From a row of units. It is only shown.
    whole_percent: bool  # 12% is 12, and not 0.12.
    clock: bool  # Times were read as hours.
    sentinels: Sequence[float]  # The numbers that are blanks.
    typical: float  # The usual size, which tells a fraction from thousands in a file of few rows.

    # Text.
    levels: Sequence[str]  # Empty where there are too many to save.

    # Dates.
    day_first: bool | None  # None where no cell showed the order.
    year_first: bool


Formats = Mapping[str, Format]
NOT_READ = cast(Format, {})  # Of a column that a formula makes.
