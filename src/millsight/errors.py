"""The errors that a user is meant to read."""

import errno
from collections.abc import Iterable
from importlib import import_module
from types import ModuleType

from millsight.findings import Remedy, worded

DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES, errno.EPERM, errno.EIO)


class ReadableError(Exception):
    """An error with a message for the user, and the changes of settings that would deal with it.

    Parameters
    ----------
    message : str
        What is wrong. It names no flag.
    remedies : iterable of Remedy, optional
        As text, the error words these for the command line, after the message.
    """

    def __init__(self, message: str, remedies: Iterable[Remedy] = ()) -> None:
        super().__init__(message)
        self.message = message
        self.remedies = tuple(remedies)

    def __str__(self) -> str:
        return f"{self.message} {worded(self.remedies)}".strip()


class UserError(ReadableError, ValueError):
    """A mistake in the user's file, options or names. The command line prints it and exits with 2."""


class StoreError(UserError):
    """The store cannot do what is asked: it is absent, full, read-only or damaged, or its server refuses or is down."""


class Refusal(ReadableError, RuntimeError):
    """A well-formed request that a safeguard turned down. The command line prints it and exits with 1."""


def disk_trouble(error: BaseException) -> str | None:
    """A message for a full, read-only or failing disk, which any library may meet anywhere. None for other errors."""
    if not isinstance(error, OSError):
        return None
    if error.errno in DISK_ERRORS:
        return f"{error.filename or 'A file'} cannot be used: {error.strerror}."
    if "No usable temporary directory" in str(error):
        return "No temporary file can be written. Free some disk space, or set TMPDIR."
    return None


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise UserError(
            f'This needs the optional package {module}. In Millsight\'s folder, run: pip install ".[{extra}]"'
        ) from error
