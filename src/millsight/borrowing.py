"""Process-wide settings that Millsight changes only while it needs them, whichever threads it runs on."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from threading import Lock
from typing import ParamSpec

P = ParamSpec("P")


def shared_by_threads(
    setting: Callable[P, AbstractContextManager[object]],
) -> Callable[P, AbstractContextManager[None]]:
    """Make a setting safe for blocks that overlap: the first to begin applies it, and the last to end undoes it."""
    lock = Lock()
    undo = ExitStack()
    holders: set[object] = set()

    @contextmanager
    def hold(*arguments: P.args, **options: P.kwargs) -> Iterator[None]:
        holder = object()
        try:
            with lock:
                if not holders:
                    undo.enter_context(setting(*arguments, **options))
                holders.add(holder)
            yield
        finally:
            with lock:
                holders.discard(holder)
                if not holders:
                    undo.close()

    return hold


@contextmanager
def logger_level(name: str, level: int) -> Iterator[None]:
    """Set a logger's level."""
    logger = logging.getLogger(name)
    found = logger.level
    logger.setLevel(level)
    try:
        yield
    finally:
        logger.setLevel(found)


@contextmanager
def environment_without(names: Iterable[str]) -> Iterator[None]:
    """Hide these variables."""
    hidden = {name: os.environ.pop(name) for name in names if name in os.environ}
    try:
        yield
    finally:
        os.environ.update(hidden)


@contextmanager
def environment_defaults(defaults: Mapping[str, str]) -> Iterator[None]:
    """Set those of these variables that the user has not."""
    added = {name: value for name, value in defaults.items() if name not in os.environ}
    try:
        os.environ.update(added)
        yield
    finally:
        for name in added:
            os.environ.pop(name, None)
