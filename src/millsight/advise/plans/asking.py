"""What the user asks of a plan, and the factors that it may vary."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np

from millsight.advise.controls import Control, make_control
from millsight.advise.parsing import ControlSpec, parse_range, parse_specs, parse_values
from millsight.bundle.ranges import NumberRange
from millsight.errors import UserError
from millsight.preparation.encoder import text_of
from millsight.tables.source import LIMITS
from millsight.wording import series

Kind = Literal["space", "factorial", "screening", "surface", "mixture"]
Shape = Literal["faced", "rotatable", "box-behnken"]
PLAIN_NUMBER = r"[-+]?(0|[1-9]\d*)?(\.\d+)?([eE][-+]?\d{1,2})?"  # With a leading zero, digits are a name.
MAX_BLOCKS = 100


@dataclass(frozen=True, kw_only=True)
class Wishes:
    """`rows` counts every run of the sheet: `replicates` copies of the basic plan, and then the centre points."""

    ranges: ControlSpec
    rows: int | None = None
    kind: Kind | None = None
    shape: Shape | None = None  # Of a response surface design.
    total: float | None = None  # Of a mixture's parts.
    constraints: str | Iterable[str] = ()
    centre_points: int | None = None
    replicates: int = 1
    blocks: int = 1
    targets: Sequence[str] = ()  # Each gets an empty column.
    seed: int = 0

    def check(self) -> None:
        """Refuse counts and choices that no plan can have."""
        most = LIMITS["rows"]
        _check_count("rows", self.rows, least=1, most=most)
        _check_count("centre points", self.centre_points, least=0, most=most)
        _check_count("replicates", self.replicates, least=1, most=most)
        _check_count("blocks", self.blocks, least=1, most=MAX_BLOCKS)
        for meaning, value, known in (("kind", self.kind, get_args(Kind)), ("shape", self.shape, get_args(Shape))):
            if value is not None and value not in known:
                raise UserError(f"A plan's {meaning} is one of {series(known)}, not {value!r}.")
        if self.shape is not None and self.kind != "surface":
            raise UserError("Only a plan of the kind 'surface' has a shape.")
        if self.total is not None and (self.kind != "mixture" or not 0 < self.total < math.inf):
            raise UserError("Only a plan of the kind 'mixture' has a total, which is a number above zero.")

    @property
    def basic_rows(self) -> int | None:
        """The runs of one replicate, without the centre points that were asked for."""
        if self.rows is None:
            return None
        n_basic, n_over = divmod(self.rows - (self.centre_points or 0), self.replicates)
        if n_over and n_basic > 0:
            raise UserError(
                f"{self.rows} rows are not {self.replicates} equal replicates and {self.centre_points or 0} centre "
                f"points. Ask for {self.rows - n_over} or {self.rows - n_over + self.replicates}."
            )
        return max(n_basic, 0)

    def too_few(self, purpose: str, least_basic_rows: int) -> UserError:
        """The one refusal of a plan that is too short."""
        least = least_basic_rows * self.replicates + (self.centre_points or 0)
        return UserError(f"Too few rows: {purpose} needs {least} or more, not {self.rows}.")


@dataclass(frozen=True, kw_only=True)
class Basic:
    """One replicate of a plan."""

    x: np.ndarray  # (runs, controls)
    title: str
    n_centre_points: int = 0  # What it should have besides, unless the user has said.


def read_factors(wishes: Wishes) -> list[Control]:
    """A control for each range or list."""
    specs = parse_specs(wishes.ranges)
    if not specs:
        raise UserError("Name at least one input and its range, such as speed=100:200.")
    for target in wishes.targets:
        if target in specs:
            raise UserError(f"{target!r} cannot be both an input and a result. Rename one.")
    return [_control(name, spec) for name, spec in specs.items()]


def with_finer_step(control: Control, decimals: int) -> Control:
    """With more decimals, unless the user gave its step."""
    return replace(control, step=control.step / 10**decimals) if control.is_continuous else control


def levels_of(control: Control, n_levels: int) -> np.ndarray:
    """Those that were listed, or else so many, evenly from one end of its range to the other."""
    if control.choices:
        return np.array(control.choices)
    return np.unique(settings_at(control, np.linspace(-1, 1, n_levels)))


def settings_at(control: Control, coded: np.ndarray) -> np.ndarray:
    """The allowed settings nearest to coded values, where −1 and 1 are its ends."""
    if control.choices:
        return np.array(control.choices)[np.rint((coded + 1) / 2 * (len(control.choices) - 1)).astype(int)]
    low, high = control.bounds
    snapped = control.snap(low + (coded + 1) / 2 * (high - low))
    if not control.is_continuous:
        low, high = control.snap(np.array(control.bounds))
    return np.select([coded <= -1, coded >= 1], [low, high], snapped)


def _control(name: str, spec: object) -> Control:
    lists_names = isinstance(spec, tuple | list) and all(isinstance(value, str) for value in spec)
    stated = None if lists_names else parse_range(name, spec)
    if stated is None:
        return _listed(name, spec)
    if not name or stated.low is None or stated.high is None:
        raise UserError(f"Give {name!r} a range as NAME=LOW:HIGH or NAME=LOW:HIGH:STEP, or values as NAME=A,B,C.")
    return make_control(name, stated, NumberRange(low=stated.low, high=stated.high, whole=False))


def _listed(name: str, spec: object) -> Control:
    values = list(dict.fromkeys(parse_values(spec)))
    if not name or not values or "" in values:
        raise UserError(f"Give each input a name and values, such as fibre=wool,cotton, not {name}={spec}.")
    texts = [text_of(value) for value in values]
    if all(re.fullmatch(PLAIN_NUMBER, text) and re.match(r"[-+.]*\d", text) for text in texts):
        numbers = set(map(float, texts))
        return make_control(name, numbers, NumberRange(low=min(numbers), high=max(numbers), whole=False))
    ends = (0.0, len(values) - 1.0)
    positions = tuple(map(float, range(len(values))))
    return Control(name=name, bounds=ends, usual=ends, span=1.0, choices=positions, levels=tuple(texts))


def _check_count(meaning: str, count: object, *, least: int, most: int) -> None:
    if count is not None and (not isinstance(count, int | np.integer) or not least <= count <= most):
        raise UserError(f"The number of {meaning} must be a whole number from {least} to {most:,}, not {count!r}.")
