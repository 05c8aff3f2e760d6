"""Check the value of a setting that may come straight from Python, with no schema before it."""

from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar, cast

import numpy as np

from millsight.errors import UserError
from millsight.findings import Remedy

Item = TypeVar("Item")
Scalar = str | int | float


def wrong_value(setting: str, value: object, *, allowed: str, placeholder: str) -> UserError:
    """The error for a setting, such as "data.read.decimal", whose value is not one of those `allowed`."""
    with np.printoptions(legacy="1.25"):  # 1.5, and not np.float64(1.5).
        shown = repr(value)
    name = setting.rpartition(".")[2]
    remedy = Remedy("To correct it", setting, placeholder=placeholder)
    return UserError(f"The option {name!r} must be {allowed}, not {shown}.", [remedy])


def as_tuple(setting: str, value: object, convert: Callable[[Scalar], Item], *, items: str) -> tuple[Item, ...]:
    """A list's converted items. One item alone is a list too, and None is an empty one.

    >>> as_tuple("data.read.skip_rows", "7", int, items="numbers")
    (7,)
    """
    if value is None:
        return ()
    is_list = isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)
    given = cast("Iterable[Scalar]", value if is_list else [value])
    try:
        return tuple(map(convert, given))
    except (TypeError, ValueError, OverflowError):
        raise wrong_value(setting, value, allowed=f"a list of {items}", placeholder="[...]") from None


def as_name(value: object) -> str:
    """A name or a marker as text, since YAML reads 2024 as a number. A list or a mapping is a `TypeError`."""
    if isinstance(value, Iterable) and not isinstance(value, str):
        raise TypeError(f"{value!r} is not one name.")
    return str(value)
