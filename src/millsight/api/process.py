"""The workspace of this process, which shows progress and findings through the `millsight` logger."""

import logging
from collections.abc import Iterable
from typing import TYPE_CHECKING

from millsight.findings import Finding
from millsight.recipe.progress import Progress
from millsight.tracking.caller import current_caller
from millsight.workflows.events import Estimate, Event
from millsight.workflows.settings.arguments import wrong_type
from millsight.workflows.workspace import Workspace

if TYPE_CHECKING:
    from tqdm import tqdm

log = logging.getLogger("millsight")

# Findings of other kinds are warnings.
INFORMATIVE_KINDS = (
    "factors",
    "not_factors",
    "needs_trial",
    "tied_designs",
    "ranked_apart",
    "advice_page",
    "near_miss",
    "separate_causes",
    "window",
    "balance",
    "plan",
    "aliases",
)
MIN_SECONDS_WORTH_ANNOUNCING = 45
BAR_LAYOUT = "{desc} {bar:30} {n_fmt}/{total_fmt}, {elapsed} so far, about {remaining} left"


def current_workspace() -> Workspace:
    """The working folder, and whatever the environment and the calling program have told MLflow."""
    return Workspace(caller=current_caller(), on_event=_Display())


def chosen_workspace(workspace: Workspace | None) -> Workspace:
    """The one that the caller gave, or else the current one."""
    if workspace is None:
        return current_workspace()
    if not isinstance(workspace, Workspace):
        raise wrong_type("workspace", "a millsight.Workspace(folder)", workspace)
    return workspace


def log_findings(findings: Iterable[Finding]) -> None:
    """Log each, with its remedies as the command line takes them."""
    for finding in findings:
        log.log(logging.INFO if finding.kind in INFORMATIVE_KINDS else logging.WARNING, "%s", finding.text)


class _Display:
    """Shows events on standard error. Bars and estimates appear when the logger shows information."""

    def __init__(self) -> None:
        self._bar: tqdm | None = None

    def __call__(self, event: Event) -> None:
        match event:
            case Finding():
                log_findings([event])
            case Estimate(seconds) if seconds > MIN_SECONDS_WORTH_ANNOUNCING:
                minutes = max(1, round(seconds / 60))
                log.info("This will take about %d %s.", minutes, "minute" if minutes == 1 else "minutes")
            case Progress() if log.isEnabledFor(logging.INFO):
                self._draw(event)

    def _draw(self, progress: Progress) -> None:
        from tqdm import tqdm

        if self._bar is None:
            self._bar = tqdm(
                desc=progress.stage, total=progress.total, bar_format=BAR_LAYOUT, mininterval=1, smoothing=0
            )
        self._bar.update(progress.done - self._bar.n)
        if progress.has_ended:
            self._bar.close()
            self._bar = None
