"""What a registered version was trained on and with, read back from its run."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from millsight.analysis.routine import learn_routine
from millsight.bundle.bundle import Bundle
from millsight.bundle.held_out_errors import class_scores, quantity_scores
from millsight.bundle.training_rows import TrainingRows
from millsight.errors import StoreError, UserError
from millsight.findings import Finding
from millsight.tables.formats import NOT_READ, Format
from millsight.tables.reading import source_from_frame
from millsight.tables.source import ReadOptions, Source
from millsight.tracking.entries import CONFIG_FILE
from millsight.tracking.failures import Unreachable
from millsight.tracking.saved import load_folder
from millsight.workflows.loading import ModelReference, is_in_store, use_the_wait
from millsight.workflows.new_rows import NewRows
from millsight.workflows.run_params import PARTS, is_setting
from millsight.workflows.settings.fields import validated
from millsight.workflows.settings.schema import Settings
from millsight.workflows.workspace import Workspace

if TYPE_CHECKING:
    from millsight.tracking.version_desk import VersionDesk
    from millsight.workflows.intake import Intake
    from millsight.workflows.settings.compose import Job

DEFAULT_RULES = "distill"


@dataclass(frozen=True, kw_only=True)
class Origin:
    """A version with its run. Each part is read when it is first asked for, and raises `StoreError` if it is lost."""

    desk: VersionDesk
    workspace: Workspace

    @classmethod
    def of(cls, model: ModelReference, workspace: Workspace) -> Self | None:
        """None for a model in memory or in a folder."""
        if isinstance(model, Bundle) or not is_in_store(model, workspace):
            return None
        use_the_wait()
        desk = workspace.open_desk().version(os.fspath(model))
        return None if desk is None else cls(desk=desk, workspace=workspace)

    @cached_property
    def name(self) -> str:
        """NAME/VERSION."""
        return self.desk.name()

    @property
    def is_simulated(self) -> bool:
        """Whether it was trained on simulated data."""
        return self.desk.is_simulated()

    @cached_property
    def _saved(self) -> Bundle:
        return load_folder(self.desk.folder())

    @cached_property
    def bundle(self) -> Bundle:
        """The model. One that was saved without its routine gets it from its run, if that can be read."""
        if self._saved.routine is None:
            with suppress(UserError):
                return self._with_routine(self._saved)
        return self._saved

    @cached_property
    def raw(self) -> pd.DataFrame:
        """The training table, as it was read."""
        return self.desk.data()

    @cached_property
    def job(self) -> Job:
        """Its settings. The overrides are those that its run lists, since they also fix parameters against a search."""
        from millsight.workflows.settings.compose import Choices, Job  # It loads Hydra.

        config = self.desk.config()
        if not config:
            raise StoreError(f"The file {CONFIG_FILE} of {self.name}'s run is missing or damaged.")
        params = self.desk.params()
        choices = {part: params.get(part, "none") for part in PARTS}
        if self._saved.is_of_an_experiment:  # Its run names least squares, which the user did not choose.
            params.pop("model", None)
            choices["model"] = "auto"
        return Job(
            settings=validated(Settings, config),
            choices=Choices(data="file", rules=params.get("rules", DEFAULT_RULES), **choices),
            overrides=tuple(f"{key}={value}" for key, value in params.items() if is_setting(key) and key != "spec"),
            config=config,
        )

    def assemble(self, raw: pd.DataFrame, keep: tuple[str, ...] = ()) -> pd.DataFrame:
        """Rows that are already read, with their result, their labels and the columns to `keep`."""
        bundle = self.bundle
        return bundle.assemble(raw, (bundle.target, *bundle.label_formats, *keep)).reset_index(drop=True)

    def table(self) -> pd.DataFrame | None:
        """The assembled training rows, or None if they are lost."""
        try:
            return self.assemble(self.raw)
        except Unreachable:
            raise
        except UserError:
            return None

    def formats(self, bundle: Bundle) -> dict[str, Format]:
        """How to read every column of the training table: as the model says, or else as the column's cells suggest."""
        texts = tuple(self.raw.select_dtypes(exclude=["number", "datetime"]))
        guessed = source_from_frame(self.raw, ReadOptions(text=texts, sentinels=(), totals="keep")).formats
        known = bundle.label_formats | bundle.formats | {bundle.target: bundle.target_format}
        formats = {name: guessed.get(name, NOT_READ) | known.get(name, NOT_READ) for name in self.raw}
        for column_format in formats.values():
            column_format.pop("optional", None)
        return {name: column_format for name, column_format in formats.items() if column_format}

    def read_whole(self, rows: NewRows) -> Source:
        """A new table, with as many of the training table's columns as it has."""
        bundle = self.bundle
        formats = self.formats(bundle)
        optional: dict[str, Format] = {
            name: formats[name] | {"optional": True} for name in formats if name != bundle.target
        }
        return rows.read(replace(bundle, formats=optional | bundle.formats), self.workspace, with_labels=False)

    def check(self, job: Job, table: pd.DataFrame, formats: dict[str, Format], findings: list[Finding]) -> Intake:
        """Settle the roles of a table that is already read."""
        from millsight.workflows.intake import check_source

        lines = np.arange(1, len(table) + 1)
        source = Source(table=table, formats=formats, cells=table, lines=lines, findings=tuple(findings))
        return check_source(job, source, self.workspace, origin=self.name, simulated=self.is_simulated)

    def _with_routine(self, bundle: Bundle) -> Bundle:
        formats = self.formats(bundle)
        data = self.check(self.job, self.raw, formats, []).data
        table = bundle.assemble(self.raw, (bundle.target,)).iloc[data.rows]
        y = bundle.truth(table)
        shapley = self.desk.table("shap_values")
        if shapley is None or not np.isfinite(y).all():
            return bundle
        data = replace(data, y=y, task=bundle.task)
        importance = shapley.reindex(columns=data.X.columns.intersection(list(bundle.inputs))).abs().mean()
        errors = self._held_out_scores(bundle, pd.Series(y, index=data.rows + 1))
        labels = pd.DataFrame(data.labels)
        return replace(
            bundle,
            routine=learn_routine(data, errors, importance=importance, spec=bundle.spec, formats=formats),
            training_rows=TrainingRows.of(bundle.encoder_.codes(table), y, labels=labels, formats=formats),
        )

    def _held_out_scores(self, bundle: Bundle, y: pd.Series) -> np.ndarray:
        """For each of these results, which are indexed by row number. A row that was not held out has NaN."""
        held_out = self.desk.predictions().set_index("row")
        held_out = held_out[held_out.index.isin(y.index)]
        results = y[held_out.index].to_numpy()
        if bundle.classes:
            scores = class_scores(results, held_out.filter(regex="^probability_").to_numpy())
        else:
            scores = quantity_scores(results - held_out.prediction.to_numpy())
        return pd.Series(scores[:, -1], index=held_out.index).reindex(y.index).to_numpy()
