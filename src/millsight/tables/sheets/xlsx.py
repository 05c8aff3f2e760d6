"""The markup of an xlsx file, which the library that reads its values passes over.

A sheet's XML is searched and not parsed, since parsing it a second time would double the time to read a large file.
"""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from xml.etree import ElementTree

import numpy as np

from millsight.tables.cells import changes_meaning
from millsight.tables.sheets.markup import Markup, Place, cell_name, check_spread, find_strays

WORKBOOK = "xl/workbook.xml"
BUILT_IN_FORMATS = {"9": "0%", "10": "0.00%"}
DENSE_AREA_PER_CELL = 4  # A sheet that spans less than this is loaded without a look for strays.
HEAD_BYTES = 4096
CELL_START = b'<c r="'
ADDRESS = rb"(?P<letters>[A-Z]+)(?P<digits>\d+)"
CELL = re.compile(CELL_START + ADDRESS + rb'"(?P<attributes>[^>]*)>')
FILLED_CELL = re.compile(CELL_START + ADDRESS + rb'"[^>]*(?<!/)>(?!\s*</c>)')
FORMULA = re.compile(rb"<f(?:\s[^>]*)?(?:/>|>[^<]*</f>)\s*(?:<v(?:\s[^>]*)?>(?P<value>[^<]*)</v>|(?P<inline><is>))?")
HIDING = (  # Three searches are faster than one with three branches.
    re.compile(rb'hidden="(?:1|true)"'),
    re.compile(rb' ht="0(?:\.0*)?"'),
    re.compile(rb' width="0(?:\.0*)?"'),
)
ATTRIBUTE = re.compile(rb"""([\w:]+)\s*=\s*["']([^"']*)["']""")


class XlsxParts:
    """The parts of an open xlsx archive."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self.members = {_plain_path(name): name for name in archive.namelist()}
        self.workbook = self._parsed(WORKBOOK)

    def sheet_xml(self, sheet: str) -> bytes:
        """A sheet's XML, without a prefix on its tags, and with each row's and cell's address first."""
        xml = self.archive.read(self._member_of(sheet))
        prefixed = re.search(rb"<(\w+:)worksheet\b", xml[:HEAD_BYTES])
        if prefixed:
            xml = xml.replace(b"<" + prefixed[1], b"<").replace(b"</" + prefixed[1], b"</")
        if re.search(rb'<(?:c|row)(?:>|/|\s(?!r="))', xml):
            xml = _addressed(xml)
        return xml

    def with_sheet(self, sheet: str, xml: bytes) -> io.BytesIO:
        """A copy of the file, in which this sheet has other XML and no other sheet has any."""
        own = self._member_of(sheet)
        copy = io.BytesIO()
        with zipfile.ZipFile(copy, "w") as archive:
            archive.writestr(own, xml)
            for name in self.archive.namelist():
                if name != own and "worksheets/" not in name:
                    archive.writestr(name, self.archive.read(name))
        copy.seek(0)
        return copy

    def markup(self, xml: bytes) -> Markup:
        """What `sheet_xml` says besides its values."""
        markup = Markup(number_formats=self._number_formats(xml), uncalculated=self._uncalculated(xml))
        for tag, attributes in _hidden_tags(xml):
            if tag == b"row":
                line = int(attributes[b"r"])
                markup.hidden_rows.append(range(line - 1, line))
            elif tag == b"col":
                markup.hidden_columns.append(range(int(attributes[b"min"]) - 1, int(attributes[b"max"])))
        return markup

    def _parsed(self, name: str) -> ElementTree.Element:
        if name not in self.members:
            return ElementTree.Element("absent")
        return ElementTree.fromstring(self.archive.read(self.members[name]))

    def _member_of(self, sheet: str) -> str:
        listed = {entry.get("name"): entry for entry in self.workbook.iterfind(".//{*}sheet")}[sheet]
        targets = {link.get("Id"): link.get("Target", "") for link in self._parsed("xl/_rels/workbook.xml.rels")}
        links = [value for key, value in listed.items() if key.endswith("}id")]
        target = targets[links[0]].lower().removeprefix("/").removeprefix("xl/")
        return self.members[f"xl/{target}"]

    def _number_formats(self, xml: bytes) -> dict[Place, str]:
        by_style = self._formats_by_style()
        if not by_style:
            return {}
        found = {}
        for style in re.finditer(rb' s="(%b)"' % b"|".join(by_style), xml):
            cell = CELL.match(xml, xml.rfind(b"<", 0, style.start()))
            if cell:  # A row may have a style too.
                found[_place(cell)] = by_style[style[1]]
        return found

    def _formats_by_style(self) -> dict[bytes, str]:
        """The number formats that change what a number says, by the number of each style that has one."""
        styles = self._parsed("xl/styles.xml")
        own = {entry.get("numFmtId"): entry.get("formatCode", "") for entry in styles.iterfind("{*}numFmts/{*}numFmt")}
        codes = BUILT_IN_FORMATS | own
        by_style = {}
        for number, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
            code = codes.get(style.get("numFmtId", ""), "")
            if changes_meaning(code):
                by_style[str(number).encode()] = code
        return by_style

    def _uncalculated(self, xml: bytes) -> list[Place]:
        """Formulas without a result. A program that cannot calculate may also write 0, and ask Excel to do it."""
        without_value = []
        zeros = defaultdict(list)
        calculated_columns = set()
        for formula in FORMULA.finditer(xml, 0, xml.rfind(b"sheetData>")):
            cell = CELL.match(xml, xml.rfind(CELL_START, 0, formula.start()))
            if cell is None or formula["inline"]:
                continue
            if formula["value"] == b"0":
                zeros[cell["letters"]].append(_place(cell))
            elif formula["value"] or b't="str"' in cell["attributes"]:  # Empty text is a result.
                calculated_columns.add(cell["letters"])
            else:
                without_value.append(_place(cell))
        settings = self.workbook.find("{*}calcPr")
        if settings is None or settings.get("fullCalcOnLoad") not in ("1", "true"):
            return without_value
        return without_value + [place for letters in zeros.keys() - calculated_columns for place in zeros[letters]]


def is_xlsx(archive: zipfile.ZipFile) -> bool:
    """Whether an archive holds an xlsx workbook."""
    return WORKBOOK in map(_plain_path, archive.namelist())


def without_strays(xml: bytes, sheet: str) -> tuple[bytes, list[str]]:
    """A sheet's XML without the few cells that lie far from its table, and their names."""
    if _area(xml) <= DENSE_AREA_PER_CELL * xml.count(CELL_START):
        return xml, []
    places = np.fromiter(map(_place, FILLED_CELL.finditer(xml)), dtype=(int, 2))
    if not len(places):
        return xml, []
    strays = find_strays(places[:, 0], places[:, 1])
    kept = places[~strays]
    farthest = kept[(kept + 1).prod(axis=1).argmax()]
    area = int((np.ptp(kept, axis=0) + 1).prod())
    check_spread(sheet, area=area, filled=len(kept), farthest=tuple(farthest))
    names = [cell_name(row, column) for row, column in places[strays]]
    if not names:
        return xml, []
    return re.sub(rb'(?s)<c r="(?:%b)".*?</c>' % "|".join(names).encode(), b"", xml), names


def _plain_path(member: str) -> str:
    return member.lower().replace("\\", "/")


def _area(xml: bytes) -> int:
    """From A1 to the last row and the last column with a cell. What the sheet declares may be wrong or absent."""
    height = 0
    width = 0
    for row_end in re.finditer(b"</row>", xml):
        last_cell = CELL.match(xml, xml.rfind(CELL_START, 0, row_end.start()))
        if last_cell:
            row, column = _place(last_cell)
            height = max(height, row + 1)
            width = max(width, column + 1)
    return height * width


def _place(address: re.Match[bytes]) -> Place:
    return int(address["digits"]) - 1, _column_number(address["letters"])


@cache
def _column_number(letters: bytes) -> int:
    from xlsxwriter.utility import xl_cell_to_rowcol

    return xl_cell_to_rowcol(f"{letters.decode()}1")[1]


def _hidden_tags(xml: bytes) -> Iterator[tuple[bytes, dict[bytes, bytes]]]:
    """The name and attributes of each tag that is hidden or has no height or width."""
    for pattern in HIDING:
        for found in pattern.finditer(xml):
            start = xml.rfind(b"<", 0, found.start())
            end = xml.find(b">", start)
            if end >= found.end():  # Not a cell's text.
                tag = xml[start + 1 : end]
                yield tag.split()[0], dict(ATTRIBUTE.findall(tag))


def _addressed(xml: bytes) -> bytes:
    """Give each row and cell its address as the first attribute. One without is the next after the one before."""
    row = -1
    column = -1

    def address(tag: re.Match[bytes]) -> bytes:
        nonlocal row, column
        attributes = dict(ATTRIBUTE.findall(tag["attributes"] or b""))
        own = attributes.pop(b"r", b"")
        if tag["name"] == b"row":
            row = int(own) - 1 if own else row + 1
            column = -1
            own = b"%d" % (row + 1)
        elif given := re.fullmatch(ADDRESS, own):
            row, column = _place(given)
        else:
            column += 1
            own = cell_name(row, column).encode()
        others = b"".join(b' %b="%b"' % pair for pair in attributes.items())
        return b'<%b r="%b"%b%b' % (tag["name"], own, others, tag["end"])

    return re.sub(rb"<(?P<name>c|row)(?P<attributes>\s[^>]*?)?(?P<end>/?>)", address, xml)
