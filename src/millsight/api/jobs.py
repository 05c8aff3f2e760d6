"""From the arguments that `check` and `train` share, to their jobs."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from millsight.workflows.reading import Table
from millsight.workflows.settings.arguments import as_words, check_table
from millsight.workflows.settings.overrides import DataArguments
from millsight.workflows.targets import Targets
from millsight.workflows.workspace import PathLike, Workspace


def targets_of(
    table: Table | None,
    arguments: DataArguments,
    *,
    overrides: str | Sequence[str],
    config_dir: PathLike | None,
    workspace: Workspace,
) -> Targets:
    """A file is one of a job's settings, where a DataFrame goes beside it."""
    if table is not None:
        check_table(table)
    is_frame = isinstance(table, pd.DataFrame)
    return Targets(
        arguments=arguments if is_frame else replace(arguments, file=table),
        overrides=as_words("overrides", overrides, example="model=linear"),
        config_dir=None if config_dir is None else workspace.resolve(config_dir),
        frame=table if is_frame else None,
    )
