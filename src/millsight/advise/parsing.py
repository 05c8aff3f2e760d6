"""What the user says of a column: `NAME`, `NAME=LOW:HIGH[:STEP]` or `NAME=A,B,C`, as text or as Python values."""

import math
import re
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from millsight.errors import UserError
from millsight.names import fitting, match_column, nearest

ControlSpec = str | Iterable[str] | Mapping[str, object]
DASHED_RANGE = r"\s*-?[\d.]+\s*(-|–|\.\.|to)\s*-?[\d.]+\s*"  # A range, as people write one elsewhere.


class StatedRange(NamedTuple):
    """Each part is None where the user left it out."""

    low: float | None = None
    high: float | None = None
    step: float | None = None


def parse_specs(specs: ControlSpec, columns: Collection[str] | None = None) -> dict[str, object]:
    """Each column with what was said of it. Names may hold `=`, so known `columns` decide where a name ends.

    >>> parse_specs(["a=b", "a=b c=-1:2"], ["a=b", "a=b c"])
    {'a=b': None, 'a=b c': '-1:2'}
    """
    by_column: dict[str, object] = {}
    for typed, spec in split_specs(specs, columns or ()):
        name = typed if columns is None else _known_column(typed, columns)
        if name in by_column:
            raise UserError(f"{name!r} is named twice. Name it once.")
        by_column[name] = spec
    return by_column


def split_specs(specs: ControlSpec, columns: Collection[str]) -> list[tuple[str, object]]:
    """Each name as it was typed, with what was said of it."""
    if isinstance(specs, Mapping):
        return [(str(name), spec) for name, spec in specs.items()]
    texts = [specs] if isinstance(specs, str) else specs
    return [_split(str(text), columns) for text in texts]


def parse_number(value: object, meaning: str) -> float:
    """A finite number. `meaning` starts the message for anything else."""
    try:
        parsed = float(value)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        parsed = math.nan
    if not math.isfinite(parsed):
        raise UserError(f"{meaning} must be a number, such as 2.5 or -40, not {value!r}.")
    return parsed


def parse_range(name: str, spec: object) -> StatedRange | None:
    """From `LOW:HIGH[:STEP]`, a tuple, a list or nothing at all. None if the spec lists values instead.

    >>> parse_range("speed", "1.5:")
    StatedRange(low=1.5, high=None, step=None)
    """
    if spec is None or (isinstance(spec, str) and not spec.strip()):
        return StatedRange()
    if isinstance(spec, str) and re.fullmatch(DASHED_RANGE, spec):
        raise UserError(f"Write the range of {name!r} with a colon, as LOW:HIGH, not {spec!r}.")
    if isinstance(spec, str) and ":" in spec:
        parts = [part.strip() or None for part in spec.split(":")]
    elif isinstance(spec, tuple | list):
        parts = list(spec)
    else:
        return None
    if len(parts) not in (2, 3):
        raise UserError(f"Give {name!r} as LOW:HIGH or LOW:HIGH:STEP, or list its values as A,B,C (a set in Python).")
    meaning = f"A bound or step of {name!r}"
    return StatedRange(*(None if part is None else parse_number(part, meaning) for part in parts))


def parse_values(spec: object) -> list[object]:
    """The values in `A,B,C`, in a collection, or on their own."""
    if isinstance(spec, str):
        return [part.strip() for part in spec.split(",")]
    if isinstance(spec, set):
        return sorted(spec, key=str)
    if isinstance(spec, Iterable):
        return list(spec)
    return [spec]


def _split(text: str, columns: Collection[str]) -> tuple[str, str | None]:
    """The longest name that is a known column, and what follows its `=`. Failing that, the last `=` ends the name."""
    if "=" not in text or fitting(text, columns):
        return text, None
    signs = [position for position, letter in enumerate(text) if letter == "="]
    readings = [(text[:sign].strip(), text[sign + 1 :]) for sign in reversed(signs)]
    for name, spec in readings:
        if fitting(name, columns):
            return name, spec
    return readings[0]


def _known_column(name: str, columns: Collection[str]) -> str:
    if not fitting(name, columns):
        raise UserError(f"The model does not use {name!r}, so it cannot change a prediction. {nearest(name, columns)}")
    return match_column(name, columns)
