"""A Latin hypercube over named ranges, as a sheet to fill in."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from millsight.advise.controls import LEAST_STEPS, Settings, bounds_of, control, listed, named
from millsight.errors import UserError
from millsight.tables.source import LIMITS

POLISHED_ROWS = 300  # Larger plans are even enough as they are drawn, and polishing them is slow.


def latin_hypercube(ranges: Settings, rows: int, seed: int = 0, targets: Sequence[str] = ()) -> pd.DataFrame:
    """Each range is cut into `rows` equal parts and each part is used once. Listed values are used equally often."""
    from scipy.stats import qmc

    said = named(ranges)
    if not said:
        raise UserError("Name at least one input and its range, such as speed=100:200.")
    if not isinstance(rows, int | np.integer) or not 1 <= rows <= LIMITS["rows"]:
        raise UserError(f"The number of rows must be a whole number from 1 to {LIMITS['rows']:,}, not {rows!r}.")
    if clash := [name for name in targets if name in said]:
        raise UserError(f"{clash[0]!r} cannot be both an input and a result. Rename one.")
    polish = "random-cd" if 2 < rows <= POLISHED_ROWS and len(said) > 1 else None
    shares = qmc.LatinHypercube(len(said), scramble=False, optimization=polish, seed=generator(seed)).random(rows)
    columns = {name: _column(name, said[name], column) for name, column in zip(said, shares.T, strict=True)}
    return pd.DataFrame(columns | dict.fromkeys(targets, np.nan))


def generator(seed: int) -> np.random.Generator:
    if seed < 0:
        raise UserError(f"The seed must be zero or more, not {seed}.")
    return np.random.default_rng(seed)


def _column(name: str, said: Any, shares: np.ndarray) -> Any:
    names = isinstance(said, tuple | list) and all(isinstance(value, str) for value in said)
    if names or (parts := bounds_of(name, said)) is None:
        if not name or not (values := listed(said)) or "" in values:
            raise UserError(f"Give each input a name and values, such as fibre=wool,cotton, not {name}={said}.")
        return [values[k] for k in (shares * len(values)).astype(int)]
    low, high, step = parts
    if not name or low is None or high is None:
        raise UserError(f"Give {name!r} a range as NAME=LOW:HIGH or NAME=LOW:HIGH:STEP, or values as NAME=A,B,C.")
    made = control(name, parts, {"low": low, "high": high, "whole": False})
    if step is not None:
        return made.snap(low + step * np.floor(shares * (made.steps[1] + 1)))
    if 4 * len(shares) > LEAST_STEPS:  # Rounding must not move a value out of its part.
        made = replace(made, step=made.step / 10 ** math.ceil(math.log10(4 * len(shares) / LEAST_STEPS)))
    return made.spread(shares)
