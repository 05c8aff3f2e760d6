import json

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from millsight.tables.reading import conform, read_csv_bytes, read_source, source_from_frame
from millsight.tables.source import ReadOptions

ROWS = 120
FEW = [7, 40, 93]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def log(rng):
    columns = {"temp": rng.normal(930, 35, ROWS), "speed": rng.uniform(1, 3, ROWS), "gloss": rng.normal(93, 4, ROWS)}
    return pd.DataFrame(columns).round(2)


def blanks(frame, **said):
    counts = source_from_frame(frame, **said).table.isna().sum()
    return counts[counts > 0].to_dict()


def saved_formats(frame, **options):
    return json.loads(json.dumps(source_from_frame(frame, ReadOptions(**options)).formats))


@pytest.mark.parametrize(
    ("code", "draw"),
    [
        (-200, lambda rng: rng.gamma(1.5, 200, ROWS).round()),
        (-200, lambda rng: rng.uniform(-150, 150, ROWS).round()),
        (-200, lambda rng: rng.choice([0.0, 500, 1000], ROWS)),
        (-99, lambda rng: rng.exponential(5000, ROWS).round()),
        (-1, lambda rng: rng.choice([4.0, 5, 6], ROWS)),
        (9999, lambda rng: rng.uniform(100, 6000, ROWS).round()),
        (32767, lambda rng: rng.uniform(0, 20000, ROWS).round()),
    ],
)
def test_a_code_is_a_code_wherever_it_stands_apart(log, rng, code, draw):
    log["other"] = draw(rng)
    log.loc[FEW, "other"] = code
    log.loc[[3, 4], ["temp", "speed", "gloss"]] = code
    source = source_from_frame(log)
    assert source.table["other"].isna().sum() == len(FEW)
    assert "other" in source.findings[0].columns


@pytest.mark.parametrize(
    ("code", "values"),
    [
        (-1, [-1, 0, 1]),
        (-1, [-1, 1]),
        (-1, range(-1, 29)),
        (-200, [-200, 0, 200]),
        (-200, range(-200, 100, 10)),
        (-200, range(-300, 0, 10)),
        (9999, range(9880, 10000)),
    ],
)
def test_a_code_is_a_value_where_it_belongs(log, code, values):
    log.loc[FEW, ["temp", "speed", "gloss"]] = code
    log["other"] = np.resize(list(values), ROWS)
    assert set(blanks(log)) == {"temp", "speed", "gloss"}


@pytest.mark.parametrize(
    ("code", "names"), [(-1, ["temp", "speed"]), (-1, ["speed"]), (-5, ["temp", "gloss"]), (-200, ["temp"])]
)
def test_a_lone_negative_number_is_a_code(log, code, names):
    log.loc[FEW, names] = code
    assert blanks(log) == dict.fromkeys(names, len(FEW))


def test_one_code_hides_no_other(log):
    log.loc[FEW, "temp"] = [-9999, -999, 0]
    assert blanks(log) == {"temp": 3}


def test_cold_is_no_code(log, rng):
    log["outside"] = rng.normal(6, 4, ROWS).round().clip(-1)
    log["dew point"] = rng.normal(3, 4, ROWS).round().clip(-1)
    log["treatment"] = np.where(np.isin(log.index, FEW), -196, rng.uniform(150, 200, ROWS).round())
    assert blanks(log) == {}


@pytest.mark.parametrize(
    ("rows", "draw"),
    [
        (FEW, lambda rng: rng.normal(930, 35, ROWS).round()),
        ([5], lambda rng: rng.uniform(4441, 4852, ROWS).round()),
        (range(50, 58), lambda rng: rng.normal(24, 2, ROWS).round(1)),
        (range(8), lambda rng: rng.normal(-40, 2, ROWS).round(1)),
        (FEW, lambda rng: rng.choice([850.0, 900, 950], ROWS)),
        (FEW, lambda rng: np.append(rng.normal(930, 35, ROWS - 1).round(), 9300)),
    ],
)
def test_a_sensors_stray_zeros_are_named_blanks(log, rng, rows, draw):
    log = log.assign(row=range(1, ROWS + 1), sensor=draw(rng))
    log.loc[list(rows), "sensor"] = 0
    source = source_from_frame(log)
    assert np.flatnonzero(source.table["sensor"].isna()).tolist() == list(rows)
    assert [finding.message for finding in source.findings] == [
        f"0 was read as a blank in {len(rows)} cells: 'sensor'."
    ]
    assert not source_from_frame(log, ReadOptions(sentinels=())).table.isna().any(axis=None)


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: np.where(rng.random(ROWS) < 0.4, 0, rng.uniform(150, 200, ROWS).round()),  # Often left out.
        lambda rng: np.where(rng.random(ROWS) < 0.05, 0, rng.uniform(20, 350, ROWS).round()),  # The end of a range.
        lambda rng: np.where(rng.random(ROWS) < 0.05, 0, 0.1),  # Shut or open.
        lambda rng: np.where(rng.random(ROWS) < 0.05, 30, rng.uniform(825, 870, ROWS).round()),  # Not heated.
        lambda rng: np.resize([0.0, *range(100, 109)], ROWS),  # A planned level.
        lambda rng: rng.choice([0, 1, 2], ROWS, p=[0.03, 0.94, 0.03]),
        lambda rng: np.append([0, 0], [*(0.05 + rng.gamma(0.2, 0.03, ROWS - 3)).round(3), 0.16]),  # Traces.
        lambda rng: rng.normal(0, 3, ROWS).round(),
    ],
)
def test_true_zeros_stay(log, rng, draw):
    assert blanks(log.assign(other=draw(rng))) == {}


@pytest.mark.parametrize("rows", [range(5, ROWS, 14), range(6)])
@pytest.mark.parametrize("witness", ["gloss", "route"])
def test_a_rare_step_not_done_shows_in_another_column(log, rows, witness):
    skipped = np.isin(log.index, rows)
    log.loc[skipped, "temp"] = 0
    log[witness] = np.where(skipped, "as cast", "annealed") if witness == "route" else log["gloss"] - 20 * skipped
    assert blanks(log) == {}


def test_an_outage_blanks_every_column_that_it_silenced(log, rng):
    log["flow"] = rng.normal(4600, 50, ROWS).round()
    log.loc[FEW] = 0
    assert blanks(log, results=["gloss"]) == dict.fromkeys(log, len(FEW))


def test_a_long_outage_of_three_sensors_is_blank(log, rng):
    log["flow"] = rng.normal(4600, 50, ROWS).round()
    log.loc[30:53, ["temp", "gloss", "flow"]] = 0
    assert blanks(log) == {"temp": 24, "gloss": 24, "flow": 24}


@pytest.mark.parametrize(("name", "results"), [("gloss", ["Gloss"]), ("yield %", [])])
def test_a_failed_batch_keeps_its_zero_and_is_named(log, name, results):
    log.loc[FEW, "gloss"] = 0
    source = source_from_frame(log.rename(columns={"gloss": name}), results=results)
    assert (source.table[name] == 0).sum() == len(FEW)
    assert [(finding.kind, finding.columns) for finding in source.findings] == [("zeros", (name,))]


def test_a_result_that_cannot_be_zero_has_dropouts(log):
    log.loc[FEW, "temp"] = 0
    log.loc[[1, 2], "gloss"] = -1
    assert blanks(log, results=["temp", "gloss"]) == {"temp": 3, "gloss": 2}


def test_what_training_blanked_is_blank_in_a_file_a_frame_and_a_request(log):
    log.loc[FEW, "temp"] = 0
    log.loc[[1, 2], "speed"] = -1
    formats = saved_formats(log, missing=[88.8])
    new = pd.DataFrame({"temp": [0, 900, 88.8], "speed": [0, -1, 2], "gloss": [88.8, -1, 90]})
    expected = pd.DataFrame({"temp": [None, 900, None], "speed": [0, None, 2], "gloss": [None, None, 90]})
    new.to_csv("new.csv", index=False, float_format="%.2f")
    new.to_excel("new.xlsx", index=False, engine="xlsxwriter")
    for table in (
        read_source("new.csv", formats=formats).table,
        read_source("new.xlsx", formats=formats).table,
        read_csv_bytes(new.to_csv(index=False).encode(), formats=formats).table,
        source_from_frame(new, formats=formats).table,
        conform(new, formats),
        conform(new.astype(object), formats),
    ):
        assert_frame_equal(table, expected)


def test_a_number_named_as_missing_is_blank_however_it_is_stored():
    frame = pd.DataFrame({"count": [-1, 0, 1], "date": [20240131, -1, 20240202], "line": ["A", -1, "B"]})
    options = ReadOptions(missing=[-1])
    source = source_from_frame(frame, options)
    assert source.table.isna().sum().tolist() == [1, 1, 1]
    assert_frame_equal(read_csv_bytes(frame.to_csv(index=False).encode(), options).table, source.table)
    assert_frame_equal(conform(frame, source.formats), source.table)


def process(seed=0, rows=150):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"temp": rng.normal(200, 5, rows), "speed": rng.normal(50, 4, rows)})
    frame["pressure"] = rng.normal(8, 1, rows)
    frame["y"] = 0.3 * frame["temp"] + 0.3 * frame["speed"] + rng.normal(0, 1, rows)
    return frame.round(2), rng


def blanked_and_kept(frame, results=("y",)):
    """The blanks in each column, and the columns that a finding names as keeping a doubtful number."""
    source = source_from_frame(frame, results=results)
    counts = source.table.isna().sum()
    kept = {name for finding in source.findings if finding.kind in ("zeros", "levels") for name in finding.columns}
    return counts[counts > 0].to_dict(), kept


@pytest.mark.parametrize("levels", [[0, -200], [-200, 0, 50, 100], [0] * 30 + [-200]])
@pytest.mark.parametrize("coded", [["temp"], ["temp", "speed", "y"]])
def test_a_set_level_is_no_code(levels, coded):
    frame, _ = process()
    frame["bias"] = np.resize(levels, len(frame))
    frame.loc[FEW, coded] = -200
    assert blanked_and_kept(frame) == (dict.fromkeys(coded, 3), {"bias"})
    new = pd.DataFrame(-200.0, index=[0], columns=frame.columns)
    assert conform(new, saved_formats(frame))["bias"].tolist() == [-200]


@pytest.mark.parametrize(
    ("level", "names"), [(-40, ["a", "b"]), (-196, ["a", "b", "c"]), (-100, ["a"]), (-200, ["a", "b"]), (-1, ["a"])]
)
@pytest.mark.parametrize("result", ["number", "class"])
@pytest.mark.parametrize("cold", [slice(None, None, 8), slice(130, None)])
def test_a_number_that_moves_the_result_is_no_code(level, names, result, cold):
    frame, rng = process()
    frame[names] = rng.normal(22, 2, (len(frame), len(names))).round(1)
    frame.loc[frame.index[cold], names] = level
    frame.loc[frame.index[cold], "y"] -= 4
    if result == "class":
        frame["y"] = np.where(frame["y"] < 73, "fail", "pass")
    assert blanked_and_kept(frame) == ({}, set(names))


@pytest.mark.parametrize(("level", "names", "results"), [(-40, ["a", "b"], ["y"]), (-100, ["a"], [])])
def test_a_frequent_number_with_little_against_it_is_kept_and_named(level, names, results):
    frame, rng = process()
    frame[names] = rng.normal(22, 2, (len(frame), len(names))).round(1)
    frame.loc[::8, names] = level
    assert blanked_and_kept(frame, results) == ({}, set(names))


@pytest.mark.parametrize("coded_results", [True, False])
def test_long_and_shared_outages_are_codes_though_they_come_at_quiet_hours(coded_results):
    frame, rng = process(rows=2400)
    is_night = frame.index % 24 == 3
    frame["y"] -= is_night
    frame["rarely run"] = rng.gamma(2, 100, len(frame)).round()
    frame["valve"] = rng.choice([0, 50, 100], len(frame))
    frame.loc[240:, "rarely run"] = -200
    frame.loc[is_night, "pressure"] = -200
    frame.loc[500:700, ["temp", "speed", "valve", *(["y"] if coded_results else [])]] = -200
    counts = (frame == -200).sum()
    assert blanked_and_kept(frame) == (counts[counts > 0].to_dict(), set())


@pytest.mark.parametrize("name", ["temp", "speed"])
@pytest.mark.parametrize("strays", [[0, 0, 0, -1], [0, 0, 0, 0.1], [0, -1, -1, -1], [0] * 17, [0] * 35])
def test_dropouts_are_found_when_frequent_or_beside_other_strays(name, strays):
    frame, rng = process()
    frame.loc[rng.choice(len(frame), len(strays), replace=False), name] = strays
    assert blanked_and_kept(frame) == ({name: len(strays)}, set())


def test_a_reading_on_the_way_down_hides_no_dropouts():
    frame, _ = process()
    frame.loc[[*FEW, 8], "temp"] = [0, 0, 0, 31.5]
    assert blanked_and_kept(frame) == ({"temp": 3}, set())


@pytest.mark.parametrize("name", ["anneal min", "x4", "anneal temp"])
@pytest.mark.parametrize("seed", range(6))
def test_a_zero_that_moves_the_result_is_true(name, seed):
    frame, rng = process(seed)
    skipped = rng.choice(len(frame), 6, replace=False)
    frame[name] = rng.normal(145, 2, len(frame)).round(1)
    frame.loc[skipped, name] = 0
    frame.loc[skipped, "y"] -= 3
    assert blanked_and_kept(frame) == ({}, {name})


@pytest.mark.parametrize(
    ("name", "strays"),
    [
        ("anneal min", [0] * 3),
        ("pigment (kg)", [0] * 3),
        ("x4", [0] * 20),
        ("oven temp", [0] * 60),
        ("oven temp", [0, 0, 0.1, 0.2, 0.3, 0.5, 0.8]),
    ],
)
def test_doubtful_zeros_are_kept_and_named(name, strays):
    frame, rng = process()
    frame[name] = rng.normal(145, 2, len(frame)).round(1)
    frame.loc[rng.choice(len(frame), len(strays), replace=False), name] = strays
    assert blanked_and_kept(frame) == ({}, {name})


def test_a_duration_has_dropouts_if_the_result_follows_it_but_not_to_zero():
    frame, _ = process()
    frame.loc[FEW, "speed"] = 0
    assert blanked_and_kept(frame.rename(columns={"speed": "cure time"})) == ({"cure time": 3}, set())
