"""The markup of an ods file, which the library that reads its values passes over."""

import zipfile
from itertools import product
from xml.parsers import expat

from millsight.tables.sheets.markup import Markup, check_spread

CONTENT = "content.xml"
PERCENT_FORMAT = "0.0##%"
CELL_TAGS = ("table:table-cell", "table:covered-table-cell")


def read_ods_markup(archive: zipfile.ZipFile) -> dict[str, Markup]:
    """Each sheet's markup. Any sheet with far cells is refused, since all of them are loaded together."""
    walk = _Walk()
    parser = expat.ParserCreate()
    parser.StartElementHandler = walk.start
    with archive.open(CONTENT) as content:
        parser.ParseFile(content)
    return walk.sheets


class _Walk:
    """Keeps its place in the sheets, where one tag may stand for many rows, columns or cells."""

    rows: range  # Those that the latest tag of each kind stands for.
    columns: range
    cells: range

    def __init__(self) -> None:
        self.sheets: dict[str, Markup] = {}
        self._start_sheet("")

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag in CELL_TAGS:
            self.cells = _after(self.cells, attributes.get("table:number-columns-repeated"))
            self._note_cells(attributes)
        elif tag == "table:table-row":
            self.rows = _after(self.rows, attributes.get("table:number-rows-repeated"))
            self.cells = range(0)
            if _is_hidden(attributes):
                self.markup.hidden_rows.append(self.rows)
        elif tag == "table:table-column":
            self.columns = _after(self.columns, attributes.get("table:number-columns-repeated"))
            if _is_hidden(attributes):
                self.markup.hidden_columns.append(self.columns)
        elif tag == "table:table":
            self._start_sheet(attributes.get("table:name", ""))

    def _start_sheet(self, name: str) -> None:
        self.name = name
        self.markup = Markup()
        self.sheets[name] = self.markup
        self.rows = range(0)
        self.columns = range(0)
        self.cells = range(0)
        self.filled = 0
        self.width = 0

    def _note_cells(self, attributes: dict[str, str]) -> None:
        kind = attributes.get("office:value-type")
        if kind is None:
            return
        self.filled += len(self.rows) * len(self.cells)
        self.width = max(self.width, self.cells.stop)
        row, column = self.rows[-1], self.cells[-1]
        check_spread(self.name, area=self.rows.stop * self.width, filled=self.filled, farthest=(row, column))
        if kind == "percentage":
            self.markup.number_formats |= dict.fromkeys(product(self.rows, self.cells), PERCENT_FORMAT)
        height = attributes.get("table:number-rows-spanned")
        if height:
            self.markup.merged.append(((row, column), (row + int(height) - 1, column)))


def _after(before: range, repeats: str | None) -> range:
    count = max(int(repeats or 1), 1)
    return range(before.stop, before.stop + count)


def _is_hidden(attributes: dict[str, str]) -> bool:
    return attributes.get("table:visibility", "visible") != "visible"
