import numpy as np
import pytest

from millsight.data import carpet


def test_the_seed_fixes_a_table_with_blanks_and_outliers():
    table = carpet.simulate(100)
    assert table.equals(carpet.simulate(100)) and not table.equals(carpet.simulate(100, seed=1))
    assert table["ash (%)"].isna().mean() > 0.55 > table["grease (%)"].isna().mean() > 0
    useless = table[list(carpet.USELESS)]
    assert (useless > 5 * useless.median()).any(axis=None)


def test_the_true_risk_is_the_chance_of_a_defect_and_ignores_the_useless_columns():
    table = carpet.simulate(4000)
    risk = carpet.true_risk(table)
    off = table.drop_duplicates("batch")["grade"].to_numpy() == carpet.DEFECT
    for band in (risk < 0.1, (risk >= 0.1) & (risk < 0.6), risk >= 0.6):
        assert off[band].mean() == pytest.approx(risk[band].mean(), abs=0.04)
    assert np.array_equal(carpet.true_risk(table.drop(columns=[*carpet.USELESS, "grade"])), risk)
