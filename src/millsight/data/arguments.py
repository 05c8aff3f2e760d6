"""What every simulator is given."""

from numbers import Integral

from millsight.errors import UserError


def check_arguments(rows: object, seed: object) -> None:
    """Refuse anything but whole numbers from 0 up."""
    for name, value in {"rows": rows, "seed": seed}.items():
        if not isinstance(value, Integral) or int(value) < 0:
            raise UserError(f"A simulator's {name} is a whole number from 0 up, not {value!r}.")
