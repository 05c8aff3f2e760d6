"""The errors that a user is meant to read."""

import errno
from collections.abc import Iterable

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

    Attributes
    ----------
    message : str
        As given.
    remedies : tuple of Remedy
        As given.

    Examples
    --------
    >>> error = ReadableError("The gate refused it.", [Remedy("To go on", "--force")])
    >>> error.message, str(error)
    ('The gate refused it.', 'The gate refused it. To go on: --force.')
    """

    def __init__(self, message: str, remedies: Iterable[Remedy] = ()) -> None:
        super().__init__(message)
        self.message = message
        self.remedies = tuple(remedies)

    def __str__(self) -> str:
        return f"{self.message} {worded(self.remedies)}".strip()


class UserError(ReadableError, ValueError):
    """A mistake in the user's file, options or names. The command line prints it and exits with 2.

    Parameters
    ----------
    message : str
        What is wrong.
    remedies : iterable of Remedy, optional
        The changes that would deal with it.

    Examples
    --------
    >>> import millsight
    >>> try:
    ...     millsight.read_table("absent.csv")
    ... except UserError as error:
    ...     print(error.message)
    There is no file absent.csv. Check its name and folder.
    """


class StoreError(UserError):
    """The store cannot do what is asked: it is absent, full, read-only or damaged, or its server refuses or is down.

    Parameters
    ----------
    message : str
        What is wrong. It holds no password.
    remedies : iterable of Remedy, optional
        The changes that would deal with it.

    Examples
    --------
    >>> isinstance(StoreError("The disk is full."), UserError)
    True
    """


class Refusal(ReadableError, RuntimeError):
    """A well-formed request that a safeguard turned down. The command line prints it and exits with 1.

    Parameters
    ----------
    message : str
        What was refused, and why.
    remedies : iterable of Remedy, optional
        What would override the safeguard.

    Examples
    --------
    >>> Refusal("It is worse than the champion.", [Remedy("To promote it anyway", "--force")]).remedies[0].setting
    '--force'
    """


class Cancelled(Exception):
    """A workflow stopped because its workspace was cancelled. The same request takes up its finished work.

    Examples
    --------
    >>> import millsight
    >>> workspace = millsight.Workspace()
    >>> workspace.cancel()
    >>> workspace.checkpoint()
    Traceback (most recent call last):
    millsight.errors.Cancelled: The work was cancelled.
    """


def disk_trouble(error: BaseException) -> str | None:
    """A message for a full, read-only or failing disk, which any library may meet anywhere. None for other errors."""
    if not isinstance(error, OSError):
        return None
    if error.errno in DISK_ERRORS:
        return f"{error.filename or 'A file'} cannot be used: {error.strerror}."
    if "No usable temporary directory" in str(error):
        return "No temporary file can be written. Free some disk space, or set TMPDIR."
    return None
