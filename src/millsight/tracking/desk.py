"""What training, predicting and advising ask of a store, in plain data, so that another process can do the asking."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
from mlflow.entities import Dataset, LoggedModel, Run

from millsight.errors import StoreError
from millsight.findings import Finding
from millsight.tracking import registering, runs
from millsight.tracking.address import locate
from millsight.tracking.advice_runs import lineage_of, start_advice_run
from millsight.tracking.caller import Caller
from millsight.tracking.entries import Ending, Files, Host, Lineage
from millsight.tracking.guest import find_host
from millsight.tracking.model_files import version_of
from millsight.tracking.model_layout import Description
from millsight.tracking.registry import check_target
from millsight.tracking.store import Store, open_store
from millsight.tracking.version_desk import VersionDesk


class Desk:
    """Stands before one open store. A run that it started is known by its identifier."""

    def __init__(self, store: Store, caller: Caller, notify: Callable[[Finding], None]) -> None:
        self.store = store
        self._caller = caller
        self._notify = notify
        self._watch = ExitStack()
        self._runs: dict[str, Run] = {}
        self._datasets: dict[str, Dataset] = {}
        self._models: dict[str, LoggedModel] = {}

    def uri(self) -> str:
        """The store's tracking URI."""
        return self.store.uri

    def check_writable(self) -> None:
        """Refuse a read-only store."""
        if self.store.client.read_only:
            raise StoreError(f"The store in {self.store.address.shown} is read-only.")

    def version(self, reference: str) -> VersionDesk | None:
        """None if the reference names only where some files are."""
        version = version_of(self.store, reference)
        return None if version is None else VersionDesk(self.store, version)

    def lineage(self, reference: str) -> Lineage:
        """What the registry knows of a model."""
        return lineage_of(self.store, reference)

    def check_target(self, name: str, target: str) -> None:
        """One name serves one target."""
        check_target(self.store, name, target)

    def host(self) -> Host:
        """Where the caller records in this store."""
        return find_host(self.store, self._caller)

    def start_run(self, experiment: str, *, name: str, kind: str, tags: Mapping[str, str]) -> str:
        """Gives the new run's identifier."""
        return self._keep(runs.start_run(self.store, experiment, name=name, kind=kind, tags=tags))

    def start_advice_run(self, *, model_name: str, name: str, tags: Mapping[str, str]) -> str:
        """The same, in the experiment for a model's advice."""
        return self._keep(start_advice_run(self.store, self._caller, model_name=model_name, name=name, run_tags=tags))

    def watch(self) -> None:
        """Until `stop_watching`, say so at once if the store's server stops answering."""
        self._watch.enter_context(self.store.client.watched(self._notify))

    def stop_watching(self) -> None:
        """End `watch`."""
        self._watch.close()

    def log_values(
        self,
        run_id: str,
        *,
        params: Mapping[str, object],
        metrics: Mapping[str, float],
        curve: pd.Series | None = None,
        curve_name: str = "tuning_curve",
        tags: Mapping[str, str] | None = None,
    ) -> None:
        """As `runs.log_values`."""
        runs.log_values(self.store, self._runs[run_id], params, metrics, curve=curve, curve_name=curve_name, tags=tags)

    def log_dataset(self, run_id: str, table: pd.DataFrame, *, name: str, file: Path | None) -> None:
        """The table as the run's input."""
        self._datasets[run_id] = runs.log_dataset(self.store, self._runs[run_id], table, name=name, file=file)

    def log_files(self, run_id: str, files: Files) -> None:
        """Add these to the run's artifacts."""
        runs.log_files(self.store, self._runs[run_id], files)

    def log_model(
        self,
        run_id: str,
        folder: Path,
        description: Description,
        *,
        params: Mapping[str, object],
        scores: dict[str, float],
    ) -> None:
        """The model whose files are in the folder, with its scores on the run's dataset."""
        run = self._runs[run_id]
        dataset = self._datasets[run_id]
        self._models[run_id] = registering.log_model(
            self.store,
            run,
            folder,
            description=description,
            params=params,
            scores=scores,
            dataset=dataset,
        )

    def register(self, run_id: str, *, name: str, target: str, tags: dict[str, object]) -> int:
        """Make the run's model a version, and give its number."""
        run = self._runs[run_id]
        named = {**tags, "run_name": run.info.run_name}
        return registering.register(self.store, run, self._models[run_id], name=name, target=target, tags=named)

    def end_run(self, run_id: str, ending: Ending) -> None:
        """Mark the run finished, failed or killed."""
        runs.end_run(self.store, self._runs[run_id], ending)

    def report_address(self, run_id: str) -> str:
        """The page's path on this machine, or where it is kept."""
        return runs.report_address(self.store, self._runs[run_id])

    def _keep(self, run: Run) -> str:
        self._runs[run.info.run_id] = run
        return run.info.run_id


def open_desk(folder: Path, caller: Caller, *, create: bool, notify: Callable[[Finding], None]) -> Desk:
    """Before the store that the caller names, or else the one in the folder."""
    store = open_store(locate(folder, caller, training=create), create=create, notify=notify)
    return Desk(store, caller, notify)
