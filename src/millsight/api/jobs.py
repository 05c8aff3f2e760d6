"""From the arguments that `check` and `train` share, to a job."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from millsight.workflows.reading import Table
from millsight.workflows.settings.compose import Job, compose
from millsight.workflows.settings.overrides import DataArguments
from millsight.workflows.workspace import PathLike, Workspace


def job_and_frame(
    table: Table | None,
    arguments: DataArguments,
    *,
    overrides: str | Sequence[str],
    config_dir: PathLike | None,
    workspace: Workspace,
) -> tuple[Job, pd.DataFrame | None]:
    """A file is one of the job's settings, where a DataFrame goes beside it."""
    if isinstance(table, pd.DataFrame):
        frame = table
        implied = arguments.as_overrides(has_table=True)
    else:
        frame = None
        implied = replace(arguments, file=table).as_overrides()
    typed = [overrides] if isinstance(overrides, str) else overrides
    folder = None if config_dir is None else workspace.resolve(config_dir)
    return compose([*implied, *typed], folder), frame
