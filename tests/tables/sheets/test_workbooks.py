import re
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
import xlsxwriter
from pandas.testing import assert_frame_equal

from millsight.errors import UserError
from millsight.tables.reading import read_csv_bytes, read_source, read_table
from millsight.tables.source import ReadOptions
from millsight.tables.writing import write_table

ROWS = [["speed", "temp", "strength"], [120, 30.5, 8.1], [135, 41.5, 9.3], [150, 28.5, 7.7], [110, 35.5, 8.8]]
TABLE = pd.DataFrame(ROWS[1:], columns=ROWS[0], dtype=float)
FILE = "mill.xlsx"


def saved(change=None, rows=ROWS):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    if change:
        change(book.active)
    book.save(FILE)
    return FILE


def shown_as(number_format, name, *values):
    def change(sheet):
        for cell in sheet["A"][1:]:
            cell.number_format = number_format

    return saved(change, [[name, "n"], *([value, 1.5] for value in values)])


def rewritten(edit):
    with zipfile.ZipFile(FILE) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    with zipfile.ZipFile(FILE, "w") as archive:
        for name, xml in parts.items():
            archive.writestr(name, edit(xml) if "worksheets/" in name else xml)
    return FILE


def with_formulas(results):
    with xlsxwriter.Workbook(FILE) as book:
        sheet = book.add_worksheet()
        for i, row in enumerate(ROWS):
            sheet.write_row(i, 0, row)
        sheet.write(0, 3, "ratio")
        for i, result in enumerate(results, start=1):
            sheet.write_formula(i, 3, f"=A{i + 1}/B{i + 1}", None, result)
    return FILE


def messages(source, kind):
    return [finding.message for finding in source.findings if finding.kind == kind]


def test_formulas_written_as_zero_stop_only_what_needs_them():
    formats = read_source(with_formulas([3.9, 0, 5.3, 3.1])).formats
    for said in ({}, {"formats": formats}):
        with pytest.raises(UserError, match=r"'ratio' has formulas that were never calculated \(row 2.*save it"):
            read_source(with_formulas([0, 0, 0, 0]), **said)
    assert read_table(FILE, ignore=["ratio"])["ratio"].isna().all()
    optional = formats | {"ratio": formats["ratio"] | {"optional": True}}
    assert read_source(FILE, formats=optional).table["ratio"].isna().all()


@pytest.mark.parametrize(
    "cells", [{"B3": "=A3/4"}, {"A6": "=A5", "B6": "=B5", "C6": "=C5"}, {"D1": "ratio", "D2": "=A2/B2"}, {"B1": "=Z9"}]
)
def test_formulas_without_a_value_are_refused(cells):
    def change(sheet):
        for name, cell in cells.items():
            sheet[name] = cell

    with pytest.raises(UserError, match="never calculated"):
        read_table(saved(change))


def test_results_that_a_spreadsheet_saved_are_values():
    with_formulas([0, 0, 0, 0])
    rewritten(lambda xml: xml.replace('<c r="D5"><f>A5/B5</f><v>0</v>', '<c r="D5" t="str"><f>""</f><v></v>'))
    assert read_table(FILE)["ratio"].fillna(-1).tolist() == [0, 0, 0, -1]


@pytest.mark.parametrize("number_format", ["0%", "0.0%", "#,##0.0 %;[Red]-0.0%"])
@pytest.mark.parametrize(("name", "values"), [("moisture %", [9.2, 0.0125]), ("moisture", [0.092, 0.000125])])
def test_a_percentage_is_the_same_in_text_and_in_a_sheet(number_format, name, values):
    text = read_csv_bytes(f"{name},n\n9.2%,1.5\n0.0125%,1.5\n".encode())
    sheet = read_source(shown_as(number_format, name, 0.092, 0.000125))
    assert sheet.table[name].tolist() == values
    assert_frame_equal(text.table, sheet.table)
    assert_frame_equal(read_source(FILE, formats=text.formats).table, text.table)
    assert read_csv_bytes(f"{name},n\n0.0125%,1.5\n".encode(), formats=sheet.formats).table[name][0] == values[1]


@pytest.mark.parametrize("trained", [9.0, 0.09])
def test_a_percentage_takes_the_size_of_trainings_bare_numbers(trained):
    formats = read_csv_bytes(f"moisture,n\n{trained},1\n".encode()).formats
    assert read_source(shown_as("0%", "moisture", 0.09), formats=formats).table["moisture"].tolist() == [trained]


def test_a_percent_sign_that_is_only_text_scales_nothing():
    assert read_table(shown_as('0.0"%"', "moisture %", 9.2))["moisture %"].tolist() == [9.2]


def test_a_model_from_before_formats_were_read_gets_the_stored_numbers():
    number = {"kind": "number", "decimal": ".", "unit": "%", "sentinels": [], "typical": 9.0}
    assert read_source(shown_as("0%", "a", 0.09), formats={"a": number}).table["a"].tolist() == [0.09]
    assert read_source(FILE, formats={"a": {"kind": "text", "levels": ["0.09"]}}).table["a"].tolist() == ["0.09"]


@pytest.mark.parametrize(("number_format", "value", "text"), [("0.0%", 0.092, "9.2%"), ("00000", 42, "00042")])
def test_output_keeps_what_a_cell_shows(number_format, value, text):
    source = read_source(shown_as(number_format, "a %", value))
    for name in ("out.xlsx", "out.csv", "out.parquet"):
        write_table(name, pd.DataFrame(), source)
        assert_frame_equal(read_table(name), source.table)
    cell = openpyxl.load_workbook("out.xlsx").active["A2"]
    assert (cell.value, cell.number_format) == (value, number_format)
    assert Path("out.csv").read_text().splitlines()[1] == f"{text},1.5"


@pytest.mark.parametrize(("name", "advice"), [("moisture %", 7.5), ("moisture", 0.075)])
def test_advice_for_a_percentage_is_a_percentage(name, advice):
    source = read_source(shown_as("0.0%", name, 0.092, 0.081))
    write_table("out.xlsx", pd.DataFrame(), source, {name: pd.Series([advice, None])})
    cells = openpyxl.load_workbook("out.xlsx").active["A"][1:]
    assert [(cell.value, cell.number_format) for cell in cells] == [(0.075, "0.0%"), (0.081, "0.0%")]


def hide(sheet):
    sheet.row_dimensions[3].hidden = True
    sheet.row_dimensions[4].height = 1
    sheet.row_dimensions[30].hidden = True
    sheet.column_dimensions["B"].hidden = True
    sheet.column_dimensions.group("F", "H", hidden=True)


def with_prefixes(xml):
    return re.sub(r"<(/?)(?=\w)", r"<\1x:", xml).replace("xmlns=", "xmlns:x=")


def without_cell_addresses(xml):
    return re.sub(r'<c r="\w+"', "<c", xml)


@pytest.mark.parametrize("dialect", [str, with_prefixes, without_cell_addresses])
def test_hidden_rows_and_columns_are_named_and_can_be_left_out(dialect):
    saved(hide)
    rewritten(lambda xml: xml.replace(' ht="1"', ' ht="0"'))  # The library writes no height of zero.
    source = read_source(rewritten(dialect))
    assert_frame_equal(source.table, TABLE)
    assert messages(source, "hidden") == [
        "Hidden in the sheet, but read: 2 of 4 rows (3, 4) and 1 of 3 columns ('temp')."
    ]
    shown = read_source(FILE, ReadOptions(hidden="drop"))
    assert shown.table.to_dict("list") == {"speed": [120, 110], "strength": [8.1, 8.8]}
    assert shown.headings == ("speed", "strength")


@pytest.mark.parametrize("dialect", [with_prefixes, without_cell_addresses])
def test_other_writers_percentages(dialect):
    shown_as("0%", "a %", 0.09, 0.12)
    assert read_table(rewritten(dialect))["a %"].tolist() == [9, 12]


def test_formatting_far_away_is_no_cell():
    def change(sheet):
        sheet["XFD7000"].number_format = "0%"

    assert_frame_equal(read_table(saved(change)), TABLE)


@pytest.mark.parametrize("names", [["BZ900001"], ["XFD1048576"], ["XFD2"], ["A5000", "AZ300"]])
def test_stray_cells_are_named_and_passed_over(names):
    with xlsxwriter.Workbook(FILE) as book:
        sheet = book.add_worksheet()
        notes = book.add_worksheet()
        notes.write("A1", "Notes")
        notes.write("XFD1048576", "x")
        for i, row in enumerate(ROWS):
            sheet.write_row(i, 0, row)
        for name in names:
            sheet.write(name, "x")
    source = read_source(FILE)
    assert_frame_equal(source.table, TABLE)
    assert all(name in messages(source, "strays")[0] for name in names)


def test_a_whole_row_far_below_is_data():
    assert len(read_table(saved(rows=[*ROWS, *[[]] * 500, [140, 33.5, 8.4]]))) == len(ROWS)


def test_many_far_cells_are_refused_by_name():
    with xlsxwriter.Workbook(FILE) as book:
        sheet = book.add_worksheet()
        for i, row in enumerate(ROWS):
            sheet.write_row(i, 0, row)
            sheet.write_row(900_000 + i, 75, row)
    with pytest.raises(UserError, match="as far as BZ900005"):
        read_table(FILE)


def ods(*rows, columns=""):
    with zipfile.ZipFile("mill.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="data">{columns}{"".join(rows)}</table:table>')
    return "mill.ods"


def ods_row(*cells, attributes=""):
    return f"<table:table-row {attributes}>{''.join(cells)}</table:table-row>"


def ods_word(text, attributes=""):
    return f'<table:table-cell office:value-type="string" {attributes}><text:p>{text}</text:p></table:table-cell>'


def ods_percent(value):
    return f'<table:table-cell office:value-type="percentage" office:value="{value}"/>'


def test_ods_has_percentages_merges_and_hidden_cells_too():
    source = read_source(
        ods(
            ods_row(ods_word("lot"), ods_word("a %")),
            ods_row(ods_word("L7", 'table:number-rows-spanned="2"'), ods_percent(0.09)),
            ods_row("<table:covered-table-cell/>", ods_percent(0.12), attributes='table:visibility="filter"'),
            columns='<table:table-column/><table:table-column table:visibility="collapse"/>',
        )
    )
    assert source.table.to_dict("list") == {"lot": ["L7", "L7"], "a %": [9, 12]}
    assert "1 of 2 rows (3) and 1 of 2 columns ('a %')" in messages(source, "hidden")[0]


def test_a_far_cell_in_ods_is_named():
    gap = ods_row("<table:table-cell/>", attributes='table:number-rows-repeated="899999"')
    far = ods_row('<table:table-cell table:number-columns-repeated="77"/>', ods_word("x"))
    with pytest.raises(UserError, match="BZ900001"):
        read_table(ods(ods_row(ods_word("a")), gap, far))
