"""What a workflow tells its workspace while it works."""

from dataclasses import dataclass

from millsight.findings import Finding
from millsight.recipe.progress import Progress


@dataclass(frozen=True)
class Estimate:
    """Roughly how long the fits will take, before they begin."""

    seconds: float


@dataclass(frozen=True, kw_only=True)
class NextTarget:
    """Of several targets, the one whose fits begin."""

    name: str
    position: int  # From 1.
    total: int


# A finding is an event only if it is about the store, or cannot wait for a result that may never come.
Event = Progress | Estimate | NextTarget | Finding
