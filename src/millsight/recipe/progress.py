"""Progress bars and time estimates, on standard error."""

import logging
from typing import Any

from tqdm import tqdm

log = logging.getLogger("millsight")


def progress_bar(what: str, total: int) -> Any:
    """Shown when the `millsight` logger shows information."""
    layout = "{desc} {bar:30} {n_fmt}/{total_fmt}, {elapsed} so far, about {remaining} left"
    return tqdm(
        desc=what,
        total=total,
        bar_format=layout,
        mininterval=1,
        smoothing=0,
        disable=not log.isEnabledFor(logging.INFO),
    )
