"""Test functions and a spring design, for judging samplers."""

import numpy as np


def sphere(z):
    return (z**2).sum(-1)


def rosenbrock(z):
    return (100 * (z[..., 1:] - z[..., :-1] ** 2) ** 2 + (z[..., :-1] - 1) ** 2).sum(-1)


def rastrigin(z):
    return (z**2 - 10 * np.cos(2 * np.pi * z) + 10).sum(-1)


def ackley(z):
    return 20 + np.e - 20 * np.exp(-0.2 * np.sqrt((z**2).mean(-1))) - np.exp(np.cos(2 * np.pi * z).mean(-1))


def griewank(z):
    return 1 + (z**2).sum(-1) / 4000 - np.cos(z / np.sqrt(np.arange(1, z.shape[-1] + 1))).prod(-1)


HALF_WIDTHS = {sphere: 100, rosenbrock: 30, rastrigin: 5.12, ackley: 32, griewank: 600}
SPRING_RANGES = {"wire": (0.05, 2), "coil": (0.25, 1.3), "turns": (2, 15)}
SPRING_OPTIMUM = 0.012665233


def shifted(function, seed, dimension=7):
    """The function over [-1, 1] in each coordinate, with its optimum moved to a random place."""
    shift = np.random.default_rng([seed, 1]).uniform(-0.8, 0.8, dimension)
    return lambda unit: function(HALF_WIDTHS[function] * (unit - shift))


def spring(wire, coil, turns):
    """The spring's weight. A design that breaks a constraint scores above every sound one, by how far it does."""
    shear = (4 * coil**2 - wire * coil) / (12566 * wire**3 * ((coil - wire) or 1e-12)) + 1 / (5108 * wire**2)
    excess = [
        1 - coil**3 * turns / (71785 * wire**4),
        1 - 140.45 * wire / (coil**2 * turns),
        (wire + coil) / 1.5 - 1,
        shear - 1,
    ]
    violation = sum(max(amount, 0) for amount in excess)
    return 100 + violation if violation else (turns + 2) * coil * wire**2
