from dataclasses import replace

import numpy as np
import pytest

from millsight.explain.shapley import dispatch
from millsight.explain.shapley.agnostic import agnostic_shapley
from millsight.explain.shapley.game import Game
from millsight.forms import CompiledKernel, Kernel, NearlyAdditive, Rotated, Tilted

RNG = np.random.default_rng(0)
COMMON = {"centres": RNG.normal(size=(200, 5)), "weights": RNG.normal(size=(200, 2))}
AXES = RNG.normal(0, 0.4, (5, 5))
PARTS = {
    "smooth": CompiledKernel(**COMMON, intercept=np.zeros(2), rates=RNG.random(5)),
    "rough": NearlyAdditive(**COMMON, rates=RNG.random(5), shares=RNG.random(5)),
    "sharp": NearlyAdditive(**COMMON, rates=np.full(5, 100.0), shares=np.array([1, 1, 0.5, 0.1, 0])),
    "rotated": Rotated(**COMMON, axes=AXES),
    "overflowing": Rotated(**COMMON, axes=12 * AXES),
}
# One player has two columns, and another has none.
GAME = Game(
    rows=2 * RNG.normal(size=(3, 5)),
    background=RNG.normal(size=(105, 5)),
    players=np.array([0, 1, 1, 3, 4]),
    size=5,
    among=np.array([4, 0, 1]),
)


@pytest.mark.parametrize("most_players", [0, 10], ids=["quadrature", "enumeration"])
@pytest.mark.parametrize("name", PARTS)
def test_tilted_kernels_agree_with_evaluating_every_coalition(monkeypatch, name, most_players):
    monkeypatch.setattr(dispatch, "MAX_ENUMERATED_PLAYERS", most_players)
    monkeypatch.setattr(dispatch, "NANOSECONDS_PER_COALITION", 0)
    form = Tilted(np.array([0.5, -0.3, 0.2, 0.0, 0.1]), (PARTS[name],))
    game = replace(GAME, background=COMMON["centres"][:5]) if name == "overflowing" else GAME
    found, expected = dispatch.attribute(form, game), agnostic_shapley(form, game, coalitions=32, seed=0)
    assert np.abs(expected.values).max() > 0.01
    np.testing.assert_allclose(found.values, expected.values, atol=1e-9)
    np.testing.assert_allclose(found.pairs, expected.pairs, atol=1e-9)
    np.testing.assert_allclose(found.values.sum(axis=1), form(game.rows) - form(game.background).mean(axis=0))
    assert found.method == "kernel quadrature"


@pytest.mark.parametrize("power", [1, 2])
def test_the_compiled_kernel_is_the_plain_one(power):
    fields = COMMON | {"intercept": np.ones(2), "rates": np.linspace(0.1, 3, 5), "power": power}
    compiled, plain = CompiledKernel(**fields), Kernel(**fields)
    np.testing.assert_allclose(compiled(GAME.background), plain(GAME.background), atol=1e-11)
    found, expected = dispatch.attribute(compiled, GAME), dispatch.attribute(plain, GAME)
    np.testing.assert_allclose(found.values, expected.values, atol=1e-11)
