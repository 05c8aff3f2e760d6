import numpy as np
import pandas as pd
import pytest

from benchmarks.processes import MASSES, PAINTS, PROCESSES
from millsight.bundle.practice.pieces import visited_pieces
from millsight.bundle.practice.practice import learn_practice
from millsight.portable import pack, unpack


def inputs_of(process):
    return PROCESSES[process].inputs(200, np.random.default_rng(0))


@pytest.mark.parametrize("rows", [15, 60, 500])
def test_independent_columns_have_no_rules(rows):
    rng = np.random.default_rng(rows)
    table = pd.DataFrame(rng.uniform(50, 60, (rows, 20))).add_prefix("x").assign(kind=rng.choice(list("abc"), rows))
    practice = learn_practice(table)
    assert (practice.totals, practice.links) == ((), ())
    assert len(practice.pieces) <= 1


def test_gaps_levels_and_a_stray_zero_are_found():
    table = inputs_of("steel")
    pieces = {name: own.tolist() for name, own in learn_practice(table).pieces.items()}
    hardened = table.hardening[table.hardening > 30]
    assert pieces["hardening"] == [[30, 30], [hardened.min(), hardened.max()]]
    assert pieces["valve"] == [[0, 0], [0.1, 0.1]]
    assert pieces["flow"] == [[table.flow[table.flow > 0].min(), table.flow.max()]]
    assert "carbon" not in pieces


def test_a_few_wild_readings_do_not_fill_the_space_between_them():
    assert visited_pieces(np.r_[np.linspace(0, 2, 500), 3600, 6300, 7200]).tolist() == [[0, 2]]


def test_a_level_that_was_used_once_is_kept_unless_it_is_far_out():
    assert visited_pieces(np.r_[np.tile([1, 2, 3], 40), 4])[:, 0].tolist() == [1, 2, 3, 4]
    assert visited_pieces(np.r_[np.tile([1, 2, 3], 40), 999])[:, 0].tolist() == [1, 2, 3]


@pytest.mark.parametrize("is_shuffled", [False, True])
def test_a_nearly_fixed_total_has_the_range_that_was_seen(is_shuffled):
    table = inputs_of("concrete").assign(age=np.random.default_rng(1).uniform(3, 90, 200))
    table = table[["cement", "age", "sand", "plasticiser", "slag", "water", "gravel"]] if is_shuffled else table
    [total] = learn_practice(table).totals
    sums = table[list(total.parts)].sum(axis=1)
    assert set(total.parts) >= set(MASSES) - {"plasticiser"}
    assert (total.low, total.high, total.exact) == (pytest.approx(sums.min()), pytest.approx(sums.max()), None)


def test_a_name_brings_its_amounts_and_nothing_else():
    practice = learn_practice(inputs_of("coating"))
    [link] = practice.links
    assert (link.key, link.columns) == ("paint", ("pigment", "binder"))
    assert (link.low + link.high) / 2 == pytest.approx(np.array([PAINTS[name] for name in sorted(PAINTS)]), abs=0.1)


def test_columns_that_a_model_drops_are_kept_where_others_need_them():
    assert list(learn_practice(inputs_of("compound"), used=["fibre"]).ranges) == ["resin", "filler", "fibre", "solvent"]
    assert "paint" in learn_practice(inputs_of("coating"), used=["binder"]).ranges


def test_it_survives_being_saved():
    practice = learn_practice(inputs_of("coating"))
    arrays = {}
    loaded = unpack(pack(practice, arrays), arrays)
    pd.testing.assert_frame_equal(loaded.rows, inputs_of("coating"), check_dtype=False)
    assert np.array_equal(loaded.links[0].low, practice.links[0].low)
