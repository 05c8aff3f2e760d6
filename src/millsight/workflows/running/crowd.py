"""The jobs of a sweep that run side by side on this machine, and the cores that they leave idle."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

QUIET = 2.0  # Seconds in which no job has started or ended, after which none is taken to be waiting.


@dataclass(frozen=True)
class Crowd:
    folder: Path
    cores: int

    @contextmanager
    def joined(self, job: int) -> Iterator[None]:
        (mark := self.folder / f"{job}.running").touch()
        try:
            yield
        finally:
            mark.unlink()

    def spare(self) -> int:
        """The cores that each running job may take beyond its own."""
        running = len(list(self.folder.glob("*.running")))
        return 0 if time.time() - self.folder.stat().st_mtime < QUIET else max(0, self.cores // running - 1)
