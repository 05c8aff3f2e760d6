"""Give a command a clerk, before it loads its own libraries."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from millsight.workflows.clerk import Duty


def start_clerk(duty: "Duty" = "recording") -> None:
    """For a command whose workflow reaches the store only through `Workspace.open_desk` and `fetch_model`."""
    from millsight.api.process import current_workspace
    from millsight.workflows.clerk import hire_clerk

    hire_clerk(current_workspace().on_event, duty)
