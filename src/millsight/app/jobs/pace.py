"""How far a job has come, and how long it has left."""

import time
from dataclasses import dataclass

from millsight.recipe.progress import Progress

STAGES = {"Fits": "Fitting and testing", "Trials": "Tuning"}
SECONDS_PER_MINUTE = 60
ROUND_SECONDS = 5
MAX_SECONDS_IN_SECONDS = 90


@dataclass
class Pace:
    """Fed with a workflow's events."""

    note: str = ""  # What the job says that it is on, such as which of several targets.
    progress: Progress | None = None
    stage_began: float = 0
    step_ended: float = 0
    expected_end: float | None = None  # By the workflow's own estimate.

    def expect(self, seconds: float) -> None:
        """Take the workflow's estimate, which serves until some steps are done."""
        self.expected_end = time.monotonic() + seconds

    def advance(self, progress: Progress) -> None:
        """Take a stage's newest count."""
        self.step_ended = time.monotonic()
        if self.progress is None or self.progress.has_ended or self.progress.stage != progress.stage:
            self.stage_began = self.step_ended
        self.progress = progress

    @property
    def is_counting(self) -> bool:
        """Whether a stage with counted steps is under way."""
        return self.progress is not None and not self.progress.has_ended

    @property
    def stage(self) -> str:
        """In words."""
        if self.progress is None:
            return "Getting started"
        if self.progress.has_ended:
            return "Explaining, and writing the result"
        name = STAGES.get(self.progress.stage, self.progress.stage)
        return f"{name}: {self.progress.done:,} of {self.progress.total:,}"

    @property
    def time_left(self) -> str:
        """Of the counted steps, in words. It is empty where nothing is known."""
        end = self.expected_end
        if self.progress is not None and self.progress.has_ended:
            return ""
        if self.progress is not None and self.progress.done:
            seconds_each = (self.step_ended - self.stage_began) / self.progress.done
            end = self.step_ended + seconds_each * (self.progress.total - self.progress.done)
        if end is None:
            return ""
        rounded = round((end - time.monotonic()) / ROUND_SECONDS) * ROUND_SECONDS
        return f"about {duration(max(ROUND_SECONDS, rounded))} left"


def duration(seconds: float) -> str:
    """In words.

    >>> duration(12.4), duration(200)
    ('12 s', '3 min')
    """
    return f"{seconds:.0f} s" if seconds < MAX_SECONDS_IN_SECONDS else f"{seconds / SECONDS_PER_MINUTE:.0f} min"
