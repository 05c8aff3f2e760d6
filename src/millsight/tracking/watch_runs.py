"""A model version's monitoring history, kept as a run whose children are the checks that added to it.

The rows are one Parquet file. Each revision is written beside the last, and counts once a tag names it, so a command
that breaks off leaves the history as it was.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd
from mlflow.entities import Metric, Run
from mlflow.entities.model_registry import ModelVersion

from millsight.tracking import tags
from millsight.tracking.entries import Revision
from millsight.tracking.guest import without_active_model
from millsight.tracking.locks import model_lock
from millsight.tracking.runs import log_files, milliseconds_now, reading, start_run
from millsight.tracking.store import Store

EXPERIMENT_SUFFIX = " (monitoring)"


@dataclass(frozen=True)
class KeptHistory:
    """Of one registered version. Deleting its run starts it afresh."""

    store: Store
    version: ModelVersion

    def read(self) -> Revision:
        """The latest revision."""
        if self.store.client.read_only:
            return self._read()
        with model_lock(self.store, self.version.name):
            return self._read()

    def replace(self, known: Revision, rows: pd.DataFrame) -> bool:
        """Keep these rows as the next revision. False, with nothing written, if another command was quicker."""
        with model_lock(self.store, self.version.name):
            run = self._find() or self._create()
            if _revision_of(run) != known.number:
                return False
            log_files(self.store, run, {_file_of(known.number + 1): rows})
            self.store.client.set_tag(run.info.run_id, tags.REVISION_TAG, str(known.number + 1))
        return True

    def start_check(self, name: str, run_tags: Mapping[str, str]) -> Run:
        """A new run under the history's."""
        with model_lock(self.store, self.version.name):
            parent = self._find() or self._create()
        experiment = self.store.client.get_experiment(parent.info.experiment_id).name
        own_tags = {**run_tags, tags.PARENT_TAG: parent.info.run_id}
        return start_run(self.store, experiment, name=name, kind="check", tags=own_tags)

    def log_step(self, check: Run, metrics: Mapping[str, float], *, step: int) -> None:
        """Add a check's figures to the curves of the history's run."""
        now = milliseconds_now()
        points = [Metric(key, float(value), timestamp=now, step=step) for key, value in metrics.items()]
        parent = check.data.tags[tags.PARENT_TAG]
        without_active_model(lambda: self.store.client.log_batch(parent, metrics=points, synchronous=True))

    @property
    def _identity(self) -> str:
        """It outlasts a change of name, and is not that of a later model with the same name and number."""
        return f"{self.version.version}-{self.version.creation_timestamp}-{self.version.run_id}"

    def _find(self) -> Run | None:
        return next(iter(self.store.runs(f"tags.`{tags.WATCHED_TAG}` = '{self._identity}'", most=1)), None)

    def _create(self) -> Run:
        name = f"history of {self.version.name}/{self.version.version}"
        experiment = self.version.name + EXPERIMENT_SUFFIX
        run = start_run(self.store, experiment, name=name, kind="history", tags={tags.WATCHED_TAG: self._identity})
        self.store.end_run(run.info.run_id, "FINISHED")
        return run

    def _read(self) -> Revision:
        run = self._find()
        number = 0 if run is None else _revision_of(run)
        if run is None or not number:
            return Revision(number=0, rows=None)
        with reading(run, _file_of(number)) as file:
            rows = pd.read_parquet(self.store.fetch(run.info.artifact_uri, file), page_checksum_verification=True)
        return Revision(number=number, rows=rows)


def _revision_of(run: Run) -> int:
    text = run.data.tags.get(tags.REVISION_TAG, "")
    return int(text) if text.isdecimal() else 0


def _file_of(revision: int) -> str:
    return f"history/{'odd' if revision % 2 else 'even'}.parquet"
