import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from millsight.assembly import colour
from millsight.assembly.assembly import Assembly
from millsight.data import carpet
from millsight.errors import UserError
from millsight.portable import pack, unpack

CARPET = Assembly(**yaml.safe_load((Path(__file__).parents[2] / "conf/data/carpet.yaml").read_bytes())["assembly"])
SMALL = Assembly(
    key="lot",
    weight="kg",
    amounts=["dye"],
    block="vat",
    blocks=[1, 2],
    formulas={"twice": "2 * ratio", "ratio": "dye / pH"},
    batch_formulas={"span": "`pH (1 max)` - `pH (1 min)`"},
)


@pytest.fixture
def rows():
    return pd.DataFrame(
        {
            "lot": ["z", "a", "z", "z", "z", "z"],
            "kg": [1.0, 5, 3, 4, 0, 2],
            "vat": [1.0, 1, 1, 2, 1, 1],
            "pH": [4.0, 6, 8, 7, 99, np.nan],
            "dye": [2.0, 5, 12, 0, 0, 4],
            "farm": ["north", None, "north", "south", "east", "north"],
            "day": pd.to_datetime(["2024-03-02", "2024-04-01", "2024-03-01", None, None, None]),
            "grade": [None, "bad", "good", "good", None, None],
        }
    )


def test_values_match_a_calculation_by_hand(rows):
    batches = SMALL(rows, carry=["grade", "absent"])
    expected = {
        "lot": "z",
        "grade": "good",
        "kg (total)": 10,
        "vat (1 share)": 0.6,
        "pH (1 mean)": 7,
        "pH (1 min)": 4,
        "pH (1 max)": 8,
        "pH (2 mean)": 7,
        "dye per kg (1 mean)": 3,
        "dye per kg (1 max)": 4,
        "twice (1 mean)": 1,
        "span": 4,
        "farm (main)": "north",
        "day (first)": pd.Timestamp("2024-03-01"),
    }
    assert batches.loc[0, list(expected)].to_dict() == expected
    assert batches.loc[1, ["pH (2 mean)", "pH (2 max)", "farm (main)"]].isna().all()
    assert SMALL.batch_of(rows).tolist() == [0, 1, 0, 0, 0, 0]


def test_summaries_agree_with_pandas_on_shuffled_rows():
    table = carpet.simulate(30).sample(frac=1, random_state=0)
    batches = CARPET(table).set_index("batch")
    assert batches.index.tolist() == table["batch"].unique().tolist()
    for (batch, block), part in table.dropna(subset="grease (%)").groupby(["batch", "treatment"]):
        grease = part["grease (%)"]
        found = batches.loc[batch, [f"grease (%) ({block} {name})" for name in ("mean", "min", "max")]]
        assert found.tolist() == pytest.approx([np.average(grease, weights=part["kg"]), grease.min(), grease.max()])


def test_one_batch_alone_gives_its_row_of_the_whole_table(rows):
    for assembly, table in [(SMALL, rows), (CARPET, carpet.simulate(6))]:
        whole = assembly(table, ["grade"])
        for position in whole.index:
            alone = assembly(table[assembly.batch_of(table) == position], ["grade"])
            pd.testing.assert_frame_equal(alone.set_axis([position]), whole.loc[[position]], check_exact=True)
        assert assembly(table[:0], ["grade"]).columns.equals(whole.columns)


def test_the_sources_of_each_column_are_enough_to_make_it(rows):
    whole = SMALL(rows, ["grade"])
    for name in whole:
        assert SMALL(rows[SMALL.sources([name], rows.columns)], ["grade"])[name].equals(whole[name])
    assert SMALL.sources(["span"], rows.columns) == ["lot", "kg", "vat", "pH"]


def test_the_switches_remove_extremes_and_formulas(rows):
    plain = replace(SMALL, extremes=False, derived=False)
    plain.check(rows.columns)
    assert not plain(rows).columns.str.contains("min|max|ratio|twice|span").any()
    assert plain(rows).equals(SMALL(rows)[plain(rows).columns])


def test_without_a_key_rows_only_gain_formulas(rows):
    assembly = Assembly(formulas={"strength": "dye / kg"})
    assert assembly(rows).equals(rows.assign(strength=rows["dye"] / rows["kg"]))
    assert assembly.sources(["strength", "farm"], rows.columns) == ["kg", "dye", "farm"]
    assert assembly.batch_of(rows).tolist() == list(range(6))


def test_without_a_weight_components_count_equally(rows):
    assert Assembly(key="lot")(rows).loc[0, ["components (total)", "kg (mean)"]].tolist() == [5, 2]


def test_a_derived_outcome_is_carried_and_never_summarised(rows):
    batches = Assembly(key="lot", formulas={"loss": "100 - score"})(rows.assign(score=90.0), ["score", "loss"])
    assert batches.filter(regex="score|loss").to_dict("list") == {"score": [90, 90], "loss": [10, 10]}


def test_it_survives_saving(rows):
    loaded = unpack(json.loads(json.dumps(pack(SMALL, {}))), {})
    assert loaded == SMALL and loaded(rows).equals(SMALL(rows))


@pytest.mark.parametrize(
    ("column", "row", "value", "message"),
    [
        ("kg", 1, 0, "adds up to zero in lot a"),
        ("kg", 0, -1, "negative .* lot z"),
        ("kg", 0, np.nan, "blank.* lot z"),
        ("grade", 0, "bad", r"differs in lot z \(the first has bad and good\)"),
        ("lot", 2, None, "blank in data row 3"),
        ("vat", 0, 3, "holds 3, but"),
        ("vat", 0, np.nan, "holds blank"),
    ],
)
def test_faults_are_named(rows, column, row, value, message):
    rows.loc[row, column] = value
    with pytest.raises(UserError, match=message):
        SMALL(rows, ["grade"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"weight": "kgs"}, "Did you mean 'kg'"),
        ({"amounts": "dyes"}, "Did you mean 'dye'"),
        ({"amounts": ["farm"]}, "holds text"),
        ({"formulas": {"x": "ph + 1"}}, "'ph'"),
        ({"formulas": {"x": "y", "y": "2 * grade"}}, "uses the result grade"),
        ({"formulas": {"farm": "pH"}}, "name of a column"),
        ({"batch_formulas": {"x": "pH"}}, r"Did you mean 'pH \("),
        ({"key": None}, "'weight' needs 'key'.*data.assembly.key"),
        ({"blocks": []}, "'block' needs 'blocks'.*data.assembly.blocks"),
    ],
)
def test_mistakes_in_the_config_are_named(rows, change, message):
    with pytest.raises(UserError, match=message):
        assembly = replace(SMALL, **change)
        assembly.check(rows.columns, results=["grade"])
        assembly(rows)


def test_the_carpet_assembles_to_the_papers_size_and_holds_its_causes():
    table = carpet.simulate()
    CARPET.check(table.columns, ["grade"])
    batches = CARPET(table, ["grade"])
    assert batches.drop(columns=["batch", "grade"]).shape == (300, 372)
    assert batches["grade"].value_counts().to_dict() == {"pass": 210, "off-colour": 90}
    assert np.allclose(batches[list(carpet.CAUSES)], carpet.true_causes(table), equal_nan=True)


def test_repeated_row_labels_and_plain_object_columns_change_nothing(rows):
    untidy = rows.astype({"farm": object, "grade": object}).set_axis([0] * len(rows))
    assert SMALL(untidy, ["grade"]).astype({"farm (main)": "str", "grade": "str"}).equals(SMALL(rows, ["grade"]))


def test_reds_on_both_sides_of_zero_degrees_average_to_red():
    parts = pd.DataFrame({"mix": "A", "X": 30.0, "Y": 20.0, "Z": [20.5, 22.5]})
    first, second = colour.hue(parts.X, parts.Y, parts.Z)
    summary = Assembly(key="mix", formulas={"h": "hue(X, Y, Z)"})(parts).iloc[0]
    assert first < 10 and second > 350
    assert summary["h (mean)"] == pytest.approx((first + second - 360) / 2 % 360)
