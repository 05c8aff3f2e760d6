"""What monitoring and retraining ask about one registered version, in plain data."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

import pandas as pd
from mlflow.entities import Run
from mlflow.entities.model_registry import ModelVersion

from millsight.errors import StoreError
from millsight.tracking import runs, tags
from millsight.tracking.entries import Files, Revision
from millsight.tracking.model_files import version_folder
from millsight.tracking.run_search import find_run
from millsight.tracking.store import Store
from millsight.tracking.watch_runs import KeptHistory


class VersionDesk:
    """A version, the run that trained it, and its monitoring history. What is lost raises `StoreError`."""

    def __init__(self, store: Store, version: ModelVersion) -> None:
        self.store = store
        self._version = version
        self._history = KeptHistory(store, version)

    def model_name(self) -> str:
        """That of the registered model."""
        return self._version.name

    def name(self) -> str:
        """NAME/VERSION."""
        return f"{self._version.name}/{self._version.version}"

    def is_simulated(self) -> bool:
        """Whether it was trained on simulated data."""
        return self._run_if_kept is not None and self._run_if_kept.data.tags.get(tags.SIMULATED_TAG) == "true"

    def folder(self) -> Path:
        """A local folder with the model's files."""
        return version_folder(self.store, self._version)

    def params(self) -> dict[str, str]:
        """Its run's."""
        return dict(self._run.data.params)

    def config(self) -> dict[str, object]:
        """Its run's whole configuration, or nothing if that is lost."""
        return runs.read_config(self.store, self._run)

    def data(self) -> pd.DataFrame:
        """The training table, as it was read."""
        return runs.read_data(self.store, self._run)

    def table(self, name: str) -> pd.DataFrame | None:
        """One of its run's tables, or None if it never had it."""
        return runs.read_table(self.store, self._run, name)

    def predictions(self) -> pd.DataFrame:
        """Its run's held-out rows."""
        return runs.read_predictions(self.store, self._run)

    def check_writable(self) -> None:
        """Refuse a read-only store."""
        self.store.client.check_writable()

    def history(self) -> Revision:
        """The latest revision of the monitored rows."""
        return self._history.read()

    def replace_history(self, known: Revision, rows: pd.DataFrame) -> bool:
        """Keep these rows as the next revision. False, with nothing written, if another command was quicker."""
        return self._history.replace(known, rows)

    def record_check(
        self,
        name: str,
        *,
        run_tags: Mapping[str, str],
        params: Mapping[str, object],
        metrics: Mapping[str, float],
        files: Files,
        step: int | None,
    ) -> tuple[str, str]:
        """Gives the new run's identifier and its page's address. With a `step`, the history's curves get a point."""
        run = self._history.start_check(name, run_tags)
        with runs.finishing(self.store, run):
            runs.log_values(self.store, run, params=params, metrics=metrics)
            runs.log_files(self.store, run, files)
            if step is not None:
                self._history.log_step(run, metrics, step=step)
        return run.info.run_id, runs.report_address(self.store, run)

    @property
    def _run(self) -> Run:
        if self._run_if_kept is None:
            raise StoreError(f"The run of {self.name()} is gone, and with it the table and settings that it had.")
        return self._run_if_kept

    @cached_property
    def _run_if_kept(self) -> Run | None:
        return find_run(self.store, self._version.run_id)
