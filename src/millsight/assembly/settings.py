"""Check an assembly's settings, and put them in the form in which they are saved."""

from collections.abc import Mapping, Sized

import numpy as np

from millsight.assembly.formulas import parse_formulas
from millsight.errors import UserError
from millsight.findings import Remedy
from millsight.tables.settings import Scalar, as_name, as_tuple, wrong_value

PREFIX = "data.assembly."
NEEDS = (  # A setting, and another without which it means nothing.
    ("weight", "key"),
    ("per_batch", "key"),
    ("batch_formulas", "key"),
    ("amounts", "weight"),
    ("blocks", "block"),
    ("block", "key"),
    ("block", "blocks"),
)


def checked_settings(given: Mapping[str, object]) -> dict[str, object]:
    """An assembly's fields, with lists as tuples and names as text. A wrong one is refused by name."""
    settings: dict[str, object] = {}
    for name in ("key", "weight", "block"):
        settings[name] = _column(name, given[name])
    for name in ("amounts", "per_batch"):
        settings[name] = as_tuple(PREFIX + name, given[name], as_name, items="columns")
    settings["blocks"] = as_tuple(PREFIX + "blocks", given["blocks"], _block, items="values")
    for name in ("formulas", "batch_formulas"):
        settings[name] = _formulas(name, given[name])
    for name in ("extremes", "derived", "circular_hues"):
        settings[name] = _switch(name, given[name])
    for name, needed in NEEDS:
        if settings[name] and not settings[needed]:
            remedy = Remedy("Set that too", PREFIX + needed, placeholder="[...]" if needed == "blocks" else "COLUMN")
            raise UserError(f"The assembly's {name!r} needs {needed!r}.", [remedy])
    return settings


def _column(name: str, value: object) -> str | None:
    if value is None:
        return None
    try:
        return as_name(value)
    except TypeError:
        raise wrong_value(PREFIX + name, value, allowed="one column's name", placeholder="COLUMN") from None


def _block(value: Scalar) -> Scalar:
    """Numbers stay numbers, as they are in saved models."""
    return value if isinstance(value, int | float) else as_name(value)


def _formulas(name: str, value: object) -> dict[str, str]:
    if value is None or (isinstance(value, Sized) and not len(value)):
        return {}
    if not isinstance(value, Mapping):
        raise wrong_value(PREFIX + name, value, allowed="a formula for each new name", placeholder="{NAME: FORMULA}")
    texts = {str(column): str(text) for column, text in value.items()}
    parse_formulas(texts)
    return texts


def _switch(name: str, value: object) -> bool:
    if not isinstance(value, int | np.bool_) or value not in (True, False):
        raise wrong_value(PREFIX + name, value, allowed="true or false", placeholder="true|false")
    return bool(value)
