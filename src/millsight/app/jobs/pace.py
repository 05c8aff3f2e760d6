"""How far a job has come, and how long it has left."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from millsight.findings import Finding
from millsight.recipe.progress import Progress
from millsight.workflows.events import Estimate, NextTarget

STAGES = {"Fits": "Fitting and testing", "Trials": "Tuning", "Shuffled fits": "Testing on shuffled rows"}
SECONDS_PER_MINUTE = 60
ROUND_SECONDS = 5
MAX_SECONDS_IN_SECONDS = 90


@dataclass
class Pace:
    """Fed with a workflow's events."""

    clock: Callable[[], float] = time.monotonic
    note: str = ""  # What the job is on, such as which of several targets.
    progress: Progress | None = None
    _stage_began: float = 0
    _expected_end: float | None = None  # Of the stage in hand.
    _target: NextTarget | None = None
    _target_began: float = 0
    _seconds_per_target: float | None = None  # The last one's, from start to end.

    def hear(self, event: object) -> None:
        """Take one event."""
        now = self.clock()
        match event:
            case Finding():
                self.note = event.message
            case Estimate():
                self._expected_end = now + event.seconds
            case NextTarget():
                self._seconds_per_target = now - self._target_began if self._target else None
                self._target = event
                self._target_began = now
                self.progress = self._expected_end = None
                self.note = f"Target {event.position} of {event.total}: {event.name}."
            case Progress():
                self._advance(event, now)

    @property
    def is_counting(self) -> bool:
        """Whether a stage with counted steps is under way."""
        return self.progress is not None and not self.progress.has_ended

    @property
    def stage(self) -> str:
        """In words."""
        progress = self.progress
        if progress is None:
            return "Working"
        if progress.has_ended:
            return "Explaining, and writing the report"
        return f"{STAGES.get(progress.stage, progress.stage)}: {progress.done:,} of {progress.total:,}"

    @property
    def time_left(self) -> str:
        """In words. It is empty where nothing is known."""
        end = self._end()
        if end is None:
            return ""
        rounded = round((end - self.clock()) / ROUND_SECONDS) * ROUND_SECONDS
        return f"about {duration(rounded)} left" if rounded >= ROUND_SECONDS else "nearly done"

    def _advance(self, progress: Progress, now: float) -> None:
        if not self.is_counting:
            self._stage_began = now
        self.progress = progress
        if progress.done:
            self._expected_end = self._stage_began + (now - self._stage_began) * progress.total / progress.done

    def _end(self) -> float | None:
        if self._target is None:
            return self._expected_end
        n_left = self._target.total - self._target.position + 1
        if self._seconds_per_target is not None:
            return self._target_began + n_left * self._seconds_per_target
        if self._expected_end is None:
            return None
        return self._target_began + n_left * (max(self._expected_end, self.clock()) - self._target_began)


def duration(seconds: float) -> str:
    """In words.

    >>> duration(12.4), duration(200)
    ('12 s', '3 min')
    """
    return f"{seconds:.0f} s" if seconds < MAX_SECONDS_IN_SECONDS else f"{seconds / SECONDS_PER_MINUTE:.0f} min"
