"""Train a version's settings again, on its own table and new rows, and hold the result against the champion."""

from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from millsight import shell
from millsight.bundle.bundle import Bundle
from millsight.dataset.dataset import ROW_ORDER
from millsight.dataset.identity import NEW
from millsight.dataset.order.sorting import sorted_by_target
from millsight.dataset.plans import MAX_ADDED_RUNS
from millsight.errors import UserError
from millsight.findings import Finding, Remedy
from millsight.monitoring.checkup import check_model
from millsight.monitoring.history import sort_out
from millsight.monitoring.misreads import find_misreads
from millsight.monitoring.rows import describe_rows, file_order, routine_of, with_forecasts
from millsight.monitoring.timelines import shuffled_order
from millsight.report.effects import driver_changes
from millsight.report.verdict import favour_sentences
from millsight.tables.formats import Format
from millsight.tracking.history import champion_of
from millsight.tracking.registry import find_version, registered
from millsight.wording import listing
from millsight.workflows.gate import judge
from millsight.workflows.intake import Intake
from millsight.workflows.new_rows import NewRows
from millsight.workflows.origins import Origin
from millsight.workflows.settings.compose import Job
from millsight.workflows.settings.fields import validated
from millsight.workflows.settings.schema import Settings
from millsight.workflows.stated_specs import UNUSED_SPEC
from millsight.workflows.train import TrainRequest, TrainResult, prepare, train_prepared
from millsight.workflows.workspace import Workspace

FORCE = Remedy("If the values are right", "--force")
NEW_ROWS_LAST = Finding("row_order", "The order of the rows is taken as time, with the new rows last.")
ALL_ROWS_ALIKE = "Recent rows are not favoured: no lasting change was found that this would serve."


@dataclass(frozen=True, kw_only=True)
class RetrainRequest:
    """`name` is a registered model's, for its champion, or any other reference to a version."""

    name: str
    rows: NewRows
    force: bool = False  # Train even on a column that looks misread.


@dataclass(frozen=True, kw_only=True)
class RetrainResult:
    """A new version, which is registered but not promoted.

    Parameters
    ----------
    trained : TrainResult
        The run, as `millsight.train` gives it.
    retrained_from : str
        NAME/VERSION of the model whose settings and table were taken.
    rows : int
        How many rows, or batches, were added.
    would_pass : bool
        Whether `millsight.promote` would accept it.
    reasons : tuple of str
        The outcome of each of the gate's tests.
    recent_rows : str
        Whether recent rows were favoured, and how.
    drivers : tuple of str
        How its main inputs' effects differ from the earlier model's.
    findings : tuple of Finding
        What could mislead in the data.

    Examples
    --------
    >>> import millsight
    >>> from millsight.data import yarn
    >>> millsight.retrain("strength", yarn.simulate(25, seed=12)).rows
    25
    """

    trained: TrainResult
    retrained_from: str
    rows: int
    would_pass: bool
    reasons: tuple[str, ...]
    recent_rows: str
    drivers: tuple[str, ...]
    findings: tuple[Finding, ...]


def run_retrain(request: RetrainRequest, workspace: Workspace) -> RetrainResult:
    """The champion stays as it is."""
    origin = Origin.of(request.name, workspace)
    if origin is None:
        raise UserError("Retraining needs the table and settings of a model's run, so name a registered model.")
    old = origin.bundle
    source = origin.read_whole(request.rows)
    grown = _grow(origin, source.table, request)
    findings = [*source.findings, *_lacking(origin, source.table), *_left_out(origin, grown.table)]
    job = _job(origin, follows_rows=grown.follows_rows)
    intake = origin.check(job, grown.table, _with_new_levels(origin.formats(old), grown.table), findings)
    if grown.follows_rows:
        worded = (NEW_ROWS_LAST if finding.kind == NEW_ROWS_LAST.kind else finding for finding in intake.data.findings)
        intake = replace(intake, data=replace(intake.data, findings=tuple(worded)))
    intake = _without_other_specs(intake)
    intake = replace(intake, origin=f"the table of {origin.name} and {request.rows.name}")
    command = shell.join(["millsight", "retrain", origin.name, request.rows.path or "FILE"])
    trained = train_prepared(prepare(TrainRequest(job=job, command=command), intake, workspace), workspace)

    store = origin.desk.store
    name = origin.desk.model_name()
    number = champion_of(registered(store, name))
    champion = None if number is None else find_version(store, name, number)
    verdicts = judge(store, find_version(store, name, trained.model_version), champion)
    shapley = origin.desk.table("shap_values")
    importance = pd.Series(dtype=float) if shapley is None else shapley.reindex(columns=old.inputs).abs().mean()
    return RetrainResult(
        trained=trained,
        retrained_from=origin.name,
        rows=grown.n_added,
        would_pass=all(verdict.passed for verdict in verdicts),
        reasons=tuple(verdict.reason for verdict in verdicts),
        recent_rows=" ".join(favour_sentences(trained.analysis)) or ALL_ROWS_ALIKE,
        drivers=tuple(driver_changes(old, importance, trained.analysis)),
        findings=trained.findings,
    )


@dataclass(frozen=True, kw_only=True)
class _Grown:
    """The training table with the new rows under it, before assembly."""

    table: pd.DataFrame
    n_added: int
    follows_rows: bool  # Whether the order of its rows is to be taken as time.


def _grow(origin: Origin, raw: pd.DataFrame, request: RetrainRequest) -> _Grown:
    """A row that completes or corrects an old one takes its place."""
    bundle = origin.bundle
    old = origin.assemble(origin.raw)
    new = origin.assemble(raw)
    if bundle.target not in new:
        raise UserError(f"{request.rows.name} has no column {bundle.target!r}, so there is nothing to learn from it.")
    old_rows = describe_rows(bundle, old)
    new_rows = describe_rows(bundle, new)
    arrivals = sort_out(old_rows, new_rows, training=old_rows)
    is_added = arrivals.is_news & new[bundle.target].notna().to_numpy()
    is_added &= bundle.unseen(new) | new_rows.result.isna().to_numpy()  # The latter are of a new class.
    if not is_added.any():
        raise UserError(f"{request.rows.name} has no row with a result that {origin.name} was not trained on.")
    misreads = find_misreads(bundle, with_forecasts(bundle, new_rows[is_added]))
    messages = [finding.message for finding in misreads.findings if finding.kind == "misread"]
    if messages and not request.force:
        raise UserError(f"{' '.join(messages)} Nothing was trained. Check the unit and the decimal mark.", [FORCE])

    routine = routine_of(bundle)
    checkup = check_model(bundle, new)
    confirms_a_plan = bundle.is_of_an_experiment and is_added.sum() <= MAX_ADDED_RUNS
    has_changed = bool(checkup and checkup.stale is not False) and not confirms_a_plan
    follows_rows = routine.time_column is None and (routine.is_ordered or (has_changed and _may_be_ordered(origin.job)))
    old_order = _old_order(bundle, old, old_rows) if follows_rows else np.arange(len(old))
    kept = old_order[~np.isin(old_order, arrivals.replaces[is_added & (arrivals.replaces != NEW)])]
    new_order = file_order(bundle, new)
    parts = [_raw_rows(bundle, origin.raw, kept), _raw_rows(bundle, raw, new_order[is_added[new_order]])]
    table = pd.concat(parts, ignore_index=True)[origin.raw.columns]
    return _Grown(table=table, n_added=int(is_added.sum()), follows_rows=follows_rows)


def _may_be_ordered(job: Job) -> bool:
    """Whether the user left the order and the kind of validation to be decided."""
    return job.settings.data.time is None and job.settings.validation.kind == "auto"


def _old_order(bundle: Bundle, table: pd.DataFrame, rows: pd.DataFrame) -> np.ndarray:
    """As they are, unless the newest is on top, or they were sorted by their results."""
    if not routine_of(bundle).is_ordered and sorted_by_target(rows.result.dropna().to_numpy()):
        return shuffled_order(rows)
    return file_order(bundle, table)


def _raw_rows(bundle: Bundle, raw: pd.DataFrame, positions: np.ndarray) -> pd.DataFrame:
    """Those that make up the assembled rows at these positions, in that order."""
    if bundle.assembly is None or bundle.key is None:
        return raw.iloc[positions]
    places = pd.Index(positions).get_indexer(bundle.assembly.batch_of(raw))
    order = np.argsort(places, kind="stable")
    return raw.iloc[order[places[order] >= 0]]


def _job(origin: Origin, *, follows_rows: bool) -> Job:
    config: dict[str, Any] = deepcopy(dict(origin.job.config))
    config["data"]["name"] = origin.desk.model_name()
    config["validation"]["favour_recent"] = True
    if follows_rows:
        config["data"]["time"] = ROW_ORDER
    return replace(origin.job, settings=validated(Settings, config), config=config)


def _without_other_specs(intake: Intake) -> Intake:
    """A model that was one of several targets carries their specifications, which is no news."""
    findings = tuple(finding for finding in intake.data.findings if finding.kind != UNUSED_SPEC)
    return replace(intake, data=replace(intake.data, findings=findings))


def _lacking(origin: Origin, raw: pd.DataFrame) -> list[Finding]:
    settings = origin.job.settings.data
    unused = {*settings.ignore, *settings.outcomes}
    names = [name for name in origin.raw if name not in raw and name not in unused]
    if not names:
        return []
    message = f"The new rows lack {listing(names)}, which the training table had, and are blank there."
    return [Finding("lacking_columns", message, columns=tuple(names))]


def _left_out(origin: Origin, grown: pd.DataFrame) -> list[Finding]:
    """The table may be only the last of several that `monitor` was sent."""
    history = origin.desk.history().rows
    if history is None:
        return []
    used = describe_rows(origin.bundle, origin.assemble(grown))
    n_left_out = int((history.result.notna() & ~history.key.isin(used.key)).sum())
    if not n_left_out:
        return []
    message = f"{n_left_out:,} rows with results that were monitored are not in this table, and were not trained on."
    return [Finding("monitored_rows", message, "To use them, retrain on one table that holds them all.")]


def _with_new_levels(formats: dict[str, Format], table: pd.DataFrame) -> dict[str, Format]:
    """A format with no levels had too many to save."""
    return {
        name: found | {"levels": tuple(table[name].dropna().unique())} if found.get("levels") else found
        for name, found in formats.items()
    }
