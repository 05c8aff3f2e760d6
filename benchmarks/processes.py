"""Simulated processes with known laws, by which advice is judged.

Each has its own test of what its plant can run, written from the simulator and not from anything that is learned.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

from millsight.analysis.analysis import analyse_table
from millsight.data import nozzle
from millsight.dataset.dataset import Roles
from millsight.models import AutoClassifier, AutoRegressor

GOOD = "pass"
DEFECT = "fail"
NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(31)


@dataclass(frozen=True)
class Quantity:
    """A law, the standard deviation about it, and its limits. `shared` is its loading on the batch's common noise."""

    law: Callable
    noise: float
    low: float | None = None
    high: float | None = None
    shared: float = 0.0

    def draw(self, table, common, rng):
        own = np.sqrt(1 - self.shared**2) * rng.normal(size=len(table))
        return np.round(self.mean(table) + self.noise * (self.shared * common + own), 3)

    def mean(self, table):
        return np.asarray(self.law(table), dtype=float)

    def holds(self, table):
        """Whether the noise-free law meets the limits."""
        low, high = self.ends
        return (self.mean(table) >= low) & (self.mean(table) <= high)

    def chance_given(self, table, common):
        """(rows, values of the common noise)."""
        centre = self.mean(table)[:, None] + self.noise * self.shared * common
        spread = self.noise * np.sqrt(1 - self.shared**2)
        low, high = self.ends
        return ndtr((high - centre) / spread) - ndtr((low - centre) / spread)

    @property
    def ends(self):
        return -np.inf if self.low is None else self.low, np.inf if self.high is None else self.high


@dataclass(frozen=True)
class Grade:
    """Pass or fail. Its law is the chance of failing."""

    law: Callable
    low = None
    high = None

    def draw(self, table, common, rng):
        return np.where(rng.random(len(table)) < self.mean(table), DEFECT, GOOD)

    def mean(self, table):
        return np.asarray(self.law(table), dtype=float)

    def holds(self, table):
        """Whether a pass is likelier than not."""
        return self.mean(table) < 0.5

    def chance_given(self, table, common):
        return np.tile(1 - self.mean(table)[:, None], len(common))


def anything(table):
    return np.ones(len(table), dtype=bool)


@dataclass(frozen=True, kw_only=True, eq=False)
class Process:
    """`inputs(rows, rng)` draws production's settings, and `can_run(table)` says which rows the plant could run."""

    inputs: Callable
    outcomes: dict[str, Quantity | Grade]  # The first is the main one.
    controls: tuple[str, ...]
    rows: int = 200
    prices: dict[str, float] = field(default_factory=dict)
    constraints: tuple[str, ...] = ()
    can_run: Callable = anything

    def simulate(self, rows=None, seed=0):
        rng = np.random.default_rng(seed)
        table = self.inputs(rows or self.rows, rng)
        common = rng.normal(size=len(table))
        return table.assign(**{name: outcome.draw(table, common, rng) for name, outcome in self.outcomes.items()})

    def chance(self, table, targets=None):
        """The true chance that each row meets the limits of all these outcomes, or of every one."""
        chances = [self.outcomes[name].chance_given(table, NODES) for name in targets or self.outcomes]
        return np.prod(chances, axis=0) @ WEIGHTS / WEIGHTS.sum()

    def cost(self, table):
        return sum(price * table[name].to_numpy(float) for name, price in self.prices.items())

    def train(self, target, seed=0, model=None):
        """The default model of one outcome, unless another is given."""
        is_grade = isinstance(self.outcomes[target], Grade)
        others = tuple(name for name in self.outcomes if name != target)
        roles = Roles(target, others, defect=DEFECT if is_grade else None)
        default = AutoClassifier() if is_grade else AutoRegressor()
        return analyse_table(self.simulate(seed=seed), roles, default if model is None else model).bundle


def uniform(rows, rng, **ranges):
    """Each range is its low end, its high end and its decimals."""
    return pd.DataFrame({name: rng.uniform(low, high, rows).round(k) for name, (low, high, k) in ranges.items()})


PARTS = ["resin", "filler", "fibre", "solvent"]


def compound_inputs(rows, rng):
    parts = (100 * rng.dirichlet([6, 5, 4, 3], rows)).round(1)
    parts[:, 0] = (100 - parts[:, 1:].sum(axis=1)).round(1)
    return pd.DataFrame(parts, columns=PARTS).join(uniform(rows, rng, cure=(120, 180, 0), humidity=(30, 70, 0)))


def compound_strength(t):
    return 0.5 * t.resin + 0.2 * t.filler + 0.5 * t.fibre + 0.02 * t.resin * t.fibre - 6 * ((t.cure - 155) / 30) ** 2


def compound_viscosity(t):
    return 30 + 0.4 * t.filler + 0.6 * t.fibre - 0.7 * t.solvent


def steel_inputs(rows, rng):
    """Hardening is optional, the valve is shut or open, and the flow meter once read zero."""
    table = uniform(rows, rng, carbon=(0.2, 0.6, 2), hardening=(825, 900, 0), soak=(20, 60, 0), flow=(4400, 4900, 0))
    table.loc[rng.random(rows) < 0.3, ["hardening", "soak"]] = 30, 0
    table["valve"] = rng.choice([0, 0.1], rows)
    table.loc[rows // 2, "flow"] = 0
    return table


def steel_strength(t):
    hardened = 130 + 2 * t.soak - 60 * ((t.hardening - 860) / 40) ** 2
    return 400 + 500 * t.carbon + np.where(t.hardening > 800, hardened, 0) + 250 * t.valve


def steel_can_run(t):
    is_skipped = (t.hardening == 30) & (t.soak == 0)
    is_hardened = t.hardening.between(825, 900) & t.soak.between(20, 60)
    return ((is_skipped | is_hardened) & t.valve.isin([0, 0.1]) & t.flow.between(4400, 4900)).to_numpy()


def weld_inputs(rows, rng):
    return uniform(
        rows, rng, power=(100, 400, 0), speed=(500, 1500, 0), gas=(5, 20, 1), gap=(0, 0.3, 2), room=(15, 30, 1)
    )


def weld_risk(t):
    """Too little energy, too much, too little gas and too wide a gap each spoil a weld alone."""
    energy = np.log(t.power / t.speed / 0.25)
    causes = [(-0.5 - energy) / 0.06, (energy - 0.55) / 0.06, (7 - t.gas) / 0.5, (t.gap - 0.28) / 0.008]
    return 1 - 0.98 * np.prod([1 - 0.95 * expit(cause) for cause in causes], axis=0)


MASSES = ["cement", "slag", "water", "plasticiser", "gravel", "sand"]


def concrete_inputs(rows, rng):
    """Sand makes up a cubic metre, whose mass is nearly fixed."""
    table = uniform(
        rows,
        rng,
        cement=(200, 420, 0),
        slag=(0, 160, 0),
        water=(150, 220, 0),
        plasticiser=(2, 14, 1),
        gravel=(850, 1100, 0),
    )
    table["sand"] = (rng.uniform(2300, 2400, rows) - table.sum(axis=1)).round()
    return table


def concrete_strength(t):
    return 26 * ((t.cement + 0.6 * t.slag) / t.water - 0.5) + 0.2 * t.plasticiser


def concrete_flow(t):
    return 55 + 0.45 * (t.water - 185) + 9 * np.log(t.plasticiser / 7) - 0.03 * (t.gravel - 975) - 0.03 * t.slag


PAINTS = {"matt": (12, 30), "satin": (8, 38), "gloss": (5, 45), "primer": (18, 26)}  # Pigment and binder.


def coating_inputs(rows, rng):
    """Each named paint has its own amounts, dosed to within 0.2."""
    paint = rng.choice(list(PAINTS), rows)
    amounts = np.array([PAINTS[name] for name in paint]) + rng.uniform(-0.2, 0.2, (rows, 2)).round(1)
    table = pd.DataFrame({"paint": paint, "pigment": amounts[:, 0].round(1), "binder": amounts[:, 1].round(1)})
    return table.join(uniform(rows, rng, oven=(140, 200, 0), line=(10, 30, 1))).assign(
        coats=rng.choice([1, 2, 4], rows)
    )


def coating_adhesion(t):
    bake = (t.oven - 140) / 60 - (t.line - 10) / 40
    return 20 + 0.6 * t.binder + 0.5 * t.pigment + 16 * bake - 10 * bake**2 + 3 * np.log2(t.coats)


def coating_can_run(t):
    amounts = np.array([PAINTS[name] for name in t.paint]).reshape(-1, 2)
    is_dosed = (np.abs(t[["pigment", "binder"]].to_numpy(float) - amounts) < 0.2001).all(axis=1)
    return is_dosed & t.coats.isin([1, 2, 4]).to_numpy()


def moulding_inputs(rows, rng):
    """Thirty inputs, of which six matter."""
    settings = uniform(
        rows, rng, barrel=(200, 260, 0), mould=(30, 80, 0), pressure=(40, 100, 1), hold=(2, 10, 1), cooling=(8, 30, 1)
    )
    sensors = pd.DataFrame(rng.normal(50, 5, (rows, 24)).round(1)).add_prefix("sensor ")
    return settings.assign(moisture=rng.normal(0.1, 0.02, rows).round(3)).join(sensors)


def moulding_strength(t):
    return (
        50
        - 6 * ((t.barrel - 235) / 30) ** 2
        + 0.08 * (t.mould - 55)
        + 0.1 * (t.pressure - 70)
        - 60 * (t.moisture - 0.1)
    )


def moulding_shrinkage(t):
    return 1.5 - 0.008 * (t.pressure - 70) - 0.35 * np.log(t.hold / 5) + 0.004 * (t.barrel - 230)


def moulding_warp(t):
    return 0.3 + 1.2 * np.exp(-t.cooling / 12) + 0.006 * (t.mould - 55) + 0.002 * (t.pressure - 70)


PROCESSES = {
    "compound": Process(
        inputs=compound_inputs,
        outcomes={
            "strength": Quantity(compound_strength, noise=2.0, low=48, shared=0.7),
            "viscosity": Quantity(compound_viscosity, noise=2.0, low=35, high=50, shared=0.7),
        },
        controls=(*PARTS, "cure"),
        prices={"resin": 3.0, "filler": 0.5, "fibre": 5.0, "solvent": 1.0},
        can_run=lambda t: np.abs(t[PARTS].to_numpy(float).sum(axis=1) - 100) < 1e-6,
    ),
    "steel": Process(
        inputs=steel_inputs,
        outcomes={"strength": Quantity(steel_strength, noise=15.0, low=780)},
        controls=("hardening", "soak", "valve"),
        prices={"carbon": 100.0, "hardening": 0.02, "soak": 0.5},
        can_run=steel_can_run,
    ),
    "weld": Process(
        inputs=weld_inputs,
        outcomes={"grade": Grade(weld_risk)},
        controls=("power", "speed", "gas"),
        rows=300,
        prices={"power": 0.02, "gas": 0.5},
    ),
    "concrete": Process(
        inputs=concrete_inputs,
        outcomes={
            "strength": Quantity(concrete_strength, noise=2.5, low=40, shared=0.6),
            "flow": Quantity(concrete_flow, noise=3.5, low=45, high=70, shared=-0.6),
        },
        controls=("cement", "water", "plasticiser", "sand"),
        rows=120,
        prices={"cement": 0.11, "slag": 0.05, "plasticiser": 1.5, "gravel": 0.012, "sand": 0.01},
        constraints=("water / cement <= 0.6",),
        can_run=lambda t: t[MASSES].sum(axis=1).between(2299, 2401).to_numpy(),
    ),
    "coating": Process(
        inputs=coating_inputs,
        outcomes={"adhesion": Quantity(coating_adhesion, noise=1.5, low=52)},
        controls=("paint", "pigment", "binder", "oven", "coats"),
        rows=150,
        prices={"pigment": 0.4, "binder": 0.3, "oven": 0.05, "coats": 3.0},
        can_run=coating_can_run,
    ),
    "moulding": Process(
        inputs=moulding_inputs,
        outcomes={
            "strength": Quantity(moulding_strength, noise=1.0, low=47, shared=0.5),
            "shrinkage": Quantity(moulding_shrinkage, noise=0.06, high=1.5, shared=-0.5),
            "warp": Quantity(moulding_warp, noise=0.04, high=0.65, shared=-0.5),
        },
        controls=("barrel", "mould", "pressure", "hold", "cooling"),
        prices={"barrel": 0.02, "pressure": 0.03, "hold": 0.4, "cooling": 0.4},
    ),
    "nozzle": Process(
        inputs=lambda rows, rng: nozzle.simulate(rows, int(rng.integers(2**31))).drop(columns="flow"),
        outcomes={"flow": Quantity(nozzle.true_flow, noise=0.4, low=20, high=25)},
        controls=nozzle.CAUSES,
        rows=110,
        prices={nozzle.LARGE_HOLE: 10.0, nozzle.SMALL_HOLE: 15.0, nozzle.CONE: 0.3},
    ),
}
