"""Checks of the algorithms' arguments, each with one message that names the argument."""

import math
from numbers import Integral, Real

import numpy as np

from millsight.errors import UserError


def check_count(name: str, value: int, least: int) -> None:
    """Refuse anything but a whole number from `least` up."""
    if isinstance(value, bool) or not isinstance(value, Integral) or value < least:
        raise UserError(f"{name} is a whole number from {least} up, not {value!r}.")


def check_numbers(**values: float) -> None:
    """Refuse anything but finite numbers."""
    for name, value in values.items():
        if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
            raise UserError(f"{name} is a number, not {value!r}.")


def check_switches(**values: bool) -> None:
    """Refuse anything but true and false."""
    for name, value in values.items():
        if not isinstance(value, bool | np.bool_):
            raise UserError(f"{name} is true or false, not {value!r}.")
