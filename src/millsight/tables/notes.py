"""What the reader decided about columns, as findings."""

from collections.abc import Sequence
from enum import Enum

from millsight.findings import Finding, Remedy
from millsight.names import column_remedies
from millsight.wording import listing


class Note(Enum):
    """A decision, with the kind of its finding and the start of its message."""

    DECIMAL_COMMA = ("decimal", "Read with a decimal comma")
    DECIMAL_POINT = ("decimal", "Points before three digits were read as decimal")
    PERCENT = ("percent", "12% is 0.12, or 12 if the name has a % or other cells are like 12")
    UNIT = ("units", "A unit was taken off the numbers")
    CLOCK = ("clock", "Times were read as hours, so 8:30 is 8.5")
    CODE = ("codes", "Read as names, for their leading zeros or length")
    COUNTED_DATE = ("dates", "Numbers were read as dates")
    DAY_FIRST = ("dates", "Read day first; month first gives the same order")
    YEAR_FIRST = ("dates", "Read year first, so 24-01-31 is in 2024")
    DITTO = ("dittos", "Ditto marks were read as the cell above")
    SPELLING = ("spellings", "Spellings that differ only in case or spacing were merged")

    def finding(self, columns: Sequence[str]) -> Finding:
        """That this was decided for these columns."""
        kind, start = self.value
        names = tuple(columns)
        return Finding(kind, f"{start}: {listing(names)}.", columns=names, remedies=self._remedies(names))

    def _remedies(self, columns: tuple[str, ...]) -> tuple[Remedy, ...]:
        match self:
            case Note.DECIMAL_COMMA:
                return (Remedy("To change that", "data.read.decimal", "point"),)
            case Note.DECIMAL_POINT:
                return (Remedy("For thousands", "data.read.decimal", "comma"),)
            case Note.UNIT | Note.CLOCK:
                return column_remedies("If they are names", "data.categories", columns)
            case Note.CODE | Note.COUNTED_DATE:
                return column_remedies("To keep one as numbers", "data.read.numbers", columns)
            case Note.DAY_FIRST:
                return (Remedy("To change that", "data.read.day_first", value=False),)
            case Note.YEAR_FIRST:
                return (Remedy("To change that", "data.read.day_first", value=True),)
        return ()
