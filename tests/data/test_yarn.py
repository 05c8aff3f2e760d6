import numpy as np
import pytest

from millsight.data import yarn

LAWS = [("strength", yarn.STRENGTH, yarn.true_strength), ("hairiness", yarn.HAIRINESS, yarn.true_hairiness)]


@pytest.fixture(scope="module")
def large():
    return yarn.simulate(20_000, seed=1)


def test_the_default_table_has_the_papers_shape_and_follows_its_seed():
    table = yarn.simulate()
    assert table.shape == (105, 32)
    assert table.equals(yarn.simulate()) and not table.equals(yarn.simulate(seed=1))
    assert all(table[name].between(*bounds).all() for name, bounds in yarn.RANGES.items())


@pytest.mark.parametrize(("outcome", "law", "truth"), LAWS)
def test_the_variance_is_shared_as_stated(large, outcome, law, truth):
    def unexplained(*columns):
        design = np.column_stack([np.ones(len(large)), large[list(law.straight)], *columns])
        return np.linalg.lstsq(design, large[outcome])[1][0] / len(large) / large[outcome].var()

    product = large[law.interaction[0]] * large[law.interaction[1]]
    hinge = (large[law.bend_column] - law.bend_at).clip(lower=0)
    noise = unexplained(product, hinge)
    assert noise == pytest.approx(0.05, abs=0.005)
    assert np.var(large[outcome] - truth(large)) / large[outcome].var() == pytest.approx(noise, abs=0.001)
    assert unexplained(hinge) - noise == pytest.approx(0.10, abs=0.01)
    assert unexplained(product) - noise == pytest.approx(0.10, abs=0.01)


@pytest.mark.parametrize(("outcome", "law", "truth"), LAWS)
def test_only_the_causes_act(large, outcome, law, truth):
    assert np.array_equal(truth(large[list(law.causes)]), truth(large))
    assert large[list(law.useless)].corrwith(large[outcome]).abs().max() < 0.03
    assert all(0.9 < large[copy].corr(large[source]) < 0.94 for copy, source in yarn.REDUNDANT.items())
