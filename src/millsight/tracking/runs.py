"""Start, fill, end and read back runs."""

import json
import math
import re
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param, Run, RunTag

from millsight.errors import StoreError
from millsight.tables.writing import write_table
from millsight.tracking.address import without_secrets
from millsight.tracking.caller import without_active_model
from millsight.tracking.connection import NotFound, Unreachable
from millsight.tracking.owner import this_process, this_user
from millsight.tracking.store import Store
from millsight.tracking.tags import (
    ARENA_TAG,
    CONTENDER_TAG,
    DATA_HASH_TAG,
    ERROR_TAG,
    GUEST_TAG,
    KIND_TAG,
    LABEL_TAG,
    OUTCOME_TAG,
    PARENT_TAG,
    PROCESS_TAG,
    SIMULATED_TAG,
    TABLES_TAG,
)

Files = Mapping[str, bytes | str | pd.DataFrame]

CURVE_POINTS = 200
IDS_PER_SEARCH = 50  # A server limits the length of a request's address.
SCORED = "metrics.inputs_selected >= 0 AND attributes.status = 'FINISHED'"  # Unlike tags, metrics cannot be deleted.
SWEEPS = f"tags.`{KIND_TAG}` = 'sweep'"
SOURCE_TAGS = {"mlflow.source.name": "millsight", "mlflow.source.type": "LOCAL"}
TAGS_FILE = "tags.json"
DATA_FILE = "data.parquet"
SCORE_TOLERANCE = 1e-6  # Relative. Some databases keep a metric in single precision.
NEEDED_TAGS = {ARENA_TAG, CONTENDER_TAG, DATA_HASH_TAG, LABEL_TAG, OUTCOME_TAG, SIMULATED_TAG, TABLES_TAG}


def start_run(store: Store, experiment: str, name: str, kind: str, tags: dict[str, str]) -> Run:
    own = {KIND_TAG: kind, PROCESS_TAG: this_process(), "mlflow.user": this_user()} | SOURCE_TAGS
    return store.client.create_run(store.experiment(experiment), tags=own | tags, run_name=name)


@contextmanager
def finishing(store: Store, run: Run) -> Iterator[None]:
    """Mark the run finished, failed or killed, as the block ends."""
    run_id = run.info.run_id
    try:
        yield
    except BaseException as error:
        with suppress(StoreError):  # The store may be what failed. A later command then ends the run.
            store.end_run(run_id, "FAILED" if isinstance(error, Exception) else "KILLED")
            store.client.set_tag(run_id, ERROR_TAG, without_secrets(f"{type(error).__name__}: {error}")[:2000])
        raise
    store.end_run(run_id, "FINISHED")


def log_values(
    store: Store,
    run: Run,
    params: dict[str, Any],
    metrics: dict[str, float],
    *,
    curve: pd.Series | None = None,
    tags: dict[str, str] | None = None,
) -> None:
    """`curve` is the best tuning loss after each trial."""
    now = milliseconds_now()
    points = [Metric(key, float(value), now, 0) for key, value in metrics.items()]
    if curve is not None:
        thinned = curve.dropna().iloc[::-1].iloc[:: -(-len(curve) // CURVE_POINTS)].iloc[::-1]
        points += [Metric("tuning_curve", value, now, step + 1) for step, value in thinned.items()]
    log = partial(
        store.client.log_batch,
        run.info.run_id,
        metrics=points,
        params=[Param(key, value) for key, value in as_params(params).items()],
        tags=[RunTag(key, value) for key, value in (tags or {}).items()],
        synchronous=True,
    )
    without_active_model(log)


def as_params(params: dict[str, Any]) -> dict[str, str]:
    """Within MLflow's limits on names and values."""
    return {re.sub(r"[^\w.\- ]", "_", key)[:250]: str(value)[:6000] for key, value in params.items()}


def milliseconds_now() -> int:
    return int(1000 * time.time())


def log_dataset(store: Store, run: Run, table: pd.DataFrame, *, name: str, file: Path | None) -> Dataset:
    """The table as the run's input. MLflow keeps its name, source and columns, and none of its cells."""
    columns = [
        {"name": column, "type": "double" if pd.api.types.is_numeric_dtype(cells) else "string", "required": True}
        for column, cells in table.items()
    ]
    dataset = Dataset(
        name=name,
        digest=run.data.tags[DATA_HASH_TAG][:8],
        source_type="local" if file else "code",
        source=json.dumps({"uri": str(file.resolve())} if file else {"tags": {"mlflow.source.name": name}}),
        schema=json.dumps({"mlflow_colspec": columns[:1000]}),
        profile=json.dumps({"num_rows": len(table), "num_elements": table.size}),
    )
    store.client.log_inputs(run.info.run_id, [DatasetInput(dataset, [InputTag("mlflow.data.context", "training")])])
    return dataset


def log_files(store: Store, run: Run, files: Files) -> None:
    store.upload(run.info.artifact_uri, partial(write_files, files))


def write_files(files: Files, folder: Path) -> None:
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, pd.DataFrame):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        elif path.suffix == ".parquet":
            content.to_parquet(path, write_page_checksum=True)
        else:
            write_table(path, content)


def report_address(store: Store, run: Run) -> str:
    """The page's path on this machine, or where it is kept."""
    if store.address.is_server:
        page = f"experiments/{run.info.experiment_id}/runs/{run.info.run_id}/artifacts/report.html"
        return f"{store.address.ui}/#/{page}"
    if run.info.artifact_uri.startswith(("file:", "/")):
        return str(store.fetch(run.info.artifact_uri, "report.html"))
    return without_secrets(f"{run.info.artifact_uri}/report.html")


def find_run(store: Store, run_id: str | None) -> Run | None:
    """The run, even a deleted one, with any tags that were deleted. None once `mlflow gc` has removed it."""
    if not run_id:
        return None
    try:
        return with_lost_tags(store, store.client.get_run(run_id))
    except NotFound:
        return None


def is_deleted(run: Run) -> bool:
    return run.info.lifecycle_stage == "deleted"


def runs_by_id(store: Store, run_ids: Iterable[str | None], where: str = "") -> dict[str, Run]:
    """Those of these runs that are not deleted."""
    experiments = [one.experiment_id for one in store.experiments()]
    found: dict[str, Run] = {}
    for listed in id_lists(run_ids):
        conditions = " AND ".join(filter(None, [f"attributes.run_id IN ({listed})", where]))
        found |= {run.info.run_id: run for run in store.runs(conditions, experiments)}
    return found


def id_lists(run_ids: Iterable[str | None]) -> Iterator[str]:
    """The identifiers, quoted for a search's IN, a few dozen at a time."""
    quoted = [f"'{run_id}'" for run_id in dict.fromkeys(run_ids) if run_id and run_id.isalnum()]
    for start in range(0, len(quoted), IDS_PER_SEARCH):
        yield ",".join(quoted[start : start + IDS_PER_SEARCH])


def sweep_of(run: Run) -> str | None:
    """The identifier of the sweep's own run, which may have been deleted."""
    return None if GUEST_TAG in run.data.tags else run.data.tags.get(PARENT_TAG)


def sweep_runs(store: Store, sweep: str) -> list[Run]:
    """The finished ones, oldest first."""
    return store.runs(f"{SCORED} AND tags.`{PARENT_TAG}` = '{sweep}'")[::-1]


def with_lost_tags(store: Store, run: Run) -> Run:
    """Tags that were deleted from the run are filled in from its artifacts, in memory only."""
    if NEEDED_TAGS - run.data.tags.keys():
        with suppress(NotFound, ValueError):
            saved = json.loads(store.fetch(run.info.artifact_uri, TAGS_FILE).read_bytes())
            run.data.tags.update(saved | run.data.tags)
    return run


def read_table(store: Store, run: Run, name: str) -> pd.DataFrame | None:
    """One of the run's tables, or None if it never had it."""
    if name == "predictions":
        return read_predictions(store, run)
    if name not in run.data.tags.get(TABLES_TAG, "").split():
        return None
    with reading(run, f"tables/{name}.csv") as file:
        return _read_csv(store.fetch(run.info.artifact_uri, file))


def read_predictions(store: Store, run: Run) -> pd.DataFrame:
    """The run's held-out rows. They must give the score that the run logged, which nobody can edit."""
    with reading(run, "tables/predictions.csv") as file:
        table = _read_csv(store.fetch(run.info.artifact_uri, file))
        numbers = table.reindex(columns=["row", "fold", "group", "loss"]).to_numpy(dtype=float)
        if table.empty or np.isnan(numbers).any() or table.row.duplicated().any():
            raise ValueError("Some of its cells are missing or repeated.")
        metrics = run.data.metrics
        mean_loss = metrics["cv_rmse"] ** 2 if "cv_rmse" in metrics else metrics["cv_brier"]
        if not math.isclose(table.loss.mean(), mean_loss, rel_tol=SCORE_TOLERANCE):
            raise ValueError("Its rows do not give the run's score, so it was cut short or changed.")
    return table


def read_data(store: Store, run: Run) -> pd.DataFrame:
    """The run's table, as it was read for training."""
    with reading(run, DATA_FILE) as file:
        return pd.read_parquet(store.fetch(run.info.artifact_uri, file), page_checksum_verification=True)


@contextmanager
def reading(run: Run, file: str) -> Iterator[str]:
    """Report any failure to read or check one of the run's files as damage to that file."""
    try:
        yield file
    except Unreachable:
        raise
    except (OSError, ValueError) as error:
        reason = " ".join(str(error).split()).rstrip(".")
        raise StoreError(
            f"The file {file} of run {run.info.run_id} is missing or damaged. {reason}. Restore it, or delete that run."
        ) from error


def _read_csv(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, keep_default_na=False, na_values=[""])
