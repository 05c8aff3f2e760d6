"""A process that loads MLflow and talks to the store, while the command's own loads what it computes with.

Each takes a second or two, and neither needs the other's libraries.
"""

import atexit
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, cast

from millsight.deferring import defer_imports
from millsight.errors import StoreError
from millsight.findings import Finding, ignore
from millsight.forks import Fork, ForkEnded, can_fork
from millsight.startup import lighten_mlflow
from millsight.tracking.caller import Caller

if TYPE_CHECKING:
    from millsight.tracking.desk import Desk

SHARED_MODULES = ("pandas", "pydantic.main", "scipy.sparse", "yaml")  # Both processes need these.
UNUSED_MODULES = ("mlflow.gateway",)  # For language models. It brings a web framework.

_clerk: Fork | None = None
_has_opened = False

# In the clerk's process.
_desks: list["Desk"] = []
_notify: Callable[[Finding], None] = ignore


def hire_clerk(notify: Callable[[Finding], None]) -> None:
    """Start it where a process can be forked. It tells its own copy of `notify` what it finds out about the store."""
    global _clerk
    if _clerk is None and can_fork():
        for module in SHARED_MODULES:
            import_module(module)
        _clerk = Fork(partial(_prepare, notify))
        atexit.register(_dismiss, _clerk)


def has_clerk() -> bool:
    """Whether one was started."""
    return _clerk is not None


def clerks_desk(folder: Path, caller: Caller, *, create: bool) -> "Desk | None":
    """A stand-in for a desk that the clerk opens. None if there is no clerk."""
    global _has_opened
    if _clerk is None or not (_has_opened or _has_started(_clerk)):
        return None
    _has_opened = True
    number = _ask(_clerk, _open, folder, caller, create=create)
    return cast("Desk", _StandIn(_clerk, number))


class _StandIn:
    def __init__(self, clerk: Fork, number: object) -> None:
        self._call = partial(_ask, clerk, _call, number)

    def __getattr__(self, method: str) -> Callable[..., object]:
        return partial(self._call, method)


def _has_started(clerk: Fork) -> bool:
    """One that could not load MLflow leaves the work, and the error if it recurs, to this process."""
    try:
        clerk.call(os.getpid)
    except ForkEnded:
        return False
    return True


def _ask(clerk: Fork, function: Callable[..., object], /, *arguments: object, **options: object) -> object:
    try:
        return clerk.call(partial(function, *arguments, **options))
    except ForkEnded as error:
        raise StoreError(f"{error} Run this again: finished fits are kept.") from None


def _dismiss(clerk: Fork) -> None:
    try:
        if _has_opened:
            with suppress(ForkEnded):
                clerk.call(_tidy)
    finally:
        clerk.end()


def _prepare(notify: Callable[[Finding], None]) -> None:
    global _notify
    _notify = notify
    lighten_mlflow()
    defer_imports(UNUSED_MODULES)
    try:
        import_module("millsight.tracking.desk").warm_up()
    except Exception:
        sys.exit()


def _open(folder: Path, caller: Caller, *, create: bool) -> int:
    from millsight.tracking.desk import open_desk

    _desks.append(open_desk(folder, caller, create=create, notify=_notify))
    return len(_desks) - 1


def _call(number: int, method: str, /, *arguments: object, **options: object) -> object:
    return getattr(_desks[number], method)(*arguments, **options)


def _tidy() -> None:
    from millsight.tracking.store import remove_scratch_folders

    remove_scratch_folders()
