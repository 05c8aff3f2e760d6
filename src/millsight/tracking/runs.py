"""Start, fill and end a run, and read its files back."""

import json
import math
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param, Run, RunTag

from millsight.errors import StoreError
from millsight.sampling import evenly_spaced
from millsight.tables.writing import write_table
from millsight.tracking.address import without_secrets
from millsight.tracking.entries import CONFIG_FILE, DATA_FILE, REPORT_FILE, Ending, Files, ending_with
from millsight.tracking.failures import NotFound, Unreachable
from millsight.tracking.guest import without_active_model
from millsight.tracking.owner import this_process, this_user
from millsight.tracking.scores import Scores
from millsight.tracking.store import Store, is_local
from millsight.tracking.tags import (
    DATA_HASH_TAG,
    ERROR_TAG,
    KIND_TAG,
    MAX_TAG_CHARACTERS,
    PROCESS_TAG,
    TABLES_TAG,
)

SOURCE_TAGS = {"mlflow.source.name": "millsight", "mlflow.source.type": "LOCAL"}
PREDICTION_COLUMNS = ("row", "fold", "group", "loss")  # Those that comparisons read. None is ever negative.
MAX_CURVE_POINTS = 200
SCORE_TOLERANCE = 1e-6  # Relative. Some databases keep a metric in single precision.

# MLflow's limits.
MAX_KEY_CHARACTERS = 250
MAX_PARAM_CHARACTERS = 6000
MAX_SCHEMA_COLUMNS = 1000
DATASET_DIGEST_CHARACTERS = 8


def start_run(store: Store, experiment: str, name: str, kind: str, tags: Mapping[str, str]) -> Run:
    """A new run of this process. The experiment is created if need be."""
    own = {KIND_TAG: kind, PROCESS_TAG: this_process(), "mlflow.user": this_user()}
    return store.client.create_run(store.experiment(experiment), tags={**own, **SOURCE_TAGS, **tags}, run_name=name)


def finishing(store: Store, run: Run) -> AbstractContextManager[None]:
    """Mark the run finished, failed or killed, as the block ends."""
    return ending_with(partial(end_run, store, run))


def end_run(store: Store, run: Run, ending: Ending) -> None:
    """Mark the run as it ended."""
    store.end_run(run.info.run_id, ending.status)
    if ending.error is not None:
        store.client.set_tag(run.info.run_id, ERROR_TAG, without_secrets(ending.error)[:MAX_TAG_CHARACTERS])


def log_values(
    store: Store,
    run: Run,
    params: Mapping[str, object],
    metrics: Mapping[str, float],
    *,
    curve: pd.Series | None = None,
    curve_name: str = "tuning_curve",
    tags: Mapping[str, str] | None = None,
) -> None:
    """`curve` is the best tuning loss after each trial, or the best result after each run."""
    now = milliseconds_now()
    points = [Metric(key, float(value), timestamp=now, step=0) for key, value in metrics.items()]
    if curve is not None:
        last_first = curve.dropna().iloc[::-1]  # So that thinning keeps the last trial.
        thinned = last_first.iloc[evenly_spaced(len(curve), MAX_CURVE_POINTS)].iloc[::-1]
        points += [Metric(curve_name, loss, timestamp=now, step=trial + 1) for trial, loss in thinned.items()]
    log = partial(
        store.client.log_batch,
        run.info.run_id,
        metrics=points,
        params=[Param(key, value) for key, value in as_params(params).items()],
        tags=[RunTag(key, value) for key, value in (tags or {}).items()],
        synchronous=True,
    )
    without_active_model(log)


def as_params(params: Mapping[str, object]) -> dict[str, str]:
    """Within MLflow's limits on names and values."""
    return {
        re.sub(r"[^\w.\- ]", "_", key)[:MAX_KEY_CHARACTERS]: str(value)[:MAX_PARAM_CHARACTERS]
        for key, value in params.items()
    }


def milliseconds_now() -> int:
    """The time, as MLflow counts it."""
    return int(1000 * time.time())


def log_dataset(store: Store, run: Run, table: pd.DataFrame, *, name: str, file: Path | None) -> Dataset:
    """The table as the run's input. MLflow keeps its name, source and columns, and none of its cells."""
    columns = [
        {"name": column, "type": "double" if pd.api.types.is_numeric_dtype(cells) else "string", "required": True}
        for column, cells in table.items()
    ]
    dataset = Dataset(
        name=name,
        digest=run.data.tags[DATA_HASH_TAG][:DATASET_DIGEST_CHARACTERS],
        source_type="local" if file else "code",
        source=json.dumps({"uri": str(file.resolve())} if file else {"tags": {"mlflow.source.name": name}}),
        schema=json.dumps({"mlflow_colspec": columns[:MAX_SCHEMA_COLUMNS]}),
        profile=json.dumps({"num_rows": len(table), "num_elements": table.size}),
    )
    store.client.log_inputs(run.info.run_id, [DatasetInput(dataset, [InputTag("mlflow.data.context", "training")])])
    return dataset


def log_files(store: Store, run: Run, files: Files) -> None:
    """Add these to the run's artifacts."""
    store.upload(run.info.artifact_uri, partial(write_files, files))


def write_files(files: Files, folder: Path) -> None:
    """Write each under its name, which for a table also gives its format."""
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
        page = f"experiments/{run.info.experiment_id}/runs/{run.info.run_id}/artifacts/{REPORT_FILE}"
        return f"{store.address.ui}/#/{page}"
    if is_local(run.info.artifact_uri):
        return str(store.fetch(run.info.artifact_uri, REPORT_FILE))
    return without_secrets(f"{run.info.artifact_uri}/{REPORT_FILE}")


def read_config(store: Store, run: Run) -> dict[str, object]:
    """The run's whole configuration, or nothing if that is lost."""
    try:
        config = yaml.safe_load(store.fetch(run.info.artifact_uri, CONFIG_FILE).read_bytes())
    except (NotFound, yaml.YAMLError):
        return {}
    return config if isinstance(config, dict) else {}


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
        columns = {name: table[name].to_numpy(float) for name in PREDICTION_COLUMNS if name in table}
        if table.empty or len(columns) < len(PREDICTION_COLUMNS):
            raise ValueError("Its rows or columns are missing.")
        if not all((cells >= 0).all() for cells in columns.values()) or len(np.unique(columns["row"])) < len(table):
            raise ValueError("Some of its cells are missing or repeated.")
        scores = Scores(run.data.metrics)
        if not math.isclose(scores.primary_of(columns["loss"].mean()), scores.primary, rel_tol=SCORE_TOLERANCE):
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
