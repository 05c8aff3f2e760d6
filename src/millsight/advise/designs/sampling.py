"""A Latin hypercube over named ranges, as a sheet to fill in."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from millsight.advise.controls import MIN_STEPS, make_control
from millsight.advise.parsing import ControlSpec, StatedRange, parse_range, parse_specs, parse_values
from millsight.bundle.ranges import NumberRange
from millsight.errors import UserError
from millsight.tables.source import LIMITS

MAX_POLISHED_ROWS = 300  # Larger plans are even enough as they are drawn, and polishing them is slow.
MIN_STEPS_PER_ROW = 4  # So that rounding does not move a value out of its part of the range.


def latin_hypercube(ranges: ControlSpec, rows: int, seed: int = 0, targets: Sequence[str] = ()) -> pd.DataFrame:
    """Each range is cut into `rows` equal parts and each part is used once. Listed values are used equally often."""
    from scipy.stats import qmc

    specs = parse_specs(ranges)
    if not specs:
        raise UserError("Name at least one input and its range, such as speed=100:200.")
    if not isinstance(rows, int | np.integer) or not 1 <= rows <= LIMITS["rows"]:
        raise UserError(f"The number of rows must be a whole number from 1 to {LIMITS['rows']:,}, not {rows!r}.")
    for target in targets:
        if target in specs:
            raise UserError(f"{target!r} cannot be both an input and a result. Rename one.")

    polish = "random-cd" if 2 < rows <= MAX_POLISHED_ROWS and len(specs) > 1 else None
    sampler = qmc.LatinHypercube(len(specs), scramble=False, optimization=polish, seed=seeded_generator(seed))
    shares = sampler.random(rows)
    columns = {name: _column(name, spec, shares[:, j]) for j, (name, spec) in enumerate(specs.items())}
    return pd.DataFrame(columns | dict.fromkeys(targets, np.nan))


def seeded_generator(seed: int) -> np.random.Generator:
    """A generator from a seed that the user gave."""
    if seed < 0:
        raise UserError(f"The seed must be zero or more, not {seed}.")
    return np.random.default_rng(seed)


def _column(name: str, spec: object, shares: np.ndarray) -> np.ndarray | list[object]:
    """One input's settings, for numbers from 0 to 1."""
    lists_names = isinstance(spec, tuple | list) and all(isinstance(value, str) for value in spec)
    stated = None if lists_names else parse_range(name, spec)
    if stated is not None:
        return _range_column(name, stated, shares)
    values = parse_values(spec)
    if not name or not values or "" in values:
        raise UserError(f"Give each input a name and values, such as fibre=wool,cotton, not {name}={spec}.")
    return [values[position] for position in (shares * len(values)).astype(int)]


def _range_column(name: str, stated: StatedRange, shares: np.ndarray) -> np.ndarray:
    if not name or stated.low is None or stated.high is None:
        raise UserError(f"Give {name!r} a range as NAME=LOW:HIGH or NAME=LOW:HIGH:STEP, or values as NAME=A,B,C.")
    control = make_control(name, stated, NumberRange(low=stated.low, high=stated.high, whole=False))
    if stated.step is not None:
        _, last_step = control.step_range
        return control.snap(stated.low + stated.step * np.floor(shares * (last_step + 1)))
    steps_needed = MIN_STEPS_PER_ROW * len(shares)
    if steps_needed > MIN_STEPS:
        extra_decimals = math.ceil(math.log10(steps_needed / MIN_STEPS))
        control = replace(control, step=control.step / 10**extra_decimals)
    return control.spread(shares)
