import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from millsight.data.reading import read_csv_bytes, read_source
from millsight.errors import UserError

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
