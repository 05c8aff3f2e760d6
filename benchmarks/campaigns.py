"""Simulated campaigns with noisy results and a known optimum, and BoTorch as a planner for them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.stats import qmc

from millsight.data import nozzle

START, BATCH, ROUNDS = 10, 4, 5
TOTAL = 100


@dataclass(frozen=True, kw_only=True)
class Campaign:
    """`law` gives the true `result` and, if there is a `limit`, the true `other`, which must not exceed it."""

    ranges: dict[str, tuple[float, float]]
    law: Callable
    noise: Callable  # From the true outcomes to their standard deviations.
    sign: int = 1
    limit: float | None = None
    prices: dict[str, float] = field(default_factory=dict)  # If any, the factors add to 100 and cost at most `budget`.
    budget: float = 0.0

    @property
    def constraints(self):
        if not self.prices:
            return []
        cost = " + ".join(f"{price} * {name}" for name, price in self.prices.items())
        return [f"{' + '.join(self.ranges)} == {TOTAL}", f"{cost} <= {self.budget}"]

    def table(self, settings):
        return pd.DataFrame(np.atleast_2d(settings), columns=list(self.ranges))

    def hypercube(self, rows, rng):
        """For a mixture, the last part makes up the total, and the first feasible rows of a larger one are kept."""
        low, high = np.array(list(self.ranges.values())).T
        settings = qmc.scale(
            qmc.LatinHypercube(len(low), seed=rng).random(rows * (20 if self.prices else 1)), low, high
        )
        if self.prices:
            settings[:, -1] = TOTAL - settings[:, :-1].sum(axis=1)
        return self.table(settings[self.is_feasible(self.table(settings))][:rows])

    def is_feasible(self, table, slack=1e-4):
        settings = table[list(self.ranges)].to_numpy(float)
        low, high = np.array(list(self.ranges.values())).T
        is_inside = ((settings >= low - slack) & (settings <= high + slack)).all(axis=1)
        if not self.prices:
            return is_inside
        is_affordable = settings @ list(self.prices.values()) <= self.budget + slack
        return is_inside & is_affordable & (np.abs(settings.sum(axis=1) - TOTAL) <= slack)

    def measure(self, table, rng):
        true = pd.DataFrame(self.law(table))
        return table.join(true + self.noise(true) * rng.normal(size=true.shape))

    def replay(self, planner, seed):
        """Every planner gets the same start and the same noise."""
        rng = np.random.default_rng([seed, 2])
        runs = self.measure(self.hypercube(START, rng), rng)
        for _ in range(ROUNDS):
            planned = planner(self, runs, seed)[list(self.ranges)].reset_index(drop=True)
            assert len(planned) == BATCH and self.is_feasible(planned).all()
            runs = pd.concat([runs, self.measure(planned, rng)], ignore_index=True)
        return runs

    def merit(self, table):
        """The true result, signed so that more is better. A run that truly breaks the limit has none."""
        true = self.law(table)
        merit = self.sign * np.asarray(true["result"])
        return merit if self.limit is None else np.where(true["other"] <= self.limit, merit, 0.0)

    def optimum(self):
        """By SLSQP on the true law, from the best of many random settings."""
        tried = self.hypercube(2000, np.random.default_rng(0))
        rules = []
        if self.prices:
            rules.append({"type": "eq", "fun": lambda x: x.sum() - TOTAL})
            rules.append({"type": "ineq", "fun": lambda x: self.budget - x @ list(self.prices.values())})
        if self.limit is not None:
            rules.append({"type": "ineq", "fun": lambda x: self.limit - np.asarray(self.law(self.table(x))["other"])})

        def loss(x):
            return -self.sign * np.asarray(self.law(self.table(x))["result"])[0]

        starts = tried.to_numpy()[np.argsort(-self.merit(tried))[:3]]
        solve = partial(minimize, loss, method="SLSQP", bounds=list(self.ranges.values()), constraints=rules, tol=1e-10)
        return -min(solve(start).fun for start in starts)


HARTMANN_HEIGHTS = np.array([1.0, 1.2, 3.0, 3.2])
HARTMANN_RATES = np.array(
    [[10, 3, 17, 3.5, 1.7, 8], [0.05, 10, 17, 0.1, 8, 14], [3, 3.5, 1.7, 10, 17, 8], [17, 8, 0.05, 10, 0.1, 14]]
)
HARTMANN_CENTRES = 1e-4 * np.array(
    [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ]
)


def hartmann(seed):
    """Each seed shifts it by up to 0.14 along each axis, which keeps its peak inside the cube."""
    shift = np.random.default_rng([seed, 1]).uniform(-0.14, 0.14, 6)
    names = [f"x{j + 1}" for j in range(6)]

    def law(table):
        offsets = (table[names].to_numpy(float) - shift)[:, None] - HARTMANN_CENTRES
        return {"result": np.exp(-(HARTMANN_RATES * offsets**2).sum(axis=2)) @ HARTMANN_HEIGHTS}

    return Campaign(ranges=dict.fromkeys(names, (0.0, 1.0)), law=law, noise=lambda true: 0.1)


def least_flow(seed):
    return Campaign(
        ranges=nozzle.RANGES,
        law=lambda table: {"result": nozzle.true_flow(table)},
        noise=lambda true: nozzle.NOISE * true,
        sign=-1,
    )


def blend_strength(t):
    """Scheffé's quadratic, less what too little or too much hardener for the resin costs."""
    straight = 0.55 * t.resin + 0.25 * t.filler + 0.6 * t.fibre + 0.3 * t.hardener + 0.1 * t.solvent
    blending = 0.018 * t.resin * t.fibre + 0.03 * t.filler * t.solvent - 0.012 * t.filler * t.fibre
    return {"result": straight + blending - 12 * np.log(t.hardener / t.resin / 0.25) ** 2}


def mixture(seed):
    return Campaign(
        ranges={"resin": (20, 60), "fibre": (0, 35), "hardener": (4, 20), "solvent": (0, 20), "filler": (0, 50)},
        law=blend_strength,
        noise=lambda true: 1.0,
        prices={"resin": 3, "fibre": 6, "hardener": 4, "solvent": 1, "filler": 0.5},
        budget=300,
    )


def reaction(t):
    """A turns into B, and B into an impurity. The result is the yield of B."""
    warmth = 1 / 353 - 1 / (t.temperature + 273)
    forming = 0.03 * np.exp(5000 * warmth) * t.catalyst**0.7 * t.ratio / (1 + 0.3 * t.ratio**2)
    spoiling = 0.002 * np.exp(8000 * warmth) * (0.6 + 0.4 * t.catalyst) * t.ratio
    left = np.exp(-forming * t.time)
    formed = forming / (forming - spoiling) * (np.exp(-spoiling * t.time) - left)
    return {"result": 100 * formed, "other": 100 * (1 - left - formed)}


def two_outcomes(seed):
    return Campaign(
        ranges={"temperature": (50, 110), "time": (10, 120), "catalyst": (0.5, 3), "ratio": (0.8, 3)},
        law=reaction,
        noise=lambda true: np.array([1.5, 0.3]),
        limit=5.0,
    )


CAMPAIGNS = {"nozzle": least_flow, "Hartmann-6": hartmann, "mixture": mixture, "two outcomes": two_outcomes}


def plan_with_botorch(campaign, runs, seed):
    """Its default model and acquisition, and the restarts of its tutorials."""
    import torch
    from botorch.acquisition.logei import qLogNoisyExpectedImprovement
    from botorch.acquisition.objective import GenericMCObjective
    from botorch.fit import fit_gpytorch_mll
    from botorch.models import SingleTaskGP
    from botorch.optim import optimize_acqf
    from gpytorch.mlls import ExactMarginalLogLikelihood

    torch.manual_seed(1000 * seed + len(runs))
    low, high = np.array(list(campaign.ranges.values()), dtype=float).T
    X = torch.tensor((runs[list(campaign.ranges)].to_numpy(float) - low) / (high - low)).clamp(0, 1)
    Y = torch.tensor(runs.drop(columns=list(campaign.ranges)).to_numpy(float))
    Y[:, 0] *= campaign.sign
    model = SingleTaskGP(X, Y)
    fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
    outcomes = {}
    if campaign.limit is not None:
        outcomes["objective"] = GenericMCObjective(lambda samples, X=None: samples[..., 0])
        outcomes["constraints"] = [lambda samples: samples[..., 1] - campaign.limit]
    rules = {}
    if campaign.prices:
        columns = torch.arange(len(low))
        prices = np.array(list(campaign.prices.values()))
        rules["equality_constraints"] = [(columns, torch.tensor(high - low), TOTAL - low.sum())]
        rules["inequality_constraints"] = [
            (columns, torch.tensor(prices * (low - high)), prices @ low - campaign.budget)
        ]

        def uniform_starts(n_batches, q, seed):
            """Its own sampler of the region draws from the same distribution, but takes most of its time."""
            rng = np.random.default_rng(seed)
            starts = rng.permutation(campaign.hypercube(n_batches * q, rng).to_numpy())
            return torch.tensor((starts - low) / (high - low)).reshape(n_batches, q, -1)

        rules["generator"] = uniform_starts
    cube = torch.tensor([[0.0], [1.0]], dtype=torch.double).repeat(1, len(low))
    acquisition = qLogNoisyExpectedImprovement(model, X, **outcomes)
    unit, _ = optimize_acqf(acquisition, cube, q=BATCH, num_restarts=10, raw_samples=512, **rules)
    return campaign.table(low + unit.numpy() * (high - low))
