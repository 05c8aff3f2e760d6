"""Under the joblib launcher, a sweep's last jobs take up the cores that the finished ones leave."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

SECONDS_WITHOUT_A_NEW_JOB = 2.0  # After which none is taken to be waiting for a core.


@dataclass(frozen=True)
class SharedCores:
    """The cores of jobs that run side by side on this machine. Each job has a file in the folder while it runs."""

    folder: Path
    cores: int

    @contextmanager
    def used_by(self, job_number: int) -> Iterator[None]:
        """Count this job as running."""
        mark = self.folder / f"{job_number}.running"
        mark.touch()
        try:
            yield
        finally:
            mark.unlink()

    def spare(self) -> int:
        """The cores that each running job may take beyond its own."""
        if time.time() - self.folder.stat().st_mtime < SECONDS_WITHOUT_A_NEW_JOB:
            return 0
        n_running = len(list(self.folder.glob("*.running")))
        return max(0, self.cores // n_running - 1)
