import numpy as np
import pandas as pd
import pytest

from millsight.data import nozzle


def test_the_flow_spans_the_papers_range():
    assert nozzle.true_flow(pd.DataFrame(nozzle.RANGES)) == pytest.approx([2, 57], abs=0.3)


def test_the_designs_are_a_latin_hypercube_with_two_percent_noise():
    table = nozzle.simulate()
    assert table.shape == (110, 6) and table.equals(nozzle.simulate())
    for name, (low, high) in nozzle.RANGES.items():
        unit = (np.sort(table[name]) - low) / (high - low)
        assert np.abs(unit - (np.arange(110) + 0.5) / 110).max() < 0.015
    assert np.std(table["flow"] / nozzle.true_flow(table)) == pytest.approx(0.02, abs=0.004)


def test_the_holes_and_the_cone_dominate():
    table = nozzle.simulate(20_000)
    strength = table.drop(columns="flow").corrwith(table["flow"]).abs()
    assert strength[list(nozzle.CAUSES)].min() > 0.3 > 0.06 > strength[[nozzle.INLET, nozzle.PIPE]].max()
