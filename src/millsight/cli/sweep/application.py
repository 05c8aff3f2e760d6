"""Run Millsight's configuration as a Hydra application, which takes over the process's arguments."""

import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import hydra
from omegaconf import DictConfig

from millsight.findings import ignore
from millsight.workflows.settings.compose import CONFIG_PACKAGE, HYDRA_VERSION, check_config_dir, readable_errors


def run_hydra(
    overrides: Sequence[str],
    *,
    options: Sequence[str],
    config_dir: Path | None,
    job: Callable[[DictConfig], None] = ignore,
) -> None:
    """`options` are Hydra's own, such as --multirun."""

    def train(config: DictConfig) -> None:  # Hydra names its jobs for a plain function.
        job(config)

    words = ["millsight", *overrides, *options]
    if config_dir is not None:
        check_config_dir(config_dir)
        words += ["--config-dir", str(config_dir)]
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Errors are raised to us, not printed.
    typed = sys.argv
    sys.argv = words
    try:
        with readable_errors(overrides, config_dir):
            hydra.main(f"pkg://{CONFIG_PACKAGE}", config_name="config", version_base=HYDRA_VERSION)(train)()
    finally:
        sys.argv = typed
