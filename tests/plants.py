"""Simulated tables of many shapes, whose truth is known. The target is always `y`."""

from itertools import product

import numpy as np
import pandas as pd

from millsight.analysis.analysis import analyse_table
from millsight.dataset.dataset import Roles

ERRORS = ("normal", "heavy", "skewed", "growing", "by product")
PRODUCTS = ("A", "B", "C", "D")


def trained(table, model, target="y", **roles):
    """The whole analysis, as `train` makes it, with no store."""
    return analyse_table(table, Roles(target, **roles), model)


def inputs(rows, rng):
    """Two to eight standardised columns, which may be skewed or rounded."""
    X = rng.normal(size=(rows, rng.integers(2, 9)))
    skewed = rng.random(X.shape[1]) < 0.25
    X[:, skewed] = (np.exp(0.7 * X[:, skewed]) - 1.28) / 1.01
    return X.round(rng.choice([1, 2, 3]))


def framed(X, y):
    return pd.DataFrame(X, columns=[f"x{j + 1}" for j in range(X.shape[1])]).assign(y=np.round(y, 2))


def law(X):
    return 50 + 2 * X[:, 0] + np.sin(1.5 * X[:, 1]) + 0.4 * X[:, 0] * X[:, 1]


def drifting(rows, seed):
    rng = np.random.default_rng(seed)
    X = inputs(rows, rng)
    time = np.linspace(0, 1, rows)
    drifts = [
        rng.normal(size=rows).cumsum(),
        time,
        rng.normal(size=8).cumsum()[np.sort(rng.integers(8, size=rows))],
        np.sin(2 * np.pi * (rng.uniform(1, 2.5) * time + rng.random())),
    ]
    drift = drifts[seed % 4] / drifts[seed % 4].std()
    sensors = rng.normal(size=(rows, 5 * (seed // 4 % 2))).cumsum(axis=0).round(1)
    return framed(np.hstack([X, sensors]), law(X) + rng.uniform(0.5, 2) * drift + rng.normal(0, 0.7, rows))


def merely_sorted(rows, seed):
    rng = np.random.default_rng(seed)
    X = inputs(rows, rng)
    kind = seed // 5 % 7
    if kind == 6:
        levels = rng.permutation(np.linspace(-2, 2, max(3, round(rows ** (1 / 3)))))
        X = np.array(list(product(levels, repeat=3))).round(2)
    if kind == 3:
        X[:, 0] = X[:, 0].round()
    line = rng.integers(5, size=len(X))
    effect = rng.normal(0, 2, 5)[line] + 0.3 * line * X[:, 0]
    has_products = kind in (4, 5)
    mean = law(X) + effect if has_products else law(X)
    table = framed(X, mean + rng.normal(0, rng.choice([0.05, 0.7]), len(X)))
    if has_products:
        table.insert(0, "product", np.array(list("ABCDE"))[line])
    keys = [["y"], ["x1"], ["x2"], ["x1", "x2"], ["product"], ["product", "x1"], []][kind]
    return table.sort_values(keys, ascending=seed % 3 > 0, ignore_index=True)


def with_r2(rows, r2, seed):
    """`x1` explains this share of the variance. Lots are absent, even, very uneven, or include a far one."""
    rng = np.random.default_rng(seed)
    X = inputs(rows, rng)[:, :3]
    kind = seed // 5 % 5
    shares = 1 / np.arange(1, 21) ** 1.3
    lots = [np.arange(rows), np.arange(rows) // 4, rng.choice(20, rows, p=shares / shares.sum())][min(kind, 2)]
    if kind == 3:
        lots = np.where(rng.random(rows) < 0.45, 0, 1 + np.arange(rows) // 3)
    if kind == 4:
        X[lots == rng.choice(lots), 0] += 6
    X[:, 0] = ((X[:, 0] - X[:, 0].mean()) / X[:, 0].std()).round(3)
    noise = rng.standard_t(rng.choice([4, 30]), rows) + 0.5 * rng.normal(size=rows + 20)[lots]
    table = framed(X, 50 + np.sqrt(r2) * X[:, 0] + np.sqrt(1 - r2) * noise / noise.std())
    return table.assign(lot=[f"L{lot}" for lot in lots]) if kind else table


def uneven(rows, seed):
    """Four products, of which the last is rare, and blanks in the strongest input."""
    rng = np.random.default_rng(seed)
    X = inputs(rows, rng)
    line = rng.choice(4, rows, p=[0.45, 0.3, 0.17, 0.08])
    mean = 20 + 3 * X[:, 0] + X[:, 1] + rng.normal(0, 2, 4)[line]
    noise = {
        "normal": rng.normal(size=rows),
        "heavy": rng.standard_t(3, rows),
        "skewed": rng.lognormal(0, 0.8, rows),
        "growing": rng.normal(size=rows) * np.exp((mean - 20) / 6).clip(max=6),
        "by product": rng.normal(size=rows) * np.array([0.5, 1, 2.5, 1])[line],
    }[ERRORS[seed // 5 % 5]]
    X[rng.random(rows) < rng.choice([0.02, 0.1]), 0] = np.nan
    return framed(X, mean + noise).assign(product=np.array(PRODUCTS)[line])


def mixture(rows, seed):
    """A table of rounded recipes, and 500 other valid recipes, which reach the corners."""
    rng = np.random.default_rng(seed)
    parts = rng.integers(3, 7)
    total, decimals = [(1, 2), (100, 0), (100, 1)][seed % 3]
    shares = rng.dirichlet(np.full(parts, rng.choice([0.7, 2.0])), rows)
    pairs = np.triu(rng.normal(0, 60, (parts, parts)), 1)
    y = 60 + shares @ rng.normal(0, 15, parts) + np.sum(shares @ pairs * shares, axis=1)
    y += 25 * np.exp(-np.square(shares - shares[0]).sum(axis=1) / 0.05)
    table = framed((total * shares).round(decimals), y + rng.normal(0, rng.choice([0.1, 1, 4]), rows))
    recipes = np.vstack([np.eye(parts), rng.dirichlet(np.ones(parts), 500)])
    return table, framed((total * recipes).round(decimals), np.zeros(len(recipes))).drop(columns="y")
