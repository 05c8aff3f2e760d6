import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from millsight.errors import UserError
from millsight.tables.reading import read_csv_bytes, read_source
from millsight.tables.source import ReadOptions

NAMES = "lot,mic,length,strength"
UNITS = ",µg/in,mm,cN/tex"


def read(*lines, **said):
    return read_csv_bytes("\n".join(lines).encode(), **said)


def bales(count):
    values = np.random.default_rng(0).uniform(3, 30, (count, 3)).round(1)
    return [f"B{k},{mic},{length},{strength}" for k, (mic, length, strength) in enumerate(values)]


@pytest.mark.parametrize(("blocks", "size"), [(53, 6), (4, 1), (2, 100)])
@pytest.mark.parametrize(
    "heading",
    [
        [NAMES],
        ["", NAMES, UNITS],
        ["Shipment {k}", NAMES],
        ["Shipment,{k}", "Tested,2024-03-13", NAMES, UNITS, ",HVI,HVI,HVI"],
        ["", "2024-03-13", "", ",Fibre,,Yarn", NAMES],
    ],
)
def test_blocks_under_the_same_names_are_one_table(heading, blocks, size):
    rows = bales(blocks * size)
    lines = []
    for k in range(blocks):
        lines += [line.format(k=k) for line in heading] + rows[k * size : (k + 1) * size]
    source = read(*lines)
    assert source.table.columns.tolist() == NAMES.split(",")
    assert source.table["strength"].tolist() == [float(row.split(",")[-1]) for row in rows]
    assert [lines[line - 1] for line in source.lines] == rows
    assert f"{blocks} blocks" in source.findings[0].message


def test_blocks_are_one_table_at_prediction_too():
    trained = read(NAMES, *bales(4))
    lines = ["Monday", NAMES, UNITS, *bales(4)[:2], "Tuesday", NAMES, UNITS, *bales(4)[2:]]
    assert_frame_equal(read(*lines, formats=trained.formats).table, trained.table)


def test_a_workbook_of_blocks_with_titles_only_between_them():
    block = [["bale", "mic", "strength"], [1, 4.5, 30.1], [2, 4.1, 28.2], [3, None, None]]
    rows = [*block, [""] * 3, ["Second shipment", "", ""], *block, ["Third shipment", "", ""], *block]
    pd.DataFrame(rows).to_excel("bales.xlsx", header=False, index=False, engine="xlsxwriter")
    assert read_source("bales.xlsx").table["bale"].tolist() == [1, 2, 3] * 3


def test_a_block_may_move_or_lack_a_column():
    table = read(NAMES, "A,1,2,3", "LOT,Strength,mic,length", "B,6,4,5", "lot,mic,strength", "C,7,9").table
    assert table.fillna(0).to_numpy().tolist() == [["A", 1, 2, 3], ["B", 4, 5, 6], ["C", 7, 0, 9]]


@pytest.mark.parametrize("blocks", [1, 3])
def test_two_rows_of_names_that_are_partly_the_same(blocks):
    block = ["lot,mic,speed,length,length", "lot,mic,speed,min,max", "A,1,2,3,4", "B,2,3,4,6", "C,5,3,2,7"]
    table = read(*block * blocks).table
    assert table.columns.tolist() == ["lot", "mic", "speed", "length min", "length max"]
    assert len(table) == 3 * blocks


@pytest.mark.parametrize("names", ["Second shipment,mic,length,strength,", ",mic,length,strength,", f"{NAMES},wet"])
def test_a_block_may_have_its_own_corner_or_a_note(names):
    rows = [f"{row}," for row in bales(6)]
    assert_frame_equal(read(f"{NAMES},", *rows[:3], names, *rows[3:]).table, read(NAMES, *bales(6)).table)


def test_doubled_names_and_an_empty_last_block():
    assert len(read(NAMES, NAMES, *bales(5), NAMES).table) == 5


def test_blocks_in_other_units_are_refused():
    with pytest.raises(UserError, match="Row 7 gives the unit 'in' where row 2 gives 'mm'"):
        read(NAMES, UNITS, *bales(3), NAMES, UNITS.replace("mm", "in"), *bales(3))


def test_a_category_may_be_a_columns_name():
    assert len(read("fault,cause,speed", "cause,speed,3", "hole,cause,4", "speed,fault,5").table) == 3


@pytest.mark.parametrize(
    "heading",
    [
        ["TOA5,Mill,CR1000,1234,Std.32,CPU:a.CR1,5678,Hourly", "Time,No,Volt,Temp", "TS,RN,V,Deg C", ",,Min,Avg"],
        ["TOA5,Mill,CR1000,E12,Std.32,CPU:a.CR1,5678,Hourly", "Time,No,Volt,Temp", "TS,RN,V,Deg C", ",,Smp,Smp"],
        ["Time,No,Volt,Temp", "Description,Counter,Battery,Oven", "Unit,,V,", "Type,int,float,float"],
        ["Time,No,Volt,Temp", "Channel,1,2,3", "Unit,-,V,degC", "Range,0-99,0-15,0-500"],
        ["Time,No,Volt,Temp", ",Count,Battery,Oven", ",Count,V,degC", ",,,Avg"],
    ],
)
def test_a_loggers_four_rows_of_heading(heading):
    rows = [f"2024-03-01 0{k}:00:00,{k},12.{k},2{k * k}.5" for k in range(9)]
    table = read(*heading, *rows).table
    assert table.columns.tolist() == ["Time", "No", "Volt", "Temp"]
    assert table["No"].tolist() == list(range(9))


def test_one_damaged_date_is_no_heading():
    with pytest.raises(UserError, match="row 2: 'pending'"):
        read("Time,a,b", "pending,1,2", *(f"2024-03-1{k},{k},5" for k in range(9)))


def numbered(count, width, first=0):
    """Rows of numbers, of which the first is the row's own."""
    return [",".join([str(k), *(f"{j}.{k * 7 % 10}" for j in range(1, width))]) for k in range(first, first + count)]


@pytest.mark.parametrize("sizes", [(25, 35), (50, 10), (1, 5), (100, 20)])
@pytest.mark.parametrize("between", [[], ["", "Second week"]])
@pytest.mark.parametrize("kind", ["csv", "spaces", "xlsx"])
def test_a_block_may_add_a_column(sizes, between, kind):
    first, second = sizes
    lines = ["no,temp,y", *numbered(first, 3), *between, "no,temp,y,humidity", *numbered(second, 4, first)]
    if kind == "xlsx":
        cells = [[float(cell) if cell[:1].isdigit() else cell for cell in line.split(",")] for line in lines]
        padded = [row + [None] * (4 - len(row)) for row in cells]
        pd.DataFrame(padded).to_excel("log.xlsx", header=False, index=False, engine="xlsxwriter")
        source = read_source("log.xlsx")
    else:
        source = read(*(line.replace(",", " " if kind == "spaces" else ",") for line in lines))
    assert source.table.columns.tolist() == ["no", "temp", "y", "humidity"]
    assert source.table["no"].tolist() == list(range(first + second))
    assert source.table["humidity"].isna().tolist() == [True] * first + [False] * second
    assert {finding.kind for finding in source.findings} <= {"blocks", "sheet"}


def test_each_block_may_add_its_own_columns_anywhere():
    lines = ["a,b,y", "1,2,3", "a,wet,b,y", "4,50,5,6", "by,a,b,y,volt", "Ann,7,8,9,230", "a,b,y,wet", "2,3,4,60"]
    table = read(*lines).table
    assert table[["a", "b", "y"]].to_numpy().tolist() == [[1, 2, 3], [4, 5, 6], [7, 8, 9], [2, 3, 4]]
    assert table.drop(columns=["a", "b", "y"]).count().to_dict() == {"wet": 2, "by": 1, "volt": 1}
    assert table["wet"].dropna().tolist() == [50, 60]


@pytest.mark.parametrize(
    ("lines", "refusal"),
    [
        (["a b y", "1 2 3", "4 5", "a b y wet", "1 2 3 4", "5 6 7 8", "2 3 4 5"], "Row 3 has fewer cells"),
        (["a b y", "1 2 3", "a b y wet", "1 2 3 4", "5 6 7", "2 3 4 5", "3 4 5 6"], "Row 5 has fewer cells"),
        (["a,b,y", "1,2,3", "a,b,y,wet", "1,2,3,4", "a,b,y", "1,2,5,3"], "Column 4 has cells under row 5"),
        (["a,b,c,y", "1,2,3,4", "a,b,c,Y2,wet", "1,2,3,4,5", "2,3,4,5,6"], "Row 3 starts another table"),
    ],
)
def test_an_added_column_hides_no_damage(lines, refusal):
    with pytest.raises(UserError, match=refusal):
        read(*lines)


def test_a_block_may_add_more_columns_than_there_were():
    assert len(read("no,y", *numbered(8, 2), "no,y,a,b,c,d", *numbered(20, 6, 8)).table) == 28


def test_an_added_column_loses_no_rows_at_prediction():
    lines = ["no,temp,y", *numbered(5, 3), "no,temp,y,humidity", *numbered(9, 4, 5)]
    formats = read(*lines[6:]).formats
    assert read(*lines, formats=formats).table["no"].tolist() == list(range(14))


def test_the_last_rows_of_a_reordered_block_are_no_titles():
    lines = ["lot,by,a,y", "A,Ann,1,2", "a,y,lot,by", "3,4,B,Bob", "5,6,C,Bob", "lot,by,a,y", "D,Ann,7,8"]
    assert read(*lines).table["a"].tolist() == [1, 3, 5, 7]


def test_a_half_filled_row_after_a_gap_is_no_title():
    lines = ["no,a,b,y", *numbered(3, 4), "", "3,1.5,,", "no,a,b,y", *numbered(3, 4, 4)]
    assert read(*lines).table["no"].tolist() == list(range(7))


@pytest.mark.parametrize("above", [numbered(4, 4), ["run,heat,size", *numbered(5, 3)], ["t,v", *numbered(12, 2)]])
def test_data_above_the_names_are_refused_and_not_passed_over(above):
    lines = [*above, "no,a,b,y", *numbered(30, 4)]
    row = len(above) + 1
    with pytest.raises(UserError, match=f"looks like data.*data.read.header={row}"):
        read(*lines)
    assert len(read(*lines, options=ReadOptions(header=row)).table) == 30


def test_limits_above_the_names_are_titles():
    assert len(read("LSL,1,2,3", "Target,2,3,4", "USL,3,4,5", NAMES, *bales(9)).table) == 9
