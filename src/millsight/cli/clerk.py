"""Give a command a clerk, before it loads its own libraries."""


def start_clerk() -> None:
    """For a command whose workflow reaches the store only through `Workspace.open_desk`."""
    from millsight.api.process import current_workspace
    from millsight.workflows.clerk import hire_clerk

    hire_clerk(current_workspace().on_event)
