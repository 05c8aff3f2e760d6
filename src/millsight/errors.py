"""The errors that a user is meant to read."""

from importlib import import_module
from types import ModuleType


class UserError(ValueError):
    """A mistake in the user's file, options or names. The command line prints it and exits with 2."""


class Refusal(RuntimeError):
    """A well-formed request that a safeguard turned down. The command line prints it and exits with 1."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise UserError(
            f'This needs the optional package {module}. In Millsight\'s folder, run: pip install ".[{extra}]"'
        ) from error
