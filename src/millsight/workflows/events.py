"""What a workflow tells its workspace while it works."""

from dataclasses import dataclass

from millsight.findings import Finding
from millsight.recipe.progress import Progress


@dataclass(frozen=True)
class Estimate:
    """Roughly how long the fits will take, before they begin."""

    seconds: float


# A finding is an event only if it is about the store, or cannot wait for a result that may never come.
Event = Progress | Estimate | Finding
