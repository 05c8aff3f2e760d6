"""A process that loads MLflow and talks to the store, while the command's own loads what it computes with.

Each takes a second or two, and neither needs the other's libraries.
"""

import atexit
import gc
import os
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module, metadata
from pathlib import Path
from typing import TYPE_CHECKING, Literal, cast

from millsight.deferring import defer_imports, hidden
from millsight.errors import StoreError
from millsight.findings import Finding
from millsight.forks import Fork, ForkEnded, can_fork
from millsight.tracking.caller import Caller

if TYPE_CHECKING:
    from millsight.tracking.desk import Desk

SHARED_MODULES = ("pandas", "pydantic.main", "yaml")  # Both processes need these, where tables are recorded.
UNUSED_MODULES = ("mlflow.gateway",)  # For language models. It brings a web framework.
OPTIONAL_PACKAGES = ("scipy", "pandas", "pygments")  # MLflow's start loads these if it can, for uses that are not ours.
GIVE_DESKS = ("open_desk", "version")  # The methods whose answers hold an open store.

Duty = Literal["fetching", "recording", "training"]  # What it gets ready for. Each includes those before it.

_clerk: "_Clerk | None" = None
_office: "_Office"  # In the clerk's process.


def hire_clerk(notify: Callable[[Finding], None], duty: Duty) -> None:
    """Start it where a process can be forked. It tells its own copy of `notify` what it finds out about the store."""
    global _clerk
    if _clerk is None and can_fork():
        if duty != "fetching":
            for module in SHARED_MODULES:
                import_module(module)
        _clerk = _Clerk(Fork(partial(_move_in, notify, duty)))
        atexit.register(_clerk.dismiss)


def has_clerk() -> bool:
    """Whether one was started."""
    return _clerk is not None


def clerks_desk(folder: Path, caller: Caller, *, create: bool) -> "Desk | None":
    """A stand-in for a desk that the clerk opens. None if there is no clerk."""
    if _clerk is None or not _clerk.is_ready():
        return None
    return cast("Desk", _clerk.ask(_Ticket(0), "open_desk", folder, caller, create=create))


def clerks_model_folder(folder: Path, caller: Caller, reference: str) -> Path | None:
    """Where the clerk has found the model's files. None if there is no clerk."""
    if _clerk is None or not _clerk.is_ready():
        return None
    return cast("Path", _clerk.ask(_Ticket(0), "model_folder", folder, caller, reference))


@dataclass(frozen=True)
class _Ticket:
    """Names an object that stays in the clerk's process. The first is its office."""

    number: int


class _Clerk:
    """As the command's process knows it."""

    def __init__(self, fork: Fork) -> None:
        self._fork = fork
        self._has_answered = False

    def is_ready(self) -> bool:
        """Wait for it. One that could not load MLflow leaves the work, and the error if it recurs, to this process."""
        if not self._has_answered:
            with suppress(ForkEnded):
                self._has_answered = bool(self._fork.call(os.getpid))
        return self._has_answered

    def ask(self, ticket: _Ticket, method: str, /, *arguments: object, **options: object) -> object:
        try:
            answer = self._fork.call(partial(_call, ticket, method, *arguments, **options))
        except ForkEnded as error:
            raise StoreError(f"{error} Run this again: finished fits are kept.") from None
        return _StandIn(self, answer) if isinstance(answer, _Ticket) else answer

    def dismiss(self) -> None:
        try:
            if self._has_answered:
                with suppress(StoreError):
                    self.ask(_Ticket(0), "tidy")
        finally:
            self._fork.end()


class _StandIn:
    """Has the methods of one of the clerk's objects."""

    def __init__(self, clerk: _Clerk, ticket: _Ticket) -> None:
        self._ask = partial(clerk.ask, ticket)

    def __getattr__(self, method: str) -> Callable[..., object]:
        return partial(self._ask, method)


class _Office:
    """What the clerk keeps between calls."""

    def __init__(self, notify: Callable[[Finding], None]) -> None:
        self._notify = notify
        self.kept: list[object] = [self]

    def open_desk(self, folder: Path, caller: Caller, *, create: bool) -> "Desk":
        from millsight.tracking.desk import open_desk

        return open_desk(folder, caller, create=create, notify=self._notify)

    def model_folder(self, folder: Path, caller: Caller, reference: str) -> Path:
        from millsight.tracking.address import locate
        from millsight.tracking.model_files import model_folder
        from millsight.tracking.store import open_store

        return model_folder(open_store(locate(folder, caller), notify=self._notify), reference)

    def tidy(self) -> None:
        from millsight.tracking.store import remove_scratch_folders

        remove_scratch_folders()


def _move_in(notify: Callable[[Finding], None], duty: Duty) -> None:
    """The process only talks to the store, so it is spared about a quarter of MLflow's start."""
    from pydantic import BaseModel

    global _office
    _office = _Office(notify)
    BaseModel.model_config["defer_build"] = True  # Each of hundreds of validators is built only if it is used.
    # Every package's entry points would be read again for each kind of plug-in.
    metadata.entry_points = cache(metadata.entry_points)  # type: ignore[assignment]
    defer_imports(UNUSED_MODULES)
    gc.disable()
    try:
        with ExitStack() as stack:
            for name in OPTIONAL_PACKAGES:
                stack.enter_context(hidden(name))
            import_module("millsight.tracking.store").warm_up()
        if duty != "fetching":
            import_module("millsight.tracking.desk")
        if duty == "training":
            import_module("millsight.tracking.flavour")
            import_module("millsight.tracking.packed_code").packed_source()
    except Exception:
        sys.exit()
    gc.freeze()
    gc.enable()


def _call(ticket: _Ticket, method: str, /, *arguments: object, **options: object) -> object:
    """A desk stays here, and its ticket goes in its place."""
    answer = getattr(_office.kept[ticket.number], method)(*arguments, **options)
    if method not in GIVE_DESKS or answer is None:
        return answer
    _office.kept.append(answer)
    return _Ticket(len(_office.kept) - 1)
