import csv
import datetime
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from pandas.testing import assert_frame_equal

from millsight.errors import UserError
from millsight.tables.reading import conform, read_csv_bytes, read_source, read_table, source_from_frame
from millsight.tables.source import LIMITS, ReadOptions

NAN = np.nan
PLAIN = pd.DataFrame({"a": [1.5, 2.5, 4.0], "b": [2.0, 3.0, 7.0], "c": [5.0, 6.0, 9.0]})
ROWS = "1.5,2,5\n2.5,3,6\n4,7,9\n"


def saved(text, encoding="utf-8"):
    Path("mill.csv").write_bytes(text.encode(encoding))
    return "mill.csv"


def column(*cells, name="a", **options):
    return read_table(saved(f"{name};n\n" + "".join(f"{cell};1\n" for cell in cells)), **options)[name].tolist()


def workbook(**sheets):
    with xlsxwriter.Workbook("mill.xlsx", {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for i, row in enumerate(rows):
                sheet.write_row(i, 0, row)
    return "mill.xlsx"


@pytest.mark.parametrize(
    "text",
    [
        "Mill report, week 3\n\na,b,c\n" + ROWS,
        "Line,3\nExported,2024-01-05\na,b,c\n" + ROWS,
        "a,b,c\nmm,[1/min],%\n" + ROWS,
        "a,b,c\n-,-,-\n" + ROWS,
        "Settings,,Result\na,b,c\n" + ROWS,
        ",,,\n,a,b,c,\n,1.5,2,5,\n   \n,2.5,3,6,\n,4,7,9,\n,,,,\n",
        "sep=;\na;b;c\n1,5;2;5\n2,5;3;6\n4;7;9",
        "a b  c\n 1,5 2 5\n2,5\t3 6\n4 7   9\n",
        'a, "b", c \r1.5, 2, 5\r2.5, 3, 6\r4, 7, 9\r',
        "```csv\na,b,c\n" + ROWS + "```\n",
        "a,b,c\nGap,Feed,Draw\nmm,1/min,%\n" + ROWS,
        "a,b,c\n" + ROWS + "\x1a",
        "# a b c\n" + ROWS.replace(",", " "),
        "a|b|c\n---+---+---\n" + ROWS.replace(",", "|"),
        "a,b,c\n# checked\n" + ROWS + "\nSource: lab\n",
    ],
)
def test_layouts(text):
    assert_frame_equal(read_table(saved(text)), PLAIN)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (ROWS, ["column_1", "column_2", "column_3"]),
        ("１．５,2\n1.5,2\n", ["column_1", "column_2"]),
        (",a\n0,2\n1,4\n", ["column_1", "a"]),
        ("a,A\n1,2\n", ["a", "A"]),
        ("made,a,b\n2024-01-05 08:30,,1\n2024-01-06 08:30,2,3\n", ["made", "a", "b"]),
        ("Report, May\nlot;fibre;a, mm\nx;wool;1,25\ny;silk;2,5\n", ["lot", "fibre", "a, mm"]),
        ("a,fibre\n1.5,silk; raw\n2.5,wool; raw\n", ["a", "fibre"]),
        ("yarn strength\n1,5\n2,25\n", ["yarn strength"]),
        ("Lot   Yarn count   Twist\nL1    20.5   800\nL2    21.5   810\n", ["Lot", "Yarn count", "Twist"]),
        ("850,852,fat\n1.1,1.3,2\n1,2,3\n", ["850", "852", "fat"]),
        ("A,,B,\nmin,max,min,max\n1,2,3,4\n5,6,7,9\n", ["A min", "A max", "B min", "B max"]),
    ],
)
def test_names(text, names):
    assert read_table(saved(text)).columns.tolist() == names


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Temp °C", "cp1252"), ("Temp °C", "utf-8"), ("纱线强度", "gbk"), ("强度", "utf-16"), ("é", "utf-8-sig")],
)
def test_encodings(name, encoding):
    assert read_table(saved(f"{name},b\n1,2\n", encoding)).columns[0] == name


@pytest.mark.parametrize(
    ("names", "levels", "encoding"),
    [
        ("압력,습도,판정", "합격 불합격", "cp949"),
        ("온도,속도,판정", "양품 불량", "cp949"),
        ("ロット,回転数,判定", "良品 不良", "utf-16"),
        ("回転数,厚さ,判定", "良品 不良", "cp932"),
        ("溫度,轉速,判定", "合格 不良", "cp950"),
        ("捻度,回潮率,等级", "甲 乙", "gbk"),
        ("Скорость,Масса,Результат", "годен брак", "cp1251"),
        ("Πίεση,Βάρος,Αντοχή", "καλό κακό", "cp1253"),
        ("Sıcaklık,Ağırlık,Sonuç", "iyi hatalı", "cp1254"),
        ("Größe,x,y", "a b", "cp1252"),
        ("Pressão,Produção,Lote", "sim não", "cp1252"),
        ("Velocità,Umidità,Lotto", "a b", "cp1252"),
        ("Density g/cm³,Cost £,Size µm", "a b", "cp1252"),
        ("1st 强度,x,y", "a b", "utf-16-le"),
    ],
)
def test_a_few_words_among_many_numbers_show_the_code_page(names, levels, encoding):
    rng = np.random.default_rng(0)
    rows = [f"{rng.uniform(800, 999):.1f},{rng.uniform(1, 3):.2f},{rng.choice(levels.split())}" for _ in range(60)]
    table = read_table(saved("\r\n".join([names, *rows]), encoding))
    assert table.columns.tolist() == names.split(",")
    assert set(table.iloc[:, -1]) == set(levels.split())


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1.234,5", "12", "1\xa0000"], [1234.5, 12, 1000]),
        (["1,234.5", "1'000", "1,23,456"], [1234.5, 1000, 123456]),
        (["−2.5", "(3.5)", "4.5-", "１２", "1e-3"], [-2.5, -3.5, -4.5, 12, 0.001]),
        (["12%", "0.5 %"], [0.12, 0.005]),
        (["12%", "12.5"], [12, 12.5]),
        (["3.5 mm", "4mm", "5"], [3.5, 4, 5]),
        (["1", "  ", "?", "-", "N/A", "#DIV/0!", "inf", "None"], [1, *[NAN] * 7]),
        (["5", "-999", "6"], [5, NAN, 6]),
        (["5", "9.9E37", "6"], [5, NAN, 6]),
        (['12"', '15.5"', "1.#QNAN"], [12, 15.5, NAN]),
        (["-1", "0", "1"], [-1, 0, 1]),
        (["8:30", "1:15 pm", "11.45.00", "6h30"], [8.5, 13.25, 11.75, 6.5]),
    ],
)
def test_numbers(cells, values):
    np.testing.assert_array_equal(column(*cells), values)


@pytest.mark.parametrize("style", ["%y-%m-%d", "%y/%m/%d", "%y.%m.%d", "%d/%m/%y", "%d.%m.%y", "%m/%d/%y"])
def test_a_short_year_is_found_at_either_end(style):
    days = pd.date_range("2024-11-13", periods=70)
    assert column(*days.strftime(style)) == days.tolist()


def test_a_date_and_a_minute_in_twelve_digits():
    assert column("200807191355", name="date") == [pd.Timestamp("2008-07-19 13:55")]
    assert column("200807191355", name="counter") == [200807191355]


def test_a_database_writes_no_date_as_zeros():
    assert column("2024-01-13", "0000-00-00", "2024-01-15")[1] is pd.NaT


def test_a_liquor_ratio_is_no_time():
    assert column("1:10", "1:15", name="liquor ratio") == ["1:10", "1:15"]


def test_a_lot_may_start_with_a_hash():
    assert read_table(saved("lot,a,b\n#101,,\n#102,1,2\n#103,1,3\n"))["lot"].tolist() == ["#101", "#102", "#103"]


def test_a_percent_sign_in_the_name_is_the_unit():
    assert column("5.3%", "6%", name="moisture %") == [5.3, 6]


def test_other_columns_settle_thousands():
    assert read_table(saved("a;b\n1.234;0,5\n2.345;1,5\n"))["a"].tolist() == [1234, 2345]
    assert read_table(saved('a,b\n"1,234",0.5\n"2,345",1.5\n'))["a"].tolist() == [1234, 2345]
    assert column("1.234", "2.345", decimal="comma") == [1234, 2345]


def test_a_shared_code_is_a_reported_blank():
    frame = pd.DataFrame(np.random.default_rng(0).uniform(1, 9, (30, 3)))
    frame.iloc[4] = -200
    source = source_from_frame(frame)
    assert source.table.isna().sum().tolist() == [1, 1, 1]
    assert "-200" in source.findings[0].message
    assert source_from_frame(frame, ReadOptions(sentinels=())).table.min().min() == -200


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["Ring frame", "Ring frame", " ring\xa0frame", "None"], [*["Ring frame"] * 3, "None"]),
        (["cafe\u0301", "rotor\0"], ["café", "rotor"]),
        (["007", "012"], ["007", "012"]),
        (['="0012"', '="0013"'], ["0012", "0013"]),
        (["Wool", "〃", '""""', "Silk", "ditto"], [*["Wool"] * 3, "Silk", "Silk"]),
        (["1:10", "1:15", "1:8"], ["1:10", "1:15", "1:8"]),
        (["+", "-"], ["+", "-"]),
        (["5MG", "10M"], ["5MG", "10M"]),
        (["1.2.3", "1.2.4"], ["1.2.3", "1.2.4"]),
        (["2024-0011", "2024-0012"], ["2024-0011", "2024-0012"]),
        (["2024-01-31-01", "2024-01-31-02"], ["2024-01-31-01", "2024-01-31-02"]),
        (["20240131-0011", "20240131-0012"], ["20240131-0011", "20240131-0012"]),
        (["10.1.20.11", "10.1.20.12"], ["10.1.20.11", "10.1.20.12"]),
    ],
)
def test_categories(cells, values):
    assert column(*cells) == values


@pytest.mark.parametrize(
    "cell",
    [
        *("19/07/2008 13:55:00", "7/19/08 1:55 PM", "19.07.2008 13.55", "2008-07-19T15:55:00+02:00"),
        *("19 July 2008 13h55", "Jul 19, 2008 13:55", "2008-07-19_13-55-00", "20080719 135500", "2008年7月19日 13:55"),
        *("39648.579861111111", "1216475700", "20080719135500", "19JUL2008:13:55:00", "13:55 19/07/2008"),
        *("Sat Jul 19 13:55:00 2008", "2008/7/19 下午 1:55:00", "Sa, 19.07.2008 13:55", "19 de julio de 2008 13:55"),
        *("2008-07-19:13:55:00", "19/Jul/2008:15:55:00 +0200", "2008-07-19-13.55.00.000000", "2008:07:19 13:55:00"),
        *("2008-07-19-13-55-00", "2008_07_19_13_55", "19.07.2008/13:55", "DT#2008-07-19-13:55:00", "20080719-135500"),
        *(
            "2008-07-19 13:55:00:000",
            "2008. 7. 19. 오후 1:55",
            "2008년 7월 19일 13시 55분",
            "2008年7月19日13时55分00秒",
        ),
        *("July 19, 2008 at 1:55 PM", "07/19/2008:13:55", "2008.07.19.13.55", "2008-07-19@13:55"),
    ],
)
def test_dates(cell):
    assert column(cell, cell, name="logged at") == [pd.Timestamp("2008-07-19 13:55")] * 2


@pytest.mark.parametrize(
    ("text", "message", "fix"),
    [
        ("a,b\n1.5,1\n<0.05,2\n3,3\n", r"'a'.*row 3: '<0.05'", {"missing": ["<0.05"]}),
        ("t\n\na,b\nerr,x\n1.5,y\n3,z\n4,z\n", r"'a'.*row 4: 'err'", {"ignore": ["A"]}),
        ("4,err,1,5\n2,3,4,5\n3,4,5,6\n", "'column_2'.*row 1: 'err'", {"header": 1}),
        ("a,b\n1,x\n2,x\n3,y\nA,y\n", "row 5: 'A'", {"text": ["a"]}),
        ("a;b\n1,41;1\n1.412.698.315;2\n", "lost their decimal mark.*row 3", {"ignore": ["a"]}),
        ("a,b\n1.5 kg,1\n500 g,2\n2.5 kg,2\n", "row 3: '500 g'", {"ignore": ["a"]}),
        ('a,b\n"1,234",1\n"2,345",2\n', "fractions or thousands", {"decimal": "point"}),
        ("a,b\n01/02/2024,1\n02/01/2024,2\n", "day or the month", {"day_first": False}),
        ("a,b\n1.5±0.1,1\n2.5±0.1,2\n", "row 2: '1.5±0.1'", {"text": ["a"]}),
        ("a,a,b\n1,2,3\n", "Columns 1, 2 have the same name", {"ignore": ["a"]}),
        ("n,b\nx,2\ny,4\nSubtotal,6\nz,1\n", "Row 4 looks like a total", {"totals": "drop"}),
        ("a,b\n" + "1,2\n" * 8 + "8,16\n", "Row 10 looks like a total", {"totals": "keep"}),
        ("a,b,c\n1,2,3\n\na,b,d\n5,6,7\n", "Row 4 starts another table", {"skip_rows": [4]}),
        ("a,b\n1,2\n3,4,5\n6,7\n", "Row 3 has more cells", {"skip_rows": [3]}),
        ("a b c\n1 2 3\n4 5\n6 7 8\n", "Row 3 has fewer cells", {"skip_rows": [3]}),
        ('a,b,c\n1,"x,3\n3,4,5\n', "Row 2 opens a quote", None),
        ("a,b\n", "no rows of data", None),
        ("", "is empty", None),
        ("<html><table>", "HTML", None),
        ("PK\x03\x04 cut short", "workbook", None),
    ],
)
def test_damage_is_named_and_the_fix_works(text, message, fix):
    with pytest.raises(UserError, match=message):
        read_table(saved(text))
    assert fix is None or len(read_table("mill.csv", **fix))


def test_missing_files_and_wrong_options():
    with pytest.raises(UserError, match="no file"):
        read_table("absent.csv")
    with pytest.raises(UserError, match="no reading option 'sep'"):
        read_table("absent.csv", sep=";")
    with pytest.raises(UserError, match="point or comma"):
        ReadOptions(decimal="dot")


@pytest.mark.parametrize("limit", ["rows", "columns", "cells", "bytes"])
def test_limits(limit, monkeypatch):
    monkeypatch.setitem(LIMITS, limit, 2)
    for path in (saved("a,b,c\n" + ROWS), workbook(data=[list(PLAIN), *PLAIN.to_numpy()])):
        with pytest.raises(UserError, match=f"limit of 2 {limit}"):
            read_table(path)


def test_sheets():
    data = [list(PLAIN), *PLAIN.to_numpy()]
    assert_frame_equal(read_table(workbook(notes=[["Made by"], ["Lab", 3]], data=data, empty=[])), PLAIN)
    with pytest.raises(UserError, match=r"'May', 'June'.*--sheet"):
        read_table(workbook(May=data[:3], June=data))
    assert_frame_equal(read_table("mill.xlsx", sheet="june"), PLAIN)
    assert_frame_equal(read_table("mill.xlsx#June"), PLAIN)


def test_ods():
    word = '<table:table-cell office:value-type="string"><text:p>a</text:p></table:table-cell>'
    number = '<table:table-cell office:value-type="float" office:value="1.5"/>'
    rows = "".join(f"<table:table-row>{cell}</table:table-row>" for cell in (word, number))
    with zipfile.ZipFile("mill.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="data">{rows}</table:table>')
    assert read_table("mill.ods").to_dict("list") == {"a": [1.5]}


def test_stored_numbers_are_never_read_as_text():
    day = datetime.date(2024, 1, 5)
    table = read_table(workbook(data=[["a", "day", "ok"], [1.234, day, True], ["2,5", "2024-01-06", False]]))
    assert table.to_dict("list") == {
        "a": [1.234, 2.5],
        "day": list(pd.date_range(day, periods=2)),
        "ok": ["True", "False"],
    }


def test_a_merged_lot_belongs_to_each_row():
    with xlsxwriter.Workbook("mill.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["lot", "a"])
        sheet.write_column(1, 1, [1, 2])
        sheet.merge_range("A2:A3", "L7")
    assert read_table("mill.xlsx")["lot"].tolist() == ["L7", "L7"]


@pytest.fixture
def formats():
    text = "Speed;Twist;Line;Fibre;y\n1.200;1,25;007;Wool;1\n1.350;1,5;012;Silk;2\n-999;1,75;012;Wool;3\n"
    found = json.loads(json.dumps(read_source(saved(text)).formats))
    return found | {"y": found["y"] | {"optional": True}}


@pytest.mark.parametrize(
    "text",
    [
        "Speed;Twist;Line;Fibre\n1.250;1,375;007;Wool\n",
        "fibre,note,note,line,twist,SPEED\nWOOL ,1.2.x,,7,1.375,1250\n",
        'Speed,Twist,Line,Fibre,y\n"1,250",1.375,7.0,wool,pending\n',
    ],
)
def test_prediction_reads_as_training_did(text, formats):
    table = read_source(saved(text), formats=formats).table
    assert table.iloc[0, :4].to_dict() == {"Speed": 1250, "Twist": 1.375, "Line": "007", "Fibre": "Wool"}


@pytest.mark.parametrize(
    "text",
    [
        "Speed,Twist,Line,Fibre\n1250,1.375,7,wool,\n1300,1.5,12,None,\n",
        "Größe;Speed;Twist;Line;Fibre\n1;1.250;1,375;007;Wool\n2;1.300;1,5;012;None\n",
    ],
)
def test_text_in_memory_is_read_as_a_file_is(text, formats):
    table = read_csv_bytes(text.encode(), formats=formats).table
    assert table.to_numpy().tolist() == [[1250, 1.375, "007", "Wool"], [1300, 1.5, "012", "None"]]
    assert_frame_equal(table, read_source(saved(text), formats=formats).table)
    assert_frame_equal(conform(table, formats), table)


def test_text_in_memory_is_refused_by_name():
    with pytest.raises(UserError, match="The request is empty"):
        read_csv_bytes(b"")


def test_prediction_names_a_missing_column(formats):
    with pytest.raises(UserError, match=r"needs: 'Twist'\. Did you mean 'Twst'"):
        read_source(saved("Speed,Twst,Line,Fibre\n1,2,3,x\n"), formats=formats)


def test_a_column_cannot_stand_in_for_its_namesake():
    with pytest.raises(UserError, match="needs: 'l'"):
        conform(pd.DataFrame({"L": [1.0]}), {"L": {"kind": "number"}, "l": {"kind": "number"}})


def test_conform_takes_any_cells_and_changes_none(formats):
    frame = pd.DataFrame(
        {"Fibre": pd.Categorical(["silk", None]), "Line": [7, 12], "Twist": ["1.5", None], "Speed": [-999, 1300]},
        index=[5, 5],
    )
    before = frame.copy()
    expected = pd.DataFrame({"Speed": [NAN, 1300], "Twist": [1.5, NAN], "Line": ["007", "012"], "Fibre": ["Silk", NAN]})
    assert_frame_equal(conform(frame, formats), expected)
    assert_frame_equal(conform(expected.head(1), formats), expected.head(1))
    assert_frame_equal(source_from_frame(frame, formats=formats).table, expected)
    assert_frame_equal(frame, before)


@pytest.mark.parametrize("seed", range(30))
def test_random_tables_in_random_dialects_read_back_equal(seed):
    rng = np.random.default_rng(seed)
    separator, decimal, thousands = (str(rng.choice(list(marks))) for marks in (",;\t|", ".,", "g '_"))
    thousands = {"g": "," if decimal == "." else ".", "_": ""}.get(thousands, thousands)
    n, blank = int(rng.integers(8, 40)), rng.choice(["", " ", "?", "-", "n/a", "#N/A"])
    style = rng.choice(["%Y-%m-%d %H:%M", "%d/%m/%Y %H.%M", "%m/%d/%Y %I:%M %p", "%d.%m.%y %H:%M:%S"])
    table = pd.DataFrame(
        {
            "Viscosité (Pa·s)": (rng.normal(size=n) * 10.0 ** rng.integers(0, 6)).round(2),
            "speed, max": rng.integers(1, 50_000, n).astype(float),
            "fibre": rng.choice(["wool", "silk; raw", 'flax, 2"', "two\nlines"], n),
            "made": pd.date_range("2024-01-13", periods=n, freq="1501min", unit="us"),
        }
    ).iloc[:, rng.permutation(4)]
    table = table.mask((rng.random(table.shape) < 0.1) & (np.arange(n) > 0)[:, None] & (np.arange(4) > 0))

    def typed(name, value):
        if pd.isna(value) or name in ("fibre", "made"):
            return blank if pd.isna(value) else value if name == "fibre" else value.strftime(style)
        return f"{value:,.{0 if 'speed' in name else 2}f}".translate(str.maketrans({",": thousands, ".": decimal}))

    encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
    with Path("mill.txt").open("w", encoding=encoding, newline="") as file:
        writer = csv.writer(file, delimiter=separator, quoting=int(rng.integers(2)))
        writer.writerows([["Weekly report"], []] * int(rng.integers(2)) + [list(table)])
        writer.writerows([typed(*item) for item in row.items()] for row in table.to_dict("records"))
    source = read_source("mill.txt")
    assert_frame_equal(source.table, table)
    assert_frame_equal(read_source("mill.txt", formats=source.formats).table, table)


def test_public_files(shared):
    data = shared / "data"
    laboratory, process = (read_table(data / f"tablets_{part}.csv") for part in ("laboratory", "process"))
    assert len(laboratory.merge(process, on="batch", validate="1:1")) == 1005
    assert laboratory.select_dtypes(exclude="number").columns.tolist() == ["strength", "start"]
    assert laboratory["start"].agg(["min", "max"]).tolist() == [pd.Timestamp("2018-11"), pd.Timestamp("2021-04")]
    np.testing.assert_array_equal(read_table(path := data / "yacht_hydrodynamics.data"), np.loadtxt(path))
    with pytest.raises(UserError, match=r"'tbl_tensile'.*row 2: '1\.412\.698\.315'"):
        read_table(data / "tablets_laboratory_damaged.csv")


@pytest.mark.system
def test_checking_loads_no_heavy_library():
    code = "import sys, millsight.tables.reading, millsight.dataset.roles; print({'sklearn', 'numba'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
