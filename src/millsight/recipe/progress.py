"""How far the work has come, as data for whoever listens."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace


@dataclass(frozen=True, kw_only=True)
class Progress:
    """So many of a stage's steps are done. The last report on a stage says that it has ended, finished or not."""

    stage: str  # What is counted, such as "Fits" or "Trials".
    done: int
    total: int
    has_ended: bool = False


@contextmanager
def counting(stage: str, total: int, report: Callable[[Progress], None]) -> Iterator[Callable[[int], None]]:
    """Report a stage's start and end. Gives a function to call with each number of newly finished steps."""
    progress = Progress(stage=stage, done=0, total=total)

    def advance(steps: int) -> None:
        nonlocal progress
        progress = replace(progress, done=progress.done + steps)
        report(progress)

    try:
        report(progress)
        yield advance
    finally:
        report(replace(progress, has_ended=True))
