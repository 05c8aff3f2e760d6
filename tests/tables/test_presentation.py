import openpyxl
import pandas as pd
import pytest

from millsight.tables.presentation import result_decimals
from millsight.tables.reading import read_table, source_from_frame
from millsight.tables.writing import write_table

ADDED = pd.DataFrame(
    {
        "prediction": [41.23456, -0.0001, 39.5],
        "lower": [38.61234, -2.6, 36.9],
        "upper": [43.85678, 2.6, 42.1],
        "probability_in_spec": [0.912345, 0.0, 0.5],
    }
)
WIDE = {f"x{j}": [1.5, 2.5, 3.123456789] for j in range(12)}
RESULTS = list(ADDED)


def written(columns, name="out.xlsx", **options):
    write_table(name, ADDED, source_from_frame(pd.DataFrame(columns)), **options)
    return pd.read_excel(name, engine="openpyxl") if name.endswith("xlsx") else pd.read_csv(name)


@pytest.mark.parametrize(
    ("columns", "in_front"),
    [
        ({"Lot no.": [7, 8, 9]} | WIDE, ["Lot no."]),
        ({"shift": [1, 1, 2], "batch": [7, 8, 9]} | WIDE, ["shift", "batch"]),
        (WIDE | {"sample ID": [7, 8, 9]}, ["sample ID"]),
        ({"Probe": ["K1", "K2", "K3"]} | WIDE, ["Probe"]),
        ({"yarn number": [30, 40, 50]} | WIDE, []),
        ({"speed": [1, 2, 3], "heat": [4, 5, 6]}, ["speed", "heat"]),
    ],
)
def test_results_stand_beside_the_rows_name(columns, in_front):
    behind = [name for name in columns if name not in in_front]
    assert list(written(columns)) == in_front + RESULTS + behind


def test_only_a_workbooks_results_are_rounded():
    sheet = written(WIDE)
    assert sheet.loc[0, RESULTS].tolist() == [41.23, 38.61, 43.86, 0.912]
    assert sheet.x0[2] == 3.123456789
    assert openpyxl.load_workbook("out.xlsx").active["A3"].number_format == "0.00"
    pd.testing.assert_frame_equal(written(WIDE, "out.csv"), pd.DataFrame(WIDE).join(ADDED))


@pytest.mark.parametrize("scale", [1e-9, 1e7])
def test_rounding_follows_the_intervals_width(scale):
    write_table("out.xlsx", (ADDED[RESULTS[:3]] * scale).assign(setting=1 / 3))
    sheet = pd.read_excel("out.xlsx", engine="openpyxl")
    assert sheet.prediction[0] == pytest.approx(41.23456 * scale, abs=0.005 * scale)
    assert sheet.setting[0] == pytest.approx(1 / 3, rel=1e-12)


def test_the_summary_stays_text_and_does_not_hinder_reading_the_results_again():
    written(WIDE, summary={"Model": "=cmd()", "Error": 1.234567} | {f"count {j}": j for j in range(12)})
    sheet = openpyxl.load_workbook("out.xlsx")["Summary"]
    assert [(sheet[at].value, sheet[at].data_type) for at in ("B2", "B3")] == [("=cmd()", "s"), (1.235, "n")]
    assert read_table("out.xlsx").shape == (3, 16)


def test_the_results_of_a_limits_model_are_rounded_and_settings_are_not():
    results = {"mix-b_prediction": 46.80242, "mix-b_lower": 24.07713, "mix-b_upper": 69.52771}
    classes = {"weld_prediction": "OK", "weld_probability_OK": 0.971276}
    settings = {"jaw_upper": 1.23456, "rain_prediction": 1.23456, "sun_probability_pct": 1.23456}
    decimals = result_decimals(pd.DataFrame([results | classes | settings]))
    assert decimals == dict.fromkeys(results, 1) | {"weld_probability_OK": 3}
