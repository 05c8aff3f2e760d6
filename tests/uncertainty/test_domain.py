import numpy as np
import pandas as pd
import pytest

from millsight.portable import pack, unpack
from millsight.preparation.encoder import Preparation
from millsight.uncertainty.domain_learning import learn_domain


def rows(count, width, seed, noise=0.25):
    """`x1` follows `x0`."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(count, width))
    X[:, 1] = X[:, 0] + noise * X[:, 1]
    return pd.DataFrame(X).add_prefix("x").assign(line=rng.choice(["a", "b"], count))


def checker(table):
    encoder = Preparation().learn(table)
    domain = learn_domain(encoder, encoder.codes(table))

    def check(new):
        codes = encoder.codes(new)
        strange = domain.novelty(codes, encoder.expand(codes)) > 1
        return strange.mean(), set(domain.explain_novelty(encoder, codes[strange]))

    return check


@pytest.mark.parametrize("width", [3, 30, 200])
def test_few_ordinary_rows_are_flagged_and_most_spoilt_ones(width):
    check, new = checker(rows(300, width, 0)), rows(1500, width, 1)
    assert 0.003 < check(new)[0] < 0.045
    assert check(new.assign(x2=-7.0))[0] == 1
    assert check(new[new.x0.abs() > 1].assign(x1=lambda table: -table.x1))[0] > 0.95


@pytest.mark.parametrize("width", [2, 8, 60])
def test_the_quick_test_clears_no_row_that_is_flagged_alone(width):
    table = rows(300, width, 0)
    encoder = Preparation().learn(table)
    domain = learn_domain(encoder, encoder.codes(table))
    new = rows(400, width, 1, noise=0.4).assign(x0=lambda new: (1.2 * new.x0).mask(new.index % 50 == 1))
    codes = encoder.codes(new.assign(line=new.line.mask(new.index % 40 == 0, "c")))
    alone = [domain.novelty(row[None], encoder.expand(row[None]))[0] for row in codes]
    np.testing.assert_allclose(domain.novelty(codes, encoder.expand(codes)), alone, rtol=1e-4)
    assert 0.05 < np.mean(np.array(alone) > 1) < 0.6


def test_a_domain_is_saved_under_the_formats_own_keys():
    table = rows(100, 4, 0)
    encoder = Preparation().learn(table)
    domain = learn_domain(encoder, encoder.codes(table))
    arrays = {}
    document = pack(domain, arrays)
    keys = "low high reach centre spread bulk ties pairs reference limits never_blank mixtures"
    assert " ".join(document["fields"]) == keys
    new = rows(60, 4, 1, noise=2)
    novelty = domain.novelty(encoder.codes(new), encoder(new))
    assert 0 < np.mean(novelty > 1) < 1
    np.testing.assert_array_equal(unpack(document, arrays).novelty(encoder.codes(new), encoder(new)), novelty)


def test_the_inputs_at_fault_are_named():
    check, usual = checker(rows(300, 8, 0)), rows(1, 8, 0).assign(**{f"x{j}": 0.0 for j in range(8)})
    assert check(usual) == (0, set())
    assert check(usual.assign(x3=np.nan))[1] == {"x3 is blank, as it never was in training"}
    assert check(usual.assign(x4=9.0))[1] == {"x4 is outside the training range"}
    assert check(usual.assign(line="c"))[1] == {"line is an unseen category"}
    assert check(usual.assign(x0=1.5, x1=-1.5))[1] <= {f"an unusual combination of {n}" for n in ("x0, x1", "x1, x0")}


def test_blanks_are_ordinary_where_training_had_them_scattered():
    def gappy(count, seed):
        table = rows(count, 40, seed).drop(columns=["x1", "line"])
        return table.mask(np.random.default_rng(seed).random(table.shape) < 0.01)

    assert gappy(100, 0).notna().all().sum() > 5
    assert checker(gappy(100, 0))(gappy(1000, 1))[0] < 0.05


def test_a_tight_tie_is_held_tightly():
    check, new = checker(rows(300, 8, 0, noise=0.02)), rows(500, 8, 1, noise=0.02)
    assert check(new.assign(x0=0.2, x1=-0.2))[0] == 1


def test_columns_that_spike_do_not_hide_faults_in_the_others():
    def spiky(count, seed):
        spikes = np.random.default_rng(seed).pareto(0.7, (count, 12))
        return rows(count, 5, seed).join(pd.DataFrame(spikes).add_prefix("spike"))

    check, new = checker(spiky(200, 0)), spiky(1000, 1)
    assert check(new)[0] < 0.07 and check(new.assign(x3=7.0))[0] == 1


def test_a_gap_between_clusters_is_out_of_range():
    angle = np.random.default_rng(0).uniform(0, 2 * np.pi, 300)
    check = checker(pd.DataFrame({"a": np.cos(angle), "b": np.sin(angle)}))
    assert check(pd.DataFrame({"a": [0.0, 0.6], "b": [0.0, 0.8]}))[0] == 0.5


def test_a_sensor_that_the_model_relies_on_is_watched_however_it_spikes():
    def spiky(count, seed):
        return pd.DataFrame(np.random.default_rng(seed).lognormal(0, 1.2, (count, 200))).add_prefix("s")

    table, new = spiky(600, 0), spiky(1000, 1)
    encoder = Preparation().learn(table)
    domain = learn_domain(encoder, encoder.codes(table), importance=1 / np.arange(1, 201))

    def flagged(rows):
        return np.mean(domain.novelty(encoder.codes(rows), encoder(rows)) > 1)

    assert flagged(new) < 0.04
    assert all(flagged(new[:5].assign(**{name: 1.5 * table[name].max()})) == 1 for name in table.columns[:15])
